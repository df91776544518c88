"""Spells a run's inputs one way, so that all which mean the same lead to one state."""

from collections.abc import Mapping
from typing import Any

from pipeloom.engine.addresses import listed_in
from pipeloom.engine.checking.step import Step
from pipeloom.engine.checking.values import as_flag
from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import as_text


def spelt(declared: Mapping[str, Step], inputs: Mapping[str, Any]) -> dict[str, str]:
    kinds = {name: step.settings.get("kind") for name, step in declared.items()}
    return {name: _spelling(kinds.get(name), as_text(value)) for name, value in inputs.items()}


def with_defaults(declared: Mapping[str, Step], inputs: Mapping[str, Any]) -> dict[str, str]:
    """What a state goes by."""
    defaults = {name: step.settings.get("default") for name, step in declared.items()}
    return spelt(declared, {name: value for name, value in defaults.items() if value is not None} | dict(inputs))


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
