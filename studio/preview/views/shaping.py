"""Edits made from the data. Each extends the node that is there, or splices in a new one."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from pipeloom.engine.checking.plan import Plan
from pipeloom.engine.fields import as_text
from pipeloom.engine.flow.model import AFTER, MAIN, Flow, Node, Wire, unused_id
from pipeloom.engine.templates.template import template_in
from pipeloom.nodes.machinery.values.comparing import is_missing
from pipeloom.studio.document.edits import make_room
from pipeloom.studio.document.layout.geometry import ROW
from pipeloom.studio.document.layout.places import free_place, placed, positions
from pipeloom.studio.document.settings import keep_rows, set_setting, setting_at
from pipeloom.studio.preview.messages import Slice


class Change(NamedTuple):
    node: Node
    """The node that does it."""
    extend: Callable[[Flow, str], Flow | None]
    """Makes a node of that type do it too; None if that one cannot."""


def _appended(flow: Flow, id: str, setting: str, row: Any) -> Flow:
    rows = setting_at(flow, id, (setting,))
    return flow if row in rows else set_setting(flow, id, (setting,), [*rows, row])


def keeping(field: str, value: Any, *, alike: bool) -> Change:
    """Keep the items that are alike in this value, or those that are not."""

    def rule(alike: bool) -> dict[str, Any]:
        if is_missing(value):
            return {"field": field, "op": "missing" if alike else "exists"}
        written = value if type(value) in (int, bool) else as_text(value)
        return {"field": field, "op": "is" if alike else "is_not", "value": written}

    def extend(flow: Flow, id: str) -> Flow | None:
        keeps = setting_at(flow, id, ("mode",)) == "keep"
        # What the filter rejects goes on elsewhere, and must not grow.
        if any(wire.source == id and wire.source_port for wire in flow.wires):
            return None
        match = "all" if keeps else "any"
        if len(setting_at(flow, id, ("rules",))) > 1 and setting_at(flow, id, ("match",)) != match:
            return None
        return _appended(set_setting(flow, id, ("match",), match), id, "rules", rule(alike == keeps))

    return Change(Node("filter", {"rules": [rule(alike)]}), extend)


def sorting(field: str, *, descending: bool) -> Change:
    key = {"field": field, **({"descending": True} if descending else {})}

    def extend(flow: Flow, id: str) -> Flow:
        keys = setting_at(flow, id, ("by",))
        others = [place for place, each in enumerate(keys) if each.get("field") != field]
        return keep_rows(set_setting(flow, id, ("by",), [*keys, key]), id, ("by",), [len(keys), *others])

    return Change(Node("sort", {"by": [key]}), extend)


def renaming(field: str, to: str) -> Change:
    def extend(flow: Flow, id: str) -> Flow | None:
        # Every rule reads the item as it came in, so a new one must not depend on what another does.
        rules = setting_at(flow, id, ("rules",))
        names = [rule.get(part) for rule in rules for part in ("field", "to")]
        if "." in as_text([field, to, *names]) or to in names or names.count(field) > 1 or field in names[::2]:
            return None
        if field in names:
            return set_setting(flow, id, ("rules", names.index(field) // 2, "to"), to)
        return _appended(flow, id, "rules", {"field": field, "to": to})

    return Change(Node("rename", {"rules": [{"field": field, "to": to}]}), extend)


def dropping(field: str) -> Change:
    def extend(flow: Flow, id: str) -> Flow | None:
        fields = setting_at(flow, id, ("fields",))
        if setting_at(flow, id, ("mode",)) == "drop":
            return _appended(flow, id, "fields", field)
        others = [place for place, each in enumerate(fields) if each != field]
        return keep_rows(flow, id, ("fields",), others) if 0 < len(others) < len(fields) else None

    return Change(Node("select_fields", {"fields": [field], "mode": "drop"}), extend)


def applied(flow: Flow, plan: Plan, slice: Slice, change: Change) -> tuple[Flow, str]:
    """The flow with the change made to the items of the slice, and the node that makes it."""
    step = plan.steps[slice.node]
    if slice.side == "in" or step.type.role == "output" or step.type.kind == "sink":
        cut = [wire for wire in flow.wires if (wire.target, wire.target_port) == (step.id, MAIN)]
        sources = [(wire.source, wire.source_port) for wire in cut]
        is_private = all(wire in cut for wire in flow.wires if (wire.source, wire.source_port) in sources)
        onward = [Wire("", step.id)]
    else:
        sources, is_private = [(step.id, slice.port)], True
        leaving = (wire for wire in flow.wires if (wire.source, wire.source_port) == sources[0])
        onward = cut = [wire for wire in leaving if wire.target_port != AFTER]
    if len(sources) == 1 and is_private and sources[0][1] == MAIN:
        id = sources[0][0]
        if _can_extend(flow, plan, id, change.node.type) and (extended := change.extend(flow, id)):
            return extended, id
    id = unused_id(change.node.type, flow.nodes)
    # A wire keeps its turn among those into an input.
    moved = {old: new._replace(source=id, source_port=MAIN) for old, new in zip(cut, onward, strict=False)}
    wires = [moved.get(wire, wire) for wire in flow.wires if wire in moved or wire not in cut]
    wires += [Wire(source, id, port) for source, port in sources]
    wires += [] if cut else [wire._replace(source=id) for wire in onward]
    places = positions(flow)
    x, y = max((places[source] for source, _ in sources), key=lambda place: place[1], default=places[step.id])
    place = (x, y + ROW) if cut else free_place(flow, (x, y + ROW))
    spliced = replace(flow, nodes={**flow.nodes, id: change.node}, wires=tuple(wires))
    return make_room(placed(spliced, {id: place}), [id]), id


def _can_extend(flow: Flow, plan: Plan, id: str, type: str) -> bool:
    """Not one with a mistake, nor one whose mode or whole list comes by wire or template."""
    if id not in plan.steps or id in plan.blocked or flow.nodes[id].type != type:
        return False
    is_computed = any(template_in(each) is not None for each in flow.nodes[id].settings.values())
    return not is_computed and all(path.endswith(".value") for path in plan.steps[id].wired)
