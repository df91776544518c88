"""How notes and frames are drawn."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from pipeloom.studio.document.layout.notes import HEADING, PADDING, Note
from pipeloom.studio.look.theme import font, theme
from pipeloom.studio.look.widgets import tooltip

CORNER = 18
LONGEST = 4000


class NoteItem(QGraphicsItem):
    def __init__(self, id: str, note: Note) -> None:
        super().__init__()
        self.id = id
        self.setFlag(self.GraphicsItemFlag.ItemIsSelectable)
        self.show_note(note)

    def show_note(self, note: Note) -> None:
        self.prepareGeometryChange()
        self.note, self.body = note, QRectF(0, 0, note.width, note.height)
        self.setPos(note.x, note.y)
        self.setZValue(-10 if note.is_frame else -9)
        self.setToolTip(tooltip(note.text[:LONGEST]))

    @property
    def area(self) -> QRectF:
        return self.body.translated(self.pos())

    @property
    def corner(self) -> QRectF:
        """Where it is gripped to resize it."""
        return QRectF(self.body.bottomRight() - QPointF(CORNER, CORNER), self.body.bottomRight())

    @property
    def text_area(self) -> QRectF:
        return QRectF(0, 0, self.note.width, HEADING + 8) if self.note.is_frame else self.body

    def height_for(self, text: str) -> float:
        room = QRectF(0, 0, self.note.width - 2 * PADDING, 0)
        return QFontMetricsF(font(13)).boundingRect(room, Qt.TextFlag.TextWordWrap, text[:LONGEST]).height() + 22

    def boundingRect(self) -> QRectF:
        return self.body.adjusted(-2, -2, 2, 2)

    def shape(self) -> QPainterPath:
        """A frame is held by its heading, so that its inside stays canvas."""
        path = QPainterPath()
        path.setFillRule(Qt.FillRule.WindingFill)
        path.addRect(self.text_area)
        path.addRect(self.corner)
        return path

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        is_frame, text = self.note.is_frame, self.note.text[:LONGEST]
        painter.setPen(
            QPen(theme["accent"], 2) if self.isSelected() else QPen(theme["edge" if is_frame else "note_edge"], 1)
        )
        painter.setBrush(theme["frame" if is_frame else "note"])
        radius = 14 if is_frame else 6
        painter.drawRoundedRect(self.body, radius, radius)
        painter.setPen(QPen(theme["faint"], 1))
        for reach in (10, 14):
            end = self.body.bottomRight()
            painter.drawLine(end - QPointF(reach, 6), end - QPointF(6, reach))
        painter.setFont(font(13, bold=is_frame))
        painter.setPen(theme["faint" if not text else "muted" if is_frame else "text"])
        flags = Qt.TextFlag.TextSingleLine if is_frame else Qt.TextFlag.TextWordWrap
        painter.drawText(self.text_area.adjusted(PADDING, 9, -PADDING, -4), flags, text or "Double-click to write")
