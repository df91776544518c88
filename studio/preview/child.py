"""The child process: runs the flows that the studio sends, and answers for their items. No Qt."""

import os
import pickle
import sys
from collections.abc import Callable, Hashable
from contextlib import suppress
from copy import copy
from queue import SimpleQueue
from threading import Event, Lock, Thread
from time import monotonic
from typing import Any

import pipeloom.nodes  # noqa: F401  (fills the library)
from pipeloom.engine.errors import Cancelled, InvalidFlow, Problem, RunFailed, explain
from pipeloom.engine.running.run import Run
from pipeloom.studio.preview.messages import LENGTH, AskPage, Page, Report, Start, Started, framed
from pipeloom.studio.preview.recording import Recording
from pipeloom.studio.preview.sources import MOST_ITEMS, Reading, SourceCache

REPORT_EVERY = 0.25
KEPT_OF_A_RUN = 1000
SECONDS_TO_CLEAN_UP = 2


class Job:
    """One preview or run."""

    def __init__(self, start: Start, readings: dict[Hashable, Reading], send: Callable[[object], None]) -> None:
        self.start, self._send = start, send
        self.recording = Recording(KEPT_OF_A_RUN if start.real else MOST_ITEMS)
        self._problems: list[Problem] = []
        self._stopped, self._ended = Event(), Event()
        self._sources = SourceCache(readings, self._problems, self._stopped)
        self._run: Run | None = None
        self._began = monotonic()

    def stop(self) -> None:
        self._stopped.set()
        if self._run:
            self._run.cancel()

    def work(self) -> None:
        self._send(Started(self.start.revision))
        ticker = Thread(target=self._tick, daemon=True)
        ticker.start()
        state = "failed"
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

    def _finish(self) -> str:
        start = self.start
        if self._stopped.is_set():
            raise Cancelled
        self._run = run = Run(
            start.flow,
            node=start.output,
            trusted=start.trusted,
            preview=not start.real,
            watchers=[self.recording] if start.real else [self.recording, self._sources],
            on_problem=self._problems.append,
        )
        if self._stopped.is_set():
            run.cancel()
        for _ in run:
            pass
        if not run.plan.blocked:  # a node that is being typed into will want its source back
            self._sources.forget_unused()
        return "partial" if run.partial else "done"

    def _tick(self) -> None:
        while not self._ended.wait(REPORT_EVERY):
            self._report("running")

    def _report(self, state: Any) -> None:
        run = self._run
        known = set(run.plan.problems if run else ())
        report = Report(
            self.start.revision,
            state,
            stats={id: copy(stats) for id, stats in run.stats.items()} if run else {},
            outputs=self.recording.outputs(),
            problems=tuple(problem for problem in dict.fromkeys(self._problems[:]) if problem not in known),
            cut_off=frozenset(self.start.flow.downstream(*self._sources.cut_off)),
            result=run.plan.result if run else None,
            committed=tuple(run.committed) if run else (),
            seconds=monotonic() - self._began,
        )
        self._send(report)


def serve() -> None:
    """Until the studio closes our input."""
    # The pipes move aside, so that a node that prints or reads "-" cannot touch the messages.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    lock = Lock()

    def send(message: object) -> None:
        with lock, suppress(OSError):  # the studio has gone, which the loop below is about to see
            replies.write(framed(message))
            replies.flush()

    jobs: SimpleQueue[Job | None] = SimpleQueue()

    def work() -> None:
        while waiting := jobs.get():
            waiting.work()

    worker = Thread(target=work, daemon=True)
    worker.start()
    readings: dict[Hashable, Reading] = {}
    job: Job | None = None
    while header := requests.read(LENGTH.size):
        message = pickle.loads(requests.read(*LENGTH.unpack(header)))
        if isinstance(message, AskPage):
            if job and job.start.revision == message.revision:
                send(Page(message, job.recording.page(message.node, message.port, message.number)))
            continue
        if job:
            job.stop()
        if isinstance(message, Start):
            if job and job.start.trusted != message.trusted:
                readings = {}
            jobs.put(job := Job(message, readings, send))
    if job:
        job.stop()
    jobs.put(None)
    worker.join(SECONDS_TO_CLEAN_UP)
    sys.stderr.flush()
    os._exit(0)  # a stuck pool thread must not keep the process alive


if __name__ == "__main__":
    serve()
