"""Everything that outlasts a run: trust, stored replies, the state of flows, and their history."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pipeloom.engine.errors import InvalidFlow, Problem
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.services.http.cache import ReplyCache
from pipeloom.engine.state.history import PastRun, past_runs
from pipeloom.engine.state.home import state_folder
from pipeloom.engine.state.sqlite_tables import SqliteTables
from pipeloom.engine.state.state import State, flow_key
from pipeloom.engine.state.tables import Tables, one


def _state_file() -> Path:
    return state_folder() / "state.sqlite3"


class Store:
    """Any thread may use it. Trust and replies stay on this machine, even where the rest is `shared` with others."""

    def __init__(self, shared: Tables | None = None) -> None:
        self.replies = ReplyCache()
        self._local = SqliteTables(_state_file)
        self._unsaved = SqliteTables(lambda: ":memory:")
        self.tables: Tables = shared or self._local
        self.is_shared = shared is not None

    def grants(self, path: str) -> frozenset[str] | None:
        """The fingerprints that the user agreed to for the flow at `path`; None if it was never trusted."""
        # Every run asks, and one that keeps no state must work where the home folder is read-only.
        try:
            _state_file().stat()
        except OSError:
            return None
        value = one(self._local, "grants", os.fsencode(path))
        return frozenset(json.loads(value)) if value else None

    def grant(self, path: str, fingerprints: Iterable[str]) -> None:
        """Replaces what was granted before."""
        self._local.put("grants", {os.fsencode(path): json.dumps(sorted(fingerprints)).encode()})

    def revoke(self, path: str) -> None:
        self._local.put("grants", {}, remove=[os.fsencode(path)])

    def state(self, flow_id: str, path: Path | None, inputs: Mapping[str, Any]) -> State:
        """A flow with neither id nor path cannot be told from others, so its state lasts only until `close`."""
        tables = self.tables if flow_id or path else self._unsaved
        return State(tables, lambda: flow_key(tables, flow_id, path), inputs)

    def key_of(self, flow: Flow) -> str:
        """What names the flow in the tables, whatever its inputs."""
        return self.state(flow.id, flow.path, {}).flow

    def history(self, flow: Flow | None = None, limit: int = 50) -> list[PastRun]:
        """The latest runs of one flow or of all, the latest first."""
        return past_runs(self.tables, self.key_of(flow) if flow else None, limit)

    def close(self) -> None:
        self.replies.close()
        for tables in (self.tables, self._local, self._unsaved):
            tables.close()


def open_store(url: str | None = None) -> Store:
    """This machine's own store, or with a Redis URL the one that many share. The caller closes it."""
    if not url:
        return Store()
    if not url.startswith(("redis://", "rediss://", "unix://")):
        message = "a queue's URL starts with redis://, rediss:// or unix://. Give none to use this machine's own queue."
        raise InvalidFlow(Problem(message))
    from pipeloom.engine.state.redis_tables import RedisTables

    return Store(RedisTables(url))
