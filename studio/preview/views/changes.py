"""What a node changed, with the old text struck out and the new highlighted."""

from html import escape

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QTextEdit

from pipeloom.studio.look.theme import theme
from pipeloom.studio.look.widgets import column, counted
from pipeloom.studio.preview.child.differences import Difference, Piece, differences
from pipeloom.studio.preview.messages import Place, Slice
from pipeloom.studio.preview.views.asking import AskingView
from pipeloom.studio.preview.views.model import ItemModel
from pipeloom.studio.preview.views.view import Pick, Takeaway


def _marked(piece: Piece, plain: str = "text") -> str:
    kind, text = piece
    role = {"same": plain, "old": "error", "new": "added"}[kind]
    style = f"color: {theme[role].name()}"
    if kind != "same":
        style += f"; background: {theme[role + '_soft'].name()}"
    if kind == "old":
        style += "; text-decoration: line-through"
    return f'<span style="{style}; white-space: pre-wrap">{escape(text.replace(chr(10), "↵"))}</span>'


def _html(difference: Difference) -> str:
    lines = [f"{_marked(name, 'muted')}&nbsp;&nbsp;{''.join(map(_marked, text))}" for name, text in difference.fields]
    if difference.more:
        lines.append(_marked(("same", f"and {counted(difference.more, 'more field')}"), "muted"))
    return f"<b>{escape(difference.headline[:120])}</b><br>{'<br>'.join(lines)}"


class ChangesView(AskingView):
    """One paragraph an item. Grows whenever it is scrolled to its end."""

    def __init__(self, items: ItemModel) -> None:
        super().__init__(items)
        self._places: list[Place] = []
        self._is_growing = False
        self.text = QTextEdit(readOnly=True, tabChangesFocus=True, undoRedoEnabled=False)
        self.text.setAccessibleName("What was changed")
        self.text.setFrameShape(QTextEdit.Shape.NoFrame)
        flags = Qt.TextInteractionFlag
        self.text.setTextInteractionFlags(flags.TextSelectableByMouse | flags.TextSelectableByKeyboard)
        self.text.document().setDocumentMargin(12)
        self.text.verticalScrollBar().valueChanged.connect(self._grow)
        self.setFocusProxy(self.text)
        self.setLayout(column(self.text))
        theme.changed.connect(self.reload)

    def pick(self, point: QPoint | None = None) -> Pick:
        number = (self.text.textCursor() if point is None else self.text.cursorForPosition(point)).blockNumber()
        return Pick(self._places[number]) if number < len(self._places) else Pick()

    def takeaway(self) -> Takeaway:
        return Takeaway("json", "json")

    def load(self, slice: Slice) -> None:
        self._is_growing = True
        self.ask(differences, slice, 0, then=self._start)

    def _start(self, found: list[Difference]) -> None:
        self._places = []
        self.text.clear()
        self._add(found)

    def _add(self, found: list[Difference]) -> None:
        cursor = QTextCursor(self.text.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        spaced = cursor.blockFormat()
        spaced.setBottomMargin(12)
        spaced.setLineHeight(115, spaced.LineHeightTypes.ProportionalHeight.value)
        for difference in found:
            if self._places:
                cursor.insertBlock()
            cursor.insertHtml(_html(difference))
            cursor.setBlockFormat(spaced)
            self._places.append(difference.place)
        self._is_growing = False
        if found:
            self._grow()

    def _grow(self) -> None:
        bar, items = self.text.verticalScrollBar(), self._items
        if not self._is_growing and bar.value() == bar.maximum() and len(self._places) < items.rowCount():
            self._is_growing = True
            self.ask(differences, items.slice, len(self._places), then=self._add)
