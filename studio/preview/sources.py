"""Spares a preview from reading its sources again, and from reading one for ever. No Qt."""

import os
from collections.abc import Callable, Hashable, Iterator, Mapping
from threading import Event
from time import monotonic
from typing import Any, NamedTuple

from pipeloom.engine.addresses import Named
from pipeloom.engine.checking.step import Step
from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.declaring.shapes import PerItem
from pipeloom.engine.errors import Problem
from pipeloom.engine.items import Item, Stream
from pipeloom.engine.running.watching import Watcher

MOST_ITEMS = 100_000
MOST_SECONDS = 15


class Reading(NamedTuple):
    items: list[Item]
    is_cut_off: bool
    problems: list[Problem]


class SourceCache(Watcher):
    """Serves one preview from the readings of earlier ones. `problems` is the preview's own growing list."""

    def __init__(self, readings: dict[Hashable, Reading], problems: list[Problem], stopped: Event) -> None:
        self._readings, self._problems, self._stopped = readings, problems, stopped
        self._used: set[Hashable] = set()
        self.cut_off: set[str] = set()

    def source(self, step: Step, settings: Mapping[str, Any], produce: Callable[[], Stream]) -> Stream:
        key = _key(step, settings)
        self._used.add(key)
        if (reading := self._readings.get(key)) is None:
            return self._read(step, key, produce)
        self._problems += reading.problems
        if reading.is_cut_off:
            self.cut_off.add(step.id)
        return reading.items

    def forget_unused(self) -> None:
        for key in self._readings.keys() - self._used:
            del self._readings[key]

    def _read(self, step: Step, key: Hashable, produce: Callable[[], Stream]) -> Iterator[Item]:
        items: list[Item] = []
        deadline, is_cut_off = monotonic() + MOST_SECONDS, False
        for item in produce():
            if is_cut_off := len(items) == MOST_ITEMS:
                break
            items.append(item)
            yield item
            if is_cut_off := step.type.paced or monotonic() > deadline:
                break
        if is_cut_off:
            self.cut_off.add(step.id)
        # A stopped run reports no problems, so its reading could pass for a whole one.
        if key and not self._stopped.is_set():
            # Of a source that runs for each item, the problems may belong to any of its calls.
            problems = [problem for problem in self._problems if problem.node == step.id]
            if not (problems and step.gets_items):
                self._readings[key] = Reading(items, is_cut_off, problems)


def _key(step: Step, settings: Mapping[str, Any]) -> Hashable:
    """None for a source whose items may depend on more than its settings and its files."""
    only_loads = step.may & (May.FETCH | May.READ) and not step.may & ~May.LOAD
    if not only_loads or step.sub_plans or any(isinstance(each, PerItem) for each in settings.values()):
        return None
    return step.id, step.type.name, repr(settings), tuple(_file_stamps(list(settings.values())))


def _file_stamps(values: list[Any]) -> Iterator[tuple[int, int] | None]:
    for value in values:
        if isinstance(value, list):
            yield from _file_stamps(value)
        elif isinstance(value, Named):
            try:
                status = os.stat(value)
                yield status.st_mtime_ns, status.st_size
            except (OSError, ValueError):
                yield None
