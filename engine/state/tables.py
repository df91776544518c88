"""All that a place has to offer for state to be kept in it."""

import os
import time
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

from pipeloom.engine.errors import PipeloomError

T = TypeVar("T")
DAY = 86_400


class Tables(Hashable, Protocol):
    """Named tables of keys and values. Any thread may call, and each change is made whole or not at all."""

    def get(self, table: str, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """The entries that exist."""

    def put(self, table: str, entries: Mapping[bytes, bytes], remove: Iterable[bytes] = ()) -> None: ...

    def add(self, table: str, entries: Mapping[bytes, bytes]) -> dict[bytes, bytes]:
        """Store the entries whose keys are new. Gives the value that each key has afterwards."""

    def swap(self, table: str, key: bytes, old: bytes | None, new: bytes | None) -> bool:
        """Change a value if it is still `old`. None stands for no entry."""

    def keys(self, table: str) -> list[bytes]:
        """In ascending order."""

    def remove_below(self, table: str, value: bytes) -> None:
        """Remove the entries whose values sort before this one."""

    def sizes(self, prefix: str) -> dict[str, int]:
        """How many entries are in each table whose name starts so."""

    def drop(self, table: str) -> None: ...

    def presence(self) -> AbstractContextManager[str]:
        """A token that is present until the block ends or the process dies."""

    def is_present(self, token: str) -> bool: ...

    def close(self) -> None: ...


def one(tables: Tables, table: str, key: bytes) -> bytes | None:
    return tables.get(table, [key]).get(key)


def still_to_apply(migrations: Sequence[T], version: int, place: object) -> Iterable[tuple[int, T]]:
    """Each migration that a store lacks, with the version that it leads to."""
    if version > len(migrations):
        raise PipeloomError(
            f"{place} was written by a newer Pipeloom (its version is {version}, and this one reads up to "
            f"{len(migrations)}). Upgrade Pipeloom."
        )
    return enumerate(migrations[version:], version + 1)


def today() -> int:
    """Counted from 1970."""
    return int(time.time() // DAY)


def dated(day: int) -> bytes:
    """The start of a value that `forget_before` can judge."""
    return max(day, 0).to_bytes(4)


def forget_before(tables: Tables, table: str, day: int) -> None:
    """That reads the whole table, so it is done once for each day."""
    if one(tables, "tidied", table.encode()) != dated(day):
        tables.remove_below(table, dated(day))
        tables.put("tidied", {table.encode(): dated(day)})


def new_id() -> str:
    """Unique on all machines, and later ones sort after earlier ones."""
    return f"{time.time_ns() // 1000:013x}{os.urandom(4).hex()}"


def digest(text: str) -> bytes:
    """Inputs and item keys may hold tokens, and be of any length."""
    from hashlib import sha256

    return sha256(text.encode(errors="surrogatepass")).digest()[:16]
