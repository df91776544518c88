"""What each `$name` stands for at one point of a workflow."""

import re
from dataclasses import dataclass, field, replace

from pipeloom.engine import PipeloomError, as_text
from pipeloom.importing.values import Constant, Held, Value, expression, roots

NAME = re.compile(r"\$([A-Za-z_]\w*)")
MOST_PIECES = 10_000
LONGEST = 1_000_000

TextPart = str | Value
"""Text as it was written, or the value of a variable that stood in it."""


@dataclass
class TaskVariables:
    own: dict[str, Value] = field(default_factory=dict)
    container: dict[str, Value] = field(default_factory=dict)
    maps: dict[str, dict[str, Value]] = field(default_factory=dict)
    """The entries of each map that FieldMappingTask filled, by the map's field."""
    outer: tuple[Value, ...] = ()
    """What the tasks around these will still read."""

    def for_child(self) -> "TaskVariables":
        return replace(self, own=dict(self.own), outer=(*self.outer, *self.own.values()))

    def for_round(self) -> "TaskVariables":
        """A round works on copies, so that what it sets is seen to be its own."""
        maps = {map: dict(entries) for map, entries in self.maps.items()}
        return TaskVariables(dict(self.own), dict(self.container), maps)

    def live(self) -> list[str]:
        return roots([*self.outer, *self.own.values(), *self.container.values()])

    def entries(self, map: Value) -> dict[str, Value] | None:
        """None if only a run can tell."""
        if isinstance(map, Held):
            return self.maps.get(map.field)
        return {key: Constant(each) for key, each in map.value.items()} if isinstance(map.value, dict) else {}

    def in_order(self, bean: Value | None) -> list[tuple[str, Value]]:
        """As bingdog replaces them."""
        first = self.entries(bean) if bean else None
        return [(name, value) for name, value in [*(first or {}).items(), *self.own.items()] if name]

    def pieces(self, text: str, bean: Value | None = None) -> list[TextPart]:
        pieces: list[TextPart] = [text]
        if isinstance(bean, Held) and self.entries(bean) is None:
            parts = NAME.split(text)
            pieces = [self._looked_up(bean, part) if place % 2 else part for place, part in enumerate(parts)]
        for name, value in self.in_order(bean):
            pieces = [new for piece in pieces for new in _replaced(piece, f"${name}", value)]
            if len(pieces) > MOST_PIECES:
                raise PipeloomError("a text has too many variables to import")
        return pieces

    def _looked_up(self, bean: Held, name: str) -> Held:
        """The bean's entry if it has one, and otherwise what `$name` would be without it."""
        without = (Constant(part) if isinstance(part, str) else part for part in self.pieces(f"${name}") if part)
        otherwise = " ~ ".join(map(expression, without))
        return Held(f'({bean.field}["{name}"] if "{name}" in {bean.field} else {otherwise})')


def _replaced(piece: TextPart, mark: str, value: Value) -> list[TextPart]:
    if isinstance(piece, str):
        first, *others = piece.split(mark)
        return [first, *(each for other in others for each in (value, other))]
    # A parameter may name a later variable.
    if isinstance(piece, Constant) and mark in (text := as_text(piece.value)):
        if isinstance(value, Held):
            return [Constant(each) if isinstance(each, str) else each for each in _replaced(text, mark, value)]
        if len(text) + text.count(mark) * len(new := as_text(value.value)) > LONGEST:
            raise PipeloomError("a text grows too long as its variables are filled in")
        return [Constant(text.replace(mark, new))]
    return [piece]
