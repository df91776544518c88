"""A run's dealings with other runs: it waits for its turn, and is entered in the history."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from pipeloom.engine.checking.plan import Plan
from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.errors import Cancelled, PipeloomError, Problem, RunFailed, problem_of
from pipeloom.engine.running.runtime import Runtime
from pipeloom.engine.running.watching import Stats
from pipeloom.engine.state.history import Outcome, PastRun, record
from pipeloom.engine.state.locks import holding, is_held
from pipeloom.engine.state.state import SHARED

PAUSE = 0.1
NAMED_LATE = "sets named late"
"""A run that learns a set's name as it goes waits for that set while it holds others. Only one at a time may, or two
could wait for each other."""
_threads: dict[str, int] = {}
"""For each turn that this process has, the thread that took it."""


def turns_of(runtime: Runtime, plan: Plan) -> Iterator[str]:
    """That of the flow with these inputs, and that of each seen set that it shares with other flows."""
    yield runtime.state().turn
    for step in plan.all_to_run():
        if step.may & May.CLAIM and step.type.shape.at("shared_as"):
            if "shared_as" not in step.settings:
                yield NAMED_LATE
            elif name := step.settings["shared_as"]:
                yield SHARED + name


@contextmanager
def taking_turns(runtime: Runtime, turns: Iterable[str]) -> Iterator[None]:
    """Wait until no other run has any of these turns. A run that waits holds none of them, so it holds up no other."""
    tables = runtime.store.tables
    with ExitStack() as stack:
        with _if_possible(runtime):
            keys = sorted(set(turns) - runtime.turns)
            while busy := next((key for key in keys if is_held(tables, key)), None) or next(
                (key for key in keys if not stack.enter_context(holding(tables, key))), None
            ):
                stack.close()
                _wait(runtime, busy)
            runtime.turns.update(keys)
            for key in keys:
                _threads[key] = threading.get_ident()
                stack.callback(_threads.pop, key, None)
        yield


def _wait(runtime: Runtime, key: str) -> None:
    whose = "this flow"
    if not key.startswith("run "):
        whose = "a flow that shares " + ("what it has seen" if key == NAMED_LATE else f'"{key.removeprefix(SHARED)}"')
    if _threads.get(key) == threading.get_ident():
        raise RunFailed(Problem(f"an earlier run of {whose} is still open here: read it to its end, or close it"))
    runtime.report(Problem(f"waiting for another run of {whose} to end", severity="note"))
    if runtime.cancelled.wait(PAUSE):
        raise Cancelled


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
    last = stats.get(result or next(reversed(list(stats)), ""))
    return {"counts": counts, "items": last.given if last else 0}


@contextmanager
def _if_possible(runtime: Runtime) -> Iterator[None]:
    """A home folder that cannot be written stops only the nodes that remember."""
    try:
        yield
    except PipeloomError as error:
        if runtime.store.is_shared or isinstance(error, RunFailed):
            raise
