"""The views of the items in sight, with the buttons that choose one, and their menu and copying."""

from collections.abc import Callable
from functools import partial
from typing import cast

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractScrollArea, QPlainTextEdit, QStackedWidget, QTextEdit, QWidget

from pipeloom.studio.look.widgets import button, label
from pipeloom.studio.preview.views.changes import ChangesView
from pipeloom.studio.preview.views.chart import ChartView
from pipeloom.studio.preview.views.feed_cards import FeedCards
from pipeloom.studio.preview.views.menu import ItemMenu
from pipeloom.studio.preview.views.model import ItemModel
from pipeloom.studio.preview.views.tables import FieldTree, Table
from pipeloom.studio.preview.views.view import Pick, View
from pipeloom.studio.preview.views.written import WrittenView

VIEWS: dict[str, tuple[str, Callable[[ItemModel], QWidget]]] = {
    "Changes": ("diff", ChangesView),
    "Cards": ("layout-list", FeedCards),
    "Table": ("table", Table),
    "Tree": ("list-tree", FieldTree),
    "As written": ("file-code", WrittenView),
    "Chart": ("chart-bar", ChartView),
}


class ItemViews(QStackedWidget):
    def __init__(self, items: ItemModel) -> None:
        super().__init__()
        self._items = items
        self._chosen = {False: "", True: "Changes"}
        """By whether the items are the changed ones."""
        self._suited = "Cards"
        self.menu = ItemMenu(items, self)
        self.empty = label(kind="muted", wrap=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.empty.setMargin(24)
        self.addWidget(self.empty)
        items.modelReset.connect(self._show_view)  # first, so that a view that goes out of sight asks for nothing
        self.views = {name: make(items) for name, (_, make) in VIEWS.items()}
        self.switches = {name: button(icon, name, partial(self._choose, name)) for name, (icon, _) in VIEWS.items()}
        for name, view in self.views.items():
            view.setAccessibleName(f"Items: {name.lower()}")
            self.addWidget(view)
            self.switches[name].setCheckable(True)
            _area(view).setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
            for part in (_area(view), _area(view).viewport()):
                part.installEventFilter(self)
        self.switches["Changes"].hide()

    @property
    def _is_of_changes(self) -> bool:
        return self._items.slice is not None and self._items.slice.side == "changed"

    def show_menu(self, where: QPoint, point: QPoint | None = None) -> None:
        """For what is at `point` in the view, or else what is selected."""
        if (view := self.currentWidget()) is not self.empty:
            pick = cast(View, view).pick(point)
            self.menu.show(pick, cast(View, view).takeaway(), where, self._copier(view, pick))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QContextMenuEvent | QKeyEvent) or (view := self.currentWidget()) is self.empty:
            return False
        if isinstance(event, QContextMenuEvent):
            by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
            point = _area(view).viewport().mapFromGlobal(event.globalPos())
            self.show_menu(event.globalPos(), point if by_mouse else None)
        elif not event.matches(QKeySequence.StandardKey.Copy):
            return False
        elif event.type() == QEvent.Type.KeyPress:
            if copy := self._copier(view, cast(View, view).pick()):
                copy()
            else:
                self.menu.copy_all(cast(View, view).takeaway())
        event.accept()
        return True

    def _copier(self, view: QWidget, pick: Pick) -> Callable[[], None] | None:
        if isinstance(area := _area(view), QTextEdit | QPlainTextEdit) and area.textCursor().hasSelection():
            return area.copy
        return partial(self.menu.copy, pick) if pick.place else None

    def _choose(self, name: str) -> None:
        self._chosen[self._is_of_changes] = name
        self._show_view()

    def _show_view(self) -> None:
        items = self._items
        if items.fields:
            self._suited = "Cards" if items.is_feed else "Table"
        name = self._chosen[self._is_of_changes] or self._suited
        for each, switch in self.switches.items():
            switch.setChecked(each == name)
        self.switches["Changes"].setVisible(self._is_of_changes)
        self.switches["Cards"].setVisible(not self._is_of_changes)
        self.setCurrentWidget(self.views[name] if items.rowCount() else self.empty)


def _area(view: QWidget) -> QAbstractScrollArea:
    return cast(QAbstractScrollArea, view.focusProxy() or view)
