"""A job: all that a worker needs for one run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from pipeloom.engine.addresses import Named
from pipeloom.engine.items import Item
from pipeloom.engine.queueing.packing import Packed
from pipeloom.engine.state.tables import new_id


@dataclass(frozen=True)
class Job:
    """Whoever can reach the queue can write one, so on a shared one a worker doubts its claims by default."""

    name: str
    flow: Packed
    flow_key: str
    inputs: Mapping[str, Any] = field(default_factory=dict)
    named: Sequence[str] = ()
    """The inputs that the user gave. The others are a visitor's text, or data."""
    paths: Mapping[str, list[str]] = field(default_factory=dict)
    """For each of those that names files, where they were when the job was submitted."""
    items: Sequence[Item] | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)
    node: str | None = None
    trusted: bool = False
    hosts: Sequence[str] = ()
    """Those that the flow which queued it may reach, though they are private."""
    labels: Sequence[str] = ()
    due: datetime = field(default_factory=lambda: datetime.now(UTC))
    retries: int = 0
    publishes: bool = False
    """Whether its result is stored for `pipeloom serve`."""
    id: str = field(default_factory=new_id)
    starts: int = 0
    failures: int = 0


def named_among(inputs: Mapping[str, Any]) -> list[str]:
    lists = {name: value if isinstance(value, list) else [value] for name, value in inputs.items()}
    return [name for name, parts in lists.items() if all(isinstance(part, Named) for part in parts)]
