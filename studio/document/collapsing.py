"""Folds some nodes into one `flow` node, and unfolds one, without changing what the flow gives."""

from collections.abc import Collection
from dataclasses import replace

from pipeloom.engine.checking.plan import Plan, make_plan
from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.flow.file import flow_from_data
from pipeloom.engine.flow.model import AFTER, MAIN, Flow, Node, Wire, unused_id
from pipeloom.studio.document.clipping import Insertion, inserted, part_of
from pipeloom.studio.document.edits import all_enabled, make_room, remove
from pipeloom.studio.document.layout.places import placed, positions
from pipeloom.studio.document.layout.tidying import tidy
from pipeloom.studio.document.settings import as_setting
from pipeloom.studio.document.wiring import gives_value

EDGE_TYPES = ("input", "incoming", "output")
"""These are how a flow meets its caller, so they stay in the flow that they are in."""


def collapse(flow: Flow, selection: Collection[str]) -> tuple[Flow, str]:
    """Also gives the new node's id. Raises PipeloomError if one node cannot stand for these."""
    ids = {id for id in selection if flow.nodes[id].type not in EDGE_TYPES}
    if not ids:
        raise PipeloomError("Select the nodes to collapse. Inputs and outputs stay where they are.")
    if (flow.downstream(*ids) & flow.upstream(*ids)) - ids:
        raise PipeloomError("A wire leaves the selection and comes back. Select the nodes on its way too.")
    plan, id = make_plan(all_enabled(flow)), unused_id("flow", flow.nodes)
    _check_memory(plan, ids)
    inner = _Inner(flow, ids, id)
    entering = [wire for wire in flow.wires if wire.target in ids and wire.source not in ids]
    values = [wire for wire in entering if gives_value(plan, wire.source) and wire.target_port != AFTER]
    inner.take_values(plan, values)
    inner.take_items([wire for wire in entering if wire not in values and wire.target_port != AFTER])
    inner.give_items(plan)
    waits = [wire._replace(target=id) for wire in entering if wire.target_port == AFTER]
    outside = (
        wire._replace(source=id, source_port=MAIN) if wire.source in ids else wire
        for wire in flow.wires
        if wire.target not in ids
    )
    nodes = {key: node for key, node in flow.nodes.items() if key not in ids} | {id: inner.node()}
    folded = replace(flow, nodes=nodes, wires=(*outside, *inner.feeds, *dict.fromkeys(waits)))
    folded = placed(folded, {id: min((positions(flow)[each] for each in ids), key=lambda place: place[::-1])})
    _check_same(make_plan(flow), make_plan(folded), ids, id)
    return folded, id


class _Inner:
    """The sub-flow in the making, and `feeds`, the wires into the node that will hold it."""

    def __init__(self, outer: Flow, ids: set[str], id: str) -> None:
        self._outer, self._ids, self._id = outer, ids, id
        self._nodes = {key: node for key, node in outer.nodes.items() if key in ids}
        self._wires = [wire for wire in outer.wires if wire.target in ids]
        self._inputs: dict[str, str] = {}
        self.feeds: list[Wire] = []

    def take_values(self, plan: Plan, wires: list[Wire]) -> None:
        names = {step.id: name for name, step in plan.inputs.items()}
        steps = (plan.steps[id] for id in self._nodes if id in plan.steps)
        read = [
            plan.inputs[name].id for step in steps for name, _ in step.template_keys("inputs") if name in plan.inputs
        ]
        for source, port in dict.fromkeys([*((id, MAIN) for id in read), *((w.source, w.source_port) for w in wires)]):
            name = names.get(source) or unused_id(source, {*plan.inputs, *self._inputs})
            self._inputs[name] = ""
            stand_in = self._add(source, Node("input", {"name": name, "kind": "any"}))
            self.feeds.append(Wire(source, self._id, port, f"inputs.{name}"))
            self._redirect([wire for wire in wires if (wire.source, wire.source_port) == (source, port)], stand_in)

    def take_items(self, wires: list[Wire]) -> None:
        by_port: dict[str, list[Wire]] = {}
        for wire in wires:
            by_port.setdefault(wire.ends[1], []).append(wire)
        if len({tuple(wire.ends[0] for wire in some) for some in by_port.values()}) > 1:
            raise PipeloomError(
                "A sub-flow takes one stream, but several enter the selection. Select their sources too."
            )
        incoming = self._add("incoming", Node("incoming")) if wires else ""
        for end, (first, *rest) in by_port.items():
            turns = [turn for turn, wire in enumerate(w for w in self._wires if w.ends[1] == end) if wire in wires]
            if turns[-1] - turns[0] > len(rest):
                raise PipeloomError(f'The items of "{first.target}" would change their order. Select its sources too.')
            self._wires = [wire for wire in self._wires if wire not in rest]
            self._redirect([first], incoming)
        self.feeds += [Wire(wire.source, self._id, wire.source_port) for wire in next(iter(by_port.values()), [])]

    def give_items(self, plan: Plan) -> None:
        leaving = [wire for wire in self._outer.wires if wire.source in self._ids and wire.target not in self._ids]
        exits = {(wire.source, wire.source_port) for wire in leaving}
        if plan.result in self._ids:
            exits.add((str(plan.result), MAIN))
        if len(exits) > 1:
            raise PipeloomError(
                "A sub-flow gives one stream, but several leave the selection. Select where they meet too."
            )
        if any(wire.target_port == AFTER for wire in leaving):
            raise PipeloomError("Another node waits for one in the selection. Select that node too.")
        for source, port in exits:
            if gives_value(plan, source):
                raise PipeloomError("A sub-flow gives items, not a value. Select the node that uses the value too.")
            self._wires.append(Wire(source, self._add("output", Node("output")), port))

    def node(self) -> Node:
        wires = tuple(wire for wire in self._wires if wire.source in self._nodes)
        flow = Flow(self._nodes, wires)
        written = as_setting(placed(flow, tidy(flow)))
        return Node("flow", {"flow": written} | ({"inputs": self._inputs} if self._inputs else {}), label="Sub-flow")

    def _add(self, wanted: str, node: Node) -> str:
        id = unused_id(wanted, {*self._nodes, *self._outer.nodes.keys() - {wanted}})
        self._nodes[id] = node
        return id

    def _redirect(self, wires: list[Wire], source: str) -> None:
        self._wires = [w._replace(source=source, source_port=MAIN) if w in wires else w for w in self._wires]


def _check_memory(plan: Plan, ids: Collection[str]) -> None:
    """What a node remembers is kept under its place in the flow."""
    for id in ids:
        if id in plan.steps and plan.steps[id].may & May.REMEMBER:
            raise PipeloomError(f'"{id}" would forget the items that it has seen, so it has to stay where it is.')


def _check_same(open: Plan, folded: Plan, ids: Collection[str], id: str) -> None:
    """Whether the same nodes run, on the same items. A flow with errors gives nothing that could change."""
    if open.errors:
        return
    if folded.errors:
        raise PipeloomError(f"That would break the flow: {folded.errors[0]}")
    inner = folded.steps[id].sub_plans["flow"]
    running = inner.needed if id in folded.needed else set()
    fed = MAIN in folded.steps[id].feeds
    if (
        folded.result != (id if open.result in ids else open.result)
        or {each for each in running if each in ids} != {each for each in open.needed if each in ids}
        or (fed and any(inner.steps[each].takes_outer_items for each in running if each in ids))
    ):
        raise PipeloomError("That would change what the flow gives. Wire the nodes on to an output first.")


def expand(flow: Flow, id: str) -> Insertion:
    """The nodes of a `flow` node's own sub-flow in its place. Raises PipeloomError if they cannot stand there."""
    node, plan = flow.nodes[id], make_plan(flow)
    step = plan.steps.get(id)
    if node.type != "flow" or not isinstance(node.settings.get("flow"), dict) or not step or not step.sub_plans:
        raise PipeloomError("Only a sub-flow that is kept inside this flow, and switched on, can be expanded.")
    inner, inner_plan = flow_from_data(node.settings["flow"]), step.sub_plans["flow"]
    ids = [key for key, each in inner.nodes.items() if each.type not in EDGE_TYPES]
    _check_memory(inner_plan, ids)
    entering = [wire for wire in flow.wires if wire.target == id]
    leaving = [wire for wire in flow.wires if wire.source == id]
    if any(wire.target_port == AFTER for wire in entering + leaving) or (leaving and not inner_plan.result):
        raise PipeloomError("Other nodes rely on when this sub-flow runs, so it cannot be expanded.")
    stand_ins = _stand_ins(plan, inner_plan, entering)
    part = part_of(inner, ids)
    # What follows is pushed down afterwards, so it must not push the new nodes aside now.
    result = inserted(remove(flow, [id]), replace(part, wires=()), positions(flow)[id], over=flow.downstream(id))
    new = result.ids

    def sources(source: str, port: str) -> list[Wire]:
        if source in new:
            return [Wire(new[source], "", port)]
        feeding = (wire for wire in inner.wires if wire.target == source and wire.target_port == MAIN)
        return stand_ins.get(source) or [each for wire in feeding for each in sources(wire.source, wire.source_port)]

    def onward(starts: list[Wire], target: str, port: str) -> list[Wire]:
        return [start._replace(target=target, target_port=port) for start in starts]

    wires = []
    for wire in flow.wires:
        if wire.target != id:
            wires += (
                onward(sources(str(inner_plan.result), MAIN), wire.target, wire.target_port)
                if wire in leaving
                else [wire]
            )
    for wire in inner.wires:
        wires += (
            onward(sources(wire.source, wire.source_port), new[wire.target], wire.target_port)
            if wire.target in new
            else []
        )
    for key in ids:
        wires += onward(stand_ins.get(key, []), new[key], MAIN)
    unfolded = replace(result.flow, wires=tuple(wires))
    if len(set(wires)) < len(wires) or (not plan.errors and make_plan(unfolded).errors):
        raise PipeloomError("Expanding it would change what the flow gives.")
    return result._replace(flow=make_room(unfolded, list(new.values())))


def _stand_ins(outer: Plan, inner: Plan, entering: list[Wire]) -> dict[str, list[Wire]]:
    """The outer wires that bring what each inner node gets from the caller."""
    items = [wire for wire in entering if wire.target_port == MAIN]
    found = {id: items for id, step in inner.steps.items() if step.takes_outer_items}
    read = {name for step in inner.steps.values() for name, _ in step.template_keys("inputs")}
    for name, step in inner.inputs.items():
        found[step.id] = wires = [wire for wire in entering if wire.target_port == f"inputs.{name}"]
        is_same = wires and name in outer.inputs and outer.inputs[name].id == wires[0].source
        if not wires or step.settings.get("kind") != "any" or (name in read and not is_same):
            raise PipeloomError(f'Its input "{name}" has no equal in this flow, so it cannot be expanded.')
    return found
