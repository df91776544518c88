"""The box of several lines, for prose or for code. It grows with its text."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QPlainTextEdit

from pipeloom.studio.look.theme import code_font
from pipeloom.studio.look.widgets import ENTER

FEWEST_LINES, MOST_LINES = 3, 18
INDENT = "    "


class TextArea(QPlainTextEdit):
    """In code, Enter keeps the indentation, Tab indents at the start of a line, and elsewhere Tab moves on."""

    def __init__(self, text: str, is_code: bool) -> None:
        super().__init__()
        self._is_code = is_code
        if is_code:
            self.setFont(code_font())
            self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setTabChangesFocus(True)
        self.setPlainText(text)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def _fit(self) -> None:
        lines = min(max(self.document().lineCount() + 1, FEWEST_LINES), MOST_LINES)
        self.setFixedHeight(self.fontMetrics().lineSpacing() * lines + 22)

    def _line_so_far(self) -> str:
        cursor = self.textCursor()
        return cursor.block().text()[: cursor.positionInBlock()]

    def focusNextPrevChild(self, forward: bool) -> bool:
        # Not on the first line, where the cursor is when Tab has just led into the box.
        is_indenting = self.textCursor().blockNumber() > 0 and not self._line_so_far().strip()
        if forward and self._is_code and is_indenting and not self.isReadOnly():
            self.insertPlainText(INDENT)
            return True
        return super().focusNextPrevChild(forward)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._is_code and not self.isReadOnly() and event.key() in ENTER:
            line = self._line_so_far()
            indentation = line[: len(line) - len(line.lstrip())]
            self.insertPlainText("\n" + indentation + INDENT * line.rstrip().endswith((":", "{", "[", "(")))
        elif self._is_code and event.key() == Qt.Key.Key_Escape:
            super().focusNextPrevChild(True)
        else:
            super().keyPressEvent(event)
