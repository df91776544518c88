"""What is known of a document's items: a preview that follows every edit, or the last real run."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from pipeloom.engine.addresses import Given, marked
from pipeloom.engine.errors import Problem
from pipeloom.engine.flow.model import MAIN, Wire
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.preview.child import fetching, listing, tracing
from pipeloom.studio.preview.child.tracing import Followed, Trace
from pipeloom.studio.preview.messages import Answer, Handed, Output, Report, Start
from pipeloom.studio.preview.runner import Runner

T = TypeVar("T")
ADDRESS_PAUSE_MS = 800
NOTHING = Output(0, 0)
PAUSED = "The preview is paused until you trust this flow."


class Results(QObject):
    changed = Signal()
    run_changed = Signal()
    """A real run started, went on or ended."""
    trace_changed = Signal()
    arriving_changed = Signal()
    """`arriving` has news."""
    setting_wanted = Signal(str, str)
    """The user asks to see a node's setting, by its dotted path."""
    step_wanted = Signal(str)
    """The user asks for one node with effects to act."""

    def __init__(self, document: FlowDocument) -> None:
        super().__init__(document)
        self.document = document
        self.preview, self.run = Runner(self), Runner(self)
        self.inputs: dict[str, Any] = {}
        self.trace: Trace | None = None
        self._followed: Followed | None = None
        self.handed = Handed([], {})
        self._shown = self.preview
        self._refetch = False
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self._start_preview)
        self._problems: dict[str, list[Problem]] = {}
        self._arriving: dict[str, dict[str, list[str]]] = {}
        self._arriving_asked: set[str] = set()
        self._waiting: list[Callable[[], None]] = []
        self.preview.reported.connect(self._tell)
        self.run.reported.connect(self._run_reported)
        document.logic_changed.connect(self.show_preview)
        self.show_preview()

    @property
    def report(self) -> Report:
        return Report(state="stopped") if self.document.awaited else self._shown.report

    @property
    def is_of_run(self) -> bool:
        return self._shown is self.run

    @property
    def is_fresh(self) -> bool:
        """Whether the report is the last word on the flow as it stands."""
        return not (self._pause.isActive() or self._shown.is_busy)

    def problems(self, node: str) -> list[Problem]:
        """Of one node, its sub-flows included; with "" those of the flow as a whole."""
        return self._problems.get(node, [])

    def output(self, node: str, port: str = MAIN) -> Output | None:
        """None if the node did not run."""
        stats = self.report.stats.get(node)
        if stats is None or (not self.is_of_run and node in self.document.plan.blocked):
            return None
        found = self.report.outputs.get(node, {}).get(port)
        return found or (NOTHING if stats.state == "done" else None)

    def keeps_all(self, node: str) -> bool:
        """Whether every item that came into the node or left it can be looked at."""
        nodes = {node, *(wire.source for wire in self.document.plan.flow.wires if wire.target == node)}
        return all(each.kept == each.total for id in nodes for each in self.report.outputs.get(id, {}).values())

    def wire_count(self, wire: Wire) -> int | None:
        """How many items the wire carries. None for one that carries a value or a turn, or whose source did not run."""
        source, target = self.document.plan.steps.get(wire.source), self.document.plan.steps.get(wire.target)
        if (source and source.gives_value) or (target and wire in target.after):
            return None
        output = self.output(wire.source, wire.source_port)
        return output.total if output else None

    def arriving(self, node_id: str) -> dict[str, list[str]]:
        """The fields that come into a node, with sample values, as last known. `arriving_changed` tells of newer."""
        if self.is_fresh and node_id not in self._arriving_asked:
            self._arriving_asked.add(node_id)
            self.ask(listing.arriving, node_id, then=partial(self._take_arriving, node_id))
        return self._arriving.get(node_id, {})

    def set_inputs(self, inputs: Mapping[str, Any]) -> None:
        if dict(inputs) != self.inputs:
            self.inputs = dict(inputs)
            self.show_preview()

    def set_incoming(self, handed: Handed) -> None:
        """Preview the flow as a sub-flow that is handed this."""
        self.handed = handed
        self.document.take_items()
        self.show_preview()

    def request_incoming(self, node_id: str, index: int, take: Callable[[Handed], Any]) -> None:
        """Calls `take` with what a node hands to its sub-flow for the item at `index`."""
        self.ask_when_fresh(listing.incoming, node_id, index, then=take, failed=lambda _: take(Handed([], {})))

    def request_page(
        self, node_id: str, callback: Callable[[str, str], Any], failed: Callable[[str], Any] | None = None
    ) -> None:
        """Calls `callback(address, html)` with what a node's `source` loads, or else `failed(message)`."""
        self.ask_when_fresh(fetching.source_page, node_id, then=lambda found: callback(*found), failed=failed)

    def ask(
        self,
        function: Callable[..., T],
        *arguments: Any,
        then: Callable[[T], Any],
        failed: Callable[[str], Any] | None = None,
    ) -> None:
        """Have the child work out `function(job, *arguments)` for the report that is shown."""

        def take(answer: Answer) -> None:
            if not answer.error:
                then(answer.value)
            elif failed:
                failed(answer.error)

        if self.document.awaited:
            take(Answer(0, error=PAUSED))
        else:
            self._shown.ask(function, arguments, take)

    def ask_when_fresh(self, function: Callable[..., Any], *arguments: Any, **callbacks: Any) -> None:
        if self.is_fresh:
            self.ask(function, *arguments, **callbacks)
        else:
            self._waiting.append(partial(self.ask, function, *arguments, **callbacks))

    def follow(self, followed: Followed | None) -> None:
        """Keep `trace` on this item, through edits too."""
        self._followed = followed
        if followed is None:
            self._take_trace(None, None)
        elif self.is_fresh:
            take = partial(self._take_trace, followed)
            self.ask(tracing.trace, followed, then=take, failed=lambda _: self.is_fresh and take(None))

    def start_run(self, step: str | None = None) -> None:
        """With `step`, only that node acts, on all that the nodes before it give."""
        document = self.document
        if self.run.is_busy or document.awaited:
            return
        outputs = [step.id for step in self.document.plan.to_run() if step.type.role == "output"]
        output = None if len(outputs) < 2 else document.current if document.current in outputs else outputs[0]
        self._pause.stop()
        self.run.start(replace(self._start(), real=True, output=output, step=step))
        self._shown, self.run.report = self.run, Report()
        self._run_reported()

    def refresh(self) -> None:
        """Preview again, and read every source afresh."""
        self._refetch = True
        self.show_preview()

    def show_preview(self) -> None:
        document = self.document
        self._shown = self.preview
        self._pause.start(ADDRESS_PAUSE_MS if document.is_half_typed and not self._refetch else 0)
        self._tell()

    def close(self) -> None:
        self._pause.stop()
        self.preview.close()
        self.run.close()

    def _start(self) -> Start:
        flow, trust = self.document.flow, self.document.trust
        inputs = {**self.handed.inputs, **{name: marked(value, Given) for name, value in self.inputs.items()}}
        known = {name: value for name, value in inputs.items() if name in self.document.plan.inputs}
        handed = self.handed if self.document.takes_items else None
        return Start(flow, trust.covers(flow), known, handed, trust.is_self_made(flow))

    def _start_preview(self) -> None:
        if self.document.awaited:
            self.preview.stop()
            self._tell()
        else:
            self.preview.start(replace(self._start(), refetch=self._refetch))
        self._refetch = False

    def _run_reported(self) -> None:
        if not self.run.is_busy:
            self.preview.close()  # the run has fetched newer copies than the preview remembers
            if not self.is_of_run:
                self.show_preview()
        self._tell()
        self.run_changed.emit()

    def _tell(self) -> None:
        self._problems, self._arriving_asked = {}, set()
        for problem in dict.fromkeys((*self.document.plan.problems, *self.report.problems)):
            self._problems.setdefault(problem.node.partition("/")[0], []).append(problem)
        self.changed.emit()
        if self.is_fresh:
            waiting, self._waiting = self._waiting, []
            for ask in waiting:
                ask()
            if self._followed:
                self.follow(self._followed)
            if self.document.current:
                self.arriving(self.document.current)

    def _take_arriving(self, node: str, fields: dict[str, list[str]]) -> None:
        if fields != self._arriving.get(node, {}):
            self._arriving[node] = fields
            self.arriving_changed.emit()

    def _take_trace(self, followed: Followed | None, trace: Trace | None) -> None:
        if followed == self._followed:
            self.trace = trace
            self.trace_changed.emit()
