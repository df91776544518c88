"""The bars that sum up one field."""

from collections import Counter
from datetime import datetime
from math import floor, isfinite, log10
from typing import Any, NamedTuple

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import Field
from pipeloom.engine.items import Item
from pipeloom.nodes.machinery.values.comparing import FieldReader, is_missing
from pipeloom.studio.preview.child.job import ChildJob
from pipeloom.studio.preview.child.listing import ITEMS_SAMPLED, items_of
from pipeloom.studio.preview.messages import Slice
from pipeloom.studio.preview.showing import headline, shown

MOST_BARS, RANGES = 50, 12


class Bar(NamedTuple):
    label: str
    size: float


class Chart(NamedTuple):
    field: str
    is_count: bool
    """Whether a bar's length is a number of items, rather than one item's value."""
    bars: list[Bar]


def chart(job: ChildJob, slice: Slice, field: str) -> Chart:
    """A few numbers get a bar each, and many are counted in ranges. Other values are counted, dates by day."""
    items = items_of(job, slice)
    field = field or _telling_field(items[:ITEMS_SAMPLED])
    get = Field(field).get
    filled = [(item, value) for item in items if not is_missing(value := get(item))]
    missing = [Bar("(missing)", len(items) - len(filled))] if len(filled) < len(items) else []
    if numbers := _numbers(filled):
        if len(numbers) <= MOST_BARS:
            return Chart(
                field, False, [Bar(headline(item), each) for (item, _), each in zip(filled, numbers, strict=True)]
            )
        if len(set(numbers)) > RANGES:
            return Chart(field, True, _ranges(numbers) + missing)
    parts = [part for _, value in filled for part in (value if isinstance(value, list) else [value])]
    if all(isinstance(part, datetime) for part in parts):
        counted = sorted(Counter(part.date().isoformat() for part in parts).items(), reverse=True)
    else:
        counted = Counter(shown(part) for part in parts).most_common()
    bars, rest = [Bar(*each) for each in counted[:MOST_BARS]], counted[MOST_BARS:]
    others = [Bar(f"({len(rest):,} others)", sum(count for _, count in rest))] if rest else []
    return Chart(field, True, bars + others + missing)


def _telling_field(items: list[Item]) -> str:
    """The last field that holds numbers, else the one whose values repeat most without being all the same."""
    names = [str(name) for name in items[0]] if items else []
    filled = {name: [(item, item[name]) for item in items if not is_missing(item.get(name))] for name in names}
    kinds = {name: len({shown(value) for _, value in pairs}) for name, pairs in filled.items()}
    varied = [name for name in names if kinds[name] > 1 and not isinstance(filled[name][0][1], dict)]
    numeric = next((name for name in reversed(varied) if name != "id" and _numbers(filled[name])), "")
    return numeric or min(varied or names, key=kinds.__getitem__, default="")


def _numbers(filled: list[tuple[Item, Any]]) -> list[float]:
    """Empty unless every value is a number."""
    read, numbers = FieldReader().number, []
    for _, value in filled:
        try:
            number = None if isinstance(value, bool | list | dict) else read(value)
            if number is None or not isfinite(number):
                return []
        except (PipeloomError, OverflowError):
            return []
        numbers.append(float(number))
    return numbers


def _ranges(numbers: list[float]) -> list[Bar]:
    rough = max(numbers) / RANGES - min(numbers) / RANGES
    power = 10.0 ** floor(log10(rough))
    width = next(power * step for step in (1, 2, 5, 10) if power * step >= rough)
    counts = Counter(floor(round(number / width, 9)) for number in numbers)
    steps = range(min(counts), max(counts) + 1)
    return [Bar(f"{step * width:,.12g} to under {(step + 1) * width:,.12g}", counts[step]) for step in steps]
