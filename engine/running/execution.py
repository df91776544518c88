"""Runs one plan: joins its nodes into lazy streams, and pulls on the ends."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import Any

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
from pipeloom.engine.running.typos import FieldWatch
from pipeloom.engine.running.watching import Watcher
from pipeloom.engine.templates.template import now_variable

NODES_PER_STACK = 60
SERIALS = count()


class Repeats:
    """What all the runs of one node's sub-flows share, however deep they lie."""

    def __init__(self) -> None:
        self.watches: dict[Step, FieldWatch] = {}
        self.settings: dict[Step, dict[str, Any]] = {}


def _on_demand(plan: Plan, steps: list[Step]) -> set[str]:
    """The nodes whose every further item costs a request, and which have a reader to say how many it wants."""
    costly = (step.id for step in steps if step.may & May.FETCH and (step.gets_items or step.sub_plans))
    return plan.flow.downstream(*costly) & {wire.source for step in steps for wire in step.wires}


class Execution:
    """With `everything`, as in a preview, each node that can run runs, and a failure spares the rest.

    Each then runs to its end too, unless that would make requests for items that nothing reads.
    """

    def __init__(
        self,
        runtime: Runtime,
        plan: Plan,
        given: Mapping[str, Any],
        items: Stream = (),
        *,
        prefix: str = "",
        scope: str = "",
        repeats: Repeats | None = None,
        watchers: Sequence[Watcher] = (),
        everything: bool = False,
        timed: bool = False,
        outer: tuple[Ledger, str] | None = None,
    ) -> None:
        for name in given.keys() - plan.inputs.keys():
            raise InvalidFlow(Problem(f'the flow has no input "{name}".{did_you_mean(name, plan.inputs)}'))
        self.runtime, self.plan, self.given, self.prefix, self.watchers = runtime, plan, given, prefix, watchers
        self.scope, self.repeats, self.outermost = scope, repeats, plan
        self.timed = timed or bool(watchers)
        self.inner_repeats: dict[Step, Repeats] = {}
        self.variables: dict[str, dict[str, Any]] = {"inputs": {}, "now": now_variable(runtime.started)}
        self.tasks: dict[str, Task] = {}
        self._everything = everything
        self._releasing: deque[Task] = deque()
        steps = [step for step in plan.steps.values() if step.id not in plan.blocked] if everything else plan.to_run()
        self._awaited = {wire.source for step in steps for wire in step.after}
        self._kept = self._awaited | {step.id for step in steps if step.is_root}
        if everything:
            self._kept |= {step.id for step in steps} - _on_demand(plan, steps)
        self._owners: dict[Outlet, Task] = {}
        remembers = any(step.may & May.REMEMBER for step in steps) and (not runtime.dry_run or bool(runtime.live))
        self.ledger = Ledger(self, outer) if remembers else None
        self._join(steps, items)

    def run_inner(self, step: Step, plan: Plan, items: Stream, inputs: Mapping[str, Any]) -> Iterator[Item]:
        """Run a sub-flow of a node. If it fails, what it wrote is given up, even if the run goes on."""
        repeats = self.repeats or self.inner_repeats.setdefault(step, Repeats())
        prefix, scope = f"{self.prefix}{step.id}/", f"{self.scope}{step.id}/{next(SERIALS)}/"
        outer = (self.ledger, step.id) if self.ledger else None
        execution = Execution(
            self.runtime, plan, inputs, items, prefix=prefix, scope=scope, repeats=repeats, outer=outer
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

    def _join(self, steps: list[Step], items: Stream) -> None:
        ports: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for wire in (wire for step in steps for wires in step.feeds.values() for wire in wires):
            ports[wire.source][wire.source_port] += 1
        result = self.plan.result if not self._everything else None
        ports[result or ""][MAIN] += 1
        outer = Outlet(iter(items), forked=sum(step.takes_outer_items for step in steps) > 1)
        depths: dict[str, int] = {}
        for step in steps:
            sides = set(step.type.output_ports(step.node.settings) if self.watchers else ports[step.id]) - {MAIN}
            forked = bool(sides) or ports[step.id].total() > 1 or step.id in self._awaited or step.gives_value
            depth = 1 + max((depths[wire.source] for wire in step.wires), default=0)
            depths[step.id] = depth % NODES_PER_STACK
            task = self.tasks[step.id] = Task(self, step, sides, forked, deep=depth == NODES_PER_STACK)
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
                    self.variables["inputs"][name] = self.tasks[step.id].value()
                except RunFailed as error:
                    problems.append(error.problem)
        if problems and not self._everything:
            raise InvalidFlow(*problems)

    def heading(self, output: str | None, about: About) -> About:
        """`about` with the settings of the output node."""
        if output not in self.tasks:
            return about
        task = self.tasks[output]
        try:
            return replace(about, **task.settings())
        except Exception as error:
            if self._everything:
                return about  # the node reports it when it runs
            raise task.failure(error) from None

    def wants_all(self, step: Step) -> bool:
        """Whether no node further on may leave some of this one's items unread."""
        return step.id not in self._cut_short

    @cached_property
    def _cut_short(self) -> set[str]:
        found: set[str] = set()
        for task in reversed(self.tasks.values()):
            step = task.step
            if step.is_root:
                found.discard(step.id)
            elif step.type.reads == "some" or (step.id in found and step.type.reads != "all"):
                found.update(wire.source for wires in step.feeds.values() for wire in wires)
        return found

    @cached_property
    def _paced(self) -> set[str]:
        return self.plan.flow.downstream(*(id for id, task in self.tasks.items() if task.step.type.paced))

    def is_paced(self, step: Step) -> bool:
        return step.id in self._paced

    def items(self) -> Generator[Item, None, None]:
        """The result's items. When they end, every node with effects has finished too."""
        try:
            self._start_sources()
            # Ends advance in step with the result, which keeps forks small and lets an endless flow serve them all.
            ends = [task for id, task in self.tasks.items() if id in self._kept and not task.outlet.readers]
            ends = [task for task in ends if task.step.type.kind != "sink"]
            if self._result and not ends:
                yield from self._result
            elif self._result:
                for item in self._result:
                    yield item
                    ends = [task for task in ends if self._advance(task)]
            while len(ends) > 1:
                ends = [task for task in ends if self._advance(task)]
            for task in self._in_finishing_order():
                while self._advance(task):
                    pass
        finally:
            for task in reversed(self.tasks.values()):
                task.stop()

    def _in_finishing_order(self) -> Iterator[Task]:
        """Readers before what they read, since draining a stream takes its items; otherwise in the flow's order."""
        waiting = [task for id, task in self.tasks.items() if id in self._kept]
        yield from (task for task in waiting if not task.outlet.readers and task.step.type.kind == "sink")
        yield from reversed(waiting)

    def _advance(self, task: Task) -> bool:
        try:
            return task.outlet.advance()
        except RunFailed as error:
            if not self._everything:
                raise
            self.runtime.report(error.problem)
            return False

    def _start_sources(self) -> None:
        ready: set[str] = set()
        fetching = []
        for id, task in self.tasks.items():
            step = task.step
            if step.is_root or step.gets_items or any(wire.source not in ready for wire in step.wires):
                continue
            if step.gives_value:
                while self._advance(task):
                    pass
                ready |= {id} if task.stats.state == "done" else set()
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
                if source and not reader.outlet.readers and source.step.id not in self._kept:
                    source.stop()
                    self._releasing.append(source)
            self._releasing.popleft()
