"""What stands under a setting: its problems, a fix in one click, and what its pattern matches."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from pipeloom.engine.errors import Problem
from pipeloom.studio.look.problems import show_problems
from pipeloom.studio.look.widgets import button, column, label, menu_text, row


class Fix(NamedTuple):
    text: str
    apply: Callable[[], object]


class Remark(QWidget):
    def __init__(self, path: str) -> None:
        super().__init__()
        self._fix: Fix | None = None
        self._problems = label(wrap=True)
        self._button = button("wand-sparkles", "", lambda: self._fix and self._fix.apply(), "link")
        self._button.setObjectName(f"{path}:fix")
        self._button.setMinimumWidth(1)
        self._matches = label(kind="muted", wrap=True)
        self._matches.setTextFormat(Qt.TextFormat.RichText)
        self._matches.setObjectName(f"{path}:matches")
        self.setLayout(column(self._problems, row(self._button, None), self._matches, spacing=2))
        self.hide()

    def tell(self, problems: list[Problem], fix: Fix | None, matches: str) -> None:
        show_problems(self._problems, problems, boxed=False)
        self._fix = fix
        if fix:
            self._button.setText(menu_text(fix.text))
            self._button.setAccessibleName(fix.text)
        self._button.setVisible(bool(fix))
        self._matches.setText(matches)
        self._matches.setVisible(bool(matches))
        self.setVisible(bool(problems or fix or matches))
