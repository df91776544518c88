"""Which of a node's settings matter, as it is wired and set."""

from typing import Any

from msgspec.structs import replace

from pipeloom.engine.declaring.library import library
from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.engine.declaring.shapes import Shape
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.document.settings import Address, label_of, values_of, walk
from pipeloom.studio.inspector.binding import Binding


def shape_in_place(node_type: NodeType, binding: Binding) -> Shape:
    """A value node asks for fields if items are wired in, and otherwise for its subject."""
    step, subject = binding.step, node_type.subject
    if not (step and node_type.kind == "value" and node_type.works_per_item):
        return node_type.shape
    parts = dict(node_type.shape.parts)
    if not step.gets_items:
        unused = {"field", "to", "on_error"} - {*step.node.settings, *binding.wires}
        return replace(node_type.shape, parts={name: part for name, part in parts.items() if name not in unused})
    if not subject or parts[subject].about.typed_in:
        parts |= {"field": _with(parts["field"], advanced=True)} if subject else {}
        return replace(node_type.shape, parts=parts | {"to": _with(parts["to"], help="The field that gets the result")})
    noun = label_of(subject, parts[subject])
    noun = noun if noun.isupper() else noun.lower()
    first = {"field": _with(parts.pop("field"), help=f"The field that holds the {noun}")}
    parts["to"] = _with(parts["to"], help="The field that gets the result; if empty, the same field")
    parts[subject] = _with(parts[subject], advanced=True, help="Used if no field is chosen")
    return replace(node_type.shape, parts=first | parts)


def settings_left_out(document: FlowDocument) -> list[Address]:
    """The selected node's settings that those beside them make pointless."""
    node = document.flow.nodes[document.current] if document.current else None
    if not (node and (node_type := library.type_of(node))):
        return []
    whole = dict(node.settings)
    return [
        (*address, name)
        for address, shape, value in (((), node_type.shape, whole), *walk(node_type.shape, whole))
        for name, part in shape.parts.items()
        if isinstance(value, dict) and part.about.only_if and not part.about.only_if(values_of(shape, value))
    ]


def _with(shape: Shape, **changes: Any) -> Shape:
    return replace(shape, about=replace(shape.about, **changes))
