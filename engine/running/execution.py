"""Runs one plan: joins its nodes into lazy streams, and pulls on the ends."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from msgspec.structs import replace

from pipeloom.engine.about import About
from pipeloom.engine.checking.plan import Plan
from pipeloom.engine.checking.step import Step
from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.errors import InvalidFlow, Problem, RunFailed, did_you_mean
from pipeloom.engine.flow.model import MAIN
from pipeloom.engine.items import Item, Stream
from pipeloom.engine.running.delivery import Ledger
from pipeloom.engine.running.outlet import Outlet
from pipeloom.engine.running.runtime import Runtime
from pipeloom.engine.running.task import Task
from pipeloom.engine.running.topology import Topology
from pipeloom.engine.running.typos import FieldWatch
from pipeloom.engine.running.watching import Watcher

SERIALS = count()


class Repeats:
    """What all the runs of one node's sub-flows share, however deep they lie."""

    def __init__(self) -> None:
        self.topologies: dict[Plan, Topology] = {}
        self.watches: dict[Step, FieldWatch] = {}
        self.settings: dict[Step, dict[str, Any]] = {}


class Execution:
    """Where the topology runs `everything`, a failure spares the other nodes."""

    def __init__(
        self,
        runtime: Runtime,
        topology: Topology,
        given: Mapping[str, Any],
        items: Stream = (),
        *,
        prefix: str = "",
        scope: str = "",
        repeats: Repeats | None = None,
        watchers: Sequence[Watcher] = (),
        timed: bool = False,
        outer: tuple[Ledger, Step] | None = None,
    ) -> None:
        plan = topology.plan
        for name in given:
            if name not in plan.inputs:
                raise InvalidFlow(Problem(f'the flow has no input "{name}".{did_you_mean(name, plan.inputs)}'))
        self.runtime, self.topology, self.plan, self.given, self.watchers = runtime, topology, plan, given, watchers
        self.prefix, self.scope, self.repeats, self.outermost = prefix, scope, repeats, plan
        self.timed = timed or bool(watchers)
        self.inner_repeats: dict[Step, Repeats] = {}
        self.inputs: dict[str, Any] = {}
        """The values of the flow's inputs, once they are read."""
        self.tasks: dict[str, Task] = {}
        self._releasing: deque[Task] = deque()
        self._owners: dict[Outlet, Task] = {}
        # A Limit in a sub-flow that gets the whole stream cuts items off. In a Loop it only trims one item's results.
        adopts = outer is not None and not outer[1].type.works_per_item
        follows = (topology.remembers or adopts) and (runtime.live or not runtime.dry_run)
        self.ledger = Ledger(self, outer) if follows else None
        self._join(self.ledger.adopting(items) if self.ledger and adopts else items)

    def run_inner(self, step: Step, plan: Plan, items: Stream, inputs: Mapping[str, Any]) -> Iterator[Item]:
        """Run a sub-flow of a node. If it fails, what it wrote is given up, even if the run goes on."""
        repeats = self.repeats or self.inner_repeats.get(step) or self.inner_repeats.setdefault(step, Repeats())
        topology = repeats.topologies.get(plan) or repeats.topologies.setdefault(plan, Topology(plan))
        prefix, scope = f"{self.prefix}{step.id}/", f"{self.scope}{step.id}/{next(SERIALS)}/"
        outer = (self.ledger, step) if self.ledger else None
        execution = Execution(
            self.runtime, topology, inputs, items, prefix=prefix, scope=scope, repeats=repeats, outer=outer
        )
        execution.outermost, failed = self.outermost, False
        try:
            execution.read_inputs()
            yield from execution.items()
        except BaseException as error:
            failed = not isinstance(error, GeneratorExit)
            if isinstance(error, Exception):
                self.runtime.abort(scope)
            raise
        finally:
            if execution.ledger:
                execution.ledger.settle(not failed)

    def _join(self, items: Stream) -> None:
        outer, result = Outlet(iter(items), self.topology.shares_items), self.topology.result
        for joint in self.topology.joints:
            step = joint.step
            task = self.tasks[step.id] = Task(self, joint)
            self._owners[task.outlet] = task
            for port, wires in step.feeds.items():
                task.readers[port] = [self.tasks[wire.source].outlet.open(wire.source_port) for wire in wires]
            if step.takes_outer_items:
                task.readers[MAIN] = [outer.open(MAIN)]
        self._result = self.tasks[result].outlet.open(MAIN).items if result else None
        if self._result and self.ledger:
            self._result = self.ledger.result(self._result)

    def read_inputs(self) -> None:
        """Work out the flow's inputs. A wrong one is found before anything runs."""
        problems = []
        for name, step in self.plan.inputs.items():
            if step.id in self.tasks:
                try:
                    self.inputs[name] = self.tasks[step.id].value()
                except RunFailed as error:
                    problems.append(error.problem)
        if problems and not self.topology.everything:
            raise InvalidFlow(*problems)

    def heading(self, output: str | None, about: About) -> About:
        """`about` with the settings of the output node."""
        if output not in self.tasks:
            return about
        task = self.tasks[output]
        try:
            return replace(about, **task.settings())
        except Exception as error:
            if self.topology.everything:
                return about  # the node reports it when it runs
            raise task.failure(error) from None

    def items(self) -> Generator[Item, None, None]:
        """The result's items. When they end, every node with effects has finished too."""
        kept = [self.tasks[id] for id in self.topology.kept]
        try:
            self._start_sources()
            # Ends advance in step with the result, which keeps forks small and lets an endless flow serve them all.
            ends = kept and [task for task in kept if not task.outlet.readers and task.step.type.kind != "sink"]
            if self._result and not ends:
                yield from self._result
            elif self._result:
                for item in self._result:
                    yield item
                    ends = [task for task in ends if self._advance(task)]
            while len(ends) > 1:
                ends = [task for task in ends if self._advance(task)]
            for task in _in_finishing_order(kept) if kept else ():
                while self._advance(task):
                    pass
        finally:
            for task in reversed(self.tasks.values()):
                task.stop()

    def _advance(self, task: Task) -> bool:
        try:
            return task.outlet.advance()
        except RunFailed as error:
            if not self.topology.everything:
                raise
            self.runtime.report(error.problem)
            return False

    def _start_sources(self) -> None:
        ready: set[str] = set()
        fetching = []
        for step in self.topology.starters:
            task = self.tasks[step.id]
            if any(wire.source not in ready for wire in step.wires):
                continue
            if step.gives_value:
                while self._advance(task):
                    pass
                ready |= {step.id} if task.stats.state == "done" else set()
            elif step.may & May.FETCH:
                fetching.append(task)
        for task in fetching if len(fetching) > 1 else ():
            task.start_early()

    def complete(self, id: str) -> None:
        """Run a node to its end, and make what it and the nodes before it wrote take effect."""
        self.tasks[id].outlet.drain()
        finished = [each for each in self.plan.upstream(id) if self.tasks[each].stats.state == "done"]
        self.runtime.commit(f"{self.scope}{each}/" for each in finished)

    def release(self, task: Task) -> None:
        """A node has ended: stop whatever worked only for it. A queue keeps long chains from recursing."""
        self._releasing.append(task)
        if len(self._releasing) > 1:
            return
        while self._releasing:
            readers, self._releasing[0].readers = self._releasing[0].readers, {}
            for reader in (reader for each in readers.values() for reader in each):
                reader.outlet.release(reader)
                source = self._owners.get(reader.outlet)
                if source and not reader.outlet.readers and source.step.id not in self.topology.kept:
                    source.stop()
                    self._releasing.append(source)
            self._releasing.popleft()


def _in_finishing_order(kept: list[Task]) -> Iterator[Task]:
    """Readers before what they read, since draining a stream takes its items; otherwise in the flow's order."""
    yield from (task for task in kept if not task.outlet.readers and task.step.type.kind == "sink")
    yield from reversed(kept)
