"""A box over a card or a note, in which its name or text is typed."""

from collections.abc import Callable

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from pipeloom.studio.look.widgets import ENTER


class TextBox(QPlainTextEdit):
    """Enter, or going elsewhere, keeps the text; Escape does not. Shift+Enter starts a new line."""

    def __init__(self, canvas: QWidget, area: QRect, text: str, name: str, keep: Callable[[str], None]) -> None:
        super().__init__(text, canvas, accessibleName=name, tabChangesFocus=True)
        self._canvas = canvas
        self._keep: Callable[[str], None] | None = keep
        self.document().setDocumentMargin(1)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setGeometry(
            area.x(), area.y(), max(area.width(), 160), max(area.height(), self.fontMetrics().height() + 16)
        )
        self.selectAll()
        self.show()
        self.setFocus()

    def finish(self, *, keeping: bool = True) -> None:
        keep, self._keep = self._keep, None
        if keep:
            if self.hasFocus():
                self._canvas.setFocus()
            self.hide()
            self.deleteLater()
            if keeping:
                keep(self.toPlainText().strip())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in ENTER
        if event.key() == Qt.Key.Key_Escape or (is_enter and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier):
            self.finish(keeping=is_enter)
        else:
            super().keyPressEvent(event)
            event.accept()  # or the canvas would act on an arrow that has nowhere to go

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self.finish()
