"""Keys that are equal where values are the same to a user."""

import re
from collections.abc import Callable, Hashable, Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import lru_cache
from numbers import Number
from typing import Annotated, Any
from unicodedata import normalize

from pipeloom.engine import Field, Item, Setting, as_text
from pipeloom.nodes.machinery.values.comparing import is_missing

PADDED = re.compile(r"-?\d+\.\d*0")
SameBy = Annotated[Sequence[Field], Setting("Items are the same if these agree. Leave it empty for feeds")]


class Digits(str):
    """The key of a true number, as against a text that looks like one."""

    __slots__ = ()


class Padded:
    """The key of a text such as "2.50". It equals the number 2.5, but not the text "2.5", which may be a version."""

    __slots__ = ("digits", "text")

    def __init__(self, text: str) -> None:
        self.text, self.digits = text, text.rstrip("0").removesuffix(".")

    def __hash__(self) -> int:
        return hash(self.digits)

    def __eq__(self, other: object) -> bool:
        return other.text == self.text if type(other) is Padded else type(other) is Digits and other == self.digits


@lru_cache(4096)
def _decimal(text: str) -> Hashable:
    if re.fullmatch(r"-?\.\d+", text):  # no version starts with its point
        return hashable(Decimal(text))
    return Padded(text) if PADDED.fullmatch(text) else text


def hashable(value: Any) -> Hashable:
    """Something to keep in a set in place of the value: equal for 5, 5.0 and "5", and for equal lists and objects."""
    if type(value) is str or value is None:
        return value
    if type(value) is int or isinstance(value, float):
        return Digits(value if value % 1 else int(value))
    if isinstance(value, dict):
        return frozenset((key, hashable(part)) for key, part in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(hashable, value))
    if isinstance(value, Decimal):  # from a database, with as many zeros as its column has places
        digits = f"{value:f}"
        return Digits(digits.rstrip("0").rstrip(".") if "." in digits else digits)
    if isinstance(value, datetime):  # a day in a workbook is the same as that day in a CSV file
        moment = value.astimezone(UTC) if value.tzinfo else value
        return moment.date().isoformat() if moment.time() == time.min else value
    return as_text(value) if isinstance(value, Number | str | date) or not isinstance(value, Hashable) else value


def evened(value: Any, ignore_case: bool = False) -> Hashable:
    """A key without the differences that nobody sees: spaces around a text, and how its accents are encoded.

    None for a value that is missing or blank.
    """
    if type(value) is not str:
        if is_missing(value):
            return None
        if type(value := hashable(value)) is not str:
            return value  # type: ignore[no-any-return]
    key = normalize("NFC", value.casefold() if ignore_case else value).strip()
    return _decimal(key) if "." in key and (key[-1] == "0" or key[0] in "-.") else key or None


def joinable(value: Any, ignore_case: bool = False) -> Hashable:
    """An export writes the id 5 as "5.0" if its column has a gap. Other zeros count, as in "007" and "1.10"."""
    key = evened(value, ignore_case)
    return key.digits if type(key) is Padded and "." not in key.digits else key


def label_for(value: Any) -> Any:
    """What stands in a result for all the values that have this one's key."""
    return (value.strip() or None) if type(value) is str else value


def key_of(fields: Sequence[Field], ignore_case: bool = False, joining: bool = False) -> Callable[[Item], Hashable]:
    """A function from an item to a key for these fields; None if it lacks them all or, when `joining`, any."""
    getters = [field.get for field in fields]
    even, most_missing = (joinable, 0) if joining else (evened, len(fields) - 1)

    def several(item: Item) -> Hashable:
        key = tuple([even(get(item), ignore_case) for get in getters])
        return None if key.count(None) > most_missing else key

    only = getters[0]
    return several if len(getters) > 1 else lambda item: even(only(item), ignore_case)
