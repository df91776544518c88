"""A worker: takes jobs from the queue and runs them, one at a time."""

import time
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from pipeloom.engine.errors import Cancelled, PipeloomError, Problem, RunFailed, Severity, explain
from pipeloom.engine.queueing.job import Job
from pipeloom.engine.queueing.queue import Queue, UnreadableJob
from pipeloom.engine.running.run import Run, log_problem
from pipeloom.engine.services.store import Store
from pipeloom.engine.state.history import PastRun, record
from pipeloom.service.jobs import run_of
from pipeloom.service.results import run_and_keep

IDLE_PAUSE, RESCUE_EVERY, RECONNECT_AFTER = 0.1, 1.0, 2.0
FIRST_RETRY, LONGEST_RETRY = 1, 3600
MOST_DEATHS = 3
FORGETFUL = "if this Redis crashes, it loses the latest jobs and seen items: set `appendonly yes` in its configuration"


class Worker:
    def __init__(
        self,
        store: Store,
        labels: Collection[str] = (),
        trusting: bool = False,
        on_problem: Callable[[Problem], None] = log_problem,
    ) -> None:
        self._store, self._labels, self._trusting, self._on_problem = store, labels, trusting, on_problem
        self._queue = Queue(store.tables)
        self._stopping = False
        self._run: Run | None = None

    def stop(self) -> None:
        """End after the present job. Called again, it stops that job too, which goes back to the queue."""
        if self._stopping and self._run:
            self._run.cancel()
        self._stopping = True

    def work(self, until_empty: bool = False) -> None:
        """A store that fails at the start is an error. Later, the worker waits for it to come back."""
        with closing(self._queue):
            self._queue.rescue(always=True)
            self._on_problem(Problem("waiting for jobs", severity="note"))
            if not self._queue.outlasts_a_crash():
                self._on_problem(Problem(FORGETFUL, severity="warning"))
            while not self._stopping:
                try:
                    with self._queue.attending():
                        self._take_jobs(until_empty)
                except PipeloomError as error:
                    if until_empty:
                        raise
                    self._on_problem(Problem(f"{error} Trying again.", severity="warning"))
                    time.sleep(RECONNECT_AFTER)

    def _take_jobs(self, until_empty: bool) -> None:
        next_rescue = 0.0
        while not self._stopping:
            if time.monotonic() > next_rescue:
                self._queue.rescue()
                next_rescue = time.monotonic() + RESCUE_EVERY
            is_idle = True
            for id in self._queue.take(self._labels):
                is_idle = False
                with self._queue.running(id) as was_free:
                    again = self._attempt(id) if was_free else None
                # Only now, or another worker might get the id while the job is still locked, and drop it.
                if again:
                    self._queue.announce(again)
                if self._stopping:
                    return
            if is_idle and until_empty:
                self._stopping = True
            elif is_idle:
                time.sleep(IDLE_PAUSE)

    def _attempt(self, id: str) -> Job | None:
        """Gives the job if it has to be handed out again."""
        try:
            job = self._queue.job(id)
        except UnreadableJob as error:
            self._on_problem(Problem(str(error)))
            job = None
        if job and job.due > datetime.now(UTC):
            return job
        again = job and self._perform(job)
        if again:
            self._queue.update(again)
        else:
            self._queue.remove(id)
        return again

    def _perform(self, job: Job) -> Job | None:
        def tell(message: object, severity: Severity = "note") -> None:
            self._on_problem(Problem(f"job {job.id} ({job.name}): {message}", severity=severity))

        with ExitStack() as stack:
            try:
                if job.starts - job.failures >= MOST_DEATHS:
                    raise PipeloomError(f"{MOST_DEATHS} workers died while running it, so it is given up")
                making = run_of(job, self._store, self._trusting, lambda problem: tell(problem, problem.severity))
                self._run = run = stack.enter_context(making)
            except Exception as error:  # whatever a job holds, the worker goes on
                tell(explain(error), "error")
                refused = PastRun(job.name, job=job.id).finished("failed", [Problem(explain(error))])
                record(self._store.tables, job.flow_key, refused)
                return None
            started = replace(job, starts=job.starts + 1)
            self._queue.update(started)
            try:
                if job.publishes:
                    run_and_keep(run, self._store.tables, job.flow_key)
                else:
                    with run:
                        pass
            except Cancelled:
                tell("stopped, and put back")
                return job
            except RunFailed as error:
                tell(error, "error")
                if job.failures >= job.retries:
                    return None
                pause = min(FIRST_RETRY * 4**job.failures, LONGEST_RETRY)
                tell(f"trying again in {pause} s")
                return replace(started, failures=job.failures + 1, due=datetime.now(UTC) + timedelta(seconds=pause))
            tell("partly done" if run.partial else "done")
        return None
