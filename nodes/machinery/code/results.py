"""What the result of a user's function of one item stands for, in any language."""

from collections.abc import Iterable, Mapping
from typing import Any

from pipeloom.engine import Item, PipeloomError, shorten


def outcome(result: Any, item: Item) -> Any:
    """An item, several, or None."""
    if result is None or isinstance(result, bool):
        return item if result else None
    if isinstance(result, Mapping | Iterable) and not isinstance(result, str | bytes):
        return result
    raise PipeloomError(
        f"returned {shorten(result)}, but must return an item, a list of items, or true or false", "code"
    )
