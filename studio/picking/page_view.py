"""Shows a page's outline, tells which element is pointed at, and lights elements up."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cache

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QTextEdit

from pipeloom.nodes.machinery.text.xml_parsing import Element
from pipeloom.studio.look.theme import font, theme
from pipeloom.studio.look.widgets import ENTER
from pipeloom.studio.picking.outline import Outline

Key = Qt.Key
STEPS: dict[int, int] = {Key.Key_Right: 1, Key.Key_Left: -1}
LINE_STEPS: dict[int, int] = {Key.Key_Down: 1, Key.Key_Up: -1, Key.Key_PageDown: 15, Key.Key_PageUp: -15}


class PageView(QTextEdit):
    """It is given only plain text and formats, so there is nothing for it to load, follow or run."""

    picked = Signal(Element)

    def __init__(self) -> None:
        super().__init__(readOnly=True, undoRedoEnabled=False, tabChangesFocus=True)
        self.setProperty("kind", "page")
        self.setAccessibleName("The page")
        self.setAccessibleDescription("The arrow keys move from text to text, and Enter or Space picks it")
        self.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.viewport().setMouseTracking(True)
        self.document().setDocumentMargin(18)
        self._outline = Outline()
        self._starts: list[int] = []
        self._ends: list[int] = []
        self._line_starts: list[int] = []
        """The first piece of each line."""
        self._lit: list[QTextEdit.ExtraSelection] = []
        self._entries: list[range] = []
        self._current: int | None = None

    def show_outline(self, outline: Outline) -> None:
        self._outline = outline
        cursor, plain, line = QTextCursor(self.document()), QTextCharFormat(), QTextBlockFormat()
        line.setTopMargin(5)
        format_of = cache(_format)
        cursor.beginEditBlock()
        for index, piece in enumerate(outline.pieces):
            if piece.before == "\n":
                cursor.insertBlock(line)
            elif piece.before:
                cursor.insertText(piece.before, plain)
            if piece.before == "\n" or not index:
                self._line_starts.append(index)
            self._starts.append(cursor.position())
            cursor.insertText(piece.text, format_of(piece.is_heading, piece.is_link, piece.element.tag == "img"))
            self._ends.append(cursor.position())
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def light(self, entries: Iterable[Sequence[Element]], field: Iterable[Element]) -> None:
        """Tint each entry and mark it in the margin; light up the places of one field."""
        extents, tint = self._outline.extents, theme["accent"]
        tint.setAlpha(40)
        spans = ([extent for part in entry if (extent := extents.get(part))] for entry in entries)
        self._entries = [range(span[0].start, span[-1].stop) for span in spans if span]
        self._lit = [self._selection(extent, tint) for extent in self._entries]
        self._lit += [self._selection(extent, theme["match"]) for each in field if (extent := extents.get(each))]
        self._point_at(self._current)
        self.viewport().update()

    def reveal(self, elements: Sequence[Element]) -> None:
        """Bring the first of these into view, with those that follow it."""
        if extent := next(filter(None, map(self._outline.extents.get, elements)), None):
            self._point_at(extent[0], follow=True)
            bar = self.verticalScrollBar()
            bar.setValue(bar.value() + self.cursorRect().top() - 60)

    def _cursor(self, position: int) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(position)
        return cursor

    def _selection(self, extent: range, colour: QColor, text: QColor | None = None) -> QTextEdit.ExtraSelection:
        cursor, look = self._cursor(self._starts[extent[0]]), QTextCharFormat()
        cursor.setPosition(self._ends[extent[-1]], QTextCursor.MoveMode.KeepAnchor)
        look.setBackground(colour)
        if text:
            look.setForeground(text)
        selection = QTextEdit.ExtraSelection()
        selection.cursor, selection.format = cursor, look
        return selection

    def _point_at(self, index: int | None, follow: bool = False) -> None:
        self._current, pointed = index, []
        if index is not None:
            pointed = [self._selection(range(index, index + 1), theme["accent"], theme["on_accent"])]
            if follow:
                self.setTextCursor(self._cursor(self._starts[index]))
                self.ensureCursorVisible()
        self.setExtraSelections(self._lit + pointed)

    def _piece_at(self, event: QMouseEvent) -> int | None:
        point = event.position() + QPoint(self.horizontalScrollBar().value(), self.verticalScrollBar().value())
        position = self.document().documentLayout().hitTest(point, Qt.HitTestAccuracy.ExactHit)
        index = bisect_right(self._starts, position) - 1
        return index if index >= 0 and position <= self._ends[index] else None

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        corners = QPoint(), self.viewport().rect().bottomRight()
        first, last = (self.cursorForPosition(corner).position() for corner in corners)
        with QPainter(self.viewport()) as painter:
            for entry in self._entries:
                start, end = self._starts[entry[0]], self._ends[entry[-1]]
                if start <= last and end >= first:
                    top, bottom = (
                        self.cursorRect(self._cursor(start)).top(),
                        self.cursorRect(self._cursor(end)).bottom(),
                    )
                    painter.fillRect(8, top + 1, 3, bottom - top - 1, theme["accent"])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index = self._piece_at(event)
        self.viewport().setCursor(Qt.CursorShape.ArrowCursor if index is None else Qt.CursorShape.PointingHandCursor)
        if index != self._current:
            self._point_at(index)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (index := self._piece_at(event)) is not None:
            self._point_at(index)
            self.picked.emit(self._outline.pieces[index].element)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, current, lines = event.key(), self._current, self._line_starts
        if not lines:
            event.ignore()
        elif key in (*ENTER, Key.Key_Space) and current is not None:
            self.picked.emit(self._outline.pieces[current].element)
        elif key in (Key.Key_Home, Key.Key_End):
            self._point_at(lines[0 if key == Key.Key_Home else -1], follow=True)
        elif current is None and key in STEPS | LINE_STEPS:
            top = self.cursorForPosition(QPoint()).position()
            self._point_at(max(bisect_right(self._starts, top) - 1, 0), follow=True)
        elif current is not None and key in STEPS:
            self._point_at(min(max(current + STEPS[key], 0), len(self._starts) - 1), follow=True)
        elif current is not None and key in LINE_STEPS:
            line = bisect_right(lines, current) - 1 + LINE_STEPS[key]
            self._point_at(lines[min(max(line, 0), len(lines) - 1)], follow=True)
        else:
            event.ignore()


def _format(is_heading: bool, is_link: bool, is_picture: bool) -> QTextCharFormat:
    look = QTextCharFormat()
    look.setFont(font(16 if is_heading else 13, bold=is_heading))
    look.setForeground(theme["muted" if is_picture else "accent" if is_link else "text"])
    return look
