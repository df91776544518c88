"""One node at work: gathers its inputs and settings, calls its function as its kind requires, and keeps its figures."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from pipeloom.engine.addresses import host_of, unmarked
from pipeloom.engine.checking.settings import Late, Preparer, per_item
from pipeloom.engine.declaring.node_type import CONTEXT, Batches, May
from pipeloom.engine.declaring.shapes import Role
from pipeloom.engine.declaring.summary import summarise
from pipeloom.engine.errors import Cancelled, NoAnswer, Problem, RunFailed, Unreachable, explain
from pipeloom.engine.fields import Field
from pipeloom.engine.flow.model import MAIN
from pipeloom.engine.items import Item, Origin, Stream, origin_of, whole, with_origin
from pipeloom.engine.running.clock import Clock
from pipeloom.engine.running.context import Context
from pipeloom.engine.running.looping import Apply, as_item, for_each, in_batches, in_parallel, started
from pipeloom.engine.running.outlet import Outlet, Reader, Routed, on_fresh_stack
from pipeloom.engine.running.pool import Call
from pipeloom.engine.running.subjects import on_field
from pipeloom.engine.running.topology import Joint
from pipeloom.engine.running.typos import FieldWatch
from pipeloom.engine.running.watching import Stats
from pipeloom.engine.spool import Spool
from pipeloom.engine.templates.template import now_variable

if TYPE_CHECKING:
    from pipeloom.engine.running.execution import Execution

NO_ORIGIN = Origin()


class Task:
    def __init__(self, execution: Execution, joint: Joint) -> None:
        step, self.side_ports, is_forked, is_deep = joint
        self.execution, self.step, self.runtime = execution, step, execution.runtime
        self.watchers, self.ledger = execution.watchers, execution.ledger
        self.context = Context(execution, step)
        self.stats = Stats()
        self.clock = Clock(self.stats if execution.timed else None)
        self.on_error: str = step.settings.get("on_error", "stop")
        self.only_unreachable = True
        self.found_nothing = False
        self.first_silence: Problem | None = None
        """In a sub-flow, a first item that got no answer. If it is the only one, the outer node reports it."""
        self.readers: dict[str, list[Reader]] = {}
        self._value: Any = None
        self._early: Call[Stream] | None = None
        self._stream = self._run()
        stream = self._tapped(self._stream) if self.watchers else self._stream
        stream = self.ledger.giving(self, stream) if self.ledger else stream
        self.outlet = Outlet(on_fresh_stack(stream) if is_deep else stream, is_forked)

    def value(self) -> Any:
        self.outlet.drain()
        return self._value

    def start_early(self) -> None:
        """Have a source get its first item on the pool."""
        self._early = self.runtime.pool.submit(lambda: started(iter(self._produce(self.settings())), 1))

    def stop(self) -> None:
        if self._early:
            self.runtime.pool.withdraw(self._early)
            self._early = None
        if not self._stream.gi_running:  # type: ignore[attr-defined]
            self._stream.close()
        if self.stats.state in ("waiting", "running"):
            self.stats.state = "stopped"

    @cached_property
    def on_no_answer(self) -> str:
        """Unless told otherwise, a node treats a dead source in its sub-flow as a network node would."""
        if "on_error" in self.step.node.settings or not self.step.sub_plans:
            return self.on_error
        return "keep" if self.step.settings.get("to") else "skip"

    def problem(self, error: Exception, item: str = "") -> Problem:
        return self.runtime.redact(Problem(explain(error), self.context.node, getattr(error, "setting", ""), item))

    def failure(self, error: Exception, item: str = "") -> RunFailed:
        """The error as it leaves this node. One from upstream or from a sub-flow already names its own."""
        if isinstance(error, RunFailed):
            return RunFailed(replace(error.problem, item=item)) if item else error
        return (NoAnswer if isinstance(error, Unreachable) and not item else RunFailed)(self.problem(error, item))

    def _run(self) -> Generator[Any, None, None]:
        stats, is_cancelled = self.stats, self.runtime.cancelled.is_set
        stats.state = "running"
        try:
            for wire in self.step.after:
                self.execution.complete(wire.source)
            settings = {} if self._early else self.settings()
            if self._is_looped():
                yield from self._loop(settings)
            else:  # read here, since each further generator costs every item as much as a simple node does
                stream = self.clock.timing(self._own_stream)(settings)
                for stats.given, item in enumerate(self.clock.including(stream), 1):
                    if is_cancelled():
                        raise Cancelled
                    yield item if type(item) is dict else as_item(item)
            if repeats := self.execution.inner_repeats.get(self.step):
                for watch in list(repeats.watches.values()):
                    watch.conclude()
            self.stats.state = "done"
        except Exception as error:
            failure = self.outlet.error = self.failure(error)
            self.stats.state = "failed" if failure.problem.node.startswith(self.context.node) else "stopped"
            if failure is error:
                raise
            raise failure from error
        finally:
            self.execution.release(self)

    def _pretends(self) -> bool:
        kind = self.step.type
        return self.context.dry_run and bool(
            kind.kind == "sink" or kind.abilities(self.step.node.settings) & May.EFFECTS
        )

    def _is_looped(self) -> bool:
        """Whether the engine owns the loop over the items. If not, the node gives a stream of its own."""
        kind = self.step.type
        if self._early or self.step.gives_value or self._pretends():
            return False
        return kind.kind == "each" or (kind.works_per_item and self.step.gets_items)

    def _own_stream(self, settings: Mapping[str, Any]) -> Stream:
        kind = self.step.type
        if self._early:
            return self.runtime.pool.result(self._early)
        if self._pretends():
            return self._pretend()
        if self.step.gives_value:
            return self._evaluate(settings)
        if kind.kind == "source":
            return self._produce(settings)
        streams = [self._received(port) for port in kind.inputs]
        if kind.kind == "sink":
            return self._consume(streams, settings)
        stream: Stream = self._call(settings, *streams)
        return stream

    def settings(self) -> dict[str, Any]:
        step, execution = self.step, self.execution
        if execution.repeats and step in execution.repeats.settings:
            return execution.repeats.settings[step]
        wired = {path: execution.tasks[wire.source].value() for path, wire in step.wired.items()}
        if step.type.subject and step.gets_items and (field := wired.get("field") or step.settings.get("field")):
            wired[step.type.subject] = Late(Field(field).get)
        secrets = {name: self.runtime.secrets.get(name) for name, _ in step.template_keys("secrets")}
        self.runtime.permit.secret_hosts.update(host_of(value.strip()) for value in secrets.values())
        variables = {"inputs": execution.inputs, "now": now_variable(self.runtime.started), "secrets": secrets}
        sub_flow = lambda path, _: step.sub_plans[path]  # noqa: E731
        preparer = Preparer(execution.plan.flow.folder, wired, variables, per_item=True, sub_flow=sub_flow)
        settings = preparer.parts(step.type.shape, step.node.settings)
        preparer.raise_errors()
        if step.wired or any(step.template_keys("inputs")):  # what could not be checked before the run
            for problem in preparer.problems:
                self._report(problem)
        elif execution.repeats:
            execution.repeats.settings[step] = settings
        return settings

    def _bound(self, settings: Mapping[str, Any]) -> partial[Any]:
        kind = self.step.type
        keywords = {parameter: settings[name] for name, parameter in kind.parameter_names.items()}
        return partial(kind.function, **keywords, **({CONTEXT: self.context} if kind.takes_context else {}))

    def _call(self, settings: Mapping[str, Any], *streams: Any) -> Any:
        return self._bound(settings)(*streams)

    def _produce(self, settings: Mapping[str, Any]) -> Stream:
        produce: Callable[[], Stream] = self._bound(settings)
        for watcher in () if self.step.sub_plans else self.watchers:
            produce = partial(watcher.source, self.step, settings, produce)
        return produce()

    def _evaluate(self, settings: Mapping[str, Any]) -> Stream:
        streams = [self._received(MAIN)] if self.step.type.reduces else []
        self._value = self._call(settings, *streams)
        return [whole(unmarked(self._value) if self.step.type.role == "input" else self._value)]

    def _consume(self, streams: list[Iterator[Item]], settings: Mapping[str, Any]) -> Stream:
        spool = Spool()
        wanted = self.outlet.readers or self.watchers
        items = (spool.add(item) or item for item in streams[0]) if wanted else streams[0]  # type: ignore[func-returns-value]
        self._call(settings, items, *streams[1:])
        for _ in items:  # a sink that read only some still passes on all
            pass
        if not wanted:
            self.stats.given = self.stats.received
        return spool

    def _pretend(self) -> Stream:
        """Stand in for a node with effects: say what it would do, and pass the items on."""
        step = self.step
        if step.gets_items and step.type.kind != "source":
            yield from self._received(MAIN)
        elif step.gets_items:
            self.stats.received = sum(1 for _ in self._input(MAIN))
        items = f" for {self.stats.received:,} item{'s' * (self.stats.received != 1)}" if step.gets_items else ""
        summary = summarise(step.type, step.node.settings, step.wires)
        self.context.note(f"would run{items}: {summary}".rstrip(": "), routine=True)

    def _loop(self, settings: dict[str, Any]) -> Iterator[Any]:
        step, apply = self.step, self._applier(settings)
        if not step.gets_items:
            return for_each(self, [{}], apply)
        items = self._input(MAIN)
        if isinstance(apply, Batches):
            return in_batches(self, self.clock.excluding(items), apply)
        parallel = step.type.parallel
        is_parallel = parallel(settings) if callable(parallel) else parallel or step.uses_network
        if not is_parallel or self.execution.topology.is_paced(step):
            return for_each(self, items, apply)
        roles = (Role.SOURCE, Role.ENDPOINT)
        address = next((settings[name] for name, part in step.type.shape.parts.items() if part.role in roles), None)

        def host(item: Item) -> str:
            try:
                url = address.get(item) if isinstance(address, Late) else address or item.get("link")
            except Exception:  # the worker meets the same error, and there it belongs to the item
                return ""
            return host_of(url) if isinstance(url, str) and step.uses_network else ""

        return in_parallel(self, self.clock.excluding(items), apply, host)

    def _applier(self, settings: dict[str, Any]) -> Apply:
        kind = self.step.type
        if not kind.is_called_per_item:
            return self._call(settings)  # type: ignore[no-any-return]
        keywords = self._bound(settings).keywords
        function, settle = kind.function, per_item(keywords)
        if kind.kind == "each":
            return lambda item: function(item, **settle(item))
        if kind.kind == "source":
            if self.watchers:
                settled = per_item(settings)
                return lambda item: self._produce(settled(item))
            return lambda item: function(**settle(item))
        field, to = settings.get("field"), settings["to"] or settings["field"]
        if not (field and kind.subject):
            return lambda item: to.set(item, function(**settle(item)))
        return on_field(kind, keywords, field, to, self.execution.plan.flow.folder)

    def _input(self, port: str) -> Iterator[Item]:
        readers = self.readers.get(port, [])
        items = readers[0].items if len(readers) == 1 else self._concatenated(readers)
        if self.ledger and not self.step.type.works_per_item:
            items = self.ledger.holding(self, items)
        if port != MAIN:
            return items
        watches = self.execution.repeats.watches if self.execution.repeats else {}
        watch = watches.get(self.step) or watches.setdefault(
            self.step, FieldWatch(self.step, self.execution.plan.steps, self._report)
        )
        return watch.watch(items, conclude=not self.execution.repeats)

    def _concatenated(self, readers: list[Reader]) -> Iterator[Item]:
        """Wire after wire. A source that gave no answer is named and passed over, unless all are such."""
        silent: list[NoAnswer] = []
        for reader in readers:
            try:
                for item in reader.items:  # noqa: UP028 - closing a `yield from` would close a stream that must go on
                    yield item
            except NoAnswer as error:
                silent.append(error)
        last = silent.pop() if silent and len(silent) == len(readers) else None
        for each in silent:
            self.runtime.report(replace(each.problem, severity="partial"))
        if last:
            raise last

    def _report(self, problem: Problem) -> None:
        problem = replace(problem, node=self.context.node)
        if problem.severity == "error":
            raise RunFailed(self.runtime.redact(problem))
        self.runtime.report(problem)

    def _received(self, port: str) -> Iterator[Item]:
        stats = self.stats
        for item in self.clock.excluding(self._input(port)):
            stats.received += 1
            yield item

    def _tapped(self, stream: Iterator[Any]) -> Iterator[Any]:
        node = self.step.id
        for watcher in self.watchers:
            stream = watcher.around(self.step, stream)
        for number, given in enumerate(stream):
            port, item = given if type(given) is Routed else (MAIN, given)
            source, token, claims = origin_of(item) or NO_ORIGIN
            if not token:
                item = with_origin(item, Origin(source, (node, number), claims))
            for watcher in self.watchers:
                watcher.gave(node, port, item)
            yield Routed(port, item) if port else item
