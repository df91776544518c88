"""The time at which each key was first seen, kept for as long as a source goes on listing the key."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from itertools import zip_longest

from pipeloom.engine.state.tables import Tables, dated, digest, forget_before, one, today

DAYS_KEPT = 365
"""Only days on which the table is used count, so that a flow which was paused forgets nothing."""
DAYS_USED = "days used"
STAMP = len(dated(0))


def first_seen(
    tables: Tables, table: str, keys: Sequence[str], times: Sequence[datetime | None], record: bool
) -> list[datetime]:
    """Each value is the day of use on which its key was last listed, and then its time."""
    digests, now = list(map(digest, keys)), datetime.now(UTC)
    day = _day_of_use(tables, table, today()) if record else 0
    stamp = dated(day)
    new = {key: stamp + (time or now).isoformat().encode() for key, time in zip_longest(digests, times)}
    if record:
        known = tables.add(table, new)
        if renewed := {key: stamp + value[STAMP:] for key, value in known.items() if not value.startswith(stamp)}:
            tables.put(table, renewed)
        if day > DAYS_KEPT:
            forget_before(tables, table, day - DAYS_KEPT)
    else:
        known = new | tables.get(table, digests)
    return [datetime.fromisoformat(known[key][STAMP:].decode()) for key in digests]


@lru_cache(16)
def _day_of_use(tables: Tables, table: str, day: int) -> int:
    last, stamp = one(tables, DAYS_USED, table.encode()) or b"", dated(day)
    count = int.from_bytes(last[STAMP:])
    if last[:STAMP] != stamp:
        count += 1
        tables.swap(DAYS_USED, table.encode(), last or None, stamp + dated(count))
    return count
