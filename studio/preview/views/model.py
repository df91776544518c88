"""The items of one slice as a table, fetched from the child a page at a time as they come into view."""

from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from pipeloom.engine.items import Item
from pipeloom.studio.look.theme import theme
from pipeloom.studio.look.widgets import tooltip
from pipeloom.studio.preview.child import listing
from pipeloom.studio.preview.child.listing import Row, RowPage
from pipeloom.studio.preview.messages import PAGE, Report, Slice
from pipeloom.studio.preview.results import Results
from pipeloom.studio.preview.showing import shown

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
LEADING = ("title", "published", "author", "link")
EMPTY = RowPage(0, (), [])
PAGES_HELD = 50
WHY = "why it was dropped"


class ItemModel(QAbstractTableModel):
    """Dropped items have one more column, before their fields, for the reason."""

    def __init__(self, results: Results) -> None:
        super().__init__(results)
        self.results = results
        self.slice: Slice | None = None
        self.fields: tuple[str, ...] = ()
        self.is_loading = False
        self._wanted: tuple[Slice | None, Report] | None = None
        self._pages: dict[int, list[Row]] = {}
        self._total = 0

    @property
    def is_feed(self) -> bool:
        return "title" in self.fields and not {"link", "summary", "content", "published"}.isdisjoint(self.fields)

    @property
    def columns(self) -> tuple[str, ...]:
        return (WHY, *self.fields) if self._has_reasons else self.fields

    @property
    def _has_reasons(self) -> bool:
        return self.slice is not None and self.slice.side == "dropped"

    def field_at(self, column: int) -> str:
        """Empty for the column of reasons."""
        column -= self._has_reasons
        return self.fields[column] if 0 <= column < len(self.fields) else ""

    def show(self, slice: Slice | None) -> None:
        """The old items stay until the first page of the new is here, so that typing does not make them flicker."""
        report = self.results.report
        if self._wanted and self._wanted[0] == slice and self._wanted[1] is report:
            return
        self._wanted = wanted = slice, report
        self.is_loading = True
        if slice is None:
            self._reset(wanted, EMPTY)
        else:
            reset = partial(self._reset, wanted)
            self.results.ask(listing.page, slice, 0, then=reset, failed=lambda _: self._fail(wanted))

    def row(self, row: int) -> Row | None:
        """None while its page is on the way."""
        number, place = divmod(row, PAGE)
        if number not in self._pages and self.slice and not self.is_loading and 0 <= row < self._total:
            if len(self._pages) >= PAGES_HELD:
                del self._pages[next(iter(self._pages))]
            self._pages[number] = []
            self.results.ask(listing.page, self.slice, number, then=partial(self._take, self._wanted, number))
        page = self._pages.get(number, [])
        return page[place] if place < len(page) else None

    def item(self, row: int) -> Item | None:
        return found.item if (found := self.row(row)) else None

    def _take(self, wanted: object, number: int, page: RowPage) -> None:
        if wanted is self._wanted:
            self._pages[number] = page.rows
            end = min((number + 1) * PAGE, self._total) - 1
            self.dataChanged.emit(self.index(number * PAGE, 0), self.index(end, self.columnCount() - 1), [])

    def _fail(self, wanted: tuple[Slice | None, Report]) -> None:
        if self.results.is_fresh:  # otherwise the next report brings the new items
            self._reset(wanted, EMPTY)

    def _reset(self, wanted: tuple[Slice | None, Report], page: RowPage) -> None:
        is_latest = wanted is self._wanted
        if not (is_latest or (self.is_loading and self._wanted and self._wanted[0] == wanted[0])):
            return
        self.beginResetModel()
        self.slice, self.is_loading = wanted[0], not is_latest
        self._total, self.fields, self._pages = page.total, page.fields, {0: page.rows}
        if self.is_feed:
            self.fields = tuple(dict.fromkeys((*(name for name in LEADING if name in self.fields), *self.fields)))
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._total

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else max(len(self.columns), 1)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        if orientation == Qt.Orientation.Vertical:
            return section + 1
        return self.columns[section] if section < len(self.columns) else ""

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in _ROLES or (row := self.row(index.row())) is None:
            return None
        is_reason = self._has_reasons and index.column() == 0
        if role == Qt.ItemDataRole.ForegroundRole:
            return theme["warning"] if is_reason else None
        value = row.reason if is_reason else row.item.get(self.field_at(index.column()))
        return shown(value) if role == Qt.ItemDataRole.DisplayRole else tooltip(shown(value, 1000))


_ROLES = frozenset({Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.ForegroundRole})
