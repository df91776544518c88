"""Checks a whole flow, reporting every problem at once, and works out what a run has to do."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from msgspec import Struct

from pipeloom.engine.checking.calls import check_calls
from pipeloom.engine.checking.settings import UNKNOWN, Late, Preparer
from pipeloom.engine.checking.step import NO_INPUT, Step
from pipeloom.engine.declaring.library import library
from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.errors import InvalidFlow, PipeloomError, Problem, did_you_mean, explain
from pipeloom.engine.fields import ABSENT, find
from pipeloom.engine.flow.file import flow_from_data, load_flow
from pipeloom.engine.flow.model import MAIN, Flow, Wire, reachable
from pipeloom.engine.flow.schedule import schedule_problems

DEEPEST_NESTING = 20


class Plan(Struct, eq=False):
    flow: Flow
    steps: dict[str, Step] = {}
    """Every enabled node of a known type, each after those that feed it."""
    problems: list[Problem] = []
    inputs: dict[str, Step] = {}
    """The `input` nodes, by their names."""
    result: str | None = None
    """The node whose items the run gives."""
    needed: set[str] = set()
    """The nodes that a run runs."""
    blocked: set[str] = set()
    """The nodes that cannot run, for an error of their own or one upstream."""

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]

    @property
    def has_result(self) -> bool:
        return bool(self.result)

    @property
    def has_several_outputs(self) -> bool:
        """Whether it has no result only because none of its outputs was chosen."""
        return not self.result and sum(step.type.role == "output" for step in self.to_run()) > 1

    @property
    def has_effects(self) -> bool:
        return any(step.is_root for step in self.all_to_run())

    @property
    def acts(self) -> bool:
        """Whether a run writes, sends or uses up new items."""
        return any(step.is_root or step.may & May.CLAIM for step in self.all_to_run())

    @property
    def gives_only_new(self) -> bool:
        """Whether its result lacks what earlier runs gave, as after an Only New with no Keep Last."""
        return any(step.may & May.CLAIM for step in self._since_keeping())

    @property
    def keeps_handed_items(self) -> bool:
        """Whether it has a Keep Last, and what is handed to the flow reaches its result only through that."""
        steps = self._since_keeping()
        keepers = [step for step in steps if step.may & May.KEEP]
        return bool(keepers) and not any(step.takes_outer_items for step in steps if step not in keepers)

    def _since_keeping(self) -> list[Step]:
        """The result and what feeds it, as far back as any Keep Last."""
        passing = (step for step in self.steps.values() if not step.may & May.KEEP)
        feeders = reachable(filter(None, [self.result]), ((s.id, wire.source) for s in passing for wire in s.wires))
        return [self.steps[id] for id in feeders & self.steps.keys()]

    @property
    def waits(self) -> bool:
        slow = May.FETCH | May.SEND | May.COMMAND | May.CODE
        return any(step.may & slow or step.type.parallel is True for step in self.all_to_run())

    @property
    def appends(self) -> bool:
        writers = (step for step in self.all_to_run() if step.may & May.WRITE)
        return any(step.settings.get("append") or step.type.shape.at("database") for step in writers)

    def raise_errors(self) -> Plan:
        if self.errors:
            raise InvalidFlow(*self.errors)
        return self

    def to_run(self) -> list[Step]:
        return [step for id, step in self.steps.items() if id in self.needed]

    def all_to_run(self) -> Iterator[Step]:
        """All that a run runs, in sub-flows too."""
        for step in self.to_run():
            yield step
            for sub_plan in step.sub_plans.values():
                yield from sub_plan.all_to_run()

    def nested(self) -> Iterator[Plan]:
        """The plan and those of all its sub-flows, however deep."""
        yield self
        for step in self.steps.values():
            for sub_plan in step.sub_plans.values():
                yield from sub_plan.nested()

    def upstream(self, *ids: str) -> set[str]:
        """The nodes and all that they depend on, by wire or through a template that reads an input."""
        return reachable(ids, self._dependencies())

    def _dependencies(self) -> Iterator[tuple[str, str]]:
        yield from ((wire.target, wire.source) for wire in self.flow.wires if wire.source in self.flow.nodes)
        for step in self.steps.values():
            yield from ((step.id, self.inputs[key].id) for key, _ in step.template_keys("inputs") if key in self.inputs)


def make_plan(flow: Flow, node: str | None = None, *, takes_items: bool = False, within: tuple[Flow, ...] = ()) -> Plan:
    """`node` chooses the result. With `takes_items`, a node that lacks its input gets the items handed to the flow."""
    plan = Plan(flow.without(*(id for id, each in flow.nodes.items() if each.disabled)))
    wires_into: dict[str, list[Wire]] = {id: [] for id in plan.flow.nodes}
    for wire in plan.flow.wires:
        lost = [id for id in (wire.source, wire.target) if id not in wires_into]
        for id in lost:
            message = f'the wire from "{wire.source}" to "{wire.target}" names no node "{id}".'
            plan.problems.append(Problem(message + did_you_mean(id, wires_into)))
        if not lost:
            wires_into[wire.target].append(wire)
    for id in _in_order(wires_into, plan.problems):
        if node_type := library.type_of(plan.flow.nodes[id]):
            plan.steps[id] = Step(id, plan.flow.nodes[id], node_type)
            plan.problems += _check_step(plan, plan.steps[id], wires_into[id], takes_items, (*within, flow))
        else:
            name = plan.flow.nodes[id].type
            message = f'unknown node type "{name}".{did_you_mean(name, (each.name for each in library))}'
            plan.problems.append(Problem(message, id))
    plan.problems += [*_check_inputs(plan), *schedule_problems(flow)]
    broken = {problem.node for problem in plan.errors}
    plan.blocked = reachable(broken, ((source, target) for target, source in plan._dependencies()))
    _choose_what_runs(plan, node or (flow.ends[1] if flow.ends else None), only_upstream=bool(node))
    return plan


def _in_order(wires_into: dict[str, list[Wire]], problems: list[Problem]) -> Iterable[str]:
    sources = {id: dict.fromkeys(wire.source for wire in wires) for id, wires in wires_into.items()}
    while True:
        try:
            return list(TopologicalSorter(sources).static_order())
        except CycleError as error:
            cycle = error.args[1]
            problems.append(Problem(f"is part of a cycle ({' -> '.join(cycle)}): remove one of its wires", cycle[0]))
            del sources[cycle[1]][cycle[0]]


def _check_step(
    plan: Plan, step: Step, wires: list[Wire], takes_items: bool, within: tuple[Flow, ...]
) -> list[Problem]:
    kind = step.type
    problems = [problem for wire in wires if (problem := step.connect(wire, plan.steps.get(wire.source)))]
    instead = kind.instead_of_items
    if instead in step.wired or step.node.settings.get(instead) not in (None, ""):
        if MAIN in step.feeds:
            problems.append(Problem("is set, but items are wired in too: keep one of them", setting=instead))
    elif kind.needs_items and all(wire.target_port != MAIN for wire in wires):
        step.takes_outer_items = takes_items or kind.role == "incoming"
        if not (step.takes_outer_items or kind.stands_alone):
            problems.append(Problem(NO_INPUT, unfinished=True))
    elif kind.subject and step.node.settings.get("field") and all(wire.target_port != MAIN for wire in wires):
        step.takes_outer_items = takes_items
    unwired = (port for port in kind.inputs[1:] if port not in step.feeds)
    problems += [Problem(f'nothing is wired into "{port}"', unfinished=True) for port in unwired]
    wired = dict.fromkeys(step.wired, UNKNOWN)
    if kind.subject and step.gets_items and (step.node.settings.get("field") or "field" in wired):
        wired[kind.subject] = UNKNOWN
    elif kind.kind == "value" and not step.gives_value and not (step.node.settings.get("to") or "to" in wired):
        wants_field = kind.subject and not kind.shape.parts[kind.subject].about.typed_in
        problems.append(Problem("must be set when items are wired in", setting="field" if wants_field else "to"))
        wired |= {kind.subject: UNKNOWN} if kind.subject else {}
    per_item = kind.is_called_per_item and (
        step.gets_items or takes_items or (kind.needs_items and not kind.stands_alone)
    )
    sub_flow = partial(_plan_sub_flow, step, within, problems)
    preparer = Preparer(plan.flow.folder, wired, per_item=per_item, sub_flow=sub_flow)
    prepared = preparer.parts(kind.shape, step.node.settings)
    step.uses = preparer.uses
    step.settings = {name: value for name, value in prepared.items() if not isinstance(value, Late)}
    if takes_items and not step.gets_items and any(getattr(use.value, "per_item", False) for use in step.uses):
        step.takes_outer_items = True
    problems += preparer.problems
    problems += [Problem("is wired, but has no such row", setting=path) for path in wired.keys() - preparer.reached]
    step.may = kind.abilities(step.node.settings)
    if not step.may & May.SECRETS:
        problems += [Problem("cannot use a secret", setting=path) for _, path in step.template_keys("secrets")]
    for sub_plan in step.sub_plans.values():
        for sub_step in sub_plan.to_run():
            step.may |= sub_step.may
    problems += check_calls(step) if step.sub_plans else ()
    problems += kind.check_uses(step.uses) if kind.check_uses else ()
    try:
        problems += (kind.check and kind.check(step.settings)) or ()
    except PipeloomError as error:
        problems.append(Problem(explain(error), setting=error.setting))
    return [
        replace(problem, node=problem.node or step.id, unfinished=problem.unfinished or _is_empty(step, wires, problem))
        for problem in problems
    ]


def _is_empty(step: Step, wires: list[Wire], problem: Problem) -> bool:
    """Whether the error is about a setting that holds nothing yet."""
    shape = step.type.shape.at(problem.setting)
    if not shape or problem.severity != "error" or any(wire.target_port == problem.setting for wire in wires):
        return False
    written = find(step.node.settings, problem.setting)
    return shape.required or not shape.default if written in (ABSENT, None) else written in ("", [])


def _plan_sub_flow(step: Step, within: tuple[Flow, ...], problems: list[Problem], path: str, raw: Any) -> Plan:
    outer = within[-1]
    if isinstance(raw, str | Path):
        if (outer.folder / raw).exists() and not (outer.folder / raw).is_file():  # a pipe or a device may never end
            raise PipeloomError(f"{raw} is not a file")
        flow = load_flow(outer.folder / raw)
        if flow.path and any(each.path and each.path.resolve() == flow.path.resolve() for each in within):
            raise PipeloomError(f"{flow.path.name} would run itself: a flow cannot contain itself")
    elif isinstance(raw, Flow | dict):
        flow = raw if isinstance(raw, Flow) else flow_from_data(raw)
        flow = replace(flow, path=flow.path or outer.path)
    else:
        raise PipeloomError("must be the path of a flow file, or a flow")
    if len(within) >= DEEPEST_NESTING:
        raise PipeloomError(f"flows are nested more than {DEEPEST_NESTING} deep")
    plan = step.sub_plans[path] = make_plan(flow, takes_items=True, within=within)
    problems += [Problem(str(each), setting=path, severity=each.severity) for each in plan.problems]
    return plan


def _check_inputs(plan: Plan) -> Iterator[Problem]:
    for step in plan.steps.values():
        if step.type.role == "input":
            name = step.settings.get("name") or step.id
            if plan.inputs.setdefault(name, step) is not step:
                yield Problem(f'"{plan.inputs[name].id}" is already the input "{name}"', step.id, "name")
    for step in plan.steps.values():
        for name, path in step.template_keys("inputs"):
            if name not in plan.inputs:
                yield Problem(f'the flow has no input "{name}".{did_you_mean(name, plan.inputs)}', step.id, path)


def _choose_what_runs(plan: Plan, chosen: str | None, only_upstream: bool) -> None:
    nodes, steps = plan.flow.nodes, plan.steps
    edges = list(plan._dependencies())
    feeding = {source for _, source in edges}
    connected = feeding | {target for target, _ in edges}
    connected |= {id for id, step in steps.items() if step.takes_outer_items}
    alone = nodes.keys() - connected - {chosen} if len(nodes) > 1 else set()
    outputs = [id for id, step in steps.items() if step.type.role == "output" and id not in alone]
    roots = [id for id in nodes if id not in alone and (id not in steps or steps[id].is_root)]
    # Unlike sinks, a command and a request give something new.
    commands = [
        id
        for id, step in steps.items()
        if step.may & May.COMMAND or (step.may & May.SEND and step.type.kind == "source")
    ]
    if chosen and chosen not in nodes:
        plan.problems.append(Problem(f'the flow has no node "{chosen}".{did_you_mean(chosen, nodes)}'))
    elif chosen:
        plan.result = chosen
        roots = [] if only_upstream and chosen not in outputs else roots
    elif len(outputs) > 1:
        roots += outputs  # the caller has to choose, if it wants items
    elif ends := outputs or [id for id in (commands if roots else nodes) if id not in feeding | alone]:
        plan.result = ends[0] if len(ends) == 1 else None
    plan.needed = plan.upstream(*roots, *filter(None, [plan.result]))
    if not plan.needed and not plan.errors:
        plan.problems.append(Problem("the flow has no result: add an Output node and wire the last node into it"))
    unused = nodes.keys() - plan.needed
    excused = unused if only_upstream else alone if plan.needed else set()
    plan.problems = [replace(each, severity="warning") if each.node in excused else each for each in plan.problems]
    for id in nodes:
        if id in unused and id not in feeding and plan.needed and not only_upstream:
            message = "is wired to nothing" if id in alone else "leads to no output"
            plan.problems.append(Problem(f"{message}, so it is not run", id, severity="warning"))
