"""Spares a preview from reading its sources again, and from reading one for ever."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cached_property
from math import inf
from threading import Event
from time import monotonic
from typing import Any, NamedTuple

from pipeloom.engine.addresses import Named
from pipeloom.engine.checking.step import Step
from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.declaring.shapes import PerItem
from pipeloom.engine.errors import Problem
from pipeloom.engine.flow.model import MAIN
from pipeloom.engine.items import Item, Stream
from pipeloom.engine.running.run import Run
from pipeloom.engine.running.watching import Watcher
from pipeloom.engine.services.stamps import Stamp, stamp_of
from pipeloom.studio.preview.child.recording import Recording

MOST_ITEMS = 100_000
MOST_SECONDS = 15.0
SAMPLE_ITEMS, SAMPLE_SECONDS = 500, 1.0
"""For a source that turns pages, if a later node wants only some of its items."""


class SourceReading(NamedTuple):
    items: list[Item]
    is_cut_off: bool
    problems: list[Problem]
    is_sample: bool


class SourceCache(Watcher):
    """Serves one preview from the readings of earlier ones. `problems` is the preview's own growing list."""

    def __init__(
        self,
        readings: dict[Hashable, SourceReading],
        recording: Recording,
        problems: list[Problem],
        stopped: Event,
        run: Callable[[], Run],
    ) -> None:
        self._readings, self._problems, self._stopped, self._run = readings, problems, stopped, run
        self._recording = recording
        self._used: set[Hashable] = set()
        self.cut_off: set[str] = set()

    def source(self, step: Step, settings: Mapping[str, Any], produce: Callable[[], Stream]) -> Stream:
        key = _key(step, settings)
        self._used.add(key)
        turns_pages = settings.get("next") or settings.get("paging", "next") != "next"
        is_sample = bool(turns_pages) and not self._run().wants_all(step.id)
        reading = self._readings.get(key)
        if reading is None or (reading.is_sample and not is_sample):
            return self._read(step, key, produce, is_sample)
        self._problems += reading.problems
        if reading.is_cut_off:
            self.cut_off.add(step.id)
        return reading.items

    def around(self, step: Step, given: Iterator[Any]) -> Iterator[Any]:
        """Bounds what can go on for ever though each source is bounded: sub-flows, and a request for every item."""
        return self._bounded(step, given) if not step.gives_value and step.id in self._costly else given

    @cached_property
    def _costly(self) -> set[str]:
        """With the nodes that feed them, since one whose requests all fail gives nothing to be stopped at."""
        steps = self._run().plan.steps.values()
        costly = [step for step in steps if step.sub_plans or (step.gets_items and step.may & May.FETCH)]
        return {step.id for step in costly} | {wire.source for step in costly for wire in step.wires}

    def forget_unused(self) -> None:
        for key in self._readings.keys() - self._used:
            del self._readings[key]

    def _bounded(self, step: Step, given: Iterator[Any]) -> Iterator[Any]:
        deadline, is_paced = inf, _is_paced(step)
        for count, each in enumerate(given):
            if count == MOST_ITEMS or monotonic() > deadline:
                self.cut_off.add(step.id)
                return
            deadline = min(deadline, monotonic() + MOST_SECONDS)
            yield each
            if is_paced:
                self.cut_off.add(step.id)
                return

    def _read(self, step: Step, key: Hashable, produce: Callable[[], Stream], is_sample: bool) -> Iterator[Item]:
        """Only the source's own time counts, from its first item on."""
        items: list[Item] = []
        most, seconds = (SAMPLE_ITEMS, SAMPLE_SECONDS) if is_sample else (MOST_ITEMS, MOST_SECONDS)
        asked, is_cut_off, is_paced = 0.0, False, step.type.paced
        for count, item in enumerate(produce()):
            if count:
                seconds -= monotonic() - asked
            if is_cut_off := count == most or seconds < 0:
                break
            items.append(item)
            yield item
            if is_cut_off := is_paced:
                break
            asked = monotonic()
        if is_cut_off:
            self.cut_off.add(step.id)
        # A stopped run reports no problems, so its reading could pass for a whole one.
        if key and not self._stopped.is_set():
            # Of a source that runs for each item, the problems may belong to any of its calls.
            problems = [problem for problem in self._problems if problem.node == step.id]
            if not (problems and step.gets_items):
                # The recorded copies have their tokens, so the next preview need not make them again.
                items = items if step.gets_items else self._recording.given(step.id, MAIN)
                self._readings[key] = SourceReading(items, is_cut_off, problems, is_sample and is_cut_off)


def _is_paced(step: Step) -> bool:
    """Whether a sub-flow of the node may wait between its items."""
    inner = (each for plan in step.sub_plans.values() for each in plan.to_run())
    return any(each.type.paced or _is_paced(each) for each in inner)


def _key(step: Step, settings: Mapping[str, Any]) -> Hashable:
    """None for a source whose items may depend on more than its settings and its files."""
    only_loads = step.may & (May.FETCH | May.READ) and not step.may & ~May.LOAD
    if not only_loads or step.sub_plans or any(isinstance(each, PerItem) for each in settings.values()):
        return None
    return step.id, step.type.name, repr(settings), tuple(_file_stamps(list(settings.values())))


def _file_stamps(values: list[Any]) -> Iterator[Stamp]:
    for value in values:
        if isinstance(value, list):
            yield from _file_stamps(value)
        elif isinstance(value, Named):
            yield stamp_of(value)
