"""Where the cards are: `layout["positions"]` holds each node's top left corner."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from pipeloom.engine.flow.model import Flow
from pipeloom.studio.document.layout.geometry import (
    CARD_HEIGHT,
    CARD_WIDTH,
    COLUMN,
    Box,
    Point,
    card_height,
    enters_side,
)
from pipeloom.studio.document.layout.tidying import tidy

FARTHEST = 10_000_000


def positions(flow: Flow) -> dict[str, Point]:
    """Every node's place. Those that the file gives none are laid out beside the rest."""
    written = flow.layout.get("positions")
    known = {
        id: (place[0], place[1])
        for id, place in (written.items() if isinstance(written, dict) else ())
        if id in flow.nodes and are_numbers(place, 2)
    }
    if len(known) == len(flow.nodes):
        return known
    rest = tidy(replace(flow, nodes={id: node for id, node in flow.nodes.items() if id not in known}))
    shift = max((x + COLUMN for x, _ in known.values()), default=0) - min(x for x, _ in rest.values())
    return known | {id: (x + shift, y) for id, (x, y) in rest.items()}


def are_numbers(written: object, count: int) -> bool:
    if not isinstance(written, list) or len(written) != count:
        return False
    return all(isinstance(each, int | float) and abs(each) < FARTHEST for each in written)


def placed(flow: Flow, moves: Mapping[str, Point]) -> Flow:
    """The flow with some nodes moved, and a place written down for every node and no other."""
    places = positions(flow) | dict(moves)
    written = {id: [round(places[id][0]), round(places[id][1])] for id in flow.nodes}
    return replace(flow, layout={**flow.layout, "positions": written})


def free_place(flow: Flow, near: Point) -> Point:
    """The first place from `near` rightwards where a card covers no other."""
    x, y = near
    for other in sorted(left for left, top in positions(flow).values() if abs(top - y) < CARD_HEIGHT + 16):
        if abs(other - x) < CARD_WIDTH + 16:
            x = other + COLUMN
    return x, y


def card_boxes(flow: Flow) -> dict[str, Box]:
    """Each card's left, top, width and height."""
    sides = Counter(wire.target for wire in flow.wires if wire.target in flow.nodes and enters_side(flow, wire))
    return {id: (x, y, CARD_WIDTH, card_height(sides[id])) for id, (x, y) in positions(flow).items()}
