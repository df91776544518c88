"""Knowing a flow again that has neither an id nor a file, such as one that a script builds at each start.

One script may run like flows that must not share what they have seen, such as one for each topic. So each setting
counts towards the key, and a flow takes over another's state only when the script's text has changed.
"""

import json
import os
import re
import sys
from collections.abc import Set
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from pipeloom.engine.checking.plan import Plan
from pipeloom.engine.declaring.shapes import Role
from pipeloom.engine.flow.model import Flow, Node
from pipeloom.engine.state.state import copy_state
from pipeloom.engine.state.tables import Tables, digest, new_id, one

CHANGED = (
    "this flow is not saved, and with these settings it remembers nothing yet. "
    "To keep one state whatever its settings, give it an id."
)


class Known(msgspec.Struct):
    """A flow that the script has run. All that tells of its settings is a digest, as they may hold tokens."""

    version: str
    """Of the script, when it last ran the flow."""
    sources: set[str]
    settings: set[str]
    since: str
    heir: str = ""
    """The key of the flow that it was edited into."""


def unsaved_key(flow: Flow) -> str:
    return _digest([_program(), flow])


def starts_afresh(tables: Tables, plan: Plan) -> bool:
    """Give an edited flow the state that it had. True if there is none, though the script knows a flow like it."""
    flow, program = plan.flow, _program()
    table, key, version = f"unsaved {_digest(program)}", unsaved_key(flow), _version_of(program)
    stored = one(tables, table, key.encode())
    before = msgspec.json.decode(stored, type=Known) if stored else None
    settings = {_digest([id, part]) for id, node in flow.nodes.items() for part in _parts([node.label, _lasting(node)])}
    now = Known(version, _sources(plan), settings, before.since if before else new_id())
    if before == now:
        return False
    entries = tables.get(table, tables.keys(table))
    known = {each.decode(): msgspec.json.decode(value, type=Known) for each, value in entries.items()}
    alike = {other: each for other, each in known.items() if each.sources & now.sources}
    earlier = [other for other, each in alike.items() if each.version != version and not each.heir]
    if before:  # it may be back because an edit was undone
        earlier = [other for other in earlier if other == before.heir]
    changes = {key: now}
    if earlier:
        old_key = min(earlier, key=lambda other: (-len(known[other].settings & settings), known[other].since))
        copy_state(tables, old_key, key)
        now.since = known[old_key].since
        for other, each in known.items():
            if other != key and old_key in (other, each.heir):
                changes[other] = msgspec.structs.replace(each, heir=key)
    tables.put(table, {other.encode(): msgspec.json.encode(each) for other, each in changes.items()})
    return bool(alike) and not (before or earlier)


def _program() -> str:
    """The running script, or for an interactive session its folder."""
    script = getattr(sys.modules["__main__"], "__file__", "")
    return os.path.realpath(script if os.path.isfile(script) else os.curdir)


@cache
def _version_of(program: str) -> str:
    return _digest(Path(program).read_bytes()) if os.path.isfile(program) else ""


def _sources(plan: Plan) -> set[str]:
    """Each address that the flow starts from, and each other node that it starts from."""
    found: set[str] = set()
    for step in plan.to_run():
        if not (step.gets_items or step.gives_value):
            read = (use.value for use in step.uses if use.shape.role is Role.SOURCE and use.shape.required)
            addresses: list[Any] = [value for value in read if isinstance(value, str)]
            found.update(map(_digest, addresses or [[step.node.type, step.node.label, _lasting(step.node)]]))
    return found


def _parts(value: Any) -> list[Any]:
    if isinstance(value, dict | list | tuple):
        return [part for each in (value.values() if isinstance(value, dict) else value) for part in _parts(each)]
    return [value]


def _digest(value: Any) -> str:
    return digest(json.dumps(value, default=_described, skipkeys=True)).hex()


def _described(value: Any) -> Any:
    if isinstance(value, Flow):
        nodes = value.nodes.items()
        return [value.wires, [[id, node.type, node.label, _lasting(node)] for id, node in nodes]]
    if isinstance(value, datetime) and value.microsecond:  # from the clock, and so another at each start
        return "a moment"
    # A set's order and an object's address differ from one process to the next.
    return sorted(map(repr, value)) if isinstance(value, Set) else re.sub(r" at 0x\w+", "", repr(value))


def _lasting(node: Node) -> Any:
    """Where all that a node is given is `items`, those are the run's data. Their fields tell their kind."""
    if list(node.settings) != ["items"]:
        return dict(node.settings)
    items = node.settings["items"]
    first = items[0] if isinstance(items, list | tuple) and items else None
    return sorted(map(str, first)) if isinstance(first, dict) else []
