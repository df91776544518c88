"""The flow: nodes, their settings, and the wires between them."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import AsyncIterator, Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple

from pipeloom.engine.items import Item, value_of

if TYPE_CHECKING:
    from pipeloom.engine.declaring.node_type import NodeType
    from pipeloom.engine.running.run import Run

MAIN = ""
"""The name of the port that a wire's end means when it names only a node."""

AFTER = "after"
"""The input that every node has: the node waits until what is wired here has finished."""


class Wire(NamedTuple):
    """`target_port` is a port, or the dotted path of a setting."""

    source: str
    target: str
    source_port: str = MAIN
    target_port: str = MAIN

    @classmethod
    def between(cls, start: str, end: str) -> Wire:
        source, _, source_port = start.partition(".")
        target, _, target_port = end.partition(".")
        return cls(source, target, source_port, target_port)

    @property
    def ends(self) -> tuple[str, str]:
        return f"{self.source}.{self.source_port}".rstrip("."), f"{self.target}.{self.target_port}".rstrip(".")


@dataclass(frozen=True)
class Node:
    type: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    label: str = ""
    disabled: bool = False
    declared: NodeType | None = field(default=None, compare=False, repr=False)
    """The type itself, for a node made in Python: it may be a function that no library knows."""


@dataclass(frozen=True)
class Flow:
    """Never changed in place: an edit makes a new flow that shares the rest."""

    nodes: Mapping[str, Node] = field(default_factory=dict)
    wires: tuple[Wire, ...] = ()
    name: str = ""
    id: str = ""
    description: str = ""
    schedule: str = ""
    """A cron line."""
    timezone: str = ""
    """The schedule's; by default the machine's."""
    notify: str = ""
    """Who is told when scheduled runs start to fail: an apprise URL, which may hold `{{ secrets.NAME }}`."""
    layout: Mapping[str, Any] = field(default_factory=dict)
    schema: str = ""
    """The file's "$schema", which is for its editor."""
    path: Path | None = field(default=None, compare=False)
    """The file that it was read from."""
    ends: tuple[str, str] | None = field(default=None, compare=False, repr=False)
    """The first and last node of a flow composed in Python."""

    @property
    def folder(self) -> Path:
        """Where relative paths start."""
        return self.path.parent if self.path else Path.cwd()

    @property
    def built_in_python(self) -> bool:
        """Whether a program made every node itself, which makes the flow trusted."""
        return all(node.declared for node in self.nodes.values())

    def downstream(self, *ids: str) -> set[str]:
        """The given nodes and every node that they feed."""
        return reachable(ids, ((wire.source, wire.target) for wire in self.wires))

    def upstream(self, *ids: str) -> set[str]:
        """The given nodes and every node that feeds them."""
        return reachable(ids, ((wire.target, wire.source) for wire in self.wires))

    def without(self, *ids: str) -> Flow:
        """The flow less some nodes; what fed a node's main input now feeds what the node fed."""
        if not (gone := set(ids)):
            return self
        feeds: dict[str, list[Wire]] = {}
        for wire in self.wires:
            if wire.target in gone and wire.target_port == MAIN:
                feeds.setdefault(wire.target, []).append(wire)
        wires = [healed for wire in self.wires if wire.target not in gone for healed in _healed(wire, gone, feeds)]
        return replace(self, nodes={id: node for id, node in self.nodes.items() if id not in gone}, wires=tuple(wires))

    # The methods below are the Python interface. Their modules build on this one, so they are imported on use.

    def __or__(self, other: Flow | Callable[[], Flow]) -> Flow:
        from pipeloom.engine.flow.composing import chain

        if isinstance(other, FunctionType):
            raise TypeError(f"{other.__name__} is a plain function: put @pipeloom.transformer above it")
        return chain(self, other if isinstance(other, Flow) else other())

    def __iter__(self) -> Iterator[Item]:
        return iter(self._run())

    def __aiter__(self) -> AsyncIterator[Item]:
        return aiter(self._run())

    @property
    def value(self) -> Any:
        """Run the flow, and give its result: a single value if it ends in one, else the list of its items."""
        return value_of(self)

    def _run(self) -> Run:
        from pipeloom.engine.running.run import Run

        return Run(self)

    def save(self, path: str | Path) -> None:
        from pipeloom.engine.flow.file import save_flow

        save_flow(self, Path(path))


def _healed(wire: Wire, gone: set[str], feeds: Mapping[str, list[Wire]]) -> Iterator[Wire]:
    """The wire, or if its source is gone, one from each node that fed it. Each path counts, but no cycle."""
    path: dict[str, Iterator[Wire]] = {wire.target: iter([wire])}
    while path:
        feed = next(path[next(reversed(path))], None)
        if feed is None:
            path.popitem()
        elif feed.source not in gone:
            yield feed._replace(target=wire.target, target_port=wire.target_port)
        elif feed.source_port == MAIN and feed.source not in path:
            path[feed.source] = iter(feeds.get(feed.source, ()))


def reachable(starts: Iterable[str], edges: Iterable[tuple[str, str]]) -> set[str]:
    onward: dict[str, list[str]] = {}
    for start, end in edges:
        onward.setdefault(start, []).append(end)
    found, waiting = set(), list(starts)
    while waiting:
        if (current := waiting.pop()) not in found:
            found.add(current)
            waiting += onward.get(current, ())
    return found


def unused_id(wanted: str, taken: Container[str]) -> str:
    """`wanted` if it is free, else a free one of `wanted_2`, `wanted_3`...: the next, if those taken have no gap."""
    if wanted not in taken:
        return wanted
    stem, free = re.sub(r"_\d+$", "", wanted), 2
    while f"{stem}_{free}" in taken:
        free *= 2
    number = bisect_left(range(free), True, free // 2 + 1, key=lambda number: f"{stem}_{number}" not in taken)
    return f"{stem}_{number}"
