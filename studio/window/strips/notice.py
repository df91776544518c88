"""A strip above the canvas that says one thing and offers what to do about it."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from pipeloom.studio.look.widgets import label, row


class Notice(QFrame):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setProperty("kind", "banner")
        self.message = label(wrap=True)
        self.buttons: dict[str, QPushButton] = {}
        self._row = row(self.message, margin=8)
        self._row.setStretch(0, 1)
        self.message.setIndent(4)
        self.setLayout(self._row)
        self.hide()

    def offer(self, text: str, choices: Mapping[str, Callable[[], object] | None]) -> None:
        """Any of the choices also puts the notice away."""
        self.message.setText(text)
        for old in self.buttons.values():
            old.hide()
            old.deleteLater()
        self.buttons = {name: QPushButton(name) for name in choices}
        for name, act in choices.items():
            self.buttons[name].clicked.connect(partial(self._choose, act))
            self._row.addWidget(self.buttons[name])
        self.show()

    def _choose(self, act: Callable[[], object] | None, checked: bool = False) -> None:
        self.hide()
        if act:
            act()
