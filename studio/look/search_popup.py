"""A popup in which typing narrows a list of things to do, and Enter does one."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QIcon, QKeyEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from pipeloom.studio.look.icons import icon
from pipeloom.studio.look.theme import theme
from pipeloom.studio.look.widgets import ENTER, column, label

STEERING = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
MOST_SHOWN = 100


class Choice(NamedTuple):
    icon: QIcon
    text: str
    hint: str
    act: Callable[[], object]

    def matches(self, query: str) -> bool:
        return all(word in f"{self.text} {self.hint}".casefold() for word in query.casefold().split())


class SearchPopup(QFrame):
    """`find` gives the choices for what has been typed, best first."""

    def __init__(self, parent: QWidget, prompt: str, find: Callable[[str], list[Choice]]) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self._find = find
        self._found: list[Choice] = []
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setProperty("kind", "commands")
        self.search = QLineEdit(placeholderText=prompt, accessibleName=prompt)
        self.search.addAction(icon("search", "faint"), QLineEdit.ActionPosition.LeadingPosition)
        self.choices = QTreeWidget(columnCount=2, headerHidden=True, indentation=0, accessibleName="Choices")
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

    def pop_up(self, corner: QPoint, size: QSize) -> None:
        """At a point of the screen, or as near to it as fits."""
        room = self.screen().availableGeometry()
        self.resize(size)
        self.move(min(corner.x(), room.right() - size.width()), min(corner.y(), room.bottom() - size.height()))
        self.show()
        self.search.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in STEERING:
            self.choices.keyPressEvent(event)
        elif event.key() in ENTER:
            self._choose()
        else:
            super().keyPressEvent(event)

    def _choose(self) -> None:
        if self._found:
            choice = self._found[self.choices.currentIndex().row()]
            self.close()
            choice.act()

    def _fill(self, query: str) -> None:
        self._found = self._find(query)[:MOST_SHOWN]
        self.choices.clear()
        for choice in self._found:
            entry = QTreeWidgetItem(self.choices, [choice.text, choice.hint + " "])
            entry.setIcon(0, choice.icon)
            entry.setSizeHint(0, QSize(0, 30))
            entry.setForeground(1, theme["muted"])
            entry.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.choices.setCurrentIndex(self.choices.model().index(0, 0))
        self._nothing.setVisible(not self._found)
