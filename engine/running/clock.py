"""Adds up a node's own time."""

from collections.abc import Callable, Iterable, Iterator
from time import perf_counter
from typing import ParamSpec, TypeVar

from pipeloom.engine.running.watching import Stats

P = ParamSpec("P")
T = TypeVar("T")


class Clock:
    """Reading the time costs more than many nodes' work on an item, so with no `stats` it hands everything back."""

    def __init__(self, stats: Stats | None) -> None:
        self._stats = stats

    def including(self, values: Iterable[T]) -> Iterator[T]:
        """The time that each value takes to come is the node's own."""
        return _charging(self._stats, values, 1) if self._stats else iter(values)

    def excluding(self, values: Iterable[T]) -> Iterator[T]:
        """For an input that is read during the node's own time."""
        return _charging(self._stats, values, -1) if self._stats else iter(values)

    def timing(self, function: Callable[P, T]) -> Callable[P, T]:
        if not (stats := self._stats):
            return function

        def timed(*arguments: P.args, **keywords: P.kwargs) -> T:
            start = perf_counter()
            try:
                return function(*arguments, **keywords)
            finally:
                stats.seconds += perf_counter() - start

        return timed


def _charging(stats: Stats, values: Iterable[T], sign: int) -> Iterator[T]:
    start = perf_counter()
    for value in values:
        stats.seconds += sign * (perf_counter() - start)
        yield value
        start = perf_counter()
    stats.seconds += sign * (perf_counter() - start)
