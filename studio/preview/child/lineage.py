"""Which of the items that came into a node became which that went out, and which were dropped."""

from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from pipeloom.engine.checking.step import Step
from pipeloom.engine.declaring.summary import summarise
from pipeloom.engine.flow.model import MAIN, Wire
from pipeloom.engine.items import Item, origin_of
from pipeloom.engine.running.watching import Stats
from pipeloom.studio.preview.child.recording import OUTSIDE, Fate, Recording
from pipeloom.studio.preview.messages import Place

NO_PARENT = -1


def feeds_of(step: Step) -> dict[str, list[Wire]]:
    """By input, the wires that bring items. Those that the flow is handed come by a wire from `OUTSIDE`."""
    return step.feeds | {MAIN: [Wire(OUTSIDE, step.id)]} if step.takes_outer_items else step.feeds


class Lineage:
    """An item's turn is its place among those that come into the node's main input."""

    def __init__(self, recording: Recording, step: Step, stats: Stats | None) -> None:
        self._recording, self.step = recording, step
        self._is_done = stats is not None and stats.state == "done"
        self.arrivals: list[Item] = []
        self._starts: list[tuple[int, Wire]] = []
        self._is_whole = not recording.beyond[step.id, MAIN]
        for wire in feeds_of(step).get(MAIN, ()):
            self._starts.append((len(self.arrivals), wire))
            self.arrivals += recording.given(wire.source, wire.source_port)
            if recording.beyond[wire.source, wire.source_port]:
                self._is_whole = False
                break

    def source_of(self, turn: int) -> tuple[Place, Wire]:
        start, wire = next(each for each in reversed(self._starts) if each[0] <= turn)
        return Place(wire.source, wire.source_port, turn - start), wire

    def turns_of(self, place: Place) -> Iterator[int]:
        return (start + place.number for start, wire in self._starts if (wire.source, wire.source_port) == place[:2])

    def parents(self, port: str) -> list[int]:
        """For each item that left by the port, the turn of the one that it was made from."""
        if self.step.id not in self._recording.counters:
            return self._matched if port == MAIN else []
        turns = self._recording.turns.get((self.step.id, port), [])
        known = len(self.arrivals)
        return [turn if turn < known else NO_PARENT for turn in turns[: len(self._recording.given(self.step.id, port))]]

    @cached_property
    def children(self) -> dict[int, list[tuple[str, int]]]:
        """By turn, the port and number of each item that was made from it."""
        found: dict[int, list[tuple[str, int]]] = {}
        for port in self.step.type.output_ports(self.step.node.settings):
            for number, turn in enumerate(self.parents(port)):
                found.setdefault(turn, []).append((port, number))
        return found

    @cached_property
    def fates(self) -> dict[int, Fate]:
        """By turn, why an item was dropped or failed."""
        step = self.step
        if step.id in self._recording.counters:
            told = self._recording.fates.get(step.id, {}).copy()
            return {turn: fate for turn, fate in told.items() if turn < len(self.arrivals)}
        kept = set(self._matched)
        # A node that makes items of its own, such as a count, uses up those that come in.
        if not (self._is_done and self._is_whole) or NO_PARENT in kept or step.type.kind != "stream":
            return {}
        summary = summarise(step.type, step.node.settings, step.wires)
        reason = f"left out by {step.type.title}"
        fate = Fate("dropped", f"{reason}: {summary}" if summary else reason)
        return {turn: fate for turn in range(len(self.arrivals)) if turn not in kept}

    @cached_property
    def dropped(self) -> list[int]:
        """The turns of those that did not reach the main output."""
        kept = set(self.parents(MAIN)) if self.fates else ()
        return [turn for turn in self.fates if turn not in kept]

    @cached_property
    def changed(self) -> dict[int, int]:
        """The number of each item on the main output that differs from its parent, with the parent's turn."""
        pairs = enumerate(zip(self._recording.given(self.step.id, MAIN), self.parents(MAIN), strict=False))
        return {
            number: turn for number, (item, turn) in pairs if turn != NO_PARENT and differ(item, self.arrivals[turn])
        }

    @cached_property
    def _matched(self) -> list[int]:
        """A node that owns its loop tells nothing, so its items are known by their identity or their origin."""
        given = self._recording.given(self.step.id, MAIN)[:]
        if not self.arrivals:
            return [NO_PARENT] * len(given)
        same: dict[int, list[int]] = {}
        for turn in reversed(range(len(self.arrivals))):
            same.setdefault(id(self.arrivals[turn]), []).append(turn)
        turns = [twins.pop() if (twins := same.get(id(item))) else NO_PARENT for item in given]
        if NO_PARENT not in turns:
            return turns
        taken = set(turns)
        kin: dict[Any, list[int]] = {}
        for turn, item in enumerate(self.arrivals):
            kin.setdefault(_token(item), []).append(turn)
        families = {token: _Family(self.arrivals, members, taken) for token, members in kin.items()}
        return [
            family.parent_of(item) if turn == NO_PARENT and (family := families.get(_token(item))) else turn
            for item, turn in zip(given, turns, strict=True)
        ]


class _Family:
    """The arrivals that share one origin, as the pieces of one split item do."""

    def __init__(self, arrivals: list[Item], turns: list[int], taken: set[int]) -> None:
        self._arrivals, self._turns, self._taken = arrivals, turns, taken
        self._next = 0

    @cached_property
    def _by_content(self) -> dict[str, deque[int]]:
        found: dict[str, deque[int]] = {}
        for turn in self._turns:
            found.setdefault(repr(self._arrivals[turn]), deque()).append(turn)
        return found

    def parent_of(self, item: Item) -> int:
        """The first unclaimed one that is equal, else the first unclaimed, else the last."""
        if len(self._turns) == 1:
            return self._turns[0]
        equal = self._by_content.get(repr(item))
        while equal and equal[0] in self._taken:
            equal.popleft()
        while self._next < len(self._turns) - 1 and self._turns[self._next] in self._taken:
            self._next += 1
        turn = equal[0] if equal else self._turns[self._next]
        self._taken.add(turn)
        return turn


def _token(item: Item) -> Any:
    return origin.token if (origin := origin_of(item)) else None


def differ(one: Any, other: Any) -> bool:
    try:
        return one is not other and bool(one != other)
    except Exception:  # an array or a DataFrame has no single truth
        return True
