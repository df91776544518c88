"""Which ports a node shows, and which wires may be made."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from pipeloom.engine.checking.plan import Plan
from pipeloom.engine.checking.step import Step
from pipeloom.engine.declaring.library import library
from pipeloom.engine.flow.model import AFTER, MAIN, Flow, Node, Wire
from pipeloom.studio.document.settings import CONTAINERS, Address, dotted, walk


class Ports(NamedTuple):
    inputs: tuple[str, ...]
    settings: tuple[str, ...]
    """The settings that have a wire, and `after` if that has one."""
    outputs: tuple[str, ...]


def ports_of(node: Node, incoming: Iterable[Wire], outgoing: Iterable[Wire]) -> Ports:
    """Every wire gets a port to hang on, even a wrong one or one of an unknown node."""
    node_type = library.type_of(node)
    inputs = node_type.inputs if node_type else (MAIN,)
    outputs = node_type.output_ports(node.settings) if node_type else (MAIN,)
    if node_type and node_type.role == "output":
        outputs = ()
    wired = dict.fromkeys(wire.target_port for wire in incoming if wire.target_port not in inputs)
    return Ports(inputs, tuple(wired), tuple(dict.fromkeys((*outputs, *(wire.source_port for wire in outgoing)))))


def port_label(port: str) -> str:
    """A port's name as people read it, with rows counted from 1."""
    words = (f" {int(part) + 1}" if part.isdecimal() else f" › {part}" for part in port.split("."))
    return "".join(words).removeprefix(" › ").replace("_", " ") or "items"


def gives_value(plan: Plan, id: str) -> bool:
    return id in plan.steps and plan.steps[id].gives_value


def wires_in_effect(flow: Flow, wire: Wire) -> list[Wire]:
    """The wires that a run has in its place: they go past disabled nodes."""

    def is_passed(id: str, port: str, seen: frozenset[str]) -> bool:
        return port == MAIN and id not in seen and id in flow.nodes and flow.nodes[id].disabled

    def firsts(start: Wire, seen: frozenset[str]) -> list[Wire]:
        if not is_passed(id := start.source, start.source_port, seen):
            return [start]
        before = (each for each in flow.wires if each.target == id and each.target_port == MAIN)
        return [first for each in before for first in firsts(each, seen | {id})] or [start]

    def lasts(start: Wire, seen: frozenset[str]) -> list[Wire]:
        if not is_passed(id := start.target, start.target_port, seen):
            return [start]
        after = (each for each in flow.wires if each.source == id and each.source_port == MAIN)
        return [last for each in after for last in lasts(each, seen | {id})] or [start]

    ends = product(firsts(wire, frozenset()), lasts(wire, frozenset()))
    return [Wire(first.source, last.target, first.source_port, last.target_port) for first, last in ends]


def refusal(flow: Flow, plan: Plan, wire: Wire) -> str:
    """Why the wire cannot be made; empty if it can."""
    if wire.source in flow.downstream(wire.target):
        return "That wire would make a cycle."
    if wire in flow.wires:
        return "That wire is already there."
    node, source = flow.nodes[wire.target], plan.steps.get(wire.source)
    if (node_type := library.type_of(node)) is None:
        return ""
    if source and wire.target_port in node_type.inputs and source.type.works_per_item:
        source = None  # a value node gives items as soon as it gets some, so either end may be wired first
    shape = node_type.shape.at(wire.target_port)
    if shape and (shape.about.fixed or shape.kind == "flow"):
        return "That setting takes no wire."
    problem = Step(wire.target, node, node_type).connect(wire, source)
    return str(problem) if problem else ""


def open_ports(flow: Flow, plan: Plan, source: str, source_port: str, target: str, *, rare: bool) -> list[str]:
    """Where on the target a wire from this output could end. With `rare`, also advanced settings and `after`."""
    node = flow.nodes[target]
    node_type = library.type_of(node)
    ports = list(node_type.inputs if node_type else (MAIN,))
    if node_type and gives_value(plan, source):
        if not (rare or node_type.main_setting):
            ports = []
        folded: set[Address] = set()
        for address, shape, _ in walk(node_type.shape, dict(node.settings)):
            if not rare and (shape.about.advanced or address[:-1] in folded):
                folded.add(address)
            elif shape.kind not in CONTAINERS and address != (node_type.main_setting,):
                ports.append(dotted(address))
    if rare:
        ports.append(AFTER)
    wires = (Wire(source, target, source_port, port) for port in ports)
    return [wire.target_port for wire in wires if not refusal(flow, plan, wire)]


def connect(flow: Flow, wire: Wire, instead_of: Wire | None = None) -> Flow:
    """A setting takes one wire, so its old one goes. A moved wire keeps its turn among those into an input."""
    node_type = library.type_of(flow.nodes[wire.target])
    is_single = node_type and node_type.shape.at(wire.target_port)
    wires = [wire if each == instead_of else each for each in flow.wires] if instead_of else [*flow.wires, wire]
    kept = (each for each in wires if each == wire or not is_single or each.ends[1] != wire.ends[1])
    return replace(flow, wires=tuple(kept))
