"""Which state a run's inputs lead to.

The defaults have one state, whatever they are edited to, and an input that is given its default counts as not given.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pipeloom.engine.addresses import listed_in
from pipeloom.engine.checking.step import Step
from pipeloom.engine.checking.values import as_flag
from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import as_text


class Spelt(NamedTuple):
    """A run's inputs, each in one spelling for all that mean the same."""

    given: dict[str, str]
    own: dict[str, str]
    """Those that differ from their defaults."""


def spelt(declared: Mapping[str, Step], inputs: Mapping[str, Any]) -> Spelt:
    given, own = {}, {}
    for name, value in inputs.items():
        settings = declared[name].settings if name in declared else {}
        kind, default = settings.get("kind"), settings.get("default")
        given[name] = _spelling(kind, as_text(value))
        if default is None or given[name] != _spelling(kind, as_text(default)):
            own[name] = given[name]
    return Spelt(given, own)


def _spelling(kind: str | None, text: str) -> str:
    """A date stays as it was typed, since "yesterday" is another on each day."""
    try:
        if kind == "number":
            from decimal import Decimal

            return str(Decimal(text).normalize())
        if kind == "flag":
            return as_text(as_flag(text))
    except (ArithmeticError, PipeloomError):
        return text
    return as_text(listed_in(text)) if kind == "list" else text
