"""What one flow, with one set of inputs, remembers from run to run."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeloom.engine.services.database import Database
from pipeloom.engine.services.seen import SeenSet

if TYPE_CHECKING:
    from sqlite3 import Connection


class State:
    def __init__(self, database: Database, flow_id: str, path: Path | None, inputs: Mapping[str, Any]) -> None:
        self._database = database
        self._flow_id = flow_id
        self._path = os.path.realpath(path) if path else ""
        self._inputs = dict(inputs)

    @cached_property
    def key(self) -> str:
        """Names this flow and these inputs in the store. Found on first use, as most flows remember nothing."""
        with self._database.transaction() as connection:
            flow = _flow_number(connection, self._flow_id, self._path)
        return f"{flow}:{_digest(json.dumps(self._inputs, sort_keys=True, default=str)).hex()}"

    def first_seen(self, node: str, keys: Sequence[str]) -> list[datetime]:
        """When the node first asked about each key; now, for a new one."""
        now = datetime.now(UTC).isoformat()
        rows = [(self.key, node, _digest(key)) for key in keys]
        with self._database.transaction() as connection:
            connection.executemany("INSERT OR IGNORE INTO first_seen VALUES (?, ?, ?, ?)", ((*r, now) for r in rows))
            query = "SELECT time FROM first_seen WHERE state = ? AND node = ? AND key = ?"
            return [datetime.fromisoformat(connection.execute(query, row).fetchone()[0]) for row in rows]

    def seen(self, node: str, shared_as: str = "") -> SeenSet:
        """The node's own set, or the one that all flows share under a name."""
        return SeenSet(self._database, f"shared {shared_as}" if shared_as else f"{self.key} {node}")

    def get(self, node: str, name: str) -> Any:
        """What `put` stored, or None."""
        place = (self.key, node, name)
        with self._database.transaction() as connection:
            query = "SELECT value FROM node_values WHERE state = ? AND node = ? AND name = ?"
            row = connection.execute(query, place).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, node: str, name: str, json_value: Any) -> None:
        row = (self.key, node, name, json.dumps(json_value))
        with self._database.transaction() as connection:
            connection.execute("INSERT OR REPLACE INTO node_values VALUES (?, ?, ?, ?)", row)


def _digest(text: str) -> bytes:
    """Inputs and item keys may hold tokens, and be of any length."""
    from hashlib import sha256

    return sha256(text.encode(errors="surrogatepass")).digest()[:16]


def _flow_number(connection: Connection, flow_id: str, path: str) -> int:
    def numbers(of_id: str) -> dict[str, int]:
        return dict(connection.execute("SELECT path, number FROM flows WHERE id = ? ORDER BY number", (of_id,)))

    known = numbers(flow_id)
    if path in known:
        return known[path]
    if known and not path:
        return next(iter(known.values()))
    moved = (number for old_path, number in known.items() if flow_id and not os.path.exists(old_path))
    # A file typed by hand has no id until the studio first saves it.
    number = numbers("").get(path) or next(moved, None)
    claim = "INSERT OR REPLACE INTO flows VALUES (?, ?, ?)"
    return connection.execute(claim, (number, flow_id, path)).lastrowid or 0
