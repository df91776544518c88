"""Items as a table, and as a tree of their fields."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTableView, QTreeWidget, QTreeWidgetItem

from pipeloom.studio.look.theme import theme
from pipeloom.studio.look.widgets import counted, tooltip
from pipeloom.studio.preview.messages import PAGE
from pipeloom.studio.preview.model import ItemModel, shown

ROWS_MEASURED = 20


class Table(QTableView):
    def __init__(self, items: ItemModel) -> None:
        super().__init__()
        self._items = items
        self._measured: tuple[str, ...] = ()
        self.setModel(items)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(self.SelectionMode.SingleSelection)  # selecting all of 100,000 rows takes a second
        self.setCornerButtonEnabled(False)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 12)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.horizontalHeader().setSectionsClickable(False)
        self.horizontalHeader().setStretchLastSection(True)
        items.modelReset.connect(self._size_columns)

    def _size_columns(self) -> None:
        if self._items.fields == self._measured:
            return
        self._measured = self._items.fields
        sample = [self._items.item(row) or {} for row in range(min(ROWS_MEASURED, self._items.rowCount()))]
        for column, name in enumerate(self._measured):
            longest = max((name, *(shown(item.get(name), 60) for item in sample)), key=len)
            self.setColumnWidth(column, min(self.fontMetrics().horizontalAdvance(longest) + 24, 280))


class _Branch(QTreeWidgetItem):
    """Makes its children when it is first opened."""

    def __init__(self, name: str, value: Any, summary: str = "") -> None:
        super().__init__([name, summary or shown(value)])
        self._parts = value if isinstance(value, dict) else dict(enumerate(value)) if isinstance(value, list) else {}
        self.setForeground(0, theme["muted"])
        if self._parts:
            self.setChildIndicatorPolicy(self.ChildIndicatorPolicy.ShowIndicator)
        if isinstance(value, dict) and not summary:
            self.setText(1, counted(len(value), "field"))
            self.setForeground(1, theme["faint"])
        else:
            self.setToolTip(1, tooltip(summary or shown(value, 1000)))

    def fill(self) -> None:
        if not self.childCount():
            self.addChildren([_Branch(str(key), part) for key, part in self._parts.items()])


class Tree(QTreeWidget):
    """Grows by a page whenever it is scrolled to its end."""

    def __init__(self, items: ItemModel) -> None:
        super().__init__()
        self._items = items
        self._wanted = PAGE
        self.setHeaderLabels(["field", "value"])
        self.setUniformRowHeights(True)
        self.setColumnWidth(0, 150)
        self.itemExpanded.connect(self._open)
        self.verticalScrollBar().valueChanged.connect(self._scrolled)
        items.modelReset.connect(self._start)
        items.dataChanged.connect(self._grow)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._grow()

    def _open(self, branch: QTreeWidgetItem) -> None:
        assert isinstance(branch, _Branch)
        branch.fill()

    def _start(self) -> None:
        self.clear()
        self._wanted = PAGE
        self._grow()

    def _scrolled(self, place: int) -> None:
        if place and place == self.verticalScrollBar().maximum():
            self._wanted = self.topLevelItemCount() + PAGE
            self._grow()

    def _grow(self) -> None:
        for row in range(self.topLevelItemCount(), min(self._wanted, self._items.rowCount()) * self.isVisible()):
            if (item := self._items.item(row)) is None:
                return
            branch = _Branch(f"{row + 1:,}", item, shown(item.get("title") or next(iter(item.values()), None)))
            self.addTopLevelItem(branch)
            branch.setExpanded(row == 0)
