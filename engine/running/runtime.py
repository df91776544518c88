"""What all the nodes of one run share, those of its sub-flows included."""

import threading
from collections.abc import Callable, Collection, Hashable, Iterable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from datetime import datetime
from typing import Any, Protocol, TypeVar

from pipeloom.engine.about import About
from pipeloom.engine.errors import PipeloomError, Problem, RunFailed, explain
from pipeloom.engine.running.pool import Pool
from pipeloom.engine.services.files import Files
from pipeloom.engine.services.http.client import PER_HOST, HttpClient
from pipeloom.engine.services.secrets import Secrets
from pipeloom.engine.services.sources import Sources
from pipeloom.engine.services.store import Store
from pipeloom.engine.state.state import State
from pipeloom.engine.trust.permit import Permit

T = TypeVar("T")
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
        refetch: bool = False,
        keeps: bool = True,
    ) -> None:
        self.store, self.state, self.permit, self.cancelled = store, state, permit, cancelled
        self.dry_run, self.preview, self.live = dry_run, preview, live
        self.keeps = keeps
        self.started = datetime.now().astimezone()
        self.about = About()
        self.pool = Pool(workers, PER_HOST, cancelled)
        self.parser = Pool(1, PER_HOST, cancelled)
        self.http = HttpClient(permit, cancelled)
        self.files = Files(permit)
        self.sources = Sources(self.http, self.files, store, prefer_cache=preview and not refetch)
        self.secrets = Secrets()
        self.problems: dict[Problem, None] = {}
        self.partial = False
        self.turns: set[str] = set()
        self.committed: list[str] = []
        self.endings: list[Callable[[bool], object]] = []
        """Called when the run is over, with whether it succeeded."""
        self._on_problem = on_problem
        self._pending: dict[Pending, tuple[str, set[str]]] = {}
        self._shared: dict[Hashable, Any] = {}
        self._closing = ExitStack()
        self._lock = threading.RLock()

    def redact(self, problem: Problem) -> Problem:
        return replace(problem, message=self.secrets.redact(problem.message), item=self.secrets.redact(problem.item))

    def report(self, problem: Problem, is_late: bool = False) -> None:
        """What workers still report after the run has ended is dropped, unless it is meant to be late."""
        problem = self.redact(problem)
        with self._lock:
            if problem in self.problems or (self.cancelled.is_set() and not is_late):
                return
            self.partial |= problem.severity == "partial"
            if len(self.problems) < PROBLEMS_KEPT:
                self.problems[problem] = None
            self._on_problem(problem)

    def shared(self, key: Hashable, make: Callable[[], AbstractContextManager[T]]) -> T:
        with self._lock:
            if key not in self._shared:
                self._shared[key] = self._closing.enter_context(make())
            return self._shared[key]  # type: ignore[no-any-return]

    def defer(self, node: str, pending: Pending, scope: str = "") -> None:
        """`scope` tells one run of a sub-flow from the next: `loop/7/write/`."""
        with self._lock:
            self._pending.setdefault(pending, (node, set()))[1].add(scope)
            if self.cancelled.is_set():  # a worker got here after the run ended
                self.abort()

    def commit(self, scopes: Iterable[str] = ("",)) -> None:
        """Make the changes within these scopes take effect; by default, all."""
        within = tuple(scopes)
        with self._lock:
            for pending, (node, owners) in list(self._pending.items()):
                if any(owner.startswith(within) for owner in owners):
                    try:
                        pending.commit()
                    except (PipeloomError, OSError) as error:
                        raise RunFailed(self.redact(Problem(explain(error), node))) from error
                    del self._pending[pending]
                    self.committed.append(pending.label)

    def abort(self, scope: str = "") -> None:
        """Give up the changes that belong to this scope alone; by default, all."""
        with self._lock:
            for pending, (_, owners) in reversed(list(self._pending.items())):
                if all(owner.startswith(scope) for owner in owners):
                    del self._pending[pending]
                    pending.abort()

    def close(self) -> None:
        self.pool.close()
        self.parser.close()
        self.abort()
        self._closing.close()
        self.http.close()
