"""Running totals of a group. Only those that list values grow with the group."""

from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from pipeloom.engine import PipeloomError, as_text, shorten
from pipeloom.nodes.machinery.streams.sorting import alphabetical, partial_dates
from pipeloom.nodes.machinery.values.arithmetic import EXACT, decimal_in, plain
from pipeloom.nodes.machinery.values.comparing import FieldReader, is_blank
from pipeloom.nodes.machinery.values.keys import evened


class Tally(NamedTuple):
    """`add` takes the state so far, which starts as None, and a value. `result` takes the last state."""

    add: Callable[[Any, Any], Any]
    result: Callable[[Any], Any] = lambda state: state


def tally(op: str, reader: FieldReader, places: int | None) -> Tally:
    def summed(state: tuple[Decimal, int] | None, value: Any) -> Any:
        if type(value) is list:
            return _with_each(summed, state, value)
        number = decimal_in(value, reader)
        reader.note_currency(value)
        return (EXACT.add(state[0], number), state[1] + 1) if state else (number, 1)

    def extreme(state: tuple[Any, Any] | None, value: Any) -> Any:
        if type(value) is list:
            return _with_each(extreme, state, value)
        rank: Any
        if (rank := reader.amount(value)) is not None:
            shown = value if reader.unit or (type(value) is str and ":" in value) else rank
        elif (rank := reader.date(value)) is not None:
            shown = rank
        else:
            rank = _rank_of(shown := as_text(value))
        try:
            return state if state and (state[0] <= rank if op == "min" else state[0] >= rank) else (rank, shown)
        except TypeError:
            both = f"{shorten(value)} and {shorten(state and state[1])}"
            raise PipeloomError(f"{both} cannot be compared. Filter the odd values out, or replace them.") from None

    return {
        "count": Tally(lambda state, _: (state or 0) + 1, lambda state: state or 0),
        "sum": Tally(summed, lambda state: plain(state[0], places) if state else 0),
        "mean": Tally(summed, lambda state: state and plain(EXACT.divide(*state), places)),
        "min": Tally(extreme, lambda state: state and state[1]),
        "max": Tally(extreme, lambda state: state and state[1]),
        "collect": Tally(_collected, lambda state: state or []),
        "distinct": Tally(_distinct, lambda state: list(state.values()) if state else []),
        "first": Tally(lambda state, value: value if state is None else state),
        "last": Tally(lambda _, value: value),
    }[op]


@lru_cache(1024)
def _rank_of(text: str) -> Any:
    """As Sort has it, but "May" alone may be a name."""
    moments = None if text.strip().isalpha() else partial_dates([text])
    return moments[text] if moments else alphabetical(text)


def _with_each(add: Callable[[Any, Any], Any], state: Any, parts: list[Any]) -> Any:
    for part in parts:
        state = state if is_blank(part) else add(state, part)
    return state


def _collected(state: list[Any] | None, value: Any) -> list[Any]:
    state = state or []
    state.append(value)
    return state


def _distinct(state: dict[Any, Any] | None, value: Any) -> Any:
    if type(value) is list:
        return _with_each(_distinct, state, value)
    state = state or {}
    state.setdefault(evened(value), value)
    return state
