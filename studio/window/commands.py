"""Every command of the window, in one table from which the menus, the tool bar and the shortcuts follow."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtGui import QKeySequence

from pipeloom.studio.document.edits import remove
from pipeloom.studio.document.layout import placed, tidy

if TYPE_CHECKING:
    from pipeloom.studio.window.window import Window

Keys = QKeySequence.StandardKey


class Command(NamedTuple):
    text: str
    icon: str
    keys: tuple[Keys | str, ...]
    act: Callable[[Window], object]
    is_enabled: Callable[[Window], bool] = lambda window: True
    on_canvas: bool = False
    """Whether its keys work only while the canvas has the focus."""


def _delete(window: Window) -> None:
    document = window.document
    document.edit("Delete", remove(document.flow, document.selection, document.selected_wires))


def _tidy(window: Window) -> None:
    window.document.edit("Tidy up", placed(window.document.flow, tidy(window.document.flow)))
    window.workspace.canvas.zoom_to_fit()


def _find_node(window: Window) -> None:
    window.node_palette.search.setFocus()
    window.node_palette.search.selectAll()


def _is_running(window: Window) -> bool:
    return window.workspace.results.run.is_busy


def _can_run(window: Window) -> bool:
    return bool(window.document.flow.nodes) and not (window.document.awaited or _is_running(window))


COMMANDS = {
    "new": Command("&New", "file-plus", (Keys.New,), lambda w: w.files.new()),
    "open": Command("&Open…", "folder-open", (Keys.Open,), lambda w: w.files.choose_and_open()),
    "save": Command("&Save", "save", (Keys.Save,), lambda w: w.files.save()),
    "save_as": Command("Save &As…", "", ("Ctrl+Shift+S",), lambda w: w.files.save_as()),
    "quit": Command("&Quit", "", ("Ctrl+Q",), lambda w: w.close()),
    "undo": Command(
        "&Undo", "undo-2", (Keys.Undo,), lambda w: w.document.history.undo(), lambda w: w.document.history.canUndo()
    ),
    "redo": Command(
        "&Redo",
        "redo-2",
        (Keys.Redo, "Ctrl+Shift+Z"),
        lambda w: w.document.history.redo(),
        lambda w: w.document.history.canRedo(),
    ),
    "add": Command("Add &Node…", "plus", (Keys.Find,), _find_node),
    "delete": Command(
        "&Delete",
        "trash-2",
        (Keys.Delete, "Backspace"),
        _delete,
        lambda w: bool(w.document.selection or w.document.selected_wires),
        on_canvas=True,
    ),
    "select_all": Command(
        "Select &All", "", (Keys.SelectAll,), lambda w: w.document.select(w.document.flow.nodes), on_canvas=True
    ),
    "tidy": Command("&Tidy Up", "network", ("Ctrl+L",), _tidy),
    "zoom_in": Command("Zoom &In", "zoom-in", (Keys.ZoomIn, "Ctrl+="), lambda w: w.workspace.canvas.zoom_by(1.25)),
    "zoom_out": Command("Zoom &Out", "zoom-out", (Keys.ZoomOut,), lambda w: w.workspace.canvas.zoom_by(0.8)),
    "fit": Command("Zoom to &Fit", "maximize", ("Ctrl+0",), lambda w: w.workspace.canvas.zoom_to_fit()),
    "run": Command("&Run", "play", ("Ctrl+R", "F5"), lambda w: w.run_bar.start(), _can_run),
    "stop": Command("&Stop", "square", ("Ctrl+.",), lambda w: w.workspace.results.run.stop(), _is_running),
}

LINE = "-"
MENUS = {
    "&File": ("new", "open", "recent", "examples", LINE, "save", "save_as", LINE, "quit"),
    "&Edit": ("undo", "redo", LINE, "add", "delete", "select_all", LINE, "tidy"),
    "&View": ("zoom_in", "zoom_out", "fit"),
    "F&low": ("run", "stop"),
}
TOOL_BAR = ("new", "open", "save", LINE, "undo", "redo", LINE, "zoom_out", "zoom_in", "fit", "tidy")
CANVAS_MENU = ("add", "delete", LINE, "select_all", "tidy", "fit")
