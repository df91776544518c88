"""Where a new node goes, and how it is wired."""

from __future__ import annotations

from statistics import fmean
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QPointF, QRectF

from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.engine.flow.model import Flow, Wire
from pipeloom.studio.canvas.scene.cards import HALF_CARD
from pipeloom.studio.canvas.scene.wires import WireItem
from pipeloom.studio.document.edits import add_node, fits_into, splice, wire_for_next
from pipeloom.studio.document.layout.geometry import CARD_HEIGHT, ROW
from pipeloom.studio.document.layout.places import free_place, positions
from pipeloom.studio.document.wiring import connect, refusal

if TYPE_CHECKING:
    from pipeloom.studio.canvas.canvas import Canvas


def wire_for(canvas: Canvas, node_type: NodeType, area: QRectF, id: str = "") -> WireItem | None:
    """The wire under the middle of a card that lies at `area`, if the node can go into it."""
    feeders = canvas.document.flow.upstream(id)
    under = canvas.scene().items(area.adjusted(area.width() / 4, 12, -area.width() / 4, -12))
    wires = (item for item in under if isinstance(item, WireItem) and item.wire.target not in feeders)
    fitting = (item for item in wires if fits_into(canvas.document.plan, node_type, item.wire))
    return min(fitting, key=lambda item: (item.count.scenePos() - area.center()).manhattanLength(), default=None)


def add_at(canvas: Canvas, node_type: NodeType, point: QPoint) -> None:
    place = canvas.aligned(canvas.mapToScene(point) - HALF_CARD)
    item = wire_for(canvas, node_type, QRectF(place, place + HALF_CARD * 2))
    corner = (place.x(), place.y()) if item else free_place(canvas.document.flow, (place.x(), place.y()))
    flow, id = add_node(canvas.document.flow, node_type, corner)
    show_added(canvas, node_type, splice(flow, item.wire, id) if item else flow, id)


def show_added(canvas: Canvas, node_type: NodeType, flow: Flow, id: str) -> None:
    """Take a flow with one new node as the document's."""
    canvas.document.edit(f"Add {node_type.title}", flow)
    canvas.document.select([id])
    canvas.reveal(canvas.drawing.cards[id])


def add_next(canvas: Canvas, node_type: NodeType) -> None:
    """Add a node where it takes part in the flow: after the selection or, with none, at the flow's end."""
    document = canvas.document
    cards = [canvas.drawing.cards[id] for id in document.selection]
    if not cards and node_type.needs_items and document.plan.result in canvas.drawing.cards:
        cards = [canvas.drawing.cards[document.plan.result]]
    into = wire_for_next(document.flow, [card.id for card in cards], document.selected_wires)
    if into and node_type.needs_items and fits_into(document.plan, node_type, into):
        flow, id = add_node(document.flow, node_type, positions(document.flow)[into.source])
        return show_added(canvas, node_type, splice(flow, into, id), id)
    above = [card for card in cards if card.outputs and node_type.needs_items]
    corner = canvas.visible_area.center() - HALF_CARD - QPointF(0, canvas.visible_area.height() / 4)
    if above:
        bottom = max(card.area.bottom() for card in above)
        corner = QPointF(fmean(card.x() for card in above), bottom + ROW - CARD_HEIGHT)
    elif cards:
        corner = cards[0].pos()
    flow, id = add_node(document.flow, node_type, free_place(document.flow, (corner.x(), corner.y())))
    for card in above:
        # Of a selected chain only the end goes on, or its items would arrive several times.
        is_end = flow.downstream(card.id).intersection(each.id for each in above) == {card.id}
        if is_end and not card.face.gives_value and not refusal(flow, document.plan, wire := Wire(card.id, id)):
            flow = connect(flow, wire)
    show_added(canvas, node_type, flow, id)
