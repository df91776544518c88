"""A run's dealings with other runs: it waits for its turn, and is entered in the history."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from pipeloom.engine.errors import Cancelled, PipeloomError, Problem, RunFailed, problem_of
from pipeloom.engine.running.runtime import Runtime
from pipeloom.engine.running.watching import Stats
from pipeloom.engine.state.history import Outcome, PastRun, record
from pipeloom.engine.state.locks import holding

PAUSE = 0.1
_threads: dict[str, int] = {}
"""For each turn that this process has, the thread that took it."""


@contextmanager
def taking_turn(runtime: Runtime) -> Iterator[None]:
    """Wait until no other run of this flow with these inputs is going on."""
    with ExitStack() as stack:
        with _if_possible(runtime):
            key = runtime.state().turn
            stack.enter_context(holding(runtime.store.tables, key, lambda: _wait(runtime, key)))
            _threads[key] = threading.get_ident()
            stack.callback(_threads.pop, key, None)
        yield


def _wait(runtime: Runtime, key: str) -> bool:
    if _threads.get(key) == threading.get_ident():
        raise RunFailed(Problem("an earlier run of this flow is still open here: read it to its end, or close it"))
    runtime.report(Problem("waiting for another run of this flow to end", severity="note"))
    if runtime.cancelled.wait(PAUSE):
        raise Cancelled
    return True


@contextmanager
def recorded(
    runtime: Runtime, key: Callable[[], str], run: PastRun, stats: Mapping[str, Stats], result: str | None
) -> Iterator[None]:
    tables = runtime.store.tables
    outcome: Outcome = "stopped"
    problems: list[Problem] = []
    with ExitStack() as stack:

        def finish() -> None:
            ended = run.finished(outcome, [*problems, *runtime.problems], **figures_of(stats, result))
            with suppress(PipeloomError):  # the work is done, and must not be reported as failed
                record(tables, key(), ended)

        with _if_possible(runtime):
            record(tables, key(), run, stack.enter_context(tables.presence()))
            stack.callback(finish)
        try:
            yield
            outcome = "partial" if runtime.partial else "done"
        except BrokenPipeError:
            raise
        except Exception as error:
            outcome = "failed"
            problems.append(runtime.redact(problem_of(error)))
            raise


def figures_of(stats: Mapping[str, Stats], result: str | None) -> dict[str, Any]:
    """What a `PastRun` holds of a run's counts."""
    counts = {id: {"received": s.received, "given": s.given, "failed": s.failed} for id, s in stats.items()}
    return {"counts": counts, "items": stats[result].given if result and result in stats else 0}


@contextmanager
def _if_possible(runtime: Runtime) -> Iterator[None]:
    """A home folder that cannot be written stops only the nodes that remember."""
    try:
        yield
    except PipeloomError as error:
        if runtime.store.is_shared or isinstance(error, RunFailed):
            raise
