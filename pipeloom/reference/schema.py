"""The JSON Schema of flow files, for editors that check and complete them."""

from typing import Any

from pipeloom.engine.declaring.library import library
from pipeloom.engine.declaring.shapes import Shape
from pipeloom.engine.flow.file import FLOW_KEYS, NODE_KEYS, VERSION

JSON_TYPES = {int: "integer", str: "string", bool: "boolean", dict: "object", list: "array"}
KIND_TYPES = {"text": "string", "integer": "integer", "number": "number", "flag": "boolean"}


def flow_schema() -> dict[str, Any]:
    """No setting is marked as required, since a wire may supply it, and for the same reason any may be null."""
    by_type = [
        {
            "if": {"properties": {"type": {"const": each.name}}},
            "then": {"properties": {"settings": _schema(each.shape)}},
        }
        for each in library
    ]
    node = _object({key: {"type": JSON_TYPES[kind]} for key, kind in NODE_KEYS.items()})
    node["properties"]["type"]["examples"] = [each.name for each in library]
    flow = _object({key: {"type": JSON_TYPES[kind]} for key, kind in FLOW_KEYS.items()})
    pair = {"type": "array", "items": {"type": "string"}, "minItems": 2, "maxItems": 2}
    flow["properties"]["pipeloom"] = {"const": VERSION}
    flow["properties"]["wires"]["items"] = pair
    flow["properties"]["nodes"]["additionalProperties"] = node | {"required": ["type"], "allOf": by_type}
    template = _object({"template": {"type": "string"}}) | {"required": ["template"]}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Pipeloom flow",
        "$ref": "#/$defs/flow",
        "required": ["pipeloom"],
        "$defs": {"flow": flow, "late": {"anyOf": [template, {"type": "null"}]}},
    }


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _setting(shape: Shape) -> dict[str, Any]:
    described = {"description": shape.about.help} if shape.about.help else {}
    return described if shape.kind == "any" else described | {"anyOf": [_schema(shape), {"$ref": "#/$defs/late"}]}


def _schema(shape: Shape) -> dict[str, Any]:
    if shape.kind == "record":
        return _object({name: _setting(part) for name, part in shape.parts.items()})
    if shape.element and shape.kind == "list":
        return {"type": "array", "items": _setting(shape.element)}
    if shape.element:
        return {"type": "object", "additionalProperties": _setting(shape.element)}
    if shape.kind == "flow":
        return {"anyOf": [{"type": "string"}, {"$ref": "#/$defs/flow"}]}
    return {"enum": list(shape.choices)} if shape.choices else {"type": KIND_TYPES[shape.kind]}
