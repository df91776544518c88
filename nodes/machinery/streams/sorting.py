"""A stable sort by several fields that keeps only their values in memory, however many items there are."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from math import isfinite
from typing import Any
from unicodedata import combining, normalize

from pipeloom.engine import Field, Item, PipeloomError, Spool, Stream, as_text
from pipeloom.nodes.machinery.values.comparing import FieldReader, is_missing, shows

IN_MEMORY = 100_000
SAMPLED = 40

Key = tuple[Field, bool, FieldReader]


def sorted_items(items: Stream, keys: Sequence[Key]) -> Iterator[Item]:
    source = iter(items)
    first = list(islice(source, IN_MEMORY))
    columns = [list(map(field.get, first)) for field, _, _ in keys]
    rest = Spool()
    for item in source:
        rest.add(item)
        for column, (field, _, _) in zip(columns, keys, strict=True):
            column.append(field.get(item))
    order = list(range(len(columns[0])))
    for _, descending, reader in reversed(keys):
        order = _ordered(order, columns.pop(), descending, reader)
    return map(first.__getitem__, order) if len(order) == len(first) else _rearranged(first, rest, order)


def _rearranged(first: list[Item], rest: Spool, order: list[int]) -> Iterator[Item]:
    """Deal the items into stretches of the result, each of which fits in memory."""
    stretches = [Spool() for _ in range(0, len(order), IN_MEMORY)]
    stretch_of = [stretches[0]] * len(order)
    for place, index in enumerate(order):
        stretch_of[index] = stretches[place // IN_MEMORY]
    dealing = iter(stretch_of)
    for part in (first, rest):
        for item, stretch in zip(part, dealing, strict=False):
            stretch.add(item)
    first.clear()
    rest.close()
    for number, stretch in enumerate(stretches):
        indexes = order[number * IN_MEMORY : (number + 1) * IN_MEMORY]
        yield from map(dict(zip(sorted(indexes), stretch, strict=True)).pop, indexes)
        stretch.close()


def _ordered(order: list[int], values: list[Any], descending: bool, reader: FieldReader) -> list[int]:
    """In either direction, numbers come first, then dates, then other text, then what is missing."""
    if (keys := _plain_numbers(values, reader)) is not None:
        return sorted(order, key=keys.__getitem__, reverse=descending)
    meaning = _meaning_of(values, reader)
    texts = {value: meaning(value) for value in {value for value in values if type(value) is str}}
    keys = [texts[value] if type(value) is str else meaning(value) for value in values]
    result = []
    for kinds in ((int, float), datetime, str):
        result += sorted((i for i in order if isinstance(keys[i], kinds)), key=keys.__getitem__, reverse=descending)
    return result + [index for index in order if keys[index] is None]


def _plain_numbers(values: list[Any], reader: FieldReader) -> list[Any] | None:
    """The usual column of numbers, read without a Python call for each."""
    if reader.decimal_comma or set(map(type, values)) != {str} or "_" in "".join(values):
        return None
    with suppress(ValueError):
        return list(map(int, values))
    with suppress(ValueError):
        numbers = list(map(float, values))
        is_settled = reader.decimal_comma is False or any(map(shows("point"), values))
        return numbers if is_settled and isfinite(sum(numbers)) else None
    return None


def _meaning_of(values: list[Any], reader: FieldReader) -> Callable[[Any], Any]:
    reader.study(values)
    sample = list(islice((value for value in values if not is_missing(value)), SAMPLED))

    def mostly(read: Callable[[Any], Any]) -> bool:
        unread = 0
        for value in sample:
            with suppress(PipeloomError):
                unread += read(value) is None
        return 2 * unread <= len(sample)

    # A headline that happens to read "Yesterday" or "1,000" is still text among other headlines.
    of_numbers = mostly(reader.amount)
    of_dates = not of_numbers and mostly(reader.date)

    def meaning(value: Any) -> Any:
        if is_missing(value):
            return None
        if (of_dates or isinstance(value, datetime)) and (moment := reader.date(value)):
            return moment
        could_be_number = of_numbers or not isinstance(value, str) or value.replace(".", "", 1).isdecimal()
        if could_be_number and (number := reader.amount(value)) is not None:
            return number
        return _alphabetical(as_text(value).strip()) or None

    return meaning


def _alphabetical(text: str) -> str:
    """Ignores case, and puts É beside E."""
    if text.isascii():
        return text.lower()
    return "".join(letter for letter in normalize("NFKD", text.casefold()) if not combining(letter))
