"""The sizes of cards, which the layout and the canvas agree on."""

from collections.abc import Iterable

from pipeloom.engine.declaring.library import library
from pipeloom.engine.flow.model import MAIN, Flow, Wire

Box = tuple[float, float, float, float]
"""Left, top, width and height."""
Point = tuple[float, float]

CARD_WIDTH, CARD_HEIGHT = 248, 60
SETTING_ROW = 22
"""What each wired setting adds to a card's height."""
COLUMN, ROW = 280, 112
PORT_STEP = 72


def enters_side(flow: Flow, wire: Wire) -> bool:
    node_type = library.type_of(flow.nodes[wire.target])
    return wire.target_port not in (node_type.inputs if node_type else (MAIN,))


def card_height(wired_settings: int) -> int:
    return CARD_HEIGHT + wired_settings * SETTING_ROW + 4 * bool(wired_settings)


def bounds(boxes: Iterable[Box]) -> tuple[float, float, float, float]:
    """The left, top, right and bottom of them all."""
    lefts, tops, rights, bottoms = zip(*((x, y, x + w, y + h) for x, y, w, h in boxes), strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)
