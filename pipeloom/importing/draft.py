"""A flow while an importer draws it, and the report of what could not be kept as it was."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipeloom.engine.addresses import Named, locate, path_from
from pipeloom.engine.declaring.library import library
from pipeloom.engine.errors import Problem
from pipeloom.engine.flow.model import Flow, Node, Wire, unused_id

LONGEST_ID = 30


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
    within: str = ""
    """Of a sub-flow: what the report puts before its ids."""

    def add(self, type: str, settings: dict[str, Any] | None = None, *, name: str = "", label: str = "") -> str:
        """Add a node and give its id, which is made from `name` or the type. Settings at their default are left out."""
        node_type = library.get(type)
        assert node_type, type
        id = self.id_for(name, type)
        parts = node_type.shape.parts
        given = {key: value for key, value in (settings or {}).items() if not _is_same(value, parts[key].default)}
        self.nodes[id] = Node(type, given, label)
        return id

    def id_for(self, name: str, type: str = "node") -> str:
        """The id that the next node of this name will get."""
        words = "_".join(re.findall(r"[^\W_]+", name.lower()))[:LONGEST_ID].rstrip("_")
        return unused_id(words or type, self.nodes)

    def wire(self, *ends: str) -> str:
        """Wire each end (`ID`, `ID.PORT` or `ID.SETTING.PATH`) to the next, and give the last."""
        self.wires += map(Wire.between, ends, ends[1:])
        return ends[-1]

    def placeholder(self, was: str, advice: str, kept: Any = None, *, name: str = "") -> str:
        """Add a node for what cannot be carried over. `advice` is a sentence that says what to use instead.

        It takes items or none, and gives items. A single value is wired to `ID.values.NAME`.
        """
        settings = {"was": was, "advice": advice, "kept": kept or None}
        id = self.add("placeholder", settings, name=name or was, label=was)
        self.lost(id, f"{advice} It stands for {was}.")
        return id

    def lost(self, id: str, message: str) -> None:
        """Report something that the flow lacks, which makes the import partial. `id` may be empty."""
        self.report.append(Problem(message, (self.within + id).rstrip("/"), severity="partial"))

    def changed(self, id: str, message: str) -> None:
        """Report a change of meaning. `id` may be empty."""
        self.report.append(Problem(message, (self.within + id).rstrip("/"), severity="note"))

    def address(self, written: str) -> str:
        """A URL as it is; a path or a file: URL as the flow must write it to mean the same file."""
        text = written.strip()
        if text in ("", "-") or text.startswith(("~", "/")) or ("://" in text and text[:5].lower() != "file:"):
            return text
        return path_from(self.folder, Path(locate(Named(text), self.origin)))

    def inner(self, owner: str = "") -> "Draft":
        """A draft for a sub-flow, with the same report. Its `flow()` is the value of the setting of `owner`."""
        return Draft(self.origin, self.folder, report=self.report, within=self.within + (owner and f"{owner}/"))

    def flow(self) -> Flow:
        return Flow(
            self.nodes,
            tuple(self.wires),
            self.name,
            description=self.description,
            schedule=self.schedule,
            layout=self.layout,
        )


def _is_same(value: Any, default: Any) -> bool:
    return type(value) is type(default) and value == default
