"""The items as they will be written, in a format of the user's choice."""

from typing import get_args

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QComboBox, QPlainTextEdit

from pipeloom.nodes.machinery.writing.formats import Format
from pipeloom.studio.look.theme import code_font
from pipeloom.studio.look.widgets import column, label, row
from pipeloom.studio.preview.child import exporting
from pipeloom.studio.preview.messages import Slice
from pipeloom.studio.preview.views.asking import AskingView
from pipeloom.studio.preview.views.model import ItemModel
from pipeloom.studio.preview.views.view import Pick, Takeaway


class WrittenView(AskingView):
    def __init__(self, items: ItemModel) -> None:
        super().__init__(items)
        self._chosen: dict[str, str] = {}
        self.format = QComboBox(accessibleName="Format")
        self.format.addItems(get_args(Format))
        self.format.textActivated.connect(self._choose)
        self.note = label(kind="muted")
        self.text = QPlainTextEdit(readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap, tabChangesFocus=True)
        self.text.setAccessibleName("The items as text")
        self.text.setFont(code_font())
        self.setFocusProxy(self.text)
        self.setLayout(column(row(label("Format", "muted"), self.format, self.note, None), self.text, margin=8))
        self.setContentsMargins(6, 0, 6, 0)

    def pick(self, point: QPoint | None = None) -> Pick:
        return Pick()

    def takeaway(self) -> Takeaway:
        return Takeaway(self.format.currentText(), self.format.currentText())

    def load(self, slice: Slice) -> None:
        self.ask(exporting.written, slice, self._chosen.get(slice.node, ""), then=self._take)

    def _choose(self, format: str) -> None:
        if self._items.slice:
            self._chosen[self._items.slice.node] = format
        self.reload()

    def _take(self, written: tuple[str, str, bool]) -> None:
        format, text, is_start = written
        if self.format.findText(format) < 0:  # "text" is only for a node that says what to write
            self.format.addItem(format)
        self.format.setCurrentText(format)
        self.note.setText("Only the start is shown." if is_start else "")
        if text != self.text.toPlainText():
            self.text.setPlainText(text)
