"""How a wire is drawn."""

from NodeGraphQt.qgraphics.pipe import PipeItem
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPainterPathStroker, QPen
from PySide6.QtWidgets import QStyleOptionGraphicsItem, QWidget

from pipeloom.engine.flow.model import AFTER, Wire
from pipeloom.studio.canvas.cards import Port
from pipeloom.studio.look.theme import theme

GRIP = 14


def curve(start: QPointF, end: QPointF, into_side: bool = False) -> QPainterPath:
    """Out of the bottom of one card, and into the top or the left side of another."""
    drop = end.y() - start.y()
    bend = max(drop / 2, 26) if drop > 0 else min(60 - drop / 3, 160)
    path = QPainterPath(start)
    last = end - (QPointF(min(max(abs(end.x() - start.x()) * 0.7, 40), 120), 0) if into_side else QPointF(0, bend))
    path.cubicTo(start + QPointF(0, bend), last, end)
    return path


class WireItem(PipeItem):  # type: ignore[misc]
    def __init__(self, wire: Wire, start: Port, end: Port) -> None:
        self.wire = wire
        super().__init__()
        self.setCacheMode(self.CacheMode.NoCache)
        self._dir_pointer.hide()
        self.set_connections(start, end)
        self.route()
        self.reset()

    def route(self) -> None:
        self.setPos(0, 0)
        self.setPath(curve(self.output_port.scenePos(), self.input_port.scenePos(), self.input_port.is_setting))

    def reset(self) -> None:
        is_value = self.output_port is not None and self.output_port.carries_value
        self._colour("value" if is_value else "wire", 1.8)

    def highlight(self) -> None:
        self._colour("accent", 3)

    def activate(self) -> None:
        self._colour("accent", 2.4)

    def restyle(self) -> None:
        self.highlight() if self.isSelected() else self.reset()

    def hoverLeaveEvent(self, event: object) -> None:
        self.restyle()

    def _colour(self, role: str, width: float) -> None:
        style = Qt.PenStyle.DashLine if self.wire.target_port == AFTER else Qt.PenStyle.SolidLine
        self.setPen(QPen(theme[role], width, style, Qt.PenCapStyle.RoundCap))

    def shape(self) -> QPainterPath:
        return QPainterPathStroker(QPen(Qt.GlobalColor.black, GRIP)).createStroke(self.path())

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        painter.strokePath(self.path(), self.pen())  # Qt's own would draw a box around a selected wire
