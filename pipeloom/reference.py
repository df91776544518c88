"""Describes node types from their declarations, as data and as text."""

import json
from collections.abc import Iterator
from typing import Any

from pipeloom.engine.declaring.node_type import May, NodeType
from pipeloom.engine.declaring.shapes import Shape

KIND_WORDS = {
    "integer": "whole number", "flag": "true or false", "mapping": "names and values", "record": "object",
    "any": "any value", "flow": "flow file or flow",
}  # fmt: skip


def describe(node_type: NodeType) -> dict[str, Any]:
    may = node_type.abilities({})
    return {
        "type": node_type.name,
        "title": node_type.title,
        "group": node_type.group.title,
        "kind": node_type.kind,
        "help": node_type.help,
        "example": node_type.example,
        "inputs": list(node_type.inputs),
        "outputs": list(node_type.output_ports({})),
        "may": [str(ability.name).lower() for ability in May if ability & may],
        "settings": list(settings_of(node_type.shape)),
    }


def settings_of(shape: Shape, prefix: str = "") -> Iterator[dict[str, Any]]:
    """Every setting, with those inside a list's rows named like `rules[].field`."""
    for name, part in shape.parts.items():
        default = {} if part.required else {"default": part.default}
        yield {"name": prefix + name, "takes": _takes(part), "help": part.about.help, **default}
        yield from settings_of(part.element or part, f"{prefix}{name}{'[]' if part.element else ''}.")


def default_of(setting: dict[str, Any]) -> str:
    """A described setting's default for a table: empty if it is empty."""
    if "default" not in setting:
        return "required"
    return "" if setting["default"] in (None, "", [], {}) else json.dumps(setting["default"], ensure_ascii=False)


def _takes(shape: Shape) -> str:
    if shape.choices:
        return ", ".join(map(str, shape.choices))
    if shape.kind == "list" and shape.element:
        return "rows" if shape.element.parts else f"list of {_takes(shape.element)}"
    if shape.role and shape.kind == "text":
        return {"source": "URL or path", "destination": "path", "endpoint": "URL", "code": "text"}.get(
            shape.role.value, "field"
        )
    return KIND_WORDS.get(shape.kind, shape.kind)
