"""What one flow, with one set of inputs, remembers from run to run."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pipeloom.engine.state.dates import first_seen
from pipeloom.engine.state.seen import SeenSet
from pipeloom.engine.state.tables import Tables, digest, new_id, one

SHARED = "shared "
"""Starts the name of a shared set's table, and of its lock."""
CARRIED = "state:"
"""Starts the id of an exported flow, and is followed by the key of the flow that it was made from."""


class Memory(NamedTuple):
    """One part of a flow's state, as the user sees it."""

    inputs: str
    """Tells one set of inputs from another. The inputs themselves are not stored."""
    node: str
    kind: str
    entries: int
    table: str
    turn: str
    shared_as: str = ""

    def is_of(self, node: str | None) -> bool:
        return node in (None, self.node.partition("/")[0])


class State:
    def __init__(self, tables: Tables, flow: Callable[[], str], inputs: Mapping[str, Any]) -> None:
        self._tables, self._flow, self._inputs = tables, flow, dict(inputs)
        self.given = self._inputs
        """Those of the inputs that were not left to their defaults."""
        self.may_store = False

    @cached_property
    def flow(self) -> str:
        """Names the flow in the store. Found on first use, as a preview may need none."""
        return self._flow()

    @cached_property
    def inputs(self) -> str:
        return _digest_of(self._inputs)

    @cached_property
    def key(self) -> str:
        """If an edit of a default has led to a state that is empty, it takes over from the one that was in use."""
        key, given = f"{self.flow} {self.inputs}", _digest_of(self.given)
        table = f"inputs {self.flow}"
        before = (one(self._tables, table, given.encode()) or b"").decode() or f"{self.flow} {given}"
        if before == key:
            return key
        is_empty = not self._tables.sizes(f"state {key} ")
        if not self.may_store:
            return before if is_empty else key
        if is_empty:
            copy_state(self._tables, before, key)
        self._tables.put(table, {given.encode(): key.encode()})
        return key

    @property
    def turn(self) -> str:
        """The lock that a run holds."""
        return f"run {self.flow} {self.inputs}"

    def first_seen(
        self, node: str, keys: Sequence[str], times: Sequence[datetime | None] = (), *, record: bool = True
    ) -> list[datetime]:
        """When the node first asked about each key. A new one gets its time in `times`, or else now."""
        return first_seen(self._tables, self._table("dates", node), keys, times, record)

    def seen(self, node: str, shared_as: str = "") -> SeenSet:
        """The node's own set, or the one that all flows share under a name."""
        return SeenSet(self._tables, SHARED + shared_as if shared_as else self._table("seen", node))

    def get(self, node: str, name: str) -> Any:
        """What `put` stored, or None."""
        return json.loads(one(self._tables, self._table("values", node), name.encode()) or "null")

    def put(self, node: str, name: str, json_value: Any) -> None:
        self._tables.put(self._table("values", node), {name.encode(): json.dumps(json_value).encode()})

    def kept(self, node: str) -> tuple[bytes | None, dict[str, Any] | None]:
        """A version to hand to `keep`, and what that stored."""
        from pipeloom.engine.state.encoding import decode

        version = one(self._tables, self._table("kept", node), b"")
        return version, decode(version) if version else None

    def keep(self, node: str, version: bytes | None, content: dict[str, Any]) -> bool:
        """Store an object with "items", unless another run has stored one since `kept` gave this version."""
        from pipeloom.engine.state.encoding import encode

        new = encode(content)
        return version == new or self._tables.swap(self._table("kept", node), b"", version, new)

    def memories(self, shared_sets: Mapping[str, str] | None = None) -> Iterator[Memory]:
        """All that the flow remembers, with any inputs. `shared_sets` gives each node's name for the set it shares."""
        prefix = f"state {self.flow} "
        for table, size in self._tables.sizes(prefix).items():
            inputs, kind, node = table.removeprefix(prefix).split(" ", 2)
            turn = f"run {self.flow} {inputs}"
            while kind == "queued":  # the state of a flow that is written inside the node that queues it
                outer, _, rest = node.partition("/ ")
                own_inputs, kind, inner = rest.split(" ", 2)
                turn, node = f"run {table.removeprefix('state ').removesuffix(rest)}{own_inputs}", f"{outer}/{inner}"
            if kind == "kept":
                size = len(json.loads(one(self._tables, table, b"") or "{}").get("items", ()))
            yield Memory(inputs, node, kind, size, table, turn)
        for node, name in (shared_sets or {}).items():
            if size := self._tables.sizes(SHARED + name).get(SHARED + name, 0):
                yield Memory("", node, "seen", size, SHARED + name, SHARED + name, name)

    def _table(self, kind: str, node: str) -> str:
        return f"state {self.key} {kind} {node}"


def _digest_of(inputs: Mapping[str, Any]) -> str:
    return digest(json.dumps(inputs, sort_keys=True, default=str)).hex()


def copy_state(tables: Tables, old_key: str, new_key: str) -> None:
    """Add all that is remembered under one key, a flow's or a state's, to what is under another."""
    for table in tables.sizes(f"state {old_key} "):
        tables.put(table.replace(old_key, new_key, 1), tables.get(table, tables.keys(table)))


def flow_key(tables: Tables, flow_id: str, file: Path | None) -> str:
    """The same after an edit or a move. A flow whose id is also at another path that still exists is a copy."""
    if flow_id.startswith(CARRIED) and (carried := flow_id.removeprefix(CARRIED)).isalnum():
        return carried
    path, table = os.fsencode(os.path.realpath(file)) if file else b"", f"flows {flow_id}"
    if key := one(tables, table, path):
        return key.decode()
    known = tables.get(table, tables.keys(table)) if flow_id else {}
    if known and not path:
        return min(known.values()).decode()
    # A file typed by hand has no id until the studio first saves it.
    earlier = [("flows ", path, one(tables, "flows ", path))] if flow_id else []
    earlier += [(table, old_path, key) for old_path, key in known.items() if not os.path.exists(old_path)]
    old_table, old_path, key = next((each for each in earlier if each[2]), ("", b"", None))
    taken = tables.add(table, {path: key or new_id().encode()})[path]
    if key and (old_table, old_path) != (table, path):
        tables.put(old_table, {}, remove=[old_path])
    return taken.decode()
