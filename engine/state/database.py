"""A SQLite file with a versioned schema, shared by threads and processes."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pipeloom.engine.errors import PipeloomError, explain
from pipeloom.engine.state.home import state_folder
from pipeloom.engine.state.tables import still_to_apply

if TYPE_CHECKING:
    from sqlite3 import Connection

PATIENCE = 30
"""Seconds to wait for another process's transaction."""


class Database:
    """Opened on first use. The schema's version is the number of migrations, each a list of statements, applied."""

    def __init__(self, locate: Callable[[], Path | str], migrations: Sequence[Sequence[str]]) -> None:
        self._locate = locate
        self._migrations = migrations
        self._lock = threading.Lock()
        self._connection: Connection | None = None
        self._path: Path | str = ""

    @contextmanager
    def transaction(self, writing: bool = True) -> Iterator[Connection]:
        with self._lock, explained(lambda: self._path):
            self._connection = self._connection or self._open()
            with self._connection as connection:
                # A transaction that starts as a reader fails at once, without waiting, if it later has to write.
                connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                yield connection

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def _open(self) -> Connection:
        import sqlite3

        self._path = self._locate()
        if isinstance(self._path, Path) and not os.access(self._path.parent, os.W_OK):
            # Otherwise even a reader has to make files beside it.
            return sqlite3.connect(f"{self._path.as_uri()}?immutable=1", check_same_thread=False, uri=True)
        connection = sqlite3.connect(self._path, timeout=PATIENCE, isolation_level=None, check_same_thread=False)
        try:
            _use_write_ahead_log(connection)
            # A power cut may then undo the last changes, so that items come again, but it damages nothing.
            connection.execute("PRAGMA synchronous = NORMAL")
            if connection.execute("PRAGMA user_version").fetchone() != (len(self._migrations),):
                with connection:
                    connection.execute("BEGIN IMMEDIATE")
                    self._migrate(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _migrate(self, connection: Connection) -> None:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        for number, statements in still_to_apply(self._migrations, version, self._path):
            for statement in statements:
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {number}")


@contextmanager
def explained(place: Callable[[], Path | str] = state_folder) -> Iterator[None]:
    import sqlite3

    try:
        yield
    except sqlite3.Error as error:
        raise PipeloomError(f"Cannot use the state in {place()}: {error}") from error
    except OSError as error:
        raise PipeloomError(f"Cannot keep state: {explain(error)}. Set PIPELOOM_HOME to a folder.") from error


def _use_write_ahead_log(connection: Connection) -> None:
    import sqlite3

    # When two processes switch a new file at once, SQLite refuses one of them instead of making it wait.
    give_up = time.monotonic() + PATIENCE
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                raise
            time.sleep(0.01)
