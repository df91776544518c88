"""Moves a flow to another folder, keeping its relative paths pointed at the same files."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from pipeloom.engine.declaring.library import library
from pipeloom.engine.declaring.shapes import Role, Shape
from pipeloom.engine.errors import InvalidFlow
from pipeloom.engine.flow.file import flow_from_data, flow_to_data
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.templates import template_in
from pipeloom.studio.document.settings import set_setting, walk

FARTHEST_UP = 2
"""A file more folders away than this is unlikely to travel with the flow, so its path becomes absolute."""


def relocated(flow: Flow, path: Path, *, only_existing: bool) -> Flow:
    """With `only_existing`, for a flow that never had a folder of its own, only files that it reads stay behind."""
    move = _Move(flow.folder.resolve(), path.parent.resolve(), only_existing)
    return replace(flow if move.old == move.new else move.flow(flow), path=path)


class _Move:
    def __init__(self, old: Path, new: Path, only_existing: bool) -> None:
        self.old, self.new, self.only_existing = old, new, only_existing

    def flow(self, flow: Flow) -> Flow:
        moved = flow
        types = {id: node_type for id, node in flow.nodes.items() if (node_type := library.type_of(node))}
        for id, node_type in types.items():
            for address, shape, value in walk(node_type.shape, dict(flow.nodes[id].settings)):
                if (new := self._setting(shape, value)) != value:
                    moved = set_setting(moved, id, address, new)
        for wire in flow.wires:
            if wire.source in types and types[wire.source].role == "input" and wire.target in types:
                wired = types[wire.target].shape.at(wire.target_port)
                default = flow.nodes[wire.source].settings.get("default")
                if wired and (new := self._setting(wired.element or wired, default)) != default:
                    moved = set_setting(moved, wire.source, ("default",), new)
        return moved

    def _setting(self, shape: Shape, value: Any) -> Any:
        if shape.kind == "flow" and isinstance(value, dict):
            try:
                inner = flow_from_data(value)
            except InvalidFlow:
                return value
            return value if (moved := self.flow(inner)) == inner else flow_to_data(moved)
        if shape.kind != "flow" and shape.role not in (Role.SOURCE, Role.DESTINATION):
            return value
        if self.only_existing and shape.role is Role.DESTINATION:
            return value
        if (text := template_in(value)) is not None:
            return value if text.startswith("{") and shape.role is Role.SOURCE else {"template": self._path(text)}
        return self._path(value) if isinstance(value, str) else value

    def _path(self, written: str) -> str:
        text = written.strip()
        if text in ("", "-") or "://" in text or text.startswith(("~", "file:")) or os.path.isabs(text):
            return written
        target = Path(os.path.normpath(self.old / text))
        if self.only_existing and not os.path.exists(target):
            return written
        for up, folder in enumerate([self.new, *self.new.parents][: FARTHEST_UP + 1]):
            if target.is_relative_to(folder) and folder != folder.parent:
                return "../" * up + target.relative_to(folder).as_posix()
        return target.as_posix()
