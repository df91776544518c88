"""Everything that outlasts a run: trust, the state of flows, and stored replies."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pipeloom.engine.services.cache import ReplyCache
from pipeloom.engine.services.database import Database
from pipeloom.engine.services.home import state_folder
from pipeloom.engine.services.state import State

__all__ = ["State", "Store"]

# Add to the end. A migration that has been released never changes.
MIGRATIONS = [
    [
        "CREATE TABLE grants (path TEXT PRIMARY KEY, fingerprints TEXT NOT NULL)",
        "CREATE TABLE flows (number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT, path TEXT, UNIQUE (id, path))",
        """CREATE TABLE first_seen (
            state TEXT, node TEXT, key BLOB, time TEXT NOT NULL, PRIMARY KEY (state, node, key)) WITHOUT ROWID""",
        """CREATE TABLE node_values (
            state TEXT, node TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY (state, node, name))""",
        """CREATE TABLE seen (
            name TEXT, key BLOB, failures INTEGER NOT NULL, rest INTEGER NOT NULL, listed INTEGER NOT NULL,
            PRIMARY KEY (name, key)) WITHOUT ROWID""",
    ],
]


def _state_file() -> Path:
    return state_folder() / "state.sqlite3"


class Store:
    def __init__(self) -> None:
        self.replies = ReplyCache()
        self._database = Database(_state_file, MIGRATIONS)
        self._unsaved = Database(lambda: ":memory:", MIGRATIONS)

    def grants(self, path: str) -> frozenset[str] | None:
        """The fingerprints that the user agreed to for the flow at `path`; None if it was never trusted."""
        # Every run asks, and one that keeps no state must work where the home folder is read-only.
        try:
            _state_file().stat()
        except OSError:
            return None
        with self._database.transaction() as connection:
            row = connection.execute("SELECT fingerprints FROM grants WHERE path = ?", (os.fspath(path),)).fetchone()
        return frozenset(json.loads(row[0])) if row else None

    def grant(self, path: str, fingerprints: Iterable[str]) -> None:
        """Replaces what was granted before."""
        row = (os.fspath(path), json.dumps(sorted(fingerprints)))
        with self._database.transaction() as connection:
            connection.execute("INSERT OR REPLACE INTO grants VALUES (?, ?)", row)

    def revoke(self, path: str) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM grants WHERE path = ?", (os.fspath(path),))

    def state(self, flow_id: str, path: Path | None, inputs: Mapping[str, Any]) -> State:
        """A flow with neither id nor path cannot be told from others, so its state lasts only until `close`."""
        return State(self._database if flow_id or path else self._unsaved, flow_id, path, inputs)

    def close(self) -> None:
        self.replies.close()
        self._database.close()
        self._unsaved.close()
