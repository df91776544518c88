"""Times the two contenders of a row, each in a process of its own, and checks that they agree."""

import gc
import multiprocessing
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from dataclasses import dataclass, replace
from itertools import count, islice, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.wide.plain_files import WRITERS
from benchmarks.wide.sample import Sample

Contender = Callable[[Sample], Iterable[Any]]
FEWEST, COMPARED = 10, 1000


@dataclass(frozen=True)
class Row:
    name: str
    """A node's type or a door, and after a colon which of its rows this is."""
    ours: Contender
    by_hand: Contender | None = None
    essence: Callable[[Any], Any] = lambda item: item
    """The part of an item that must agree."""
    fewer: int = 1
    """A slow row gets this many times fewer items."""
    holds: bool = False
    """Whether its job needs memory for each item."""
    reads: str = ""
    """The format of the file that it needs."""
    read_back: Callable[[], Iterable[Any]] | None = None
    """For a row that writes: gives the items from its file, off the clock."""
    most_growth: float = 2
    """How many times as much an item may cost as at the size before."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    given: int
    spread: list[Any]
    """The essence of items at even steps through the result."""


class Disagreement(Exception):
    pass


def measure(row: Row, sample: Sample) -> tuple[Cost, Cost | None]:
    for each in (replace(sample, count=FEWEST), sample):
        _apart(lambda each=each: _prepare(each, row.reads))
    ours = _apart(lambda: _warm_and_timed(row, row.ours, sample))
    theirs = row.by_hand and _apart(lambda: _warm_and_timed(row, row.by_hand, sample))
    check_agreement(ours, theirs or ours)
    return ours, theirs


def check_agreement(ours: Cost, theirs: Cost) -> None:
    if not ours.given:
        raise Disagreement("Pipeloom gave no item")
    for one, other in zip_longest(*([f"{each.given} items", *each.spread] for each in (ours, theirs))):
        if one != other:
            raise Disagreement(f"Pipeloom gave {one!r:.300}, and by hand it is {other!r:.300}")


def _prepare(sample: Sample, format: str) -> None:
    if not Path(sample.path("marshal")).exists():
        sample.prepare()
    if format and not Path(sample.path(format)).exists():
        WRITERS[format](sample.items(), sample.path(format))


_inherited: list[Callable[[], Any]] = []


def _call_inherited() -> Any:
    return _inherited[0]()


def _apart(work: Callable[[], Any]) -> Any:
    """A fork inherits the work, as a lambda cannot be pickled."""
    _inherited[:] = [work]
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(_call_inherited).result()


def _warm_and_timed(row: Row, contender: Contender, sample: Sample) -> Cost:
    """A first run on a few items pays for the imports."""
    _timed(row, contender, replace(sample, count=FEWEST))
    gc.collect()  # or a full collection that is nearly due would fall on a short row
    return _timed(row, contender, sample)


def _timed(row: Row, contender: Contender, sample: Sample) -> Cost:
    with TemporaryDirectory() as folder, chdir(folder):
        os.environ["PIPELOOM_HOME"] = f"{folder}/home"
        before = _usage()
        given, spread = _thinned(contender(sample), sample.count)
        seconds, megabytes = (now - then for now, then in zip(_usage(), before, strict=True))
        if row.read_back:
            given, spread = _thinned(row.read_back(), sample.count)
        return Cost(seconds, megabytes, given, [*map(row.essence, spread)])


def _thinned(items: Iterable[Any], size: int) -> tuple[int, list[Any]]:
    numbers = count()
    spread = [item for item, _ in islice(zip(items, numbers, strict=False), 0, None, size // COMPARED + 1)]
    return next(numbers), spread


def _usage() -> tuple[float, float]:
    """CPU seconds and peak megabytes, with those of the processes that this one has waited for."""
    import resource  # the rows are also listed where there is no such module

    both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return sum(each.ru_utime + each.ru_stime for each in both), sum(each.ru_maxrss for each in both) / 1024
