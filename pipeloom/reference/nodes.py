"""Describes node types from their declarations, as data and as text."""

import json
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from pipeloom.engine.declaring.node_type import May, NodeType
from pipeloom.engine.declaring.shapes import Shape

INTRODUCTION = """\
This page is generated; `pipeloom nodes TYPE` shows the same. The examples follow `from pipeloom import nodes as n`.
Nodes that work item by item also take [`on_error`](flows.md#when-something-fails), and the parts of `http` are in
[The network](network.md). A node with `field` and `to` gives one value, or with items wired in works
on each of them."""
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


def reference_page(described: list[dict[str, Any]]) -> str:
    groups = [(group, list(members)) for group, members in groupby(described, lambda each: each["group"])]
    lines = ["# Nodes", "", INTRODUCTION, "", "| Group | Nodes |", "|---|---|"]
    for group, members in groups:
        lines.append(f"| {group} | {', '.join('[{0}](#{0})'.format(each['type']) for each in members)} |")
    for group, members in groups:
        lines += ["", f"## {group}"]
        for each in members:
            lines += ["", f"### {each['type']}", "", each["help"], *_settings_table(each["settings"])]
            lines += ["", "```pycon", each["example"], "```"] if each["example"] else []
    return "\n".join(lines) + "\n"


def _settings_table(settings: list[dict[str, Any]]) -> list[str]:
    rows = [
        (f"`{each['name']}`", each["takes"], default_of(each), each["help"])
        for each in settings
        if each["name"] != "on_error" and not each["name"].startswith("http.")
    ]
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    return ["", "| Setting | Takes | Default | Meaning |", "|---|---|---|---|", *lines] if rows else []
