"""How a wire and its count are drawn."""

from NodeGraphQt.qgraphics.pipe import PipeItem
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPainterPathStroker, QPen
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from pipeloom.engine.flow.model import AFTER, Wire
from pipeloom.studio.canvas.scene.cards import Port, paint_pill, pill_width
from pipeloom.studio.canvas.scene.routing import Router, curve
from pipeloom.studio.look.theme import theme

GRIP = 14


class Pill(QGraphicsItem):
    """A few words on a rounded ground, centred on its position."""

    def __init__(self, parent: QGraphicsItem | None = None) -> None:
        super().__init__(parent)
        self.text, self._role, self._bounds = "", "muted", QRectF()
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)

    def show_text(self, text: str, role: str = "muted") -> None:
        if (text, role) != (self.text, self._role):
            self.prepareGeometryChange()
            self.text, self._role = text, role
            width = pill_width(text)
            self._bounds = QRectF(-width / 2, -9, width, 18) if text else QRectF()
            self.update()

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        edge = "edge" if self._role == "muted" else self._role
        paint_pill(painter, self._bounds, self.text, self._role, "canvas", edge)


class WireItem(PipeItem):  # type: ignore[misc]
    def __init__(self, wire: Wire, start: Port, end: Port) -> None:
        self.wire = wire
        self.is_lit = False
        """Whether the followed item went this way."""
        super().__init__()
        self.setCacheMode(self.CacheMode.NoCache)
        self._dir_pointer.hide()
        self.count = Pill(self)
        self.set_connections(start, end)
        self.reset()

    def route(self, router: Router | None = None) -> None:
        """With no router, as in mid-drag, it takes no notice of cards."""
        start, end, is_side = self.output_port.scenePos(), self.input_port.scenePos(), self.input_port.is_setting
        side_of = self.input_port.card.area if is_side else None
        path = router.route(self.wire, start, end, side_of) if router else curve(start, end, is_side)
        self.setPos(0, 0)
        self.setPath(path)
        self.count.setPos(path.pointAtPercent(0.5))

    def dress(self, count: str, is_lit: bool) -> None:
        self.count.show_text(count, "accent" if is_lit else "muted")
        if is_lit != self.is_lit:
            self.is_lit = is_lit
            self.restyle()

    def reset(self) -> None:
        is_value = self.output_port is not None and self.output_port.carries_value
        self._colour(*(("accent", 3.2) if self.is_lit else ("value" if is_value else "wire", 1.8)))

    def highlight(self) -> None:
        self._colour("text" if self.is_lit else "accent", 3)

    def activate(self) -> None:
        self._colour("accent", 3.6 if self.is_lit else 2.4)

    def restyle(self) -> None:
        if self.isSelected():
            self.highlight()
        else:
            self.reset()

    def hoverLeaveEvent(self, event: object) -> None:
        self.restyle()

    def _colour(self, role: str, width: float) -> None:
        style = Qt.PenStyle.DashLine if self.wire.target_port == AFTER else Qt.PenStyle.SolidLine
        self.setPen(QPen(theme[role], width, style, Qt.PenCapStyle.RoundCap))

    def shape(self) -> QPainterPath:
        return QPainterPathStroker(QPen(Qt.GlobalColor.black, GRIP)).createStroke(self.path())

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        painter.strokePath(self.path(), self.pen())  # Qt's own would draw a box around a selected wire
