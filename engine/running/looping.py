"""The loop over items that the engine owns: it applies a node to each, and deals with what comes back or fails."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from types import GeneratorType
from typing import TYPE_CHECKING, Any

from pipeloom.engine.declaring.node_type import FAILED, Batches, Route
from pipeloom.engine.errors import Cancelled, NoAnswer, NothingFound, PipeloomError, Problem, RunFailed, Unreachable
from pipeloom.engine.fields import shorten
from pipeloom.engine.items import Item, inherit
from pipeloom.engine.running.delivery import note_failure
from pipeloom.engine.running.outlet import Routed
from pipeloom.engine.running.pool import Call

if TYPE_CHECKING:
    from pipeloom.engine.running.task import Task

Apply = Callable[[Item], Any]
RESULTS_PREFETCHED = 1000
USUAL_STREAMS, SINGLE = (list, GeneratorType), (Mapping, str, bytes)
OUTCOMES = {"skip": "skipped", "keep": "kept as it was", "route": f'sent to "{FAILED}"'}


def for_each(task: Task, items: Iterable[Item], apply: Apply) -> Iterator[Any]:
    stats, watched, ports = task.stats, bool(task.watchers), task.side_ports
    apply = task.clock.timing(task.ledger.finishing(task, apply) if task.ledger else apply)
    try:
        for stats.received, item in enumerate(items, 1):
            try:
                result = apply(item)
            except Exception as error:
                yield from _failed(task, item, error)
                continue
            if result is item or (type(result) is dict and type(item) is dict):
                stats.given += 1
                yield result
            elif type(result) is Route or result is None:
                if watched:
                    for watcher in task.watchers:
                        watcher.dropped(task.step.id, item, result.reason if result else "")
                if ports and result and result.port in ports:
                    yield Routed(result.port, item)
            elif type(result) is dict:
                stats.given += 1
                yield inherit(result, item)
            else:
                yield from _spread(task, item, result)
        if stats.received == 1 and (silence := task.first_silence):
            task.first_silence = None
            raise NoAnswer(replace(silence, item=""))
    finally:
        if task.first_silence:
            _report(task, task.first_silence, "skip")
    if stats.failed and stats.failed == stats.received:
        _fail_if_silent(task)


def _fail_if_silent(task: Task) -> None:
    """Every item has failed. If that was for want of an answer, an empty stream must not pass for the result."""
    if task.found_nothing:
        raise RunFailed(task.problem(PipeloomError("found nothing for any of its items")))
    if task.on_no_answer == "skip" and (task.only_unreachable or task.step.type.kind == "source"):
        raise NoAnswer(task.problem(PipeloomError(f"every item failed, {task.stats.failed} in all")))


def in_parallel(task: Task, items: Iterable[Item], apply: Apply, host: Callable[[Item], str]) -> Iterator[Any]:
    pool = task.runtime.pool
    current: Call[Any]

    def finished() -> Iterator[Item]:
        nonlocal current
        wants_all = task.execution.topology.wants_all(task.step)
        for item, current in pool.ahead(lambda item: started(apply(item), RESULTS_PREFETCHED), items, host, wants_all):  # noqa: B007
            yield item

    return for_each(task, task.clock.including(finished()), lambda _: pool.result(current))


def in_batches(task: Task, items: Iterator[Item], batches: Batches) -> Iterator[Any]:
    error: Exception | None = None

    def worked() -> Iterator[Item]:
        nonlocal error
        while batch := list(islice(items, batches.size)):
            for item, error in zip(batch, batches.work(batch), strict=True):  # noqa: B007
                yield item

    def outcome(item: Item) -> Item:
        if error:
            raise error
        return item

    return for_each(task, task.clock.including(worked()), outcome)


def started(result: Any, count: int) -> Any:
    """A lazy result with its first items already made, so that the work is done on the worker that calls this."""
    if not isinstance(result, Iterator):
        return result
    first: list[Any] = []
    try:
        first.extend(islice(result, count))
    except Exception as error:
        return chain(first, _raising(error))
    return chain(first, result)


def _raising(error: Exception) -> Iterator[Any]:
    yield from ()
    raise error


def as_item(made: Any) -> Item:
    if isinstance(made, dict):
        return made
    if isinstance(made, Mapping):
        return dict(made)
    raise PipeloomError(f"gave the {type(made).__name__} {shorten(made)}, but an item is a dict")


def _spread(task: Task, item: Item, result: Any) -> Iterator[Any]:
    stats, is_cancelled = task.stats, task.runtime.cancelled.is_set
    before = stats.given
    many = type(result) in USUAL_STREAMS or (isinstance(result, Iterable) and not isinstance(result, SINGLE))
    try:
        for made in task.clock.including(result) if many else (result,):
            if is_cancelled():
                raise Cancelled
            stats.given += 1
            yield made if type(made) is dict and type(item) is dict else inherit(as_item(made), item)
    except Exception as error:
        yield from _failed(task, item, error)
    else:
        for watcher in task.watchers if stats.given == before else ():
            watcher.dropped(task.step.id, item, "gave no items")


def _report(task: Task, problem: Problem, policy: str) -> None:
    task.runtime.report(replace(problem, message=f"{problem.message} ({OUTCOMES[policy]})", severity="partial"))


def _failed(task: Task, item: Item, error: Exception) -> Iterator[Any]:
    stats, policy = task.stats, task.on_no_answer if isinstance(error, NoAnswer) else task.on_error
    label = next((item[key] for key in ("title", "name", "link", "url", "id") if item.get(key)), None)
    failure = task.failure(error, f"item {stats.received}" + (f" {shorten(label, 40)}" if label else ""))
    note_failure(task, item, policy)
    if policy == "stop":
        raise failure from error
    stats.failed += 1
    task.only_unreachable &= isinstance(error, Unreachable | NoAnswer)
    task.found_nothing |= isinstance(error, NothingFound)
    problem = failure.problem
    if task.execution.repeats and stats.received == 1 and policy == "skip" and task.only_unreachable:
        task.first_silence = problem
    else:
        _report(task, problem, policy)
    for watcher in task.watchers:
        watcher.failed(task.step.id, item, problem.message)
    if policy == "keep":
        stats.given += 1
        yield item
    elif policy == "route" and FAILED in task.side_ports:
        yield Routed(FAILED, inherit({**item, "error": problem.message}, item))
