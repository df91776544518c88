"""Lays items out as columns of cells, for the formats that are tables.

The work is done a column of a batch at a time, which leaves the loops over cells to C.
"""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from io import BytesIO
from itertools import chain, islice, repeat
from types import NoneType
from typing import Any

from pipeloom.engine import Item, SpillFile, as_text
from pipeloom.nodes.machinery.text.json_writing import built_in, encode

BATCH = 500
CELL_TYPES = frozenset({str, int, float, bool, NoneType, Decimal, date, datetime, time})
DEEPEST = 4
"""Objects nested deeper than this stay in one cell, as JSON."""

Columns = dict[str, Sequence[Any]]
"""A batch of rows: each column's name and its cells, which are all of `CELL_TYPES`."""


def column_batches(items: Iterable[Item]) -> Iterator[Columns]:
    """An object becomes a column for each of its fields (`feed.title`), and a list becomes one cell."""
    stream = iter(items)
    while batch := list(islice(stream, BATCH)):
        yield _columns(batch, "", DEEPEST)


def _columns(batch: list[Item], prefix: str, depth: int) -> Columns:
    columns: Columns = {}
    keys = list(batch[0])
    cells: Iterable[Sequence[Any]]
    if all(map(keys.__eq__, map(list, batch))):
        cells = zip(*map(dict.values, batch), strict=True)
    else:
        keys = list(dict.fromkeys(chain.from_iterable(batch)))
        cells = (list(map(dict.get, batch, repeat(key))) for key in keys)
    names = [prefix + as_text(key) for key in keys]
    for name, values in zip(names, cells, strict=True):
        if CELL_TYPES.issuperset(map(type, values)):
            columns[name] = values
            continue
        objects = [value if isinstance(value, dict) else {} for value in values]
        inner = _columns(objects, f"{name}.", depth - 1) if depth and any(objects) else {}
        if inner.keys().isdisjoint(chain(names, columns)):
            values = [None if inner and isinstance(value, dict) else value for value in values]
        else:
            inner = {}
        if not inner or values.count(None) < len(values):
            columns[name] = list(map(cell, values))
        columns.update(inner)
    return columns


def cell(value: Any) -> Any:
    """A value as one of `CELL_TYPES`. A list is its parts between commas, or JSON where that would be ambiguous."""
    if type(value) in CELL_TYPES:
        return value
    if isinstance(value, list | tuple | set | frozenset):
        if CELL_TYPES.issuperset(map(type, value)):
            parts = list(map(as_text, value))
            if not any("," in part or not part for part in parts):
                return ", ".join(parts)
        return encode(value).decode()
    if isinstance(value, timedelta):  # as a spreadsheet shows it: 36:00:00
        days = abs(value).days
        hours, _, rest = str(abs(value) - timedelta(days)).partition(":")
        return f"{'-' * (value.days < 0)}{24 * days + int(hours)}:{rest}"
    if isinstance(value, dict):
        return encode(value).decode() if value else None
    return encode(value).decode().strip('"') if isinstance(value, bytes | bytearray) else cell(built_in(value))


@contextmanager
def tabulated(
    batches: Iterable[Columns], blank: Any = None, known: Sequence[str] = ()
) -> Iterator[tuple[list[str], Iterator[Iterable[Sequence[Any]]]]]:
    """Every column's name, and then the rows in batches. They wait on disk, since the last item may add a column.

    The `known` columns come first, whether or not a batch has them.
    """
    names = dict.fromkeys(known)
    places = []
    with closing(SpillFile(in_memory=4 << 20)) as waiting:
        for batch in batches:
            names.update(dict.fromkeys(batch))
            pickler = pickle.Pickler(data := BytesIO(), pickle.HIGHEST_PROTOCOL)
            pickler.fast = True  # cells hold no cycles, and keeping track of them takes most of the time
            pickler.dump(batch)
            places.append(waiting.put(data.getvalue()))
        yield list(names), (rows_of(waiting.get(place), names, blank) for place in places)


def rows_of(batch: Columns, names: Iterable[str], blank: Any = None) -> Iterator[Sequence[Any]]:
    blanks = [blank] * max(map(len, batch.values()), default=0)
    return zip(*(batch.get(name, blanks) for name in names), strict=True)


def texts(values: Sequence[Any]) -> Sequence[str]:
    """A column's cells as text."""
    kinds = set(map(type, values))
    return values if kinds == {str} else list(map(str if kinds <= {int, float} else as_text, values))
