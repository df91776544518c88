"""The items of one port as a table, fetched from the child a page at a time as they come into view."""

from datetime import datetime
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from pipeloom.engine.fields import as_text
from pipeloom.engine.items import Item
from pipeloom.studio.look.widgets import tooltip
from pipeloom.studio.preview.messages import PAGE, AskPage, Output, Page
from pipeloom.studio.preview.results import NOTHING, Results

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
LEADING = ("title", "published", "author", "link")


def shown(value: Any, longest: int = 300) -> str:
    """A value on one line."""
    text = value.strftime("%Y-%m-%d %H:%M:%S %z") if isinstance(value, datetime) else as_text(value)
    return " ".join(text[:longest].split())


class ItemModel(QAbstractTableModel):
    def __init__(self, results: Results) -> None:
        super().__init__(results)
        self._results = results
        self._first: AskPage | None = None
        self._awaited: tuple[AskPage, Output] | None = None
        self._pages: dict[int, list[Item] | None] = {}
        self.output = NOTHING
        self.fields: tuple[str, ...] = ()
        results.paged.connect(self._take)

    @property
    def is_feed(self) -> bool:
        return "title" in self.fields and not {"link", "summary", "content", "published"}.isdisjoint(self.fields)

    @property
    def is_loading(self) -> bool:
        return self._awaited is not None

    def show(self, node: str, port: str, output: Output) -> None:
        """The old items stay until the first page of the new is here, so that typing does not make them flicker."""
        first = AskPage(self._results.report.revision, node, port, 0)
        self._awaited = None
        if not output.kept:
            self._reset(None, output, [])
        elif (first, output) != (self._first, self.output):
            self._awaited = first, output
            self._results.ask(first)

    def item(self, row: int) -> Item | None:
        """None while its page is on the way."""
        number, place = divmod(row, PAGE)
        if number not in self._pages and self._first:
            self._pages[number] = None
            self._results.ask(self._first._replace(number=number))
        page = self._pages.get(number) or []
        return page[place] if place < len(page) else None

    def _take(self, page: object) -> None:
        assert isinstance(page, Page)
        if self._awaited and page.asked == self._awaited[0]:
            self._reset(*self._awaited, page.items)
        elif page.asked._replace(number=0) == self._first:
            self._pages[page.asked.number] = page.items
            start = page.asked.number * PAGE
            end = min(start + PAGE, self.output.kept) - 1
            self.dataChanged.emit(self.index(start, 0), self.index(end, self.columnCount() - 1), [])

    def _reset(self, first: AskPage | None, output: Output, items: list[Item]) -> None:
        self.beginResetModel()
        self._first, self.output, self._pages, self._awaited = first, output, {0: items}, None
        self.fields = output.fields
        if self.is_feed:
            self.fields = tuple(dict.fromkeys((*(name for name in LEADING if name in self.fields), *self.fields)))
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self.output.kept

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.fields) or 1

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        if orientation == Qt.Orientation.Vertical:
            return section + 1
        return self.fields[section] if section < len(self.fields) else ""

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole) or not self.fields:
            return None
        value = (self.item(index.row()) or {}).get(self.fields[index.column()])
        return shown(value) if role == Qt.ItemDataRole.DisplayRole else tooltip(shown(value, 1000))
