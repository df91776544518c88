"""What can be seen of a run from outside: counts and times, and each item's way."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pipeloom.engine.checking.step import Step
from pipeloom.engine.items import Item, Stream


@dataclass(slots=True)  # a Struct takes several times as long to set a figure
class Stats:
    """One node's figures. Another thread may read them while the run goes on."""

    state: Literal["waiting", "running", "done", "stopped", "failed"] = "waiting"
    """A node is `stopped` when nothing downstream wanted the rest of its items."""
    received: int = 0
    given: int = 0
    """Items on the main output."""
    failed: int = 0
    seconds: float = 0.0
    """Its own time, without waiting for its inputs. Only a run that is `timed` or watched measures it."""


class Watcher:
    """Is told what becomes of every item in the outermost flow. In a watched run each item has an origin token."""

    def gave(self, node: str, port: str, item: Item) -> None:
        """A node gave an item. A value node gives the one item {"value": ...}."""

    def dropped(self, node: str, item: Item, reason: str) -> None:
        """An `each` node dropped an item on purpose, or sent it to a side output."""

    def failed(self, node: str, item: Item, reason: str) -> None:
        """A node failed on an item, and the run went on."""

    def source(self, step: Step, settings: Mapping[str, Any], produce: Callable[[], Stream]) -> Stream:
        """Stands around every call of a source's function, perhaps on a worker, and so can cache it or cut it off."""
        return produce()

    def around(self, step: Step, given: Iterator[Any]) -> Iterator[Any]:
        """Stands around all that a node gives, on any port, and so can cut it off."""
        return given
