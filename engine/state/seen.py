"""A lasting set of the keys of items that have been dealt with, and of those that failed."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from struct import Struct
from typing import NamedTuple

from pipeloom.engine.state.tables import Tables, forget_before

STORED = Struct(">IIB")


class Sighting(NamedTuple):
    failures: int = 0
    """How many runs have failed on the item; 0 once it has been dealt with."""
    rest: int = 0
    """How many runs pass it by before it is tried again."""
    listed: int = 0
    """The last day, counted from 1970, on which a source listed it."""


@lru_cache(maxsize=1024)
def _packed(entry: Sighting) -> bytes:
    return STORED.pack(entry.listed, entry.failures, entry.rest)


@lru_cache(maxsize=1024)
def _unpacked(value: bytes) -> Sighting:
    listed, failures, rest = STORED.unpack(value)
    return Sighting(failures, rest, listed)


class SeenSet:
    def __init__(self, tables: Tables, table: str) -> None:
        self._tables, self._table = tables, table

    def look_up(self, keys: Sequence[bytes]) -> dict[bytes, Sighting]:
        return {key: _unpacked(value) for key, value in self._tables.get(self._table, keys).items()}

    def update(self, entries: Mapping[bytes, Sighting], forget_before_day: int | None = None) -> None:
        """Store entries, and then forget those last listed before a day."""
        self._tables.put(self._table, {key: _packed(entry) for key, entry in entries.items()})
        if forget_before_day is not None:
            forget_before(self._tables, self._table, forget_before_day)
