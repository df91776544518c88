"""What each `$name` stands for at one point of a workflow."""

import re
from dataclasses import dataclass, field, replace

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import as_text
from pipeloom.importing.values import (
    Constant,
    Held,
    Value,
    expression,
    roots,
)

NAME = re.compile(r"\$([A-Za-z_]\w*)")
MOST_PIECES = 10_000
LONGEST = 1_000_000


@dataclass(frozen=True)
class Substituted:
    """A place where a variable stood."""

    value: Value


TextPart = str | Substituted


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

    def _looked_up(self, bean: Held, name: str) -> Substituted:
        otherwise = " ~ ".join(
            expression(value) for value in values_of(self.pieces(f"${name}")) if value != Constant("")
        )
        return Substituted(Held(f'({bean.field}["{name}"] if "{name}" in {bean.field} else {otherwise or "none"})'))


def _replaced(piece: TextPart, mark: str, value: Value) -> list[TextPart]:
    if isinstance(piece, str):
        first, *others = piece.split(mark)
        return [first, *(each for other in others for each in (Substituted(value), other))]
    # A parameter may name a later variable.
    if isinstance(piece.value, Constant) and mark in (text := as_text(piece.value.value)):
        if isinstance(value, Held):
            return [Substituted(each) for each in values_of(_replaced(text, mark, value))]
        if len(text) + text.count(mark) * len(new := as_text(value.value)) > LONGEST:
            raise PipeloomError("a text grows too long as its variables are filled in")
        return [Substituted(Constant(text.replace(mark, new)))]
    return [piece]


def values_of(pieces: list[TextPart]) -> list[Value]:
    return [Constant(piece) if isinstance(piece, str) else piece.value for piece in pieces]
