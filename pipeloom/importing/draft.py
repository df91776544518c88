"""A flow while an importer draws it, and the report of what could not be kept as it was."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from pipeloom.engine import Problem
from pipeloom.engine.addresses import Named, locate, path_from
from pipeloom.engine.declaring.library import library
from pipeloom.engine.flow.model import Flow, Node, Wire, unused_id
from pipeloom.importing.values import Value, as_setting
from pipeloom.nodes.machinery.text.markup import without_app_scheme

LONGEST_ID = 30


class Wired(NamedTuple):
    """Stands in a node's settings for the value that another node gives."""

    node: str
    draft: "Draft"


@dataclass
class Draft:
    origin: Path
    """Where the old file's relative paths start."""
    folder: Path
    """Where the flow's do."""
    name: str = ""
    description: str = ""
    schedule: str = ""
    nodes: dict[str, Node] = field(default_factory=dict)
    wires: list[Wire] = field(default_factory=list)
    layout: dict[str, Any] = field(default_factory=dict)
    """If it stays empty, the studio lays the flow out."""
    report: list[Problem] = field(default_factory=list)
    tally: Iterator[int] = field(default_factory=lambda: count(1))
    """Counts the work of the whole import, since a small file can multiply its parts without end."""
    within: str = ""
    """Of a sub-flow: what the report puts before its ids."""
    borrowed: dict[str, Wired] = field(default_factory=dict)
    """Of a sub-flow: the values from outside, by the input that stands for each."""

    def add(self, type: str, settings: dict[str, Any] | None = None, *, name: str = "", label: str = "") -> str:
        """Add a node and give its id, which is made from `name` or the type.

        A `Constant`, `Held` or `Wired` may stand anywhere in the settings. Those at their default are left out.
        """
        wired: dict[str, Wired] = {}
        node_type = library.get(type)
        assert node_type, type
        parts, written = node_type.shape.parts, _written(settings or {}, "", wired)
        given = {key: value for key, value in written.items() if not _is_same(value, parts[key].default)}
        self.nodes[id := self.id_for(name, type)] = Node(type, given, label)
        for path, source in wired.items():
            self.wire(self._nearby(source), f"{id}.{path}")
        return id

    def _nearby(self, source: Wired) -> str:
        if source.draft is self:
            return source.node
        id = self.add("input", {"kind": "any"}, name=source.node)
        self.borrowed[id] = source
        return id

    def revise(self, id: str, **changes: Any) -> None:
        self.nodes[id] = replace(self.nodes[id], **changes)

    def id_for(self, name: str, type: str = "node") -> str:
        """The id that the next node of this name will get."""
        words = "_".join(re.findall(r"[^\W_]+", name.lower()))[:LONGEST_ID].rstrip("_")
        return unused_id(words or type, self.nodes)

    def wire(self, *ends: str) -> str:
        """Wire each end (`ID`, `ID.PORT` or `ID.SETTING.PATH`) to the next, and give the last."""
        self.wires += map(Wire.between, ends, ends[1:])
        return ends[-1]

    def merged(self, ids: list[str]) -> str:
        """The node that gives the items of all these, in turn."""
        if len(ids) == 1:
            return ids[0]
        merge = self.add("merge" if ids else "items")
        for id in ids:
            self.wire(id, merge)
        return merge

    def placeholder(self, was: str, advice: str, kept: Any = None, *, name: str = "") -> str:
        """Add a node for what cannot be carried over. `advice` is a sentence that says what to use instead.

        It takes items or none, and gives items. A single value is wired to `ID.values.NAME`.
        """
        settings = {"was": was, "advice": advice, "kept": kept or None}
        id = self.add("placeholder", settings, name=name or was, label=was)
        self.lost(f"{advice} It stands for {was}.", id)
        return id

    def lost(self, message: str, id: str = "") -> None:
        """Report something that the flow lacks, which makes the import partial."""
        self.report.append(Problem(message, (self.within + id).rstrip("/"), severity="partial"))

    def note(self, message: str, id: str = "") -> None:
        """Report a change of meaning."""
        self.report.append(Problem(message, (self.within + id).rstrip("/"), severity="note"))

    def address(self, written: str) -> str:
        """A URL that can be fetched; a path or a file: URL as the flow must write it to mean the same file."""
        text = without_app_scheme(written.strip())
        if text in ("", "-") or text.startswith(("~", "/")) or is_remote(text):
            return text
        return path_from(self.folder, Path(locate(Named(text), self.origin)))

    def inner(self, owner: str = "", name: str = "") -> "Draft":
        """A draft for a sub-flow, with the same report. Its `flow()` is the value of the setting of `owner`."""
        within = f"{self.within}{owner}/" if owner else self.within
        return Draft(self.origin, self.folder, name, report=self.report, tally=self.tally, within=within)

    def flow(self) -> Flow:
        nodes, wires = self.nodes, tuple(self.wires)
        return Flow(nodes, wires, self.name, description=self.description, schedule=self.schedule, layout=self.layout)


def is_remote(address: str) -> bool:
    return "://" in address and not address.lower().startswith("file:")


def _written(setting: Any, path: str, wired: dict[str, Wired]) -> Any:
    """The setting as a flow file holds it. What a wire supplies goes into `wired`, by its path."""
    if isinstance(setting, Value):
        return as_setting(setting)
    if isinstance(setting, Wired):
        wired[path.rstrip(".")] = setting
        return ""
    if isinstance(setting, list):
        return [_written(part, f"{path}{index}.", wired) for index, part in enumerate(setting)]
    if isinstance(setting, dict):
        parts = {key: _written(part, f"{path}{key}.", wired) for key, part in setting.items()}
        return {key: part for key, part in parts.items() if not isinstance(setting[key], Wired)}
    return setting


def _is_same(value: Any, default: Any) -> bool:
    return type(value) is type(default) and value == default
