"""Follows claimed items through a run, to tell at its end which were delivered or deliberately left out.

Marking items as seen "when the sinks succeed" is not enough: read-ahead, a Sort before a Limit, or one skipped item
would each mark something that never arrived.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.flow.model import MAIN
from pipeloom.engine.items import Item, Origin, TrackedItem, origin_of, with_origin
from pipeloom.engine.running.outlet import Routed

if TYPE_CHECKING:
    from pipeloom.engine.checking.step import Step
    from pipeloom.engine.running.execution import Execution
    from pipeloom.engine.running.task import Task

RESULT = ""
"""Stands for the reader of the flow's result among the nodes."""


class Claim:
    """Goes with one item and all that is made from it. Ask it after the run."""

    __slots__ = ("failure", "undecided", "was_given")

    def __init__(self) -> None:
        self.failure: Literal["stopped the run", "was left behind"] | None = None
        self.undecided = 0
        """How many flows, from the one that made the claim outwards, have yet to find it dealt with."""
        self.was_given = False
        """A node that is read ahead of makes items that nothing ever takes."""

    @property
    def is_settled(self) -> bool:
        """Whether the item was delivered or deliberately dropped. If not, it should come again."""
        return self.was_given and not (self.failure or self.undecided)

    def attach(self, item: Item) -> Item:
        source, token, claims = origin_of(item) or (None, None, ())
        return with_origin(item, Origin(source, token, (*claims, self)))


def claims_of(item: Item) -> tuple[Claim, ...]:
    return item.origin.claims if type(item) is TrackedItem else ()


def note_failure(task: Task, item: Item, policy: str) -> None:
    """An item that goes on after a failure may still be delivered, unless this node was the delivery."""
    goes_on = not task.step.is_root and (policy == "keep" or (policy == "route" and "failed" in task.side_ports))
    for claim in claims_of(item):
        if policy == "stop":
            claim.failure = "stopped the run"
        elif not goes_on:
            claim.failure = "was left behind"
        elif claim.failure == "stopped the run":  # it stopped only a sub-flow
            claim.failure = None
    if goes_on and task.ledger:
        task.ledger.finish(task, item)


class Ledger:
    """Counts, for one flow, the copies of each claim that have been given to a node and not yet dealt with."""

    def __init__(self, execution: Execution, outer: tuple[Ledger, Step] | None) -> None:
        self._execution = execution
        self._outer = outer
        """The ledger of the flow around this one, and the node there that runs it."""
        self._lock = threading.Lock()
        self._own: list[Claim] = []
        self._waiting: dict[tuple[str, Claim], int] = {}
        self._held: dict[str, dict[Claim, int]] = {}
        """What a node that reads a whole stream has taken in and not given on."""
        self._bundles: dict[str, Claim] = {}
        """Goes with all that a node gives while it holds claims, since a count or a digest stands for them."""
        self._delivered: set[Claim] = set()

    def claim(self) -> Claim:
        claim, ledger = Claim(), self
        while True:
            with ledger._lock:
                ledger._own.append(claim)
            claim.undecided += 1
            if not ledger._outer:
                return claim
            ledger, step = ledger._outer
            ledger._hold(step.id, claim)

    def adopting(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items that are handed to a sub-flow, which then has to deal with them too."""
        readers = [id for id, task in self._execution.tasks.items() if task.step.takes_outer_items]
        for item in items:
            for claim in claims_of(item):
                claim.undecided += 1
                self._own.append(claim)
                for reader in readers:
                    self._waiting[reader, claim] = self._waiting.get((reader, claim), 0) + 1
            yield item

    def giving(self, task: Task, stream: Iterator[Any]) -> Iterator[Any]:
        node, plan, waiting = task.step.id, self._execution.plan, self._waiting
        readers: dict[str, list[str]] = {MAIN: [RESULT] if node == plan.result else []}
        for id, other in self._execution.tasks.items():
            for wire in (wire for wires in other.step.feeds.values() for wire in wires if wire.source == node):
                readers.setdefault(wire.source_port, []).append(id)
        for given in stream:
            port, item = given if type(given) is Routed else (MAIN, given)
            if held := self._held.get(node):
                with self._lock:
                    for claim in claims_of(item):
                        _take_one(held, claim)
                if held:
                    item = self._bundles.setdefault(node, Claim()).attach(item)
            for claim in claims_of(item):
                claim.was_given = True
                for reader in readers.get(port, ()):
                    waiting[reader, claim] = waiting.get((reader, claim), 0) + 1
            yield Routed(port, item) if port else item

    def holding(self, task: Task, items: Iterator[Item]) -> Iterator[Item]:
        """The input of a node that reads a whole stream."""
        for item in items:
            for claim in claims_of(item):
                self._finish(task, claim)
                self._hold(task.step.id, claim)
            yield item

    def put_back(self, node: str, item: Item) -> None:
        """Undoes `holding` for one item."""
        with self._lock:
            for claim in claims_of(item):
                _take_one(self._held[node], claim)
                self._waiting[node, claim] = self._waiting.get((node, claim), 0) + 1

    def finishing(self, task: Task, apply: Callable[[Item], Any]) -> Callable[[Item], Any]:
        """A node's work on one item. One that gives several has finished with it only as it gives the last."""

        def several(item: Item, results: Iterable[Any]) -> Iterator[Any]:
            last: list[Any] = []
            try:
                for made in results:
                    yield from last
                    last = [made]
            except Exception:
                yield from last
                raise
            self.finish(task, item)
            yield from last

        def applied(item: Item) -> Any:
            result = apply(item)
            if isinstance(result, Iterator | list) and claims_of(item):
                return several(item, result)
            self.finish(task, item)
            return result

        return applied

    def result(self, items: Iterator[Item]) -> Iterator[Item]:
        for item in items:
            for claim in claims_of(item):
                _take_one(self._waiting, (RESULT, claim))
            yield item

    def finish(self, task: Task, item: Item) -> None:
        for claim in claims_of(item):
            self._finish(task, claim)

    def settle(self, succeeded: bool) -> None:
        """After a failure, only what was sent counts: files were given up, and the result may not have been shown."""
        tasks = self._execution.tasks
        steps = [task.step for task in tasks.values()]
        if not succeeded and any(step.may & May.WRITE or step.type.kind == "sink" for step in steps):
            return
        stuck: dict[Claim, set[str]] = {}
        for node, claim in self._waiting:
            stuck.setdefault(claim, set()).add(node)

        def is_dealt_with(claim: Claim) -> bool:
            # What has been sent is not sent again just because a Limit kept it from the result.
            if claim in self._delivered:
                return self._before_effects.isdisjoint(stuck.get(claim, ()))
            return succeeded and claim not in stuck

        for node, task in reversed(tasks.items()):
            bundle = self._bundles.get(node)
            followed = bundle and not task.step.is_root
            for claim in list(self._held.get(node, ())):
                if task.stats.state != "done" or (followed and bundle and not is_dealt_with(bundle)):
                    stuck.setdefault(claim, set()).add(node)
                elif task.step.is_root or bundle in self._delivered:
                    self._delivered.add(claim)
                if followed and bundle and bundle.failure and not claim.failure:
                    claim.failure = "was left behind"
        with self._lock:
            for claim in self._own:
                claim.undecided -= is_dealt_with(claim)

    @cached_property
    def _before_effects(self) -> set[str]:
        """The nodes whose items go on to be written or sent, in this flow or the one around it."""
        plan = self._execution.plan
        ends = [id for id, task in self._execution.tasks.items() if task.step.is_root]
        if self._outer and plan.result:
            outer, step = self._outer
            if not outer._before_effects.isdisjoint(outer._execution.plan.flow.downstream(step.id) - {step.id}):
                ends.append(plan.result)
        return plan.upstream(*ends)

    def _finish(self, task: Task, claim: Claim) -> None:
        _take_one(self._waiting, (task.step.id, claim))
        if task.step.is_root:
            self._delivered.add(claim)

    def _hold(self, node: str, claim: Claim) -> None:
        with self._lock:
            held = self._held.setdefault(node, {})
            held[claim] = held.get(claim, 0) + 1


def _take_one(counts: dict[Any, int], key: Any) -> None:
    if (count := counts.get(key, 0)) > 1:
        counts[key] = count - 1
    elif count:
        counts.pop(key, None)
