"""Edits to nodes and wires. Each gives a new flow, for `Document.edit`."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.engine.flow.model import Flow, Node, Wire, unused_id
from pipeloom.studio.document.layout import Point, placed
from pipeloom.studio.document.settings import blank


def add_node(flow: Flow, node_type: NodeType, place: Point) -> tuple[Flow, str]:
    """Also gives the new node's id. A list that must be filled starts with one row to fill."""
    id = unused_id(node_type.name, flow.nodes)
    settings = {
        name: [blank(part.element)]
        for name, part in node_type.shape.parts.items()
        if part.kind == "list" and part.required and part.element
    }
    return placed(replace(flow, nodes={**flow.nodes, id: Node(node_type.name, settings)}), {id: place}), id


def change_node(flow: Flow, id: str, **changes: Any) -> Flow:
    return replace(flow, nodes={**flow.nodes, id: replace(flow.nodes[id], **changes)})


def remove(flow: Flow, ids: Collection[str] = (), wires: Collection[Wire] = ()) -> Flow:
    """What fed a removed node now feeds what that node fed."""
    healed = replace(flow, wires=tuple(wire for wire in flow.wires if wire not in wires)).without(*ids)
    return placed(replace(healed, wires=tuple(dict.fromkeys(healed.wires))), {}) if ids else healed
