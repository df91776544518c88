"""Moves a flow to another folder, keeping its relative paths pointed at the same files."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from glob import glob
from itertools import count
from pathlib import Path
from typing import Any

from pipeloom.engine.addresses import path_from
from pipeloom.engine.declaring.library import library
from pipeloom.engine.declaring.shapes import Role, Shape
from pipeloom.engine.errors import InvalidFlow
from pipeloom.engine.flow.file import SUFFIX, flow_from_data, load_flow
from pipeloom.engine.flow.model import Flow, Wire
from pipeloom.engine.services.files import save
from pipeloom.engine.templates.template import template_in
from pipeloom.studio.document.settings import as_setting, input_names, set_setting, walk

PLACEHOLDER = re.compile(r"\{\{.*?\}\}")


def relocated(flow: Flow, path: Path | None, *, only_existing: bool) -> Flow:
    """With `only_existing`, for a flow that never had a folder of its own, only files that it reads stay behind.

    With no `path`, the paths become absolute.
    """
    old, new = flow.folder.resolve(), path.parent.resolve() if path else None

    def moved(text: str) -> str:
        if only_existing and not _matches(old, text):
            return text
        return path_from(new, Path(os.path.normpath(old / text)))

    return replace(flow if old == new else _Paths(moved, only_read=only_existing).flow(flow), path=path)


def copy_data(flow: Flow, path: Path) -> Path:
    """Copy the files that a flow reads in its folder to beside `path`, and give the folder that now stands for it.

    That is a new folder if another file is in the way, since none is ever replaced.
    """
    contents = {file.relative_to(flow.folder): file.read_bytes() for file in _files_read(flow, flow.folder, set())}
    stem = path.name.removesuffix(SUFFIX)
    folders = (path.parent / (f"{stem}-files-{n}".removesuffix("-1") if n else "") for n in count())
    folder = next(each for each in folders if all(_has_room(each / name, body) for name, body in contents.items()))
    for name, body in contents.items():
        save(folder / name, body)
    return folder


def _has_room(file: Path, body: bytes) -> bool:
    if os.path.lexists(file):
        return file.is_file() and file.read_bytes() == body
    return not any(parent.is_file() for parent in file.parents)


def _files_read(flow: Flow, within: Path, seen: set[Path]) -> Iterator[Path]:
    found: list[Path] = []

    def note(text: str) -> str:
        for match in _matches(flow.folder, text):
            found.extend(match.rglob("*") if match.is_dir() else [match])
        return text

    _Paths(note, only_read=True).flow(flow)
    for file in found:
        if file not in seen and file.is_relative_to(within) and file.is_file():
            seen.add(file)
            yield file
            if file.name.endswith(SUFFIX):
                with suppress(InvalidFlow):
                    yield from _files_read(load_flow(file), within, seen)


def _matches(folder: Path, text: str) -> list[Path]:
    """What a path, a pattern or a template may name."""
    if "\0" in text or not PLACEHOLDER.sub("", text):
        return []
    names = [text] if os.path.exists(folder / text) else glob(PLACEHOLDER.sub("*", text), root_dir=folder)
    return [Path(os.path.normpath(folder / name)) for name in names]


def _shapes_fed(flow: Flow, wire: Wire) -> Iterator[Shape]:
    """The settings that a wire's value ends up in, through the inputs of sub-flows too."""
    node = flow.nodes.get(wire.target)
    if not (node and (node_type := library.type_of(node)) and (shape := node_type.shape.at(wire.target_port))):
        return
    yield shape.element or shape
    for name, part in node_type.shape.parts.items() if shape.role is Role.ARGUMENT else ():
        if part.kind == "flow" and isinstance(written := node.settings.get(name), dict):
            with suppress(InvalidFlow):
                inner = flow_from_data(written)
                names = input_names(inner)
                for each in inner.wires:
                    if names.get(each.source) == wire.target_port.partition(".")[2]:
                        yield from _shapes_fed(inner, each)


class _Paths:
    """Rewrites each relative path in a flow."""

    def __init__(self, rewrite: Callable[[str], str], only_read: bool) -> None:
        self._rewrite, self._only_read = rewrite, only_read

    def flow(self, flow: Flow) -> Flow:
        moved = flow
        types = {id: node_type for id, node in flow.nodes.items() if (node_type := library.type_of(node))}
        for id, node_type in types.items():
            for address, shape, value in walk(node_type.shape, dict(flow.nodes[id].settings)):
                if (new := self._setting(shape, value)) != value:
                    moved = set_setting(moved, id, address, new)
        for wire in flow.wires:
            if wire.source in types and types[wire.source].role == "input":
                default = flow.nodes[wire.source].settings.get("default")
                for shape in _shapes_fed(flow, wire):
                    if (new := self._setting(shape, default)) != default:
                        moved = set_setting(moved, wire.source, ("default",), new)
        return moved

    def _setting(self, shape: Shape, value: Any) -> Any:
        if shape.kind == "flow" and isinstance(value, dict):
            try:
                inner = flow_from_data(value)
            except InvalidFlow:
                return value
            return value if (moved := self.flow(inner)) == inner else as_setting(moved)
        if shape.kind != "flow" and shape.role not in (Role.SOURCE, Role.DESTINATION, Role.DATABASE):
            return value
        if self._only_read and shape.role is Role.DESTINATION:
            return value
        if (text := template_in(value)) is not None:
            return (
                value if text.startswith("{") and shape.role is not Role.DESTINATION else {"template": self._path(text)}
            )
        if isinstance(value, str) and shape.role is Role.DATABASE and value.startswith("sqlite:///"):
            return "sqlite:///" + self._path(value.removeprefix("sqlite:///"))
        return self._path(value) if isinstance(value, str) else value

    def _path(self, written: str) -> str:
        text = written.strip()
        if text in ("", "-", ":memory:") or "://" in text or text.startswith(("~", "file:")) or os.path.isabs(text):
            return written
        return self._rewrite(text)
