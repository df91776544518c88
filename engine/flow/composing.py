"""Builds flows in Python: calling a node type, and `a | b`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.engine.declaring.shapes import Shape, setting_name
from pipeloom.engine.flow.model import MAIN, Flow, Node, Wire, unused_id


def single(node_type: NodeType, arguments: tuple[Any, ...], keywords: Mapping[str, Any]) -> Flow:
    """A flow of one node, with whatever flows were given for its inputs and settings wired in."""
    names = iter(node_type.shape.parts)
    ports = [port for port in node_type.inputs if port != MAIN]
    given = {setting_name(name): value for name, value in keywords.items()}
    feeds: list[tuple[Flow, str]] = [(given.pop(port), port) for port in ports if port in given]
    takes_flow = any(part.kind == "flow" for part in node_type.shape.parts.values())
    for argument in arguments:
        if isinstance(argument, Flow) and node_type.needs_items and not (takes_flow or _gives_value(argument)):
            feeds.append((argument, ports.pop() if ports else MAIN))
        elif (name := next(names, None)) is None or name in given:
            raise TypeError(f"{node_type.name}() got too many arguments, or one of them twice")
        else:
            given[name] = argument
    settings = _without_flows(given, node_type.shape, "", feeds)
    id = node_type.name
    flow = Flow({id: Node(id, settings, declared=node_type)}, ends=(id, id))
    for feed, port in feeds:
        flow, (_, tail) = _include(flow, feed)
        flow = replace(flow, wires=(*flow.wires, Wire(tail, id, MAIN, port)))
    return flow


def _without_flows(raw: Any, shape: Shape | None, path: str, feeds: list[tuple[Flow, str]]) -> Any:
    """The settings with None in place of each flow that stands for a wire."""
    if shape is None or shape.kind == "flow":
        return raw
    if isinstance(raw, Flow):
        feeds.append((raw, path.rstrip(".")))
        return None
    if isinstance(raw, Mapping):
        return {key: _without_flows(part, shape.at(str(key)), f"{path}{key}.", feeds) for key, part in raw.items()}
    if isinstance(raw, list | tuple) and shape.kind == "list":
        return [_without_flows(part, shape.element, f"{path}{index}.", feeds) for index, part in enumerate(raw)]
    return raw


def chain(first: Flow, second: Flow) -> Flow:
    """`first | second`. A flow on the left of several chains is one shared stream; one on the right is copied."""
    head = _ends(second)[0]
    fed = second.downstream(head)
    copy = replace(second, nodes={id: replace(node) if id in fed else node for id, node in second.nodes.items()})
    start, tail = _ends(first)
    flow, (head, end) = _include(first, copy)
    return replace(flow, wires=(*flow.wires, Wire(tail, head)), ends=(start, end))


def _gives_value(flow: Flow) -> bool:
    step = make_plan(flow).steps.get(_ends(flow)[1])
    return bool(step and step.gives_value)


def _ends(flow: Flow) -> tuple[str, str]:
    if flow.ends:
        return flow.ends
    plan = make_plan(flow, takes_items=True).raise_errors()
    head = next((step.id for step in plan.steps.values() if step.takes_outer_items), next(iter(plan.steps)))
    return head, plan.result or list(plan.steps)[-1]


def _include(flow: Flow, other: Flow) -> tuple[Flow, tuple[str, str]]:
    """Add the other flow's nodes under free ids, but for those that are already there. Also gives its ends' ids."""
    nodes = dict(flow.nodes)
    is_apart = set(map(id, other.nodes.values())).isdisjoint(map(id, nodes.values()))
    present = {} if is_apart else {id(node): name for name, node in nodes.items()}
    ids = {}
    for name, node in other.nodes.items():
        ids[name] = present.get(id(node)) or unused_id(name, nodes)
        nodes[ids[name]] = node
    wires = [
        wire._replace(source=ids[wire.source], target=ids[wire.target])
        for wire in other.wires
        if id(other.nodes[wire.target]) not in present
    ]
    head, tail = _ends(other)
    return replace(flow, nodes=nodes, wires=(*flow.wires, *wires), path=flow.path or other.path), (ids[head], ids[tail])
