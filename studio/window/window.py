"""The main window: puts the commands and the palette around the tabs."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QMimeData, QPoint, QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QSplitter

from pipeloom.engine.declaring.library import library
from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.engine.flow.file import SUFFIX
from pipeloom.studio.canvas.adding import add_at, add_next
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.look.icons import logo
from pipeloom.studio.look.widgets import arrange, aside, message_box, restyle, tooltip
from pipeloom.studio.window.commands.menus import Menus
from pipeloom.studio.window.commands.table import COMMANDS
from pipeloom.studio.window.files.actions import FileActions
from pipeloom.studio.window.palette import Palette
from pipeloom.studio.window.preferences import preferences
from pipeloom.studio.window.run_bar import RunBar
from pipeloom.studio.window.tabs import Tabs
from pipeloom.studio.window.welcome import Welcome
from pipeloom.studio.window.workspace import Workspace

FRAME = QSize(8, 40)
"""Room for the desktop's title bar and borders, or the status bar would lie below a small screen's edge."""


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.files: FileActions = FileActions(self)
        self.run_bar: RunBar = RunBar(self)
        self.node_palette = Palette()
        self.welcome: Welcome = Welcome(self)
        self.tabs: Tabs = Tabs(self.welcome)
        self.menus: Menus = Menus(self)
        self.commands = self.menus.actions
        self.status = aside()
        self.status.setIndent(8)
        self.statusBar().addWidget(self.status, 1)
        self.statusBar().addPermanentWidget(self.run_bar)
        self.setCentralWidget(splitter := QSplitter())
        arrange(splitter, {self.node_palette: 200, self.tabs.pages: 1000}, stretched=self.tabs.pages)
        self.node_palette.nodes.dropped.connect(self._drop_node)
        self.node_palette.nodes.chosen.connect(self.add_node)
        self.tabs.switched.connect(self._switched)
        self.tabs.close_wanted.connect(self.files.close)
        self.setAcceptDrops(True)
        self.setWindowIcon(logo())
        self.resize(QSize(1360, 860).boundedTo(self.screen().availableSize() - FRAME).expandedTo(QSize(1100, 640)))
        if isinstance(geometry := preferences().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self._switched()

    @property
    def workspace(self) -> Workspace:
        """The one in sight. Commands that need it are disabled on the welcome page."""
        assert self.tabs.current
        return self.tabs.current

    @property
    def document(self) -> FlowDocument:
        return self.workspace.document

    def show_document(
        self, document: FlowDocument, outer: Workspace | None = None, place: tuple[str, str] = ("", "")
    ) -> Workspace:
        """In a new tab. A sub-flow names the tab that it is entered from, and the node and setting there."""
        workspace = Workspace(document)
        if outer:
            workspace.stepped.enter(outer, *place)
        history, canvas = document.history, workspace.canvas
        for signal in (history.indexChanged, history.cleanChanged, document.selection_changed, document.saved):
            signal.connect(self._refresh)
        document.logic_changed.connect(self._refresh)
        document.changed.connect(self._hush)
        workspace.results.run_changed.connect(self._refresh)
        workspace.results.run_changed.connect(self.run_bar.refresh)
        workspace.results.step_wanted.connect(self.run_bar.start)
        workspace.sub_flow_wanted.connect(partial(self.files.step_into, workspace))
        workspace.reload_wanted.connect(partial(self.files.reload, workspace))
        workspace.stepped.back_wanted.connect(self.commands["step_out"].trigger)
        if workspace.draft:
            workspace.draft.failed.connect(self._warn)
        canvas.refused.connect(self._warn)
        canvas.open_wanted.connect(self.files.open)
        workspace.inspector.open_wanted.connect(self.files.open)
        canvas.menu_wanted.connect(self.menus.show_canvas_menu)
        canvas.addActions([self.commands[name] for name, command in COMMANDS.items() if command.on_canvas])
        self.tabs.add(workspace, after=outer)
        return workspace

    def add_node(self, node_type: NodeType) -> None:
        add_next(self.workspace.canvas, node_type)
        self._begin_with_new_node()

    def say(self, text: str, role: str = "muted") -> None:
        """In the status bar, until the next edit."""
        self.status.setText(" ".join(text.split()))
        self.status.setToolTip(tooltip(text))
        restyle(self.status, "kind", role)

    def tell(self, what: str, why: str) -> None:
        """In a dialog: for a failure that must not be missed."""
        message_box(self, what, why).open()

    def _hush(self) -> None:
        self.say("")

    def _warn(self, text: str) -> None:
        self.say(text, "warning")

    def _switched(self) -> None:
        current = self.tabs.current
        self.node_palette.setVisible(bool(current))
        (current.canvas if current else self.welcome).setFocus()
        self._warn("; ".join(map(str, library.problems)))
        self.run_bar.refresh()
        self._refresh()

    def _refresh(self) -> None:
        document = self.tabs.current.file_tab.document if self.tabs.current else None
        self.setWindowTitle(f"{document.title.replace('[*]', '[*][*]') if document else 'Welcome'}[*] — Pipeloom")
        self.setWindowModified(bool(document and document.is_modified))
        self.tabs.relabel()
        self.menus.refresh()

    def _begin_with_new_node(self) -> None:
        self.workspace.canvas.setFocus()  # for a node with no settings
        self.workspace.inspector.focus_setting()
        self.node_palette.search.clear()

    def _drop_node(self, node_type: NodeType, place: QPoint) -> None:
        canvas = self.workspace.canvas
        if canvas.rect().contains(point := canvas.mapFromGlobal(place)):
            add_at(canvas, node_type, point)
            self._begin_with_new_node()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(_flows_in(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        for path in _flows_in(event.mimeData()):
            self.files.open(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(all(map(self.files.may_close, self.tabs.workspaces)))
        if event.isAccepted():
            preferences().setValue("geometry", self.saveGeometry())
            self.files.remember_open()
            for workspace in self.tabs.workspaces:
                workspace.shut()


def _flows_in(dropped: QMimeData) -> list[Path]:
    from pipeloom.importing import format_name

    paths = (Path(url.toLocalFile()) for url in dropped.urls() if url.isLocalFile())
    return [path for path in paths if path.name.endswith(SUFFIX) or format_name(path)]
