"""Keys that are equal where values are the same to a user."""

from collections.abc import Callable, Hashable, Sequence
from numbers import Number
from typing import Annotated, Any
from unicodedata import normalize

from pipeloom.engine import Field, Item, Setting, as_text
from pipeloom.nodes.machinery.values.comparing import is_missing

SameBy = Annotated[Sequence[Field], Setting("Items are the same if these agree; with none, id, link and title tell")]


def hashable(value: Any) -> Hashable:
    """Something to keep in a set in place of the value: equal for 5, 5.0 and "5", and for equal lists and objects."""
    if type(value) is str or value is None:
        return value
    if isinstance(value, dict):
        return frozenset((key, hashable(part)) for key, part in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(hashable, value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return as_text(value) if isinstance(value, Number | str) or not isinstance(value, Hashable) else value


def evened(key: Hashable, ignore_case: bool) -> Hashable:
    """A key without the differences that nobody sees: spaces around it, and how its accents are encoded."""
    if type(key) is not str:
        return key
    return normalize("NFC", key.casefold() if ignore_case else key).strip() or None


def key_of(fields: Sequence[Field]) -> Callable[[Item], Hashable]:
    """A function from an item to a key for these fields; None if it has none of them."""
    getters = [field.get for field in fields]

    def one(item: Item, get: Callable[[Item], Any] = getters[0]) -> Hashable:
        value = get(item)
        return (value or None) if type(value) is str else None if is_missing(value) else hashable(value)

    def several(item: Item) -> Hashable:
        key = tuple([one(item, get) for get in getters])
        return None if key.count(None) == len(key) else key

    return one if len(getters) == 1 else several
