"""Reads and edits a node's settings as the flow writes them, at any depth."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pipeloom.engine.declaring.library import library
from pipeloom.engine.declaring.shapes import Role, Shape
from pipeloom.engine.errors import Problem
from pipeloom.engine.fields import ABSENT
from pipeloom.engine.flow.file import flow_to_data
from pipeloom.engine.flow.model import Flow, Wire
from pipeloom.engine.templates.template import template_in

Address = tuple[str | int, ...]
"""A place in the settings, such as ("rules", 0, "value"). A key may hold dots, so it is not kept as text."""

CONTAINERS = ("list", "record", "mapping")
ANYTHING = Shape("any")


def dotted(address: Address) -> str:
    """As wires and problems name the setting."""
    return ".".join(map(str, address))


def label_of(name: str, shape: Shape) -> str:
    return shape.about.label or name.replace("_", " ").capitalize()


def labelled(flow: Flow, problem: Problem) -> Problem:
    """With the settings in it called as the form calls them."""
    whole = _shape_of(flow, problem.node) if problem.node in flow.nodes else ANYTHING
    shape = whole.at(problem.setting)
    setting = shape.about.label if shape and shape.about.label else problem.setting
    return replace(problem, setting=setting, message=with_labels(problem.message, whole))


def with_labels(text: str, shape: Shape) -> str:
    """Each `name` in quotation marks, and a setting's as its label."""
    return re.sub(
        r"`([^`]*)`", lambda at: f"“{label_of(at[1], shape.parts[at[1]]) if at[1] in shape.parts else at[1]}”", text
    )


def fresh(shape: Shape) -> Any:
    """What a new node or row starts with: each list that must be filled has a row to fill."""
    if shape.kind != "record":
        return blank(shape)
    lists = {name: part.element for name, part in shape.parts.items() if part.kind == "list" and part.required}
    return {name: [fresh(element)] for name, element in lists.items() if element}


def blank(shape: Shape) -> Any:
    """What an empty row holds."""
    if shape.kind == "text" and shape.role not in (None, Role.CODE):
        return None
    empties: dict[str, Any] = {"list": [], "record": {}, "mapping": {}, "flag": False}
    return shape.choices[0] if shape.choices else empties.get(shape.kind, "")


def in_effect(shape: Shape, raw: Any) -> Any:
    """What is written, else the default, else None. One value where a list is due is a list of one."""
    if raw is ABSENT or (raw is None and not shape.optional):
        raw = None if shape.required else shape.default
    if shape.kind not in CONTAINERS or template_in(raw) is not None:
        return raw
    if raw is None:
        return blank(shape)
    return [raw] if shape.kind == "list" and not isinstance(raw, list) else raw


def parts_of(shape: Shape, value: Any) -> Iterator[tuple[str | int, Shape, Any]]:
    """The key, shape and written value of each part of a container's value in effect."""
    if template_in(value) is not None:
        return
    if shape.kind == "record" and isinstance(value, dict):
        yield from ((name, part, value.get(name, ABSENT)) for name, part in shape.parts.items())
    elif shape.element and isinstance(value, list if shape.kind == "list" else dict):
        pairs = enumerate(value) if isinstance(value, list) else value.items()
        yield from ((key, shape.element, part) for key, part in pairs)


def values_of(shape: Shape, value: Any) -> dict[str, Any]:
    """Each part of a record, with its value in effect."""
    return {str(key): in_effect(part, raw) for key, part, raw in parts_of(shape, value)}


def walk(shape: Shape, raw: Any, address: Address = ()) -> Iterator[tuple[Address, Shape, Any]]:
    """Every setting below `address`, each before its parts, with its value in effect."""
    for key, part, written in parts_of(shape, in_effect(shape, raw)):
        yield (*address, key), part, in_effect(part, written)
        yield from walk(part, written, (*address, key))


def setting_at(flow: Flow, id: str, address: Address) -> Any:
    """The value in effect. A row or key that only a wire supplies has none."""
    shape, value = _shape_of(flow, id), flow.nodes[id].settings
    for wanted in address:
        raw = next((raw for key, _, raw in parts_of(shape, value) if key == wanted), ABSENT)
        shape = _part(shape, wanted)
        value = in_effect(shape, raw)
    return value


def as_setting(flow: Flow) -> dict[str, Any]:
    """A sub-flow as its node's setting holds it."""
    return {key: part for key, part in flow_to_data(flow).items() if key != "pipeloom"}


def input_names(flow: Flow) -> dict[str, str]:
    """What each `input` node is called, by its id."""
    return {id: str(node.settings.get("name") or id) for id, node in flow.nodes.items() if node.type == "input"}


def _part(shape: Shape, key: str | int) -> Shape:
    return shape.parts.get(str(key)) or shape.element or ANYTHING


def set_setting(flow: Flow, id: str, address: Address, value: Any) -> Flow:
    """ABSENT, or the default, leaves a setting unwritten."""
    node = flow.nodes[id]
    settings = _put(_shape_of(flow, id), dict(node.settings), address, value)
    return replace(flow, nodes={**flow.nodes, id: replace(node, settings=settings)})


def _shape_of(flow: Flow, id: str) -> Shape:
    node_type = library.type_of(flow.nodes[id])
    return node_type.shape if node_type else Shape("record")


def _put(shape: Shape, raw: Any, address: Address, value: Any) -> Any:
    if not address:
        return value
    key, holder = address[0], in_effect(shape, raw).copy()
    part = _part(shape, key)
    if isinstance(key, int):
        holder += [blank(part)] * (key + 1 - len(holder))
    new = _put(part, holder[key] if isinstance(key, int) else holder.get(key, ABSENT), address[1:], value)
    if shape.kind != "record":
        holder[key] = blank(part) if new is ABSENT else new
    elif new is ABSENT or (type(new) is type(part.default) and new == part.default):
        holder.pop(key, None)
    else:
        holder[key] = new
    return holder


def keep_rows(flow: Flow, id: str, address: Address, order: Sequence[int]) -> Flow:
    """A list with only the rows at these indexes, in this order. Wires follow their rows."""
    rows = setting_at(flow, id, address)
    flow = set_setting(flow, id, address, [rows[old] if old < len(rows) else None for old in order])
    return _rewired(flow, id, address, {str(old): str(new) for new, old in enumerate(order)})


def rename_key(flow: Flow, id: str, address: Address, old: str, new: str | None) -> Flow:
    """A mapping with one key renamed in its place, or with None removed. Wires follow their keys."""
    entries = {new if key == old else key: value for key, value in setting_at(flow, id, address).items()}
    entries.pop(None, None)
    flow = set_setting(flow, id, address, entries)
    moves = {key: key for key in wired_keys(flow.wires, id, address) if key != old}
    return _rewired(flow, id, address, moves | ({} if new is None else {old: new}))


def wired_keys(wires: Sequence[Wire], id: str, address: Address) -> list[str]:
    """The rows or keys of a container that have a wire into them."""
    prefix = dotted(address) + "."
    ports = (wire.target_port for wire in wires if wire.target == id and wire.target_port.startswith(prefix))
    return [port.removeprefix(prefix).partition(".")[0] for port in ports]


def _rewired(flow: Flow, id: str, address: Address, moves: dict[str, str]) -> Flow:
    prefix, wires = dotted(address) + ".", []
    for wire in flow.wires:
        key, dot, rest = wire.target_port.removeprefix(prefix).partition(".")
        if wire.target != id or not wire.target_port.startswith(prefix):
            wires.append(wire)
        elif key in moves:
            wires.append(wire._replace(target_port=prefix + moves[key] + dot + rest))
    return replace(flow, wires=tuple(wires))
