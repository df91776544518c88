"""Lays a flow out in rows, top to bottom: chains straight, values at the upper left, and a free lane for long wires."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate, combinations, pairwise
from math import inf
from random import Random
from statistics import fmean, median
from typing import NamedTuple

from pipeloom.engine.flow.model import MAIN, Flow, Wire
from pipeloom.studio.document.layout.geometry import (
    CARD_WIDTH,
    COLUMN,
    PORT_STEP,
    ROW,
    SETTING_ROW,
    Point,
    enters_side,
)

LANE = 40
CROSSING = 4 * COLUMN
"""How much sideways wire looks as bad as one crossing."""
EFFORT = 600
"""How many columns are placed in all, over as many tries as that allows."""


@dataclass(eq=False)
class Column:
    """Cards and lanes that stay in one straight line."""

    widths: dict[int, int] = field(default_factory=dict)
    """By row."""
    x: float = 0
    above: list[tuple["Column", float]] = field(default_factory=list)
    below: list[tuple["Column", float]] = field(default_factory=list)
    """Each neighbour, and how far to the right of it this column would like to be."""


class Segment(NamedTuple):
    """A wire's way across the gap under `row`. The shifts are its ports' distances from their columns' middles."""

    row: int
    upper: Column
    lower: Column
    upper_shift: float
    lower_shift: float


def tidy(flow: Flow) -> dict[str, Point]:
    wires = [wire for wire in flow.wires if wire.source in flow.nodes and wire.target in flow.nodes]
    rows = _rows(flow, wires)
    sides = Counter(wire.target for wire in wires if enters_side(flow, wire))
    heights = [ROW] * (max(rows.values(), default=0) + 1)
    for id, count in sides.items():
        heights[rows[id]] = max(heights[rows[id]], ROW + SETTING_ROW * count)
    columns, segments = _columns(flow, [wire for wire in wires if rows[wire.source] < rows[wire.target]], rows)
    edge, groups = 0.0, list(_groups(list(columns.values())))
    everything = sum(map(len, groups))
    for group in groups:
        members = set(group)
        _arrange(
            group, [segment for segment in segments if segment.upper in members], min(EFFORT // everything + 1, 12)
        )
        shift = edge - min(column.x for column in group)
        for column in group:
            column.x += shift
        edge = max(column.x for column in group) + COLUMN + LANE
    for row in {segment.row for segment in segments if abs(segment.upper.x - segment.lower.x) > 1.6 * COLUMN}:
        heights[row] += 32  # or far-reaching wires would lie flat on one another
    tops = [0, *accumulate(heights)]
    return {id: (round(columns[id].x), tops[rows[id]]) for id in flow.nodes}


def _rows(flow: Flow, wires: list[Wire]) -> dict[str, int]:
    """Feeders come first. A wire that closes a cycle is passed over."""
    feeders: dict[str, list[str]] = {id: [] for id in flow.nodes}
    fed: dict[str, set[str]] = {id: set() for id in flow.nodes}
    for wire in sorted(wires, key=lambda wire: (not enters_side(flow, wire), wire.target_port != MAIN)):
        feeders[wire.target].append(wire.source)
        fed[wire.source].add(wire.target)
    rows: dict[str, int] = {}
    entered: set[str] = set()
    waiting = sorted(flow.nodes, key=lambda id: bool(fed[id]))[::-1]
    while waiting:
        id = waiting[-1]
        if id not in entered:
            entered.add(id)
            waiting += [feeder for feeder in reversed(feeders[id]) if feeder not in entered]
        else:
            rows.setdefault(waiting.pop(), 1 + max((rows.get(each, -1) for each in feeders[id]), default=-1))
    loose: dict[str, None] = {}  # branches that hang on nothing above, and so sink to just over what they feed
    for id in rows:
        if all(each in loose and len(fed[each]) == 1 for each in feeders[id]):
            loose[id] = None
    for id in reversed(loose):
        rows[id] = max(rows[id], min((rows[each] - 1 for each in fed[id]), default=0))
    return rows


def _columns(flow: Flow, wires: list[Wire], rows: Mapping[str, int]) -> tuple[dict[object, Column], list[Segment]]:
    """The column of each node and of each wire that needs a lane of its own, and the segments between columns."""
    into: dict[str, list[Wire]] = defaultdict(list)
    for wire in wires:
        into[wire.target].append(wire)
    on_top = [wire for wire in wires if not enters_side(flow, wire)]
    leaving, arriving = Counter(wire.source for wire in wires), Counter(wire.target for wire in on_top)
    straight = {wire for wire in on_top if leaving[wire.source] == arriving[wire.target] == 1}
    columns: dict[object, Column] = {}
    segments = []
    for id, row in rows.items():
        column = columns[id] = next((columns[wire.source] for wire in into[id] if wire in straight), None) or Column()
        column.widths[row] = COLUMN
        for wire in into[id]:
            upper, top = columns[wire.source], rows[wire.source]
            start = PORT_STEP * (wire.source_port != MAIN)
            end = -CARD_WIDTH / 2 if enters_side(flow, wire) else PORT_STEP * (wire.target_port != MAIN)
            if row > top + 1:
                lane = columns[wire] = column if wire in straight else Column()
                lane.widths |= dict.fromkeys(range(top + 1, row), LANE)
                segments += [
                    Segment(top, upper, lane, start, 0),
                    *(Segment(at, lane, lane, 0, 0) for at in range(top + 1, row - 1)),
                ]
                upper, start = lane, 0
            segments.append(Segment(row - 1, upper, column, start, end))
    for segment in segments:
        if segment.upper is not segment.lower:
            offset = COLUMN if segment.lower_shift < 0 else segment.upper_shift - segment.lower_shift
            segment.lower.above.append((segment.upper, offset))
            segment.upper.below.append((segment.lower, -offset))
    return columns, segments


def _groups(columns: list[Column]) -> Iterator[list[Column]]:
    """The columns that are wired together, in the order given."""
    leaders: dict[Column, Column] = {}
    for leader in columns:
        waiting = [leader]
        while waiting:
            if (column := waiting.pop()) not in leaders:
                leaders[column] = leader
                waiting += [other for other, _ in column.above + column.below]
    groups: dict[Column, dict[Column, None]] = defaultdict(dict)
    for column in columns:
        groups[leaders[column]][column] = None
    return map(list, groups.values())


def _arrange(columns: list[Column], segments: list[Segment], tries: int) -> None:
    """The first try starts from the order of the wires, which is how merged items are read, and wins a tie."""
    chance, best, least = Random(0), columns, inf
    for attempt in range(tries):
        order = chance.sample(columns, len(columns)) if attempt else columns
        _place(order, dict.fromkeys(order, 0))
        for sweep in range(8):
            wanted = {each: _wish(each, each.above if sweep % 2 else each.below, fmean) for each in order}
            order = sorted(order, key=lambda each: (round(wanted[each]), each.x))
            _place(order, dict.fromkeys(order, 0))
            crossings = _crossings(segments)
            ugliness = crossings + sum(abs(segment.upper.x - segment.lower.x) for segment in segments) / CROSSING
            if ugliness < least - 0.2:
                best, least = order, ugliness
            if not crossings and sweep:
                break
            _place(order, wanted)
    _straighten(best)


def _wish(column: Column, neighbours: list[tuple[Column, float]], middle: Callable[[list[float]], float]) -> float:
    return middle([other.x + offset for other, offset in neighbours] or [column.x])


def _place(order: list[Column], wanted: Mapping[Column, float]) -> None:
    """Put the columns where they are wanted, but in this order and with none on another."""
    rightwards, leftwards = _pushed(order, wanted, 1), _pushed(order[::-1], wanted, -1)
    for each in order:
        each.x = (rightwards[each] + leftwards[each]) / 2


def _pushed(order: list[Column], wanted: Mapping[Column, float], way: int) -> dict[Column, float]:
    edges: dict[int, float] = {}
    places = {}
    for column in order:
        x = max(way * wanted[column], *(edges.get(row, -inf) + width / 2 for row, width in column.widths.items()))
        edges |= {row: x + width / 2 for row, width in column.widths.items()}
        places[column] = way * x
    return places


def _crossings(segments: list[Segment]) -> int:
    gaps = defaultdict(list)
    for segment in segments:
        gaps[segment.row].append((segment.upper.x + segment.upper_shift, segment.lower.x + segment.lower_shift))
    return sum((a[0] - b[0]) * (a[1] - b[1]) < 0 for ends in gaps.values() for a, b in combinations(ends, 2))


def _straighten(order: list[Column]) -> None:
    """Keeping their order, draw the columns together, and then each into line with its neighbours if there is room."""
    rows = defaultdict(list)
    for column in order:
        for row in column.widths:
            rows[row].append(column)
    left: dict[Column, set[tuple[Column, float]]] = defaultdict(set)
    right: dict[Column, set[tuple[Column, float]]] = defaultdict(set)
    for row, members in rows.items():
        for one, other in pairwise(members):
            gap = (one.widths[row] + other.widths[row]) / 2
            left[other].add((one, gap))
            right[one].add((other, gap))

    _place(order, dict.fromkeys(order, 0))
    for _ in range(8):
        _place(order, {each: (each.x + _wish(each, each.above + each.below, fmean)) / 2 for each in order})
    for column in [*order, *reversed(order)] * 3:
        lowest = max((other.x + gap for other, gap in left[column]), default=-inf)
        highest = min((other.x - gap for other, gap in right[column]), default=inf)
        x = _wish(column, column.above + column.below, median)
        if COLUMN not in column.widths.values():  # a lane that is in line with one end saves a bend
            x = min(
                (other.x + offset for other, offset in column.above + column.below),
                key=lambda end: not lowest <= end <= highest,
            )
        column.x = min(max(x, lowest), highest)
