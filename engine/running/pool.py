"""The one thread pool of a run, and reading ahead on it with order kept."""

import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar

from pipeloom.engine.errors import Cancelled

T = TypeVar("T")
R = TypeVar("R")

FIRST_WINDOW = 8
POLL_SECONDS = 0.1


class Call(Generic[R]):
    def __init__(self, work: Callable[[], R], host: str) -> None:
        self.work: Callable[[], R] | None = work  # None once it is taken
        self.host = host
        self.done = threading.Event()
        self.result: R
        self.error: BaseException | None = None

    def run(self, work: Callable[[], R]) -> None:
        try:
            self.result = work()
        except BaseException as error:
            self.error = error
        self.done.set()


class Pool:
    """Unlike the standard executor, it admits calls by host, and its threads never hold up the process's exit."""

    def __init__(self, workers: int, per_host: int, cancelled: threading.Event) -> None:
        self.workers = workers
        self._per_host = per_host
        self._cancelled = cancelled
        self._changed = threading.Condition()
        self._ready: deque[Call[Any]] = deque()
        self._held: defaultdict[str, deque[Call[Any]]] = defaultdict(deque)
        self._admitted: Counter[str] = Counter()
        self._threads: set[threading.Thread] = set()
        self._idle = 0

    def submit(self, work: Callable[[], R], host: str = "") -> Call[R]:
        """A call for a busy host waits without taking a worker."""
        call = Call(work, host)
        with self._changed:
            if host and self._admitted[host] >= self._per_host:
                self._held[host].append(call)
            else:
                self._admit(call)
        return call

    def withdraw(self, call: Call[R]) -> Callable[[], R] | None:
        """Take a call's work, unless it has been taken already."""
        with self._changed:
            work, call.work = call.work, None
        return work

    def wait(self, call: Call[Any], seconds: float = float("inf")) -> bool:
        # A worker takes back its own unstarted call, or a loop inside a loop would leave all workers waiting.
        if threading.current_thread() in self._threads and (work := self.withdraw(call)):
            call.run(work)
        while not call.done.wait(POLL_SECONDS):
            if self._cancelled.is_set():
                raise Cancelled
            if (seconds := seconds - POLL_SECONDS) <= 0:
                return False
        return True

    def result(self, call: Call[R]) -> R:
        self.wait(call)
        if call.error:
            raise call.error
        return call.result

    def call(self, work: Callable[[], R]) -> R:
        """Do blocking work on a worker, so that the caller stays free to notice a stop."""
        return work() if threading.current_thread() in self._threads else self.result(self.submit(work))

    def ahead(
        self, function: Callable[[T], R], values: Iterable[T], host: Callable[[T], str], wants_all: bool
    ) -> Iterator[tuple[T, Call[R]]]:
        """Each value with its finished call, in order. Unless all are wanted, the window grows with demand,
        so "first 5" starts few."""
        waiting: deque[tuple[T, Call[R]]] = deque()
        window, source = 2 * self.workers if wants_all else min(FIRST_WINDOW, self.workers), iter(values)
        failure: Exception | None = None
        try:
            while True:
                try:
                    for value in source if len(waiting) < window else ():
                        waiting.append((value, self.submit(lambda value=value: function(value), host(value))))  # type: ignore[misc]
                        if len(waiting) >= window:
                            break
                except Exception as error:  # what came before it is still given, as it would be without a pool
                    failure, source = error, iter(())
                if not waiting:
                    break
                # One slow call must not leave the workers idle, so waiting counts as demand too.
                if self.wait(waiting[0][1], 0.5):
                    yield waiting.popleft()
                    window = min(window + 2, 2 * self.workers)
                else:
                    window = min(window * 2, 2 * self.workers)
            if failure:
                raise failure
        finally:
            for _, call in waiting:
                self.withdraw(call)

    def close(self) -> None:
        self._cancelled.set()
        with self._changed:
            self._changed.notify_all()

    def _admit(self, call: Call[Any]) -> None:
        self._admitted[call.host] += 1
        self._ready.append(call)
        if len(self._ready) > self._idle and len(self._threads) < self.workers:
            thread = threading.Thread(target=self._work, name="pipeloom-worker", daemon=True)
            self._threads.add(thread)
            thread.start()
        self._changed.notify()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._idle += 1
                self._changed.wait_for(lambda: self._ready or self._cancelled.is_set())
                self._idle -= 1
                if self._cancelled.is_set():
                    return
                call = self._ready.popleft()
                work, call.work = call.work, None
            if work:
                call.run(work)
            with self._changed:
                self._admitted[call.host] -= 1
                if self._held.get(call.host):
                    self._admit(self._held[call.host].popleft())
