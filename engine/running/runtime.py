"""What all the nodes of one run share, those of its sub-flows included."""

import threading
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from datetime import datetime
from typing import Protocol

from pipeloom.engine.about import About
from pipeloom.engine.errors import PipeloomError, Problem, RunFailed, explain
from pipeloom.engine.running.pool import Pool
from pipeloom.engine.services.files import Files
from pipeloom.engine.services.http import PER_HOST, Http
from pipeloom.engine.services.secrets import Secrets
from pipeloom.engine.services.sources import Sources
from pipeloom.engine.services.store import State, Store
from pipeloom.engine.trust.permit import Permit

PROBLEMS_KEPT = 1000


class Pending(Protocol):
    """A change that takes effect only if the run succeeds, such as a file written aside."""

    @property
    def label(self) -> str: ...
    def commit(self) -> None: ...
    def abort(self) -> None: ...


class Runtime:
    def __init__(
        self,
        store: Store,
        state: Callable[[], State],
        permit: Permit,
        cancelled: threading.Event,
        on_problem: Callable[[Problem], None],
        *,
        workers: int,
        dry_run: bool,
        preview: bool,
        live: Collection[str],
    ) -> None:
        self.store, self.state, self.permit, self.cancelled = store, state, permit, cancelled
        self.dry_run, self.preview, self.live = dry_run, preview, live
        self.started = datetime.now().astimezone()
        self.about = About()
        self.pool = Pool(workers, PER_HOST, cancelled)
        self.http = Http(permit, cancelled)
        self.files = Files(permit)
        self.sources = Sources(self.http, self.files, store, prefer_cache=preview)
        self.secrets = Secrets()
        self.problems: dict[Problem, None] = {}
        self.partial = False
        self.committed: list[str] = []
        self._on_problem = on_problem
        self._pending: dict[Pending, str] = {}
        self._lock = threading.RLock()

    def redact(self, problem: Problem) -> Problem:
        return replace(problem, message=self.secrets.redact(problem.message), item=self.secrets.redact(problem.item))

    def report(self, problem: Problem) -> None:
        problem = self.redact(problem)
        with self._lock:
            if problem in self.problems or self.cancelled.is_set():
                return
            self.partial |= problem.severity == "partial"
            if len(self.problems) < PROBLEMS_KEPT:
                self.problems[problem] = None
            self._on_problem(problem)

    def defer(self, node: str, pending: Pending) -> None:
        with self._lock:
            self._pending.setdefault(pending, node)
            if self.cancelled.is_set():  # a worker got here after the run ended
                self.abort()

    def commit(self, nodes: Iterable[str] | None = None) -> None:
        """Make the changes of these nodes and of their sub-flows take effect; by default, all."""
        within = None if nodes is None else tuple(f"{node}/" for node in nodes)
        with self._lock:
            for pending, node in list(self._pending.items()):
                if within is None or f"{node}/".startswith(within):
                    try:
                        pending.commit()
                    except (PipeloomError, OSError) as error:
                        raise RunFailed(self.redact(Problem(explain(error), node))) from error
                    del self._pending[pending]
                    self.committed.append(pending.label)

    def abort(self) -> None:
        with self._lock:
            while self._pending:
                self._pending.popitem()[0].abort()

    def close(self) -> None:
        self.pool.close()
        self.abort()
        self.http.close()
        self.store.close()
