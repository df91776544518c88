"""One search box for every command, node to add, node to go to, tab and example."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QIcon, QKeyEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem

from pipeloom.engine.declaring.library import library
from pipeloom.examples import examples
from pipeloom.studio.look.icons import icon, tile
from pipeloom.studio.look.theme import theme
from pipeloom.studio.look.widgets import column, keys_of, label
from pipeloom.studio.window.palette import search_nodes

if TYPE_CHECKING:
    from pipeloom.studio.window.window import Window

STEERING = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
MOST_SHOWN = 60


class Choice(NamedTuple):
    icon: QIcon
    text: str
    hint: str
    act: Callable[[], object]


class CommandPalette(QFrame):
    def __init__(self, window: Window) -> None:
        super().__init__(window, Qt.WindowType.Popup)
        self._window = window
        self._found: list[Choice] = []
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setProperty("kind", "commands")
        self.search = QLineEdit(placeholderText="Type a command or a node's name", accessibleName="Search commands")
        self.search.addAction(icon("search", "faint"), QLineEdit.ActionPosition.LeadingPosition)
        self.choices = QTreeWidget(columnCount=2, headerHidden=True, indentation=0, accessibleName="Commands")
        self.choices.setIconSize(QSize(18, 18))
        self.choices.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.choices.header().setStretchLastSection(False)
        self.choices.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.choices.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self._nothing = label("Nothing matches.", "muted")
        self.setLayout(column(self.search, self._nothing, self.choices, margin=10))
        self.search.textChanged.connect(self._fill)
        self.choices.itemClicked.connect(self._choose)
        self._fill("")
        self.resize(540, 390)
        self.move(window.mapToGlobal(QPoint((window.width() - self.width()) // 2, 84)))
        self.show()
        self.search.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in STEERING:
            self.choices.keyPressEvent(event)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose()
        else:
            super().keyPressEvent(event)

    def _choose(self) -> None:
        if self._found:
            choice = self._found[self.choices.currentIndex().row()]
            self.close()
            choice.act()

    def _fill(self, query: str) -> None:
        words = query.casefold().split()
        found = [each for each in self._named() if all(word in f"{each.text} {each.hint}".casefold() for word in words)]
        if words and self._window.tabs.current:
            types = search_nodes(" ".join(words[1:] if words[0] == "add" else words))
            found += [
                Choice(tile(each), each.title, "Add node", partial(self._window.add_node, each)) for each in types
            ]
        typed = " ".join(words)
        self._found = sorted(found, key=lambda each: not each.text.casefold().startswith(typed))[:MOST_SHOWN]
        self.choices.clear()
        for choice in self._found:
            entry = QTreeWidgetItem(self.choices, [choice.text, choice.hint + " "])
            entry.setIcon(0, choice.icon)
            entry.setSizeHint(0, QSize(0, 30))
            entry.setForeground(1, theme["muted"])
            entry.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.choices.setCurrentIndex(self.choices.model().index(0, 0))
        self._nothing.setVisible(not self._found)

    def _named(self) -> Iterator[Choice]:
        window = self._window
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
