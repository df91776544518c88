"""What the studio and its child process say to each other. No Qt."""

import pickle
import struct
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pipeloom.engine.errors import Problem
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.items import Item
from pipeloom.engine.running.watching import Stats

PAGE = 100
LENGTH = struct.Struct("!I")


class Start(NamedTuple):
    """Preview a flow or, with `real`, run it. Ends whatever was going on."""

    revision: int
    flow: Flow
    trusted: bool
    real: bool = False
    output: str | None = None


class Stop(NamedTuple):
    pass


class AskPage(NamedTuple):
    revision: int
    node: str
    port: str
    number: int


class Started(NamedTuple):
    revision: int


class Page(NamedTuple):
    asked: AskPage
    items: list[Item]


class Output(NamedTuple):
    """What left a node by one port."""

    total: int
    kept: int
    """How many of them can be looked at."""
    fields: tuple[str, ...]


@dataclass(frozen=True)
class Report:
    """How things stand. Sent now and then during a run, and at its end."""

    revision: int = 0
    state: Literal["running", "done", "partial", "failed", "stopped"] = "running"
    stats: dict[str, Stats] = field(default_factory=dict)
    outputs: dict[str, dict[str, Output]] = field(default_factory=dict)
    """By node, then port."""
    problems: tuple[Problem, ...] = ()
    """Those that the checks before a run could not know."""
    cut_off: frozenset[str] = frozenset()
    """The nodes that saw only the start of a source."""
    result: str | None = None
    committed: tuple[str, ...] = ()
    seconds: float = 0.0


def framed(message: object) -> bytes:
    body = pickle.dumps(message)
    return LENGTH.pack(len(body)) + body
