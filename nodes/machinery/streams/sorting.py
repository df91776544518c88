"""A stable sort by several fields that keeps only their values in memory, however many items there are."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from math import isfinite
from typing import Any
from unicodedata import combining, normalize

from pipeloom.engine import Field, Item, PipeloomError, Shelf, Stream, as_text
from pipeloom.nodes.machinery.values.comparing import FieldReader, is_blank, is_missing, shows

IN_MEMORY = 100_000
BATCH = 500
SAMPLED = 40
ISO_DAY = re.compile(r"[12]\d{3}-\d\d-\d\d")
PARTIAL_DATE = re.compile(r"[a-z]{3,9}(?: \d{4})?|\d\d?/\d{4}|[\d:]+ ?[ap]m", re.IGNORECASE)
PARTIAL_SPELLINGS = ("%b %Y", "%B %Y", "%m/%Y", "%b", "%B", "%I:%M %p", "%I:%M%p", "%I:%M:%S %p")
EPOCH, EPOCH_WITHOUT_ZONE = datetime(1970, 1, 1, tzinfo=UTC), datetime(1970, 1, 1)

Key = tuple[Field, bool, FieldReader]


def sorted_items(items: Stream, keys: Sequence[Key]) -> Iterator[Item]:
    source = iter(items)
    first = list(islice(source, IN_MEMORY))
    columns = [list(map(field.get, first)) for field, _, _ in keys]
    if len(first) < IN_MEMORY:
        return map(first.__getitem__, _order_of(columns, keys))
    return _sorted_on_disk(first, source, columns, keys)


def _sorted_on_disk(
    first: list[Item], source: Iterator[Item], columns: list[list[Any]], keys: Sequence[Key]
) -> Iterator[Item]:
    """An item is read back only when its turn comes, so a Limit after the Sort spares reading the rest."""
    with closing(Shelf()) as rest:
        while batch := list(islice(source, BATCH)):
            rest.extend(batch)
            for column, (field, _, _) in zip(columns, keys, strict=True):
                column.extend(map(field.get, batch))
        for place in _order_of(columns, keys):
            yield first[place] if place < IN_MEMORY else rest[place - IN_MEMORY]


def _order_of(columns: list[list[Any]], keys: Sequence[Key]) -> list[int]:
    """The items' places, sorted. Uses the columns up."""
    order = list(range(len(columns[0])))
    for _, descending, reader in reversed(keys):
        order = _ordered(order, columns.pop(), descending, reader)
    return order


def _ordered(order: list[int], values: list[Any], descending: bool, reader: FieldReader) -> list[int]:
    """In either direction, numbers come first, then dates, then other text, then what is missing."""
    if keys := _plain_numbers(values, reader) or _plain_dates(values):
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


def _plain_dates(values: list[Any]) -> list[Any] | None:
    """The usual column of dates, likewise. Seconds compare many times faster than dates in different zones."""
    kinds = set(map(type, values))
    if kinds == {str} and all(map(ISO_DAY.match, values)):
        moments: Iterable[datetime] = map(datetime.fromisoformat, values)
    elif kinds == {datetime}:
        moments = values
    else:
        return None
    with suppress(ValueError):
        return [(moment - (EPOCH if moment.tzinfo else EPOCH_WITHOUT_ZONE)).total_seconds() for moment in moments]
    return None


def partial_dates(values: list[Any]) -> dict[str, datetime] | None:
    """For a column of months or times of day, which are no dates, but whose order is not the alphabet's."""
    first = next((value for value in values if not is_blank(value)), None)
    if not (isinstance(first, str) and PARTIAL_DATE.fullmatch(first.strip())):
        return None
    for spelling in PARTIAL_SPELLINGS:
        read = cache(lambda text, spelling=spelling: datetime.strptime(text.strip(), spelling))
        with suppress(ValueError, TypeError, AttributeError):  # a value that is spelt otherwise, or is no text
            return {text: read(text) for text in values if not is_blank(text)}
    return None


def _meaning_of(values: list[Any], reader: FieldReader) -> Callable[[Any], Any]:
    if moments := partial_dates(values):
        return lambda value: moments.get(value) if isinstance(value, str) else None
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
        return alphabetical(as_text(value).strip()) or None

    return meaning


def alphabetical(text: str) -> str:
    """Ignores case, and puts É beside E."""
    if text.isascii():
        return text.lower()
    return "".join(letter for letter in normalize("NFKD", text.casefold()) if not combining(letter))
