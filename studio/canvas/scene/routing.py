"""The way that a wire takes: one curve if that is free, else down a lane between the cards."""

from bisect import bisect_left
from collections.abc import Iterable

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainterPath

from pipeloom.engine.flow.model import Wire

CLEARANCE = 19
"""More than half the gap between neighbouring cards, which is kept for wires into settings."""
GUTTER = 18
SMALLEST_GAP = 12


def curve(start: QPointF, end: QPointF, into_side: bool = False) -> QPainterPath:
    """Out of the bottom of one card, and into the top or the left side of another."""
    drop = end.y() - start.y()
    bend = drop / 2 if drop > 0 else min(60 - drop / 3, 160)
    path = QPainterPath(start)
    last = end - (QPointF(min(max(abs(end.x() - start.x()) * 0.7, 40), 120), 0) if into_side else QPointF(0, bend))
    path.cubicTo(start + QPointF(0, bend), last, end)
    return path


def _is_clear(path: QPainterPath, cards: Iterable[QRectF]) -> bool:
    bounds = path.boundingRect().adjusted(-1, 0, 1, 0)
    return not any(card.intersects(bounds) and path.intersects(card.adjusted(1, 1, -1, -1)) for card in cards)


class Router:
    """Routes wires one after another, so that no two strangers share a lane."""

    def __init__(self, cards: Iterable[QRectF]) -> None:
        self._cards = sorted(cards, key=QRectF.top)
        self._tops = [card.top() for card in self._cards]
        self._tallest = max((card.height() for card in self._cards), default=0)
        self._lanes: list[tuple[float, float, float, Wire]] = []

    def route(self, wire: Wire, start: QPointF, end: QPointF, side_of: QRectF | None) -> QPainterPath:
        """`side_of` is the target's card, if the wire ends at its side."""
        direct = curve(start, end, side_of is not None)
        level = self._cards[bisect_left(self._tops, start.y() - self._tallest) : bisect_left(self._tops, end.y())]
        if _is_clear(direct, level):
            return direct
        # The higher a setting's row, the nearer to the card its wire comes down, so that none cross.
        entry = end if side_of is None else QPointF(end.x() - min((end.y() - side_of.top()) / 5, 28), side_of.top())
        passed = [card for card in level if card.bottom() > start.y() + 1 and card.top() < entry.y() - 1]
        lane = self._lane(wire, start, entry, passed)
        left, right = min(start.x(), entry.x(), lane) - CLEARANCE, max(start.x(), entry.x(), lane) + CLEARANCE
        near = [card for card in passed if card.right() > left and card.left() < right]
        low = max((card.bottom() for card in near if card.top() < start.y()), default=start.y())
        stops = [start, QPointF(start.x(), low)]
        if between := [card for card in near if card.top() >= start.y()]:
            stops += [QPointF(lane, between[0].top()), QPointF(lane, max(card.bottom() for card in between))]
            self._lanes.append((lane, start.y(), entry.y(), wire))
        stops.append(entry)
        bends = list(zip(stops[1::2], stops[2::2], strict=False))
        if any(b.y() - a.y() < SMALLEST_GAP for a, b in bends if a.x() != b.x()) or entry.y() <= start.y():
            return direct
        path = QPainterPath(start)
        for upper, lower in bends:
            path.lineTo(upper)
            if lower is entry and side_of is not None and _is_clear(last := curve(upper, end, True), level):
                path.connectPath(last)
                return path
            path.connectPath(curve(upper, lower))
        if side_of is not None:
            path.lineTo(entry.x(), end.y() - GUTTER)
            path.quadTo(QPointF(entry.x(), end.y()), end)
        return path

    def _lane(self, wire: Wire, start: QPointF, entry: QPointF, cards: list[QRectF]) -> float:
        """The free vertical that makes the shortest way; one in line with an end saves a bend."""
        closed = [(card.left() - CLEARANCE, card.right() + CLEARANCE) for card in cards if card.top() >= start.y()]
        closed += [
            (x - 12, x + 12)
            for x, top, bottom, other in self._lanes
            if top < entry.y() and bottom > start.y() and other.ends[0] != wire.ends[0]
        ]
        edges, reach = [], float("-inf")
        for low, high in sorted(closed):
            if low >= reach:
                edges += [reach, low]
            reach = max(reach, high)
        ends = [x for x in (start.x(), entry.x()) if not any(low < x < high for low, high in closed)]
        return min(
            [*ends, *edges, reach],
            key=lambda x: round(abs(x - start.x()) + abs(x - entry.x())) if abs(x) < 1e9 else 1e9,
        )
