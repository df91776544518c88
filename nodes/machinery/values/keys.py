"""Keys that are equal where values are the same to a user."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from numbers import Number
from typing import Annotated, Any
from unicodedata import normalize

from pipeloom.engine import Field, Item, Setting, as_text
from pipeloom.nodes.machinery.values.comparing import is_missing

DECIMAL = re.compile(r"(-?)(\d*)\.(\d+)")
SameBy = Annotated[Sequence[Field], Setting("Items are the same if these agree. Leave it empty for feeds")]


@dataclass(slots=True)
class Fractional:
    """The number 2.5 matches the texts "2.5" and "2.50". Those may be versions, and so do not match each other.

    Such a match holds between two values only: a set of these would depend on the order in which it was filled.
    """

    digits: str
    text: str | None

    def __hash__(self) -> int:
        return hash(self.digits)

    def __eq__(self, other: object) -> bool:
        if type(other) is not Fractional or other.digits != self.digits:
            return False
        return self.text is None or other.text is None or self.text == other.text


def hashable(value: Any) -> Hashable:
    """Something to keep in a set in place of the value: equal for 5, 5.0 and "5", and for equal lists and objects."""
    if type(value) is str or value is None:
        return value
    if type(value) is int or isinstance(value, float):
        digits = str(value if value % 1 else int(value))
        return f"{Decimal(digits):f}" if "e" in digits else digits
    if isinstance(value, dict):
        return frozenset((key, hashable(part)) for key, part in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(hashable, value))
    if isinstance(value, Decimal):  # from a database, with as many zeros as its column has places
        digits = f"{value:f}"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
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
    return normalize("NFC", value.casefold() if ignore_case else value).strip() or None


def joinable(value: Any, ignore_case: bool = False) -> Hashable:
    """A key to match with one other. An export writes the id 5 as "5.0" if its column has a gap; "007" is no 7."""
    key = evened(value, ignore_case)
    if type(key) is not str or "." not in key or not (parts := DECIMAL.fullmatch(key)):
        return key
    sign, whole, fraction = parts.groups()
    if not (fraction := fraction.rstrip("0")):
        return sign + (whole or "0")
    may_be_version = isinstance(value, str) and whole
    return Fractional(f"{sign}{whole or 0}.{fraction}", key if may_be_version else None)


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
