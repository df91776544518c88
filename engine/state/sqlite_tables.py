"""Tables in a SQLite file, for one machine."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from pipeloom.engine.state.database import Database, explained
from pipeloom.engine.state.home import state_folder
from pipeloom.engine.state.tables import new_id

if TYPE_CHECKING:
    from sqlite3 import Connection

KEYS_PER_QUERY = 400
REMOVE = "DELETE FROM entries WHERE name = ? AND key = ?"

# Add to the end. A migration that has been released never changes.
MIGRATIONS = [
    ["CREATE TABLE entries (name TEXT, key BLOB, value BLOB NOT NULL, PRIMARY KEY (name, key)) WITHOUT ROWID"],
]


class SqliteTables:
    def __init__(self, locate: Callable[[], Path | str]) -> None:
        self._database = Database(locate, MIGRATIONS)

    def get(self, table: str, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        with self._database.transaction(writing=False) as connection:
            return _get(connection, table, keys)

    def put(self, table: str, entries: Mapping[bytes, bytes], remove: Iterable[bytes] = ()) -> None:
        with self._database.transaction() as connection:
            connection.executemany(REMOVE, ((table, key) for key in remove))
            _put(connection, table, sorted(entries.items()))

    def add(self, table: str, entries: Mapping[bytes, bytes]) -> dict[bytes, bytes]:
        with self._database.transaction() as connection:
            known = _get(connection, table, list(entries))
            _put(connection, table, [entry for entry in entries.items() if entry[0] not in known])
        return {**entries, **known}

    def swap(self, table: str, key: bytes, old: bytes | None, new: bytes | None) -> bool:
        with self._database.transaction() as connection:
            if _get(connection, table, [key]).get(key) != old:
                return False
            if new is None:
                connection.execute(REMOVE, (table, key))
            else:
                _put(connection, table, [(key, new)])
        return True

    def keys(self, table: str) -> list[bytes]:
        with self._database.transaction(writing=False) as connection:
            return [key for (key,) in connection.execute("SELECT key FROM entries WHERE name = ? ORDER BY 1", (table,))]

    def remove_below(self, table: str, value: bytes) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM entries WHERE name = ? AND value < ?", (table, value))

    def sizes(self, prefix: str) -> dict[str, int]:
        query = "SELECT name, count(*) FROM entries WHERE name >= ? AND name < ? GROUP BY name"
        with self._database.transaction(writing=False) as connection:
            return dict(connection.execute(query, (prefix, prefix + "\U0010ffff")))

    def drop(self, table: str) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM entries WHERE name = ?", (table,))

    @contextmanager
    def presence(self) -> Iterator[str]:
        """A lock on an empty file, which the system frees if the process dies. SQLite locks alike on all systems."""
        import sqlite3

        token = new_id()
        with ExitStack() as stack:
            with explained():
                path = _presence_file(token)
                path.parent.mkdir(exist_ok=True)
                self._remove_abandoned(path.parent)
                stack.callback(_remove, path)
                connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
                stack.callback(connection.close)
                connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            yield token

    def is_present(self, token: str) -> bool:
        import sqlite3

        path = _presence_file(token)
        try:
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", timeout=0, uri=True)) as connection:
                connection.execute("PRAGMA schema_version")
        except sqlite3.OperationalError as error:
            return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
        _remove(path)
        return False

    def close(self) -> None:
        self._database.close()

    def _remove_abandoned(self, folder: Path) -> None:
        for path in folder.iterdir():
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - 60:  # a new one may be about to be locked
                    self.is_present(path.name)


def _presence_file(token: str) -> Path:
    return state_folder() / "present" / token


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _put(connection: Connection, table: str, entries: Sequence[tuple[bytes, bytes]]) -> None:
    # Many rows a statement: each step gives up the interpreter lock, and busy workers are slow to hand it back.
    for start in range(0, len(entries), KEYS_PER_QUERY):
        some = entries[start : start + KEYS_PER_QUERY]
        rows = ",".join(["(?, ?)"] * len(some))
        connection.execute(
            f"INSERT OR REPLACE INTO entries SELECT ?, * FROM (VALUES {rows})", (table, *chain.from_iterable(some))
        )


def _get(connection: Connection, table: str, keys: Sequence[bytes]) -> dict[bytes, bytes]:
    found: dict[bytes, bytes] = {}
    for start in range(0, len(keys), KEYS_PER_QUERY):
        some = keys[start : start + KEYS_PER_QUERY]
        query = f"SELECT key, value FROM entries WHERE name = ? AND key IN ({'?,' * len(some)}NULL)"
        found.update(connection.execute(query, (table, *some)))
    return found
