"""The one line that says what a node is set to do."""

from collections.abc import Iterable, Mapping
from typing import Any

from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.engine.fields import Field, as_text
from pipeloom.engine.flow.model import Wire
from pipeloom.engine.templates import template_in


def summarise(node_type: NodeType, settings: Mapping[str, Any], wires: Iterable[Wire] = ()) -> str:
    """`wires` are those into the node. Settings that are missing or wrong never make this fail."""
    shown = {name: "…" if part.required else part.default for name, part in node_type.shape.parts.items()}
    shown |= _readable(settings)
    try:
        for wire in wires:
            if node_type.shape.at(wire.target_port):
                shown = Field(wire.target_port).set(shown, f"‹{wire.source}›")
        if callable(node_type.summary):
            return " ".join(node_type.summary(shown).split())
        return " ".join(node_type.summary.format_map({name: as_text(each) for name, each in shown.items()}).split())
    except Exception:  # the checks report what is wrong with the settings
        return ""


def _readable(raw: Any) -> Any:
    if (text := template_in(raw)) is not None:
        return text
    if isinstance(raw, Mapping):
        return {key: _readable(part) for key, part in raw.items()}
    return [_readable(part) for part in raw[:20]] if isinstance(raw, list) else raw
