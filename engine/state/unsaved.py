"""Knowing a flow again that has neither an id nor a file, such as one that a script builds at each start."""

import json
import os
import re
import sys
from collections.abc import Set
from typing import Any

from pipeloom.engine.flow.model import Flow, Node
from pipeloom.engine.state.tables import Tables, digest

CHANGED = (
    "this flow is not saved, so it is known by its settings, and with these it remembers nothing yet. "
    "To keep its state when they change, save it, or give it an id."
)


def unsaved_key(flow: Flow) -> str:
    """Every setting counts. Two flows that were taken for one would each withhold the other's items."""
    return digest(json.dumps([_program(), flow], default=_described, skipkeys=True)).hex()


def is_changed(tables: Tables, flow: Flow) -> bool:
    """Whether the program has run these nodes before, but never with these settings. The flow is known from now on."""
    table, key = f"unsaved {digest(repr([_program(), list(flow.nodes)])).hex()}", unsaved_key(flow).encode()
    if tables.get(table, [key]):
        return False
    tables.put(table, {key: b""})
    return len(tables.keys(table)) > 1


def _program() -> str:
    """The running script, or for an interactive session its folder."""
    script = getattr(sys.modules["__main__"], "__file__", "")
    return os.path.realpath(script if os.path.isfile(script) else os.curdir)


def _described(value: Any) -> Any:
    if isinstance(value, Flow):
        nodes = value.nodes.items()
        return [value.wires, [[id, node.type, node.label, _lasting(node)] for id, node in nodes]]
    # A set's order and an object's address differ from one process to the next.
    return sorted(map(repr, value)) if isinstance(value, Set) else re.sub(r" at 0x\w+", "", repr(value))


def _lasting(node: Node) -> Any:
    """Where all that a node is given is `items`, those are the run's data. Their fields tell their kind."""
    if list(node.settings) != ["items"]:
        return dict(node.settings)
    items = node.settings["items"]
    first = items[0] if isinstance(items, list | tuple) and items else None
    return sorted(map(str, first)) if isinstance(first, dict) else []
