"""Follows one item through a recorded run."""

from collections import deque
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pipeloom.engine.flow.model import MAIN, Wire
from pipeloom.studio.preview.child.job import ChildJob
from pipeloom.studio.preview.child.lineage import NO_PARENT, Lineage, differ, feeds_of
from pipeloom.studio.preview.messages import Place, Slice
from pipeloom.studio.preview.showing import headline, holds

Mark = Literal["passed", "changed", "dropped", "failed"]
WEIGHTS: tuple[Mark, ...] = ("dropped", "passed", "changed", "failed")
"""Of the marks that an item's several offspring earn at one node, the last of these counts."""
MOST_FOUND = 100


class Followed(NamedTuple):
    """An item at the place where it first stands alone, which edits further down leave as it is."""

    place: Place
    headline: str


@dataclass
class Trace:
    followed: Followed
    wires: set[Wire] = field(default_factory=set)
    marks: dict[str, Mark] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    """Why it was dropped or failed, by node."""
    end: Slice | None = None
    """Where to look at it: where it was lost, or else last seen."""


def _turn_of(job: ChildJob, place: Place) -> int:
    parents = job.lineage(place.node).parents(place.port) if place.node else []
    return parents[place.number] if place.number < len(parents) else NO_PARENT


def followed_at(job: ChildJob, place: Place) -> Followed:
    while (turn := _turn_of(job, place)) != NO_PARENT and len(job.lineage(place.node).children[turn]) == 1:
        place = job.lineage(place.node).source_of(turn)[0]
    return Followed(place, headline(job.recording.item_at(place)))


def find(job: ChildJob, text: str) -> list[Followed]:
    """The items anywhere in the flow that hold a text, those with it in their headline first."""
    folded = text.strip().casefold()
    found: dict[Followed, None] = {}
    for only_headlines in (True, False):
        for id, step in job.run.plan.steps.items():
            for number, item in enumerate([] if step.gives_value else job.recording.given(id, MAIN)[:]):
                if len(found) < MOST_FOUND and holds(headline(item) if only_headlines else item, folded):
                    found[followed_at(job, Place(id, MAIN, number))] = None
    return list(found)


def trace(job: ChildJob, followed: Followed) -> Trace | None:
    """None if the item is no longer there."""
    place = followed.place
    items = job.recording.given(place.node, place.port)
    numbers = sorted(range(len(items)), key=lambda each: each != place.number)  # its old place first
    number = next((each for each in numbers if headline(items[each]) == followed.headline), None)
    if number is None:
        return None
    place = place._replace(number=number)
    found = Trace(followed._replace(place=place), end=Slice(place.node, "out", place.port))
    _back(job, found, place)
    _onward(job, found, place)
    found.marks = {id: found.marks[id] for id in job.run.plan.steps if id in found.marks}
    return found


def _mark(trace: Trace, node: str, mark: Mark) -> None:
    trace.marks[node] = max(mark, trace.marks.get(node, mark), key=WEIGHTS.index)


def _back(job: ChildJob, trace: Trace, place: Place) -> None:
    while (turn := _turn_of(job, place)) != NO_PARENT:
        lineage = job.lineage(place.node)
        _mark(
            trace, place.node, "changed" if differ(job.recording.item_at(place), lineage.arrivals[turn]) else "passed"
        )
        place, wire = lineage.source_of(turn)
        trace.wires.add(wire)
    _mark(trace, place.node, "passed")
    trace.wires &= set(job.run.plan.flow.wires)


def _onward(job: ChildJob, trace: Trace, start: Place) -> None:
    steps, running = job.run.plan.steps, job.run.stats
    readers: dict[tuple[str, str], list[Wire]] = {}
    for id in running:
        for wire in (wire for wires in feeds_of(steps[id]).values() for wire in wires):
            readers.setdefault((wire.source, wire.source_port), []).append(wire)
    waiting, lost = deque([start]), {}
    while waiting:
        place = waiting.popleft()
        for wire in readers.get(place[:2], ()):
            trace.wires |= {wire} if wire.source else set()
            lineage = job.lineage(wire.target)
            if wire.target_port != MAIN:  # the node only looks it up
                _mark(trace, wire.target, "passed")
            for turn in lineage.turns_of(place) if wire.target_port == MAIN else ():
                onward = [
                    Place(wire.target, port, number)
                    for port, number in lineage.children.get(turn, ())
                    if port == MAIN or (wire.target, port) in readers
                ]
                _judge(job, trace, lineage, turn, onward)
                waiting += onward
                if onward:
                    trace.end = Slice(wire.target, "out", onward[0].port)
                elif turn in lineage.fates:
                    lost[wire.target] = Slice(wire.target, "dropped")
                elif wire.target in trace.marks:
                    trace.end = Slice(wire.target, "in")
    if trace.marks.get(job.run.plan.result or "") not in ("passed", "changed"):
        trace.end = next((end for id, end in lost.items() if trace.marks[id] in ("dropped", "failed")), trace.end)


def _judge(job: ChildJob, trace: Trace, lineage: Lineage, turn: int, onward: list[Place]) -> None:
    node, fate = lineage.step.id, lineage.fates.get(turn)
    if fate and (fate.mark == "failed" or not onward):
        _mark(trace, node, fate.mark)
        trace.reasons.setdefault(node, fate.reason)
    elif onward:
        is_changed = any(differ(job.recording.item_at(each), lineage.arrivals[turn]) for each in onward)
        _mark(trace, node, "changed" if is_changed else "passed")
    elif NO_PARENT in lineage.children:  # it went into a count or a total
        _mark(trace, node, "passed")
