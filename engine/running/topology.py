"""How a plan's nodes are joined for a run. All the runs of one sub-flow share the answer."""

from collections import Counter, defaultdict
from functools import cached_property
from typing import NamedTuple

from pipeloom.engine.checking.plan import Plan
from pipeloom.engine.checking.step import Step
from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.flow.model import MAIN

NODES_PER_STACK = 60


class Joint(NamedTuple):
    """One node's place among the streams."""

    step: Step
    side_ports: set[str]
    """Those of its other outputs that are read."""
    is_forked: bool
    is_deep: bool
    """Whether so many generators lie behind it that it needs a stack of its own."""


class Topology:
    """With `everything`, as in a preview, each node that can run runs.

    Each then runs to its end too, unless that would make requests for items that nothing reads.
    """

    def __init__(self, plan: Plan, everything: bool = False, watched: bool = False) -> None:
        steps = [step for step in plan.steps.values() if step.id not in plan.blocked] if everything else plan.to_run()
        self.plan, self.everything, self._steps = plan, everything, steps
        self.result = None if everything else plan.result
        self.remembers = any(step.may & May.REMEMBER for step in steps)
        self.shares_items = sum(step.takes_outer_items for step in steps) > 1
        self.starters = [step for step in steps if not (step.is_root or step.gets_items)]
        """The nodes that may start before any item is asked for."""
        awaited = {wire.source for step in steps for wire in step.after}
        spared = self._on_demand() if everything else set()
        self.kept = {
            step.id: None
            for step in steps
            if step.is_root or step.id in awaited or (everything and step.id not in spared)
        }
        """The nodes that run to their ends, whether or not they are read, in the flow's order."""
        self.joints = self._joints(awaited, watched)

    def wants_all(self, step: Step) -> bool:
        """Whether no node further on may leave some of this one's items unread."""
        return step.id not in self._cut_short

    def is_paced(self, step: Step) -> bool:
        return step.id in self._paced

    @cached_property
    def is_a_look_inside(self) -> bool:
        """Whether the result is a node on the way, so that new items stop short of where the flow delivers them."""
        plan = self.plan
        if not self.result or plan.steps[self.result].type.role == "output":
            return False
        claiming = (step.id for step in self._steps if step.may & May.CLAIM)
        fed = [plan.steps[id] for id in plan.flow.downstream(*claiming) if id in plan.steps]
        if roots := {step.id for step in fed if step.is_root}:
            return not roots <= plan.needed
        after_result = plan.flow.downstream(self.result)
        return any(step.type.role == "output" or step.id in after_result for step in fed if step.id not in plan.needed)

    def _joints(self, awaited: set[str], watched: bool) -> list[Joint]:
        ports: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for wire in (wire for step in self._steps for wires in step.feeds.values() for wire in wires):
            ports[wire.source][wire.source_port] += 1
        ports[self.result or ""][MAIN] += 1
        joints: list[Joint] = []
        depths: dict[str, int] = {}
        for step in self._steps:
            sides = set(step.type.output_ports(step.node.settings) if watched else ports[step.id]) - {MAIN}
            is_forked = bool(sides) or ports[step.id].total() > 1 or step.id in awaited or step.gives_value
            depth = 1 + max((depths[wire.source] for wire in step.wires), default=0)
            depths[step.id] = depth % NODES_PER_STACK
            joints.append(Joint(step, sides, is_forked, depth == NODES_PER_STACK))
        return joints

    def _on_demand(self) -> set[str]:
        """The nodes whose every further item costs a request, and which have a reader to say how many it wants."""
        costly = (step.id for step in self._steps if step.may & May.FETCH and (step.gets_items or step.sub_plans))
        return self.plan.flow.downstream(*costly) & {wire.source for step in self._steps for wire in step.wires}

    @cached_property
    def _cut_short(self) -> set[str]:
        found: set[str] = set()
        for step in reversed(self._steps):
            if step.is_root:
                found.discard(step.id)
            elif step.type.reads == "some" or (step.id in found and step.type.reads != "all"):
                found.update(wire.source for wires in step.feeds.values() for wire in wires)
        return found

    @cached_property
    def _paced(self) -> set[str]:
        return self.plan.flow.downstream(*(step.id for step in self._steps if step.type.paced))


def output_served(plan: Plan, node: str) -> str:
    """The output that a run fills, if the node has to remember for it apart from an earlier one that it also feeds.

    Not if its items are written or sent too, as the run of each output would do that again.
    """
    downstream = plan.flow.downstream(node)
    fed = [plan.steps[id] for id in plan.flow.nodes if id in downstream and id in plan.steps]
    outputs = [step.id for step in fed if step.type.role == "output"]
    is_apart = plan.result in outputs[1:] and not any(step.is_root for step in fed)
    return plan.result if plan.result and is_apart else ""
