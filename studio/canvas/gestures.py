"""What the mouse does between a press and its release. Only `finish` changes the flow."""

from __future__ import annotations

from typing import TYPE_CHECKING

from NodeGraphQt.qgraphics.slicer import SlicerPipeItem
from PySide6.QtCore import QPoint, QPointF, QRect, Qt
from PySide6.QtWidgets import QApplication, QRubberBand

from pipeloom.studio.canvas.adding import wire_for
from pipeloom.studio.canvas.scene.cards import Card
from pipeloom.studio.canvas.scene.note_items import NoteItem
from pipeloom.studio.canvas.scene.wires import WireItem
from pipeloom.studio.document.edits import remove, splice
from pipeloom.studio.document.layout.notes import shifted, with_contents, with_notes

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
        band = self.canvas.mapToScene(area).boundingRect()
        notes = [id for id, item in self.canvas.drawing.notes.items() if band.contains(item.area)]
        self.document.select([*self._kept, *sorted(inside)], notes=notes)

    def clear(self) -> None:
        self._band.hide()
        self._band.deleteLater()


class Moving(Gesture):
    """Carries the selection, and what lies in its frames. A lone card with no stream of its own can land in a wire."""

    def __init__(self, canvas: Canvas, origin: QPoint, held: Card | NoteItem) -> None:
        super().__init__(canvas, origin)
        self._held, self._offset, document, drawing = held, QPointF(), self.document, canvas.drawing
        if not held.isSelected():
            self._select_held()
        self._ids, self._notes = with_contents(document.flow, document.selection, document.selected_notes)
        ids = set(self._ids)
        items: list[Card | NoteItem] = [
            *map(drawing.cards.__getitem__, ids),
            *map(drawing.notes.__getitem__, self._notes),
        ]
        self._places = {item: item.pos() for item in items}
        self._carried = [item for wire, item in drawing.wires.items() if wire.source in ids and wire.target in ids]
        self._stretched = [item for wire, item in drawing.wires.items() if (wire.source in ids) != (wire.target in ids)]
        is_loose = all(item.input_port.is_setting and item.wire.target in ids for item in self._stretched)
        self._loose_type = held.face.node_type if isinstance(held, Card) and len(items) == 1 and is_loose else None
        self._landing: WireItem | None = None

    def _select_held(self) -> None:
        if isinstance(self._held, Card):
            self.document.select([self._held.id])
        else:
            self.document.select(notes=[self._held.id])

    def drag(self, point: QPoint) -> None:
        place = self._places[self._held]
        self._shift(self.canvas.aligned(place + self.canvas.mapToScene(point) - self.start, self._places) - place)
        if self._loose_type:
            if self._landing:
                self._landing.restyle()
            self._landing = wire_for(self.canvas, self._loose_type, self._held.area, self._held.id)
            if self._landing:
                self._landing.highlight()

    def _shift(self, offset: QPointF) -> None:
        for item, place in self._places.items():
            item.setPos(place + offset)
        step, self._offset = offset - self._offset, offset
        for wire in self._carried:
            wire.moveBy(step.x(), step.y())
        for wire in self._stretched:
            wire.route()

    def clear(self) -> None:
        self._way = self._offset
        if self._landing:
            self._landing.restyle()
        if self.is_drag:
            self._shift(QPointF())
            self.canvas.drawing.route_wires()

    def finish(self, point: QPoint) -> None:
        if not self.is_drag:
            return self._select_held()
        flow = shifted(self.document.flow, self._ids, self._notes, self._way.x(), self._way.y())
        if self._landing:
            self.document.edit("Put into wire", splice(flow, self._landing.wire, self._held.id))
        else:
            self.document.edit("Move", flow)


class Resizing(Gesture):
    def __init__(self, canvas: Canvas, origin: QPoint, item: NoteItem) -> None:
        super().__init__(canvas, origin)
        self._item, self._before, self._after = item, item.note, item.note
        self.document.select(notes=[item.id])

    def drag(self, point: QPoint) -> None:
        way = self.canvas.mapToScene(point) - self.start
        self._after = self._before.resized(way.x(), way.y())
        self._item.show_note(self._after)

    def clear(self) -> None:
        self._item.show_note(self._before)

    def finish(self, point: QPoint) -> None:
        self.document.edit("Resize", with_notes(self.document.flow, {self._item.id: self._after}))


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
