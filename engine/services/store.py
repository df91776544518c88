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
from pipeloom.engine.state.unsaved import unsaved_key


def _state_file() -> Path:
    return state_folder() / "state.sqlite3"


class Store:
    """Any thread may use it. Trust and replies stay on this machine, even where the rest is `shared` with others."""

    def __init__(self, shared: Tables | None = None) -> None:
        self.replies = ReplyCache()
        self._local = SqliteTables(_state_file)
        self._lent: dict[str, frozenset[str]] = {}
        self.tables: Tables = shared or self._local
        self.is_shared = shared is not None

    def grants(self, path: str) -> frozenset[str] | None:
        """The fingerprints that the user agreed to for the flow at `path`; None if it was never trusted."""
        lasting, lent = self._lasting_grants(path), self._lent.get(path)
        return lasting if lent is None else lent.union(lasting or ())

    def _lasting_grants(self, path: str) -> frozenset[str] | None:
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

    def lend(self, path: str, fingerprints: Iterable[str]) -> None:
        """Grant these too, but only to the users of this object."""
        self._lent[path] = frozenset(fingerprints)

    def revoke(self, path: str) -> None:
        self._local.put("grants", {}, remove=[os.fsencode(path)])

    def state(self, flow_id: str, path: Path | None, inputs: Mapping[str, Any]) -> State:
        """Of a flow that has an id or a path."""
        return State(self.tables, lambda: flow_key(self.tables, flow_id, path), inputs)

    def state_of(self, flow: Flow, inputs: Mapping[str, Any]) -> State:
        if flow.id or flow.path:
            return self.state(flow.id, flow.path, inputs)
        return State(self.tables, lambda: unsaved_key(flow), inputs)

    def key_of(self, flow: Flow) -> str:
        """What names the flow in the tables, whatever its inputs."""
        return self.state_of(flow, {}).flow

    def history(self, flow: Flow | None = None, limit: int = 50) -> list[PastRun]:
        """The latest runs of one flow or of all, the latest first."""
        return past_runs(self.tables, self.key_of(flow) if flow else None, limit)

    def close(self) -> None:
        self.replies.close()
        for tables in (self.tables, self._local):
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
