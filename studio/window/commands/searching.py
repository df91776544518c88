"""One search box for every command, node to add, node to go to, tab and example."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QSize

from pipeloom.engine.declaring.library import library
from pipeloom.examples import examples
from pipeloom.studio.look.icons import icon, tile
from pipeloom.studio.look.node_search import search_nodes
from pipeloom.studio.look.search_popup import Choice, SearchPopup
from pipeloom.studio.look.widgets import keys_of

if TYPE_CHECKING:
    from pipeloom.studio.window.window import Window

SIZE = QSize(540, 390)


def search_commands(window: Window) -> None:
    popup = SearchPopup(window, "Type a command or a node's name", partial(_find, window))
    popup.pop_up(window.mapToGlobal(QPoint((window.width() - SIZE.width()) // 2, 84)), SIZE)


def _find(window: Window, query: str) -> list[Choice]:
    typed = " ".join(query.casefold().split())
    found = [each for each in _named(window) if each.matches(typed)]
    if typed and window.tabs.current:
        types = search_nodes(typed.removeprefix("add "))
        found += [Choice(tile(each), each.title, "Add node", partial(window.add_node, each)) for each in types]
    return sorted(found, key=lambda each: not each.text.casefold().startswith(typed))


def _named(window: Window) -> Iterator[Choice]:
    for name, action in window.commands.items():
        if action.isEnabled() and name != "commands":
            picture = icon("dot") if action.icon().isNull() else action.icon()
            yield Choice(picture, action.iconText(), keys_of(action), action.trigger)
    if workspace := window.tabs.current:
        for id, node in workspace.document.flow.nodes.items():
            name = workspace.document.name_of(id)
            yield Choice(tile(library.type_of(node)), name, f"Go to {id}", partial(workspace.go_to, id))
    for each in window.tabs.workspaces:
        if each is not workspace:
            yield Choice(icon("file"), each.document.title, "Go to tab", partial(window.tabs.go_to, each))
    for name, path in examples().items():
        yield Choice(icon("book-open"), name, "Open example", partial(window.files.open, path))
