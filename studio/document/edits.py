"""Edits to nodes and wires. Each gives a new flow, for `FlowDocument.edit`."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from pipeloom.engine.checking.plan import Plan
from pipeloom.engine.declaring.library import library
from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.engine.flow.model import AFTER, MAIN, Flow, Node, Wire, unused_id
from pipeloom.studio.document.layout.geometry import CARD_HEIGHT, CARD_WIDTH, ROW, Point
from pipeloom.studio.document.layout.places import card_boxes, placed, positions
from pipeloom.studio.document.settings import fresh
from pipeloom.studio.document.wiring import gives_value


def add_node(flow: Flow, node_type: NodeType, place: Point) -> tuple[Flow, str]:
    """Also gives the new node's id."""
    id = unused_id(node_type.name, flow.nodes)
    node = Node(node_type.name, fresh(node_type.shape))
    return placed(replace(flow, nodes={**flow.nodes, id: node}), {id: place}), id


def change_node(flow: Flow, id: str, **changes: Any) -> Flow:
    return replace(flow, nodes={**flow.nodes, id: replace(flow.nodes[id], **changes)})


def all_enabled(flow: Flow) -> Flow:
    return replace(flow, nodes={id: replace(node, disabled=False) for id, node in flow.nodes.items()})


def remove(flow: Flow, ids: Collection[str] = (), wires: Collection[Wire] = ()) -> Flow:
    """What fed a removed node now feeds what that node fed, unless it made a value of the items."""
    reducing = {id for id in ids if (node_type := library.type_of(flow.nodes[id])) and node_type.reduces}
    kept = tuple(wire for wire in flow.wires if wire not in wires and wire.target not in reducing)
    healed = replace(flow, wires=kept).without(*ids)
    return placed(replace(healed, wires=tuple(dict.fromkeys(healed.wires))), {}) if ids else healed


def fits_into(plan: Plan, node_type: NodeType, wire: Wire) -> bool:
    """Whether such a node takes what the wire carries and gives the same. A source starts a stream of its own."""
    if gives_value(plan, wire.source):
        return bool(node_type.subject) and wire.target_port != AFTER
    passes_on = node_type.role is None and node_type.kind != "source" and not node_type.reduces
    return passes_on and wire.target_port != AFTER


def wire_for_next(flow: Flow, ids: Collection[str], wires: Collection[Wire]) -> Wire | None:
    """The one wire that a selection points to: itself, the wire out of a node, or the wire into an Output."""
    if len(ids) == 1 and not wires:
        [id] = ids
        if flow.nodes[id].type == "output":
            wires = [wire for wire in flow.wires if wire.target == id and wire.target_port == MAIN]
        else:
            wires = [wire for wire in flow.wires if wire.source == id and wire.source_port == MAIN]
    return next(iter(wires)) if len(wires) == 1 and len(ids) <= 1 else None


def splice(flow: Flow, wire: Wire, id: str) -> Flow:
    """Lead a wire through a node, which goes under the wire's source and pushes what follows out of its way."""
    halves = Wire(wire.source, id, wire.source_port), Wire(id, wire.target, target_port=wire.target_port)
    flow = replace(flow, wires=tuple(part for each in flow.wires for part in (halves if each == wire else [each])))
    (left, top, _, height), (x, y) = card_boxes(flow)[wire.source], positions(flow)[id]
    place = left if abs(x - left) < CARD_WIDTH / 2 else x, max(y, top + height + ROW - CARD_HEIGHT)
    return make_room(placed(flow, {id: place}), [id])


def make_room(flow: Flow, ids: Collection[str]) -> Flow:
    """Move all that these nodes feed far enough down to be under them."""
    boxes = card_boxes(flow)
    lead = [
        boxes[wire.source][1] + boxes[wire.source][3] + ROW - CARD_HEIGHT - boxes[wire.target][1]
        for wire in flow.wires
        if wire.source in ids and wire.target not in ids and wire.target in boxes
    ]
    down, below = max([0, *lead]), flow.downstream(*ids).difference(ids) & boxes.keys()
    return placed(flow, {id: (boxes[id][0], boxes[id][1] + down) for id in below})
