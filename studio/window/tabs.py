"""The welcome page and the open flows, a tab each. Only the flow in sight keeps a preview process."""

from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from pipeloom.engine.flow.file import SUFFIX
from pipeloom.studio.look.icons import icon
from pipeloom.studio.look.widgets import button, menu_text, tooltip
from pipeloom.studio.window.workspace import Workspace


class Tabs(QTabBar):
    switched = Signal()
    close_wanted = Signal(Workspace)

    def __init__(self, welcome: QWidget) -> None:
        super().__init__(expanding=False, drawBase=False, movable=True, elideMode=Qt.TextElideMode.ElideMiddle)
        self.setProperty("kind", "flows")
        self.setAccessibleName("Open flows")
        self.setIconSize(QSize(15, 15))
        self.setSelectionBehaviorOnRemove(self.SelectionBehavior.SelectPreviousTab)
        self.pages = QStackedWidget()
        self._awake: list[Workspace] = []
        self.pages.addWidget(welcome)
        self.setTabData(self.addTab(icon("house"), "Welcome"), welcome)
        self.currentChanged.connect(self._switch)

    @property
    def current(self) -> Workspace | None:
        """None on the welcome page."""
        page = self.pages.currentWidget()
        return page if isinstance(page, Workspace) else None

    @property
    def workspaces(self) -> list[Workspace]:
        return [page for page in self._in_order() if isinstance(page, Workspace)]

    def showing(self, path: Path) -> Workspace | None:
        """The tab that has this file open."""
        files = ((each, each.document.flow.path) for each in self.workspaces if each.file_tab is each)
        return next((each for each, file in files if file and file.resolve() == path.resolve()), None)

    def add(self, workspace: Workspace, after: Workspace | None = None) -> None:
        self.pages.addWidget(workspace)
        index = self.insertTab(self.index_of(after) + 1 if after else self.count(), "")
        self.setTabData(index, workspace)
        closer = button("x", "Close", lambda: self.close_wanted.emit(workspace), "small")
        closer.setIconSize(QSize(13, 13))
        closer.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setTabButton(index, self.ButtonPosition.RightSide, closer)
        self._awake.append(workspace)
        self.go_to(workspace)

    def go_to(self, page: QWidget) -> None:
        self.setCurrentIndex(self.index_of(page))

    def index_of(self, page: QWidget) -> int:
        return list(self._in_order()).index(page)

    def wake(self) -> None:
        """Preview the flow in sight, and the flows around it that give it items. End the other previews."""
        wanted = list(self.current.and_outer()) if self.current else []
        for workspace in self.workspaces:
            if workspace not in wanted:
                workspace.results.preview.close()
            elif workspace not in self._awake and not workspace.results.is_of_run:
                workspace.results.show_preview()
        self._awake = wanted
        self.switched.emit()

    def turn(self, step: int) -> None:
        self.setCurrentIndex((self.currentIndex() + step) % self.count())

    def remove(self, workspace: Workspace) -> None:
        """Without a question, and with the tabs of the sub-flows that are written inside it."""
        for inner in [each for each in self.workspaces if each.stepped.outer is workspace]:
            if inner.file_tab is inner:
                inner.stepped.leave()
            else:
                self.remove(inner)
        if workspace is self.current and workspace.stepped.outer:
            self.go_to(workspace.stepped.outer)
        self._awake = [each for each in self._awake if each is not workspace]
        self.removeTab(self.index_of(workspace))
        self.pages.removeWidget(workspace)
        workspace.shut()
        workspace.deleteLater()

    def relabel(self) -> None:
        for workspace in self.workspaces:
            index, document, is_file = self.index_of(workspace), workspace.document, workspace.file_tab is workspace
            text = menu_text(document.title.removesuffix(SUFFIX))
            if is_file and document.is_modified:
                text += " •"
            if text != self.tabText(index):
                self.setTabText(index, text)
            if not is_file and self.tabIcon(index).isNull():
                self.setTabIcon(index, icon("corner-down-right"))
            self.setTabToolTip(index, tooltip(str(document.path or document.title)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        page = self.tabData(self.tabAt(event.position().toPoint()))
        if event.button() == Qt.MouseButton.MiddleButton and isinstance(page, Workspace):
            self.close_wanted.emit(page)
        else:
            super().mouseReleaseEvent(event)

    def _in_order(self) -> Iterator[QWidget]:
        return (self.tabData(index) for index in range(self.count()))

    def _switch(self, index: int) -> None:
        self.pages.setCurrentWidget(self.tabData(index))
        self.wake()
