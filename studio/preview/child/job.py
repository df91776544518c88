"""One preview or run in the child process, and all that it leaves to be asked about."""

from collections.abc import Callable, Hashable
from copy import copy
from threading import Event, Thread
from time import monotonic
from typing import Any

from pipeloom.engine.errors import Cancelled, InvalidFlow, PipeloomError, Problem, RunFailed, explain
from pipeloom.engine.running.run import Run
from pipeloom.studio.preview.child.lineage import Lineage
from pipeloom.studio.preview.child.recording import Recording
from pipeloom.studio.preview.child.sources import MOST_ITEMS, SourceCache, SourceReading
from pipeloom.studio.preview.messages import Report, Start, Started, State

REPORT_EVERY = 0.25
KEPT_OF_A_RUN = 1000


class ChildJob:
    def __init__(self, start: Start, readings: dict[Hashable, SourceReading], send: Callable[[object], None]) -> None:
        self.start, self._send = start, send
        handed = start.handed.items if start.handed else []
        self.recording = Recording(KEPT_OF_A_RUN if start.real else MOST_ITEMS, handed)
        self.stopped, self._ended = Event(), Event()
        self.pictures: dict[bytes, str] = {}
        """The addresses of the pictures that the window has been told of, by their keys."""
        self._problems: list[Problem] = []
        self._sources = SourceCache(readings, self.recording, self._problems, self.stopped, lambda: self.run)
        self._run: Run | None = None
        self._known: dict[Hashable, Any] = {}
        self._began = monotonic()

    @property
    def run(self) -> Run:
        if self._run is None:
            raise PipeloomError("The flow has not run.")
        return self._run

    def remembered(self, key: Hashable, make: Callable[[], Any]) -> Any:
        """What `make` gives, worked out once if the recording no longer grows."""
        if not self._ended.is_set():
            return make()
        if key not in self._known:
            self._known[key] = make()
        return self._known[key]

    def lineage(self, node: str) -> Lineage:
        if node not in self.run.plan.steps:
            raise PipeloomError("This node does not run.")
        step, stats = self.run.plan.steps[node], self.run.stats.get(node)
        lineage: Lineage = self.remembered(node, lambda: Lineage(self.recording, step, stats))
        return lineage

    def stop(self) -> None:
        self.stopped.set()
        if self._run:
            self._run.cancel()

    def work(self) -> None:
        self._send(Started(self.start.revision))
        ticker = Thread(target=self._tick, daemon=True)
        ticker.start()
        state: State = "failed"
        try:
            state = self._finish()
        except Cancelled:
            state = "stopped"
        except InvalidFlow as error:
            self._problems += error.problems
        except RunFailed as error:
            self._problems.append(error.problem)
        except (Exception, SystemExit) as error:
            self._problems.append(Problem(explain(error)))
        self._ended.set()
        ticker.join()
        self._report(state)

    def _finish(self) -> State:
        start = self.start
        if self.stopped.is_set():
            raise Cancelled
        self._run = run = Run(
            start.flow,
            inputs=start.inputs,
            visitor=True,  # the studio has marked the inputs that the user gave
            items=self.recording.handed if start.handed else None,
            node=start.step or start.output,
            trust=start.trusted,
            dry_run=bool(start.step),
            live=[start.step] if start.step else [],
            preview=not start.real,
            refetch=start.refetch,
            watchers=[self.recording] if start.real else [self.recording, self._sources],
            on_problem=self._problems.append,
        )
        self.recording.count_by(run)
        if self.stopped.is_set():
            run.cancel()
        for _ in run:
            pass
        if not run.plan.blocked:  # a node that is being typed into will want its source back
            self._sources.forget_unused()
        return "partial" if run.partial else "done"

    def _tick(self) -> None:
        while not self._ended.wait(REPORT_EVERY):
            self._report("running")

    def _report(self, state: State) -> None:
        run = self._run
        known = set(run.plan.problems if run else ())
        stats = {id: copy(stats) for id, stats in run.stats.items()} if run else {}
        unwanted = {id for id, each in stats.items() if each.state == "stopped" and not self.start.real}
        report = Report(
            self.start.revision,
            state,
            stats=stats,
            outputs=self.recording.outputs(),
            problems=tuple(problem for problem in dict.fromkeys(self._problems[:]) if problem not in known),
            cut_off=frozenset(self.start.flow.downstream(*self._sources.cut_off) | unwanted),
            result=run.plan.result if run else None,
            committed=tuple(run.committed) if run else (),
            seconds=monotonic() - self._began,
        )
        self._send(report)
