"""The runs that may write and send: those of a schedule, here or on the queue, and those of a POST."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from pipeloom.engine.errors import Cancelled, PipeloomError, Problem, problem_of
from pipeloom.engine.flow.schedule import schedule_problems
from pipeloom.engine.items import Item
from pipeloom.engine.queueing.queue import Queue
from pipeloom.engine.running.run import Run
from pipeloom.engine.state.history import PastRun, past_runs, record
from pipeloom.engine.state.tables import one
from pipeloom.service.alerts import note_outcome
from pipeloom.service.results import run_and_keep
from pipeloom.service.scheduling import take_due
from pipeloom.service.serving.caching import Busy
from pipeloom.service.serving.catalogue import Catalogue, Served
from pipeloom.service.submitting import submit

POSTS_AT_ONCE = 16
TICK, STOPPING_SECONDS = 0.5, 5
QUEUED = "scheduled jobs"


class Launcher:
    def __init__(self, catalogue: Catalogue, report: Callable[[Served, Problem], None]) -> None:
        self._catalogue, self._report = catalogue, report
        self._store, self._tables = catalogue.store, catalogue.store.tables
        self._threads: dict[str, threading.Thread] = {}
        self._runs: set[Run] = set()
        self._posts = threading.Semaphore(POSTS_AT_ONCE)
        self._stopping = threading.Event()

    def start(self, report: Callable[[Problem], None]) -> None:
        """Until `stop`, pick up changed files and start what is due. A trouble is reported when it begins."""
        threading.Thread(target=self._keep_time, args=(report,), daemon=True).start()

    def start_due(self, flows: Sequence[Served], now: datetime) -> None:
        """A flow whose last scheduled run is not over waits for it, so runs never pile up."""
        for served in flows:
            is_read = served.key and (served.flow.nodes or not served.obstacle)
            if not is_read or (served.obstacle and any(schedule_problems(served.flow))):
                continue
            if (thread := self._threads.get(served.key)) and thread.is_alive():
                continue
            if self._store.is_shared and (job := one(self._tables, QUEUED, served.key.encode())):
                if not Queue(self._tables).job(job.decode()):
                    self._on_thread(self._collect, served, job)
            elif take_due(self._tables, served.key, served.timing, now):
                self._on_thread(self._run_scheduled, served)

    def wait(self, seconds: float) -> None:
        """Until the scheduled runs on this machine are over."""
        give_up = time.monotonic() + seconds
        for thread in list(self._threads.values()):
            thread.join(give_up - time.monotonic())

    def stop(self) -> None:
        self._stopping.set()
        for run in list(self._runs):
            run.cancel()
        self.wait(STOPPING_SECONDS)

    def run_for_post(self, served: Served, inputs: Mapping[str, Any], items: Sequence[Item] | None) -> Run:
        if not self._posts.acquire(blocking=False):
            raise Busy
        try:
            with self._running(served, inputs=inputs, items=items, visitor=True) as run:
                if not inputs and (items is None or (served.acts and run.plan.keeps_handed_items)):
                    run_and_keep(run, self._tables, served.key)
                else:  # what one sender's data led to is not for all readers
                    with run:
                        pass
            return run
        finally:
            self._posts.release()

    def _keep_time(self, report: Callable[[Problem], None]) -> None:
        known: list[Problem] = []
        while not self._stopping.is_set():
            troubles = []
            try:
                flows = self._catalogue.scan()
                troubles += [Problem(each.trouble, each.name, severity="warning") for each in flows if each.obstacle]
                self.start_due(flows, datetime.now(UTC))
            except Exception as error:  # such as a store that is away for a while
                troubles.append(problem_of(error))
            for trouble in troubles:
                if trouble not in known:
                    report(trouble)
            known = troubles
            self._stopping.wait(TICK)

    @contextmanager
    def _running(self, served: Served, **given: Any) -> Iterator[Run]:
        def report(problem: Problem) -> None:
            self._report(served, problem)

        run = Run(served.flow, store=self._store, on_problem=report, **given)
        self._runs.add(run)
        try:
            yield run
        except Exception as error:
            report(problem_of(error))
            raise
        finally:
            self._runs.discard(run)

    def _on_thread(self, work: Callable[..., None], served: Served, *more: object) -> None:
        def guarded() -> None:
            try:
                with suppress(Cancelled):
                    work(served, *more)
            except Exception as error:
                self._report(served, problem_of(error))

        self._threads[served.key] = thread = threading.Thread(target=guarded, daemon=True)
        thread.start()

    def _run_scheduled(self, served: Served) -> None:
        started, run = PastRun(served.title, str(served.flow.path)), None
        try:
            if served.obstacle:
                raise PipeloomError(served.trouble)
            if self._store.is_shared:
                job = submit(served.flow, store=self._store, publishes=True, on_problem=partial(self._report, served))
                self._tables.put(QUEUED, {served.key.encode(): job.encode()})
                return
            with self._running(served) as run:
                run_and_keep(run, self._tables, served.key)
            ended = started.finished("partial" if run.partial else "done", run.problems)
        except Exception as error:
            ended = started.finished("failed", [problem_of(error), *(run.problems if run else ())])
            if not run:  # a run that got started has told the log and the history itself
                self._report(served, problem_of(error))
                record(self._tables, served.key, ended)
        note_outcome(self._store, served.flow, ended)

    def _collect(self, served: Served, job: bytes) -> None:
        """After a worker has finished the job. Of several servers, one does this."""
        if self._tables.swap(QUEUED, served.key.encode(), job, None):
            for run in past_runs(self._tables, served.key, 50):
                if run.job == job.decode():
                    return note_outcome(self._store, served.flow, run)
