"""A lasting set of the keys of items that have been dealt with, and of those that failed."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from pipeloom.engine.services.database import Database

DAY = 86_400
KEYS_PER_QUERY = 500


class Entry(NamedTuple):
    failures: int = 0
    """How many runs have failed on the item; 0 once it has been dealt with."""
    rest: int = 0
    """How many runs pass it by before it is tried again."""
    listed: int = 0
    """The last day, counted from 1970, on which a source listed it."""


def today() -> int:
    return int(time.time() // DAY)


class SeenSet:
    def __init__(self, database: Database, name: str) -> None:
        self._database = database
        self.name = name

    def look_up(self, keys: Sequence[bytes]) -> dict[bytes, Entry]:
        found: dict[bytes, Entry] = {}
        with self._database.transaction() as connection:
            for start in range(0, len(keys), KEYS_PER_QUERY):
                some = keys[start : start + KEYS_PER_QUERY]
                query = (
                    f"SELECT key, failures, rest, listed FROM seen WHERE name = ? AND key IN ({'?,' * len(some)}NULL)"
                )
                found |= {row[0]: Entry(*row[1:]) for row in connection.execute(query, (self.name, *some))}
        return found

    def update(self, entries: Mapping[bytes, Entry], forget_before: int | None = None) -> None:
        """Store entries, and forget those last listed before a day, in one step."""
        rows: Iterable[tuple[object, ...]] = ((self.name, key, *entries[key]) for key in sorted(entries))
        with self._database.transaction() as connection:
            connection.executemany("INSERT OR REPLACE INTO seen VALUES (?, ?, ?, ?, ?)", rows)
            if forget_before is not None:
                connection.execute("DELETE FROM seen WHERE name = ? AND listed < ?", (self.name, forget_before))
