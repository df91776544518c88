"""The gesture that draws a wire, or moves the end of one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QPen
from PySide6.QtWidgets import QApplication, QGraphicsPathItem

from pipeloom.engine.flow.model import MAIN, Wire
from pipeloom.studio.canvas.gestures import Gesture
from pipeloom.studio.canvas.scene.cards import Port
from pipeloom.studio.canvas.scene.routing import curve
from pipeloom.studio.canvas.scene.wires import WireItem
from pipeloom.studio.canvas.searching import offer_wires, search_for_end
from pipeloom.studio.document.edits import remove
from pipeloom.studio.document.wiring import open_ports, refusal
from pipeloom.studio.look.theme import theme

if TYPE_CHECKING:
    from pipeloom.studio.canvas.canvas import Canvas


class Connecting(Gesture):
    """`anchor` is the end that stays. With `moved`, the other end of that wire is in hand."""

    def __init__(self, canvas: Canvas, origin: QPoint, anchor: Port, moved: WireItem | None = None) -> None:
        super().__init__(canvas, origin)
        self._anchor, self._moved = anchor, moved
        self._old = moved.wire if moved else None
        self._rest = remove(self.document.flow, wires=[self._old] if self._old else [])
        self._line = QGraphicsPathItem()
        self._line.setZValue(5)
        canvas.scene().addItem(self._line)

    def drag(self, point: QPoint) -> None:
        if self._moved:
            self._moved.setOpacity(0)
        wires, refused = self._choices(point)
        loose, port = self.canvas.mapToScene(point), None
        if len(wires) == 1:
            cards, wire = self.canvas.drawing.cards, wires[0]
            is_backwards = self._anchor.is_input
            port = (
                cards[wire.source].outputs[wire.source_port]
                if is_backwards
                else cards[wire.target].inputs.get(wire.target_port)
            )
        ends = [self._anchor.scenePos(), port.scenePos() if port else loose]
        start, end = reversed(ends) if self._anchor.is_input else ends
        self._line.setPath(curve(start, end, self._anchor.is_setting or bool(port and port.is_setting)))
        style = Qt.PenStyle.SolidLine if wires else Qt.PenStyle.DashLine
        self._line.setPen(QPen(theme["error" if refused else "accent"], 2.2, style, Qt.PenCapStyle.RoundCap))

    def clear(self) -> None:
        self.canvas.scene().removeItem(self._line)
        if self._moved:
            self._moved.setOpacity(1)

    def finish(self, point: QPoint) -> None:
        if not self.is_drag:
            if self._old:
                self.document.select(wires=[self._old])
            else:
                self.document.select([self._anchor.card.id])
            return
        wires, refused = self._choices(point)
        if refused:
            self.canvas.refused.emit(refused)
        elif wires:
            offer_wires(self.canvas, wires, point, self._old)
        elif self.canvas.card_at(point) or self.canvas.port_at(point):
            return
        elif self._old:
            self.document.edit("Remove wire", self._rest)
        elif self.canvas.rect().contains(point):
            search_for_end(self.canvas, self._anchor, point)

    def _choices(self, point: QPoint) -> tuple[list[Wire], str]:
        """The wires that a release here could make; if there are none over a card, why."""
        anchor, plan = self._anchor, self.document.plan
        port = self.canvas.port_at(point)
        card = port.card if port else self.canvas.card_at(point)
        if card is None or card is anchor.card:
            return [], ""
        key = port.key if port and port.is_input != anchor.is_input else None
        if anchor.is_input:
            if not card.outputs:
                return [], f"{card.face.title} has no output."
            wire = Wire(card.id, anchor.card.id, key or MAIN, anchor.key)
        else:
            wire = Wire(anchor.card.id, card.id, anchor.key, key or MAIN)
            rare = bool(QApplication.keyboardModifiers() & Qt.KeyboardModifier.ShiftModifier)
            if rare or key is None:
                ports = open_ports(self._rest, plan, wire.source, wire.source_port, wire.target, rare=rare)
                if ports:
                    return [wire._replace(target_port=each) for each in ports], ""
        refused = refusal(self._rest, plan, wire)
        return [] if refused else [wire], refused
