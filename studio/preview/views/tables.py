"""Items as a table, and as a tree of their fields."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTableView, QTreeWidget, QTreeWidgetItem

from pipeloom.studio.look.theme import theme
from pipeloom.studio.look.widgets import counted, tooltip
from pipeloom.studio.preview.messages import PAGE
from pipeloom.studio.preview.showing import headline, shown
from pipeloom.studio.preview.views.model import ItemModel
from pipeloom.studio.preview.views.view import Pick, Takeaway

ROWS_MEASURED, COLUMNS_MEASURED = 20, 30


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

    def pick(self, point: QPoint | None = None) -> Pick:
        """Above the first row are the headings."""
        if point is not None and point.y() < 0:
            return Pick(field=self._items.field_at(self.columnAt(point.x())))
        index = self.currentIndex() if point is None else self.indexAt(point)
        if (row := self._items.row(index.row())) is None:
            return Pick()
        field = self._items.field_at(index.column())
        return Pick(row.place, field, row.item.get(field))

    def takeaway(self) -> Takeaway:
        return Takeaway("tsv", "csv")

    def _size_columns(self) -> None:
        items = self._items
        if items.columns == self._measured:
            return
        self._measured = items.columns
        rows = range(min(ROWS_MEASURED, items.rowCount()))
        for column, name in enumerate(self._measured[:COLUMNS_MEASURED]):
            longest = max((name, *(items.data(items.index(row, column)) or "" for row in rows)), key=len)[:60]
            self.setColumnWidth(column, min(self.fontMetrics().horizontalAdvance(longest) + 24, 280))


class _Branch(QTreeWidgetItem):
    """Makes its children when it is first opened."""

    def __init__(self, name: str, pick: Pick, summary: str = "") -> None:
        self.pick, value = pick, pick.value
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
            place, path, _ = self.pick
            picks = {key: Pick(place, f"{path}.{key}" if path else str(key), part) for key, part in self._parts.items()}
            self.addChildren([_Branch(str(key), pick) for key, pick in picks.items()])


class FieldTree(QTreeWidget):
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

    def pick(self, point: QPoint | None = None) -> Pick:
        branch = self.currentItem() if point is None else self.itemAt(point)
        return branch.pick if isinstance(branch, _Branch) else Pick()

    def takeaway(self) -> Takeaway:
        return Takeaway("json", "json")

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
        if not self.isVisible():
            return
        for row in range(self.topLevelItemCount(), min(self._wanted, self._items.rowCount())):
            if (found := self._items.row(row)) is None:
                return
            summary = "  —  ".join(filter(None, (headline(found.item), found.reason)))
            branch = _Branch(f"{row + 1:,}", Pick(found.place, "", found.item), summary)
            self.addTopLevelItem(branch)
            branch.setExpanded(row == 0)
