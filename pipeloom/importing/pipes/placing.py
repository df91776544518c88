"""Keeps a pipe's layout if it suits our cards, which are smaller than Yahoo's modules and all of one width."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations

from pipeloom.engine.flow.model import MAIN, Flow

Point = tuple[float, float]

WIDTH, HEIGHT, SETTING_ROW = 248, 60, 22
GAP = 30
TALLEST_STEP = 130
"""Yahoo's modules grew with their rules, so the room that they needed is closed up."""
MOST_CARDS = 60


def kept_positions(flow: Flow, places: Mapping[str, Point]) -> dict[str, list[int]] | None:
    """None if a card has no place, or if cards or wires would be in each other's way."""
    if places.keys() != flow.nodes.keys() or not 0 < len(places) <= MOST_CARDS:
        return None
    xs = _drawn_together(sorted(x for x, _ in places.values()), WIDTH / 2, WIDTH + GAP, WIDTH + 2 * GAP)
    ys = _drawn_together(sorted(y for _, y in places.values()), GAP, HEIGHT + GAP + SETTING_ROW, TALLEST_STEP)
    at = {id: (xs[x], ys[y]) for id, (x, y) in places.items()}
    _straighten(flow, at)
    rows = Counter(wire.target for wire in flow.wires if wire.target_port != MAIN)
    bottom = {id: y + HEIGHT + SETTING_ROW * rows[id] + GAP / 2 for id, (_, y) in at.items()}
    for one, other in combinations(at, 2):
        if at[one][0] == at[other][0] and at[one][1] < bottom[other] and at[other][1] < bottom[one]:
            return None
    for wire in flow.wires:
        (x1, _), (x2, y2) = at[wire.source], at[wire.target]
        if bottom[wire.source] > y2 or (wire.target_port != MAIN and x1 >= x2):
            return None
        others = (at[id] for id in at if id not in (wire.source, wire.target))
        if any(min(x1, x2) <= x <= max(x1, x2) and at[wire.source][1] < y < y2 for x, y in others):
            return None
    return {id: [round(x), round(y)] for id, (x, y) in at.items()}


def _straighten(flow: Flow, at: dict[str, Point]) -> None:
    """A chain that neither forks nor joins goes in one column."""
    streams = [wire for wire in flow.wires if wire.target_port == MAIN]
    leaving, arriving = Counter(wire.source for wire in streams), Counter(wire.target for wire in streams)
    for wire in streams:
        if leaving[wire.source] == arriving[wire.target] == 1:
            at[wire.target] = at[wire.source][0], at[wire.target][1]


def _drawn_together(ordered: list[float], alike: float, least: float, most: float) -> dict[float, float]:
    """Coordinates that are nearly the same become the same, and the steps between the others stay within bounds."""
    moved, start, place = {}, ordered[0], 0.0
    for each in ordered:
        if each - start > alike:
            start, place = each, place + min(max(each - start, least), most)
        moved[each] = place
    return moved
