"""What the mouse does between a press and its release. Only `finish` changes the flow."""

from __future__ import annotations

from typing import TYPE_CHECKING

from NodeGraphQt.qgraphics.slicer import SlicerPipeItem
from PySide6.QtCore import QPoint, QPointF, QRect, Qt
from PySide6.QtWidgets import QApplication, QRubberBand

from pipeloom.studio.canvas.cards import Card
from pipeloom.studio.canvas.wires import WireItem
from pipeloom.studio.document.edits import remove
from pipeloom.studio.document.layout import placed

if TYPE_CHECKING:
    from pipeloom.studio.canvas.canvas import Canvas


class Gesture:
    """Points are in the canvas's pixels."""

    def __init__(self, canvas: Canvas, origin: QPoint) -> None:
        self.canvas, self.document, self.origin = canvas, canvas.document, origin
        self.start: QPointF = canvas.mapToScene(origin)
        self.is_drag = False

    def follow(self, point: QPoint) -> None:
        self.is_drag |= (point - self.origin).manhattanLength() >= QApplication.startDragDistance() / 2
        if self.is_drag:
            self.drag(point)

    def drag(self, point: QPoint) -> None:
        raise NotImplementedError

    def clear(self) -> None:
        """Take back whatever the gesture shows. Called before `finish`, and instead of it on a cancel."""

    def finish(self, point: QPoint) -> None:
        """The button was released."""


class Panning(Gesture):
    def drag(self, point: QPoint) -> None:
        self.canvas.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
        self.canvas.pan(QPointF(point - self.origin))
        self.origin = point

    def clear(self) -> None:
        self.canvas.viewport().unsetCursor()


class Selecting(Gesture):
    def __init__(self, canvas: Canvas, origin: QPoint, extend: bool) -> None:
        super().__init__(canvas, origin)
        self._kept = self.document.selection if extend else ()
        self._band = QRubberBand(QRubberBand.Shape.Rectangle, canvas.viewport())
        self.document.select(self._kept)

    def drag(self, point: QPoint) -> None:
        area = QRect(self.canvas.mapFromScene(self.start), point).normalized()
        self._band.setGeometry(area)
        self._band.show()
        inside = [item.id for item in self.canvas.items(area) if isinstance(item, Card)]
        self.document.select([*self._kept, *sorted(inside)])

    def clear(self) -> None:
        self._band.hide()
        self._band.deleteLater()


class Moving(Gesture):
    def __init__(self, canvas: Canvas, origin: QPoint, card: Card) -> None:
        super().__init__(canvas, origin)
        if card.id not in self.document.selection:
            self.document.select([card.id])
        ids, drawing = set(self.document.selection), canvas.drawing
        self._card, self._offset = card, QPointF()
        self._places = {drawing.cards[id]: drawing.cards[id].pos() for id in ids}
        self._carried = [item for wire, item in drawing.wires.items() if wire.source in ids and wire.target in ids]
        self._stretched = [item for wire, item in drawing.wires.items() if (wire.source in ids) != (wire.target in ids)]

    def drag(self, point: QPoint) -> None:
        place = self._places[self._card]
        self._shift(self.canvas.aligned(place + self.canvas.mapToScene(point) - self.start, self._places) - place)

    def _shift(self, offset: QPointF) -> None:
        for card, place in self._places.items():
            card.setPos(place + offset)
        step, self._offset = offset - self._offset, offset
        for wire in self._carried:
            wire.moveBy(step.x(), step.y())
        for wire in self._stretched:
            wire.route()

    def clear(self) -> None:
        self._moves = {card.id: (card.x(), card.y()) for card in self._places}
        self._shift(QPointF())

    def finish(self, point: QPoint) -> None:
        if self.is_drag:
            self.document.edit("Move", placed(self.document.flow, self._moves))
        else:
            self.document.select([self._card.id])


class Cutting(Gesture):
    def __init__(self, canvas: Canvas, origin: QPoint) -> None:
        super().__init__(canvas, origin)
        self._knife = SlicerPipeItem()
        canvas.scene().addItem(self._knife)

    def drag(self, point: QPoint) -> None:
        self._knife.draw_path(self.start, self.canvas.mapToScene(point))

    def clear(self) -> None:
        self.canvas.scene().removeItem(self._knife)

    def finish(self, point: QPoint) -> None:
        cut = [item.wire for item in self.canvas.scene().items(self._knife.path()) if isinstance(item, WireItem)]
        self.document.edit("Cut wires", remove(self.document.flow, wires=cut))
