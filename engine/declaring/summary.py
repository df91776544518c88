"""The one line that says what a node is set to do."""

import re
from collections.abc import Iterable, Mapping
from pathlib import PureWindowsPath
from typing import Any

from pipeloom.engine.addresses import without_passwords
from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.engine.declaring.shapes import Role
from pipeloom.engine.fields import Field, as_text
from pipeloom.engine.flow.model import Wire
from pipeloom.engine.templates.template import template_in


def summarise(
    node_type: NodeType, settings: Mapping[str, Any], wires: Iterable[Wire] = (), *, brief: bool = False
) -> str:
    """`wires` are those into the node. With `brief`, a file goes by its name, and a URL by its host and path.

    Settings that are missing or wrong never make this fail.
    """
    shown = {name: "…" if part.required else part.default for name, part in node_type.shape.parts.items()}
    shown |= _readable(settings)
    for name, part in node_type.shape.parts.items():
        if brief and (part.element or part).role in (Role.SOURCE, Role.DESTINATION):
            shown[name] = _brief(shown[name])
    try:
        for wire in wires:
            if node_type.shape.at(wire.target_port):
                shown = Field(wire.target_port).set(shown, f"‹{wire.source}›")
        if callable(node_type.summary):
            for name, part in node_type.shape.parts.items():
                if part.kind == "list" and isinstance(shown[name], str | dict):  # one value counts as a list of one
                    shown[name] = [shown[name]]
            return " ".join(node_type.summary(shown).split())
        return " ".join(node_type.summary.format_map({name: as_text(each) for name, each in shown.items()}).split())
    except Exception:  # the checks report what is wrong with the settings
        return ""


def _brief(address: Any) -> Any:
    if isinstance(address, list):
        return [_brief(each) for each in address]
    if not isinstance(address, str):
        return address
    if "://" in address:
        return re.sub(r"^.*?://(?:[^/]*@)?(?:www\.)?|/?(?:[?#].*)?$", "", address.strip())
    return PureWindowsPath(address).name or address  # it takes either slash


def _readable(raw: Any) -> Any:
    if (text := raw if isinstance(raw, str) else template_in(raw)) is not None:
        return without_passwords(text)
    if isinstance(raw, Mapping):
        return {key: _readable(part) for key, part in raw.items()}
    return [_readable(part) for part in raw[:20]] if isinstance(raw, list) else raw
