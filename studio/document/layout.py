"""Where the cards are: `layout["positions"]` holds each node's top left corner."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean

from pipeloom.engine.flow.model import Flow

Point = tuple[float, float]

CARD_WIDTH, CARD_HEIGHT = 248, 60
SETTING_ROW = 22
"""What each wired setting adds to a card's height."""
COLUMN, ROW = 280, 112
FARTHEST = 10_000_000


def positions(flow: Flow) -> dict[str, Point]:
    """Every node's place. Those that the file gives none are laid out beside the rest."""
    written = flow.layout.get("positions")
    known = {
        id: (place[0], place[1])
        for id, place in (written.items() if isinstance(written, dict) else ())
        if id in flow.nodes and _is_point(place)
    }
    if len(known) == len(flow.nodes):
        return known
    rest = tidy(replace(flow, nodes={id: node for id, node in flow.nodes.items() if id not in known}))
    shift = max((x + COLUMN for x, _ in known.values()), default=0) - min(x for x, _ in rest.values())
    return known | {id: (x + shift, y) for id, (x, y) in rest.items()}


def _is_point(place: object) -> bool:
    is_pair = isinstance(place, list) and len(place) == 2
    return is_pair and all(isinstance(each, int | float) and abs(each) < FARTHEST for each in place)  # type: ignore[attr-defined]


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


def tidy(flow: Flow) -> dict[str, Point]:
    """Rows from top to bottom, each node under the middle of those that feed it."""
    feeders: dict[str, list[str]] = {id: [] for id in flow.nodes}
    for wire in flow.wires:
        if wire.source in feeders and wire.target in feeders:
            feeders[wire.target].append(wire.source)
    rows: dict[int, list[str]] = {}
    for id, depth in _depths(feeders).items():
        rows.setdefault(depth, []).append(id)
    places: dict[str, Point] = {}
    side_wires = Counter(wire.target for wire in flow.wires if wire.target_port)
    y = 0.0
    for _, ids in sorted(rows.items()):
        above = {id: [places[feeder][0] for feeder in feeders[id] if feeder in places] for id in ids}
        wanted = {id: fmean(xs) for id, xs in above.items() if xs}
        xs: dict[str, float] = {}
        edge = float("-inf")
        for id in sorted(wanted, key=wanted.__getitem__):
            edge = xs[id] = max(wanted[id], edge + COLUMN)
        drift = fmean(xs[id] - wanted[id] for id in xs) if xs else 0
        xs = {id: x - drift for id, x in xs.items()}
        edge = min(xs.values(), default=COLUMN)
        for id in reversed([id for id in ids if id not in wanted]):
            edge = xs[id] = edge - COLUMN
        places |= {id: (x, y) for id, x in xs.items()}
        y += ROW + SETTING_ROW * max(side_wires[id] for id in ids)
    return places


def _depths(feeders: Mapping[str, list[str]]) -> dict[str, int]:
    """Each node's row. A wire that closes a cycle is passed over."""
    depths: dict[str, int] = {}
    entered: set[str] = set()
    waiting = list(reversed(list(feeders)))
    while waiting:
        id = waiting[-1]
        if id not in entered:
            entered.add(id)
            waiting += [feeder for feeder in reversed(feeders[id]) if feeder not in entered]
        else:
            depths.setdefault(waiting.pop(), 1 + max((depths.get(each, -1) for each in feeders[id]), default=-1))
    lowest: dict[str, int] = {}
    for id, sources in feeders.items():
        for source in sources:
            if not feeders[source]:  # a node with no input sits just above the first that it feeds
                lowest[source] = min(lowest.get(source, depths[id]), depths[id] - 1)
    return depths | lowest
