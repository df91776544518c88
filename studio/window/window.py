"""The main window: puts the commands and the palette around the workspace of the open flow."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QMimeData, QPoint, QSize, Qt
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import (
    QMainWindow,
    QMenu,
    QMessageBox,
    QSizePolicy,
    QSplitter,
    QStackedWidget,
    QToolButton,
    QWidget,
)

from pipeloom.engine.declaring.library import library
from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.engine.flow.file import SUFFIX
from pipeloom.studio.document.document import Document
from pipeloom.studio.look.icons import icon
from pipeloom.studio.look.widgets import label, menu_text, popup_menu, restyle, tooltip
from pipeloom.studio.window.commands import CANVAS_MENU, COMMANDS, LINE, MENUS, TOOL_BAR, Command
from pipeloom.studio.window.files import Files, preferences
from pipeloom.studio.window.palette import Palette
from pipeloom.studio.window.run_bar import RunBar
from pipeloom.studio.window.workspace import Workspace, arrange


class Window(QMainWindow):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.files: Files = Files(self)
        self.run_bar: RunBar = RunBar(self)
        self.node_palette = Palette()
        self.commands = {name: self._action(command) for name, command in COMMANDS.items()}
        self.status = label(kind="muted")
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.status.setIndent(8)
        self.statusBar().addWidget(self.status, 1)
        self.statusBar().addPermanentWidget(self.run_bar)
        self._workspaces = QStackedWidget()
        self.setCentralWidget(splitter := QSplitter())
        arrange(splitter, {self.node_palette: 200, self._workspaces: 1000}, stretched=self._workspaces)
        self._make_menus()
        self._make_tool_bar()
        self.node_palette.nodes.dropped.connect(self._drop_node)
        self.node_palette.nodes.chosen.connect(self._add_node)
        self.setAcceptDrops(True)
        self.setWindowIcon(icon("workflow", "accent"))
        self.resize(QSize(1360, 860).boundedTo(self.screen().availableSize()).expandedTo(QSize(1100, 640)))
        if isinstance(geometry := preferences().value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self.show_document(document)
        self.say("; ".join(map(str, library.problems)), "warning")

    @property
    def workspace(self) -> Workspace:
        current = self._workspaces.currentWidget()
        assert isinstance(current, Workspace)
        return current

    @property
    def document(self) -> Document:
        return self.workspace.document

    def show_document(self, document: Document) -> None:
        """In place of the one that is open."""
        if self._workspaces.count():
            old = self.workspace
            self._let_go(old)
            self._workspaces.removeWidget(old)
            old.deleteLater()
        workspace = Workspace(document)
        self._workspaces.addWidget(workspace)
        history, canvas = document.history, workspace.canvas
        for signal in (history.indexChanged, history.cleanChanged, document.selection_changed, document.saved):
            signal.connect(self._refresh)
        document.logic_changed.connect(self._refresh)
        document.changed.connect(self._hush)
        workspace.results.run_changed.connect(self._refresh)
        workspace.results.run_changed.connect(self.run_bar.refresh)
        canvas.refused.connect(self._warn)
        canvas.menu_wanted.connect(self._show_canvas_menu)
        canvas.addActions([self.commands[name] for name, command in COMMANDS.items() if command.on_canvas])
        canvas.setFocus()
        self.run_bar.hide()
        self._hush()
        self._refresh()

    def say(self, text: str, role: str = "muted") -> None:
        """In the status bar, until the next edit."""
        self.status.setText(" ".join(text.split()))
        self.status.setToolTip(tooltip(text))
        restyle(self.status, "kind", role)

    def tell(self, what: str, why: str) -> None:
        """In a dialog: for a failure that must not be missed."""
        box = QMessageBox(QMessageBox.Icon.Warning, "Pipeloom", f"{what}\n\n{why[:2000]}", parent=self)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()

    def _hush(self) -> None:
        self.say("")

    def _warn(self, text: str) -> None:
        self.say(text, "warning")

    def _action(self, command: Command) -> QAction:
        action = QAction(command.text, self)
        if command.icon:
            action.setIcon(icon(command.icon))
        bindings = (
            [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key) for key in command.keys
        )
        action.setShortcuts(list({keys.toString(): keys for some in bindings for keys in some}.values()))
        action.setToolTip(f"{action.iconText()} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
        if command.on_canvas:
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda: command.act(self))
        return action

    def _fill(self, holder: QWidget, names: Iterable[str]) -> None:
        for name in names:
            if name == LINE:
                line = QAction(holder)
                line.setSeparator(True)
                holder.addAction(line)
            else:
                holder.addAction(self.commands.get(name) or self._submenus[name])

    def _make_menus(self) -> None:
        self._submenus = {}
        lists = {
            "recent": ("Open &Recent", self.files.list_recent),
            "examples": ("Open &Example", self.files.list_examples),
        }
        for name, (text, fill) in lists.items():
            menu = QMenu(text, self)
            menu.aboutToShow.connect(partial(fill, menu))
            self._submenus[name] = menu.menuAction()
        for text, names in MENUS.items():
            self._fill(self.menuBar().addMenu(text), names)

    def _make_tool_bar(self) -> None:
        bar = self.addToolBar("Tools")
        bar.setMovable(False)
        bar.setIconSize(QSize(18, 18))
        bar.toggleViewAction().setVisible(False)
        self._fill(bar, TOOL_BAR)
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        bar.addWidget(gap)
        self._run_buttons = {}
        for name in ("run", "stop"):
            button = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            button.setText(f" {self.commands[name].iconText()}")
            button.setToolTip(self.commands[name].toolTip())
            button.setIcon(icon(COMMANDS[name].icon, "on_accent"))
            button.setProperty("kind", "primary")
            button.clicked.connect(self.commands[name].trigger)
            self._run_buttons[name] = bar.addWidget(button)

    def _refresh(self) -> None:
        document = self.document
        self.setWindowTitle(f"{document.title.replace('[*]', '[*][*]')}[*] — Pipeloom")
        self.setWindowModified(document.is_modified)
        for name, command in COMMANDS.items():
            self.commands[name].setEnabled(command.is_enabled(self))
        for name, step in (("undo", document.history.undoText()), ("redo", document.history.redoText())):
            self.commands[name].setText(f"{COMMANDS[name].text} {menu_text(step)}".strip())
        for name, button in self._run_buttons.items():
            button.setVisible((name == "stop") == self.commands["stop"].isEnabled())
            button.setEnabled(self.commands[name].isEnabled())

    def _show_canvas_menu(self, place: QPoint) -> None:
        menu = popup_menu(self)
        self._fill(menu, CANVAS_MENU)
        menu.popup(place)

    def _drop_node(self, node_type: NodeType, place: QPoint) -> None:
        canvas = self.workspace.canvas
        if canvas.rect().contains(point := canvas.mapFromGlobal(place)):
            canvas.add_at(node_type, point)
            canvas.setFocus()
            self.node_palette.search.clear()

    def _add_node(self, node_type: NodeType) -> None:
        self.workspace.canvas.add_next(node_type)
        self.workspace.canvas.setFocus()
        self.workspace.edit_selected()
        self.node_palette.search.clear()

    def _let_go(self, workspace: Workspace) -> None:
        workspace.results.close()
        workspace.document.history.blockSignals(True)  # it clears itself, aloud, when it is destroyed

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(_flow_in(event.mimeData()) is not None)

    def dropEvent(self, event: QDropEvent) -> None:
        if path := _flow_in(event.mimeData()):
            self.files.open(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.files.may_close())
        if event.isAccepted():
            preferences().setValue("geometry", self.saveGeometry())
            self._let_go(self.workspace)


def _flow_in(dropped: QMimeData) -> Path | None:
    return next((Path(url.toLocalFile()) for url in dropped.urls() if url.toLocalFile().endswith(SUFFIX)), None)
