"""Every command of the window, in one table from which the menus, the tool bar and the shortcuts follow."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtGui import QKeySequence

from pipeloom.studio.canvas import actions, searching
from pipeloom.studio.document.inline import sub_flow_settings
from pipeloom.studio.window.commands import publishing
from pipeloom.studio.window.commands.help import show_about, show_shortcuts
from pipeloom.studio.window.commands.searching import search_commands

if TYPE_CHECKING:
    from pipeloom.studio.canvas.canvas import Canvas
    from pipeloom.studio.document.document import FlowDocument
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
    needs_flow: bool = True
    """Whether it is disabled on the welcome page."""


def _on_canvas(
    text: str,
    icon: str,
    keys: tuple[Keys | str, ...],
    act: Callable[[Canvas], object],
    fits: Callable[[FlowDocument], object],
) -> Command:
    return Command(
        text, icon, keys, lambda w: act(w.workspace.canvas), lambda w: bool(fits(w.document)), on_canvas=True
    )


def _anything(document: FlowDocument) -> bool:
    return bool(document.selection or document.selected_notes)


def _is_sub_flow(document: FlowDocument) -> bool:
    return bool(document.current and document.flow.nodes[document.current].type == "flow")


def _find_node(window: Window) -> None:
    window.node_palette.search.setFocus()
    window.node_palette.search.selectAll()


def _has_sub_flow(window: Window) -> bool:
    return bool(sub_flow_settings(window.document, window.document.current or ""))


def _step_in(window: Window) -> None:
    window.workspace.open_node(window.document.selection[0])


def _step_out(window: Window) -> None:
    window.tabs.go_to(window.workspace.stepped.outer or window.workspace)


def _is_running(window: Window) -> bool:
    return window.workspace.results.run.is_busy


def _can_run(window: Window) -> bool:
    return bool(window.document.flow.nodes) and not (window.document.awaited or _is_running(window))


COMMANDS = {
    "new": Command("&New", "file-plus", (Keys.New, "Ctrl+T"), lambda w: w.files.new(), needs_flow=False),
    "open": Command("&Open…", "folder-open", (Keys.Open,), lambda w: w.files.choose_and_open(), needs_flow=False),
    "save": Command("&Save", "save", (Keys.Save,), lambda w: w.files.save()),
    "save_as": Command("Save &As…", "", ("Ctrl+Shift+S",), lambda w: w.files.save_as()),
    "quit": Command("&Quit", "", ("Ctrl+Q",), lambda w: w.close(), needs_flow=False),
    "close": Command("&Close Tab", "", ("Ctrl+W", Keys.Close), lambda w: w.files.close(w.workspace)),
    "next_tab": Command("&Next Tab", "", ("Ctrl+PgDown", Keys.NextChild), lambda w: w.tabs.turn(1), needs_flow=False),
    "previous_tab": Command(
        "&Previous Tab", "", ("Ctrl+PgUp", Keys.PreviousChild), lambda w: w.tabs.turn(-1), needs_flow=False
    ),
    "step_in": Command("Step &Into Sub-flow", "corner-down-right", ("Ctrl+]",), _step_in, _has_sub_flow),
    "step_out": Command(
        "Step &Out", "corner-left-up", ("Ctrl+[",), _step_out, lambda w: bool(w.workspace.stepped.outer)
    ),
    "commands": Command("Search &Commands…", "search", ("Ctrl+K", "Ctrl+Shift+P"), search_commands, needs_flow=False),
    "welcome": Command("&Welcome and Examples", "house", (), lambda w: w.tabs.go_to(w.welcome), needs_flow=False),
    "shortcuts": Command("&Keyboard Shortcuts", "keyboard", ("F1", "Ctrl+/"), show_shortcuts, needs_flow=False),
    "about": Command("&About Pipeloom", "info", (), show_about, needs_flow=False),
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
    "add_here": _on_canvas("Add Node &Here…", "plus", ("N", "/"), searching.search_next, lambda d: True),
    "wire": _on_canvas("&Wire To…", "spline", ("W",), searching.search_target, lambda d: d.current),
    "wire_rare": _on_canvas(
        "Wire to An&y Port…", "", ("Shift+W",), partial(searching.search_target, rare=True), lambda d: d.current
    ),
    "select_wire": _on_canvas("Select a W&ire…", "", ("S",), searching.search_wire, lambda d: d.current),
    "cut": _on_canvas("Cu&t", "scissors", (Keys.Cut,), actions.cut, _anything),
    "copy": _on_canvas("&Copy", "copy", (Keys.Copy,), lambda c: c.receiver.copy(), _anything),
    "paste": _on_canvas("&Paste", "clipboard-paste", (Keys.Paste,), lambda c: c.receiver.paste(), lambda d: True),
    "duplicate": _on_canvas("Dup&licate", "copy-plus", ("Ctrl+D",), lambda c: c.receiver.duplicate(), _anything),
    "delete": _on_canvas(
        "&Delete", "trash-2", (Keys.Delete, "Backspace"), actions.delete, lambda d: _anything(d) or d.selected_wires
    ),
    "rename": _on_canvas("Rena&me", "pencil", ("F2",), actions.rename, lambda d: d.current or d.selected_notes),
    "disable": _on_canvas("Disa&ble or Enable", "power", ("D",), actions.switch, lambda d: d.selection),
    "note": _on_canvas("Add N&ote", "sticky-note", ("Shift+N",), actions.write_note, lambda d: True),
    "frame": _on_canvas("&Frame Selection", "frame", ("Shift+F",), actions.draw_frame, lambda d: d.selection),
    "collapse": _on_canvas("Collapse into &Sub-flow", "group", ("Ctrl+G",), actions.fold, _anything),
    "expand": _on_canvas("E&xpand Sub-flow", "ungroup", ("Ctrl+Shift+G",), actions.unfold, _is_sub_flow),
    "select_all": _on_canvas(
        "Select &All",
        "",
        (Keys.SelectAll,),
        lambda c: c.document.select(c.drawing.cards, (), c.drawing.notes),
        lambda d: True,
    ),
    "tidy": Command("Tidy &Up", "network", ("Ctrl+L",), lambda w: actions.tidy_up(w.workspace.canvas)),
    "zoom_in": Command("Zoom &In", "zoom-in", (Keys.ZoomIn, "Ctrl+="), lambda w: w.workspace.canvas.zoom_by(1.25)),
    "zoom_out": Command("Zoom &Out", "zoom-out", (Keys.ZoomOut,), lambda w: w.workspace.canvas.zoom_by(0.8)),
    "fit": Command("Zoom to &Fit", "maximize", ("Ctrl+0",), lambda w: w.workspace.canvas.zoom_to_fit()),
    "run": Command("&Run", "play", ("Ctrl+R", "F5"), lambda w: w.run_bar.start(), _can_run),
    "refresh": Command("Re&fresh Preview", "refresh-cw", ("Ctrl+Shift+R",), lambda w: w.workspace.results.refresh()),
    "find_item": Command("Find an I&tem…", "route", ("Ctrl+Shift+F",), lambda w: w.workspace.preview.find_item()),
    "problems": Command(
        "List &Problems", "triangle-alert", ("Ctrl+Shift+M",), lambda w: w.workspace.preview.show_problems()
    ),
    "publish": Command("P&ublish", "rss", ("Ctrl+Shift+U",), publishing.publish),
    "schedule": Command("S&chedule…", "calendar-clock", (), publishing.schedule),
    "export": Command("E&xport…", "package", ("Ctrl+Shift+E",), publishing.export),
    "runs": Command("Past Runs &and State", "history", ("Ctrl+Shift+H",), publishing.show_runs),
    "stop": Command("&Stop", "square", ("Ctrl+.",), lambda w: w.workspace.results.run.stop(), _is_running),
}

LINE = "-"
MENUS = {
    "&File": ("new", "open", "recent", "examples", LINE, "save", "save_as", LINE, "close", "quit"),
    "&Edit": ("undo", "redo", LINE, "cut", "copy", "paste", "duplicate", "delete", LINE, "select_all", "select_wire"),
    "&Build": (
        *("add", "add_here", "wire", "wire_rare", LINE, "rename", "disable", LINE),
        *("note", "frame", "collapse", "expand", LINE, "tidy"),
    ),
    "&View": ("commands", LINE, "zoom_in", "zoom_out", "fit", LINE, "next_tab", "previous_tab", LINE, "theme"),
    "F&low": (
        *("run", "stop", LINE, "refresh", "find_item", "problems", LINE, "step_in", "step_out", LINE),
        *("publish", "schedule", "export", "runs"),
    ),
    "&Help": ("welcome", "shortcuts", LINE, "about"),
}
TOOL_BAR = (
    *("commands", "open", "save", LINE, "undo", "redo", LINE, "zoom_out", "zoom_in", "fit", "tidy", LINE),
    *("publish", "schedule", LINE),
)
CANVAS_MENU = (
    *("add_here", "note", LINE, "cut", "copy", "paste", "duplicate", "delete", LINE),
    *("rename", "disable", "frame", "collapse", LINE, "tidy"),
)
