"""What the studio and its child process say to each other. No Qt."""

import pickle
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pipeloom.engine.errors import Problem
from pipeloom.engine.flow.model import MAIN, Flow
from pipeloom.engine.items import Item
from pipeloom.engine.running.watching import Stats

PAGE = 100
LENGTH = struct.Struct("!I")


class Handed(NamedTuple):
    """What a node hands to its sub-flow."""

    items: list[Item]
    inputs: Mapping[str, Any]
    is_private: bool = True
    """Whether a file's content may be in them, which must not leave in a request for a picture."""


@dataclass(frozen=True)
class Start:
    """Preview a flow or, with `real`, run it. Ends whatever was going on."""

    flow: Flow
    trusted: bool
    inputs: Mapping[str, Any] = field(default_factory=dict)
    """Those that the user typed are marked as `Given`. The rest may come from data."""
    handed: Handed | None = None
    """For a sub-flow."""
    is_self_made: bool = False
    """Whether the user made every node of the flow."""
    refetch: bool = False
    real: bool = False
    output: str | None = None
    step: str | None = None
    """The only node that acts in a real run."""
    revision: int = 0


class Stop(NamedTuple):
    pass


class Started(NamedTuple):
    revision: int


class Question(NamedTuple):
    """Have the child work out `function(job, *arguments)`. A function travels as its name."""

    serial: int
    revision: int
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


class Answer(NamedTuple):
    serial: int
    value: Any = None
    error: str = ""


Side = Literal["in", "out", "dropped", "changed"]


class Slice(NamedTuple):
    """Some of a node's items: those on one side of it that hold a text."""

    node: str
    side: Side = "out"
    port: str = MAIN
    search: str = ""


class Place(NamedTuple):
    """Where an item was recorded."""

    node: str
    port: str
    number: int


class Output(NamedTuple):
    """What left a node by one port."""

    total: int
    kept: int
    """How many of them can be looked at."""


State = Literal["running", "done", "partial", "failed", "stopped"]


@dataclass(frozen=True)
class Report:
    """How things stand. Sent now and then during a run, and at its end."""

    revision: int = 0
    state: State = "running"
    stats: dict[str, Stats] = field(default_factory=dict)
    outputs: dict[str, dict[str, Output]] = field(default_factory=dict)
    """By node, then port."""
    problems: tuple[Problem, ...] = ()
    """Those that the checks before a run could not know."""
    cut_off: frozenset[str] = frozenset()
    """The nodes that saw only the start of their items."""
    result: str | None = None
    committed: tuple[str, ...] = ()
    seconds: float = 0.0


def framed(message: object) -> bytes:
    body = pickle.dumps(message)
    return LENGTH.pack(len(body)) + body
