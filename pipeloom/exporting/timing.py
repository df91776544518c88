"""A flow's schedule in the dialects of cron and systemd."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.flow.schedule import SHORTHANDS, next_time
from pipeloom.exporting.exported import refuse

WEEKDAYS = ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat")


def times_of(flow: Flow, count: int) -> Iterator[datetime]:
    """The next times at which it is due."""
    moment = datetime.now(UTC)
    for _ in range(count):
        yield (moment := next_time(flow, moment))


def cron_line(flow: Flow) -> str:
    """In the plain form that every cron reads. A star stays, as it decides how day and weekday combine."""
    parts, values = _fields(flow)
    pairs = zip(parts, values, strict=True)
    return " ".join(part if part.startswith("*") and "," not in part else _ranges(each, "-") for part, each in pairs)


def calendar_lines(flow: Flow) -> list[str]:
    """Values for OnCalendar. Cron takes a day or a weekday where both are given, which needs two of them."""
    parts, values = _fields(flow)
    minute, hour, day, month = (
        "*" if part == "*" else _ranges(each, "..", 2) for part, each in zip(parts[:4], values, strict=False)
    )
    weekday = "" if parts[4] == "*" else ",".join(WEEKDAYS[each] for each in values[4])
    together = parts[2].startswith("*") or parts[4].startswith("*")
    days = [(weekday, day)] if together else [("", day), (weekday, "*")]
    return [f"{name} *-{month}-{number} {hour}:{minute}:00 {flow.timezone}".strip() for name, number in days]


def _fields(flow: Flow) -> tuple[list[str], list[list[int]]]:
    from cronsim import CronSim

    try:
        next_time(flow, datetime.now(UTC))
    except PipeloomError as error:
        raise refuse(str(error)) from None
    line = SHORTHANDS.get(flow.schedule.strip().lower(), flow.schedule)
    read = CronSim(line, datetime.now(UTC))
    sets: list[Iterable[Any]] = [read.minutes, read.hours, read.days, read.months, read.weekdays]
    if len(line.split()) != len(sets) or not all(isinstance(n, int) and n >= 0 for each in sets for n in each):
        raise refuse(f'only `pipeloom serve` can keep "{line}": other schedulers know no seconds, L or #')
    return line.split(), [*map(sorted, sets[:4]), sorted({day % 7 for day in sets[4]})]


def _ranges(numbers: list[int], dash: str, width: int = 1) -> str:
    """Three or more in a row become a range."""
    parts = []
    # Neighbours in a row are all equally far from their places in the list.
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        row = [f"{number:0{width}}" for _, number in pairs]
        parts += [row[0] + dash + row[-1]] if len(row) > 2 else row
    return ",".join(parts)
