"""Reads a module's loosely typed settings, and remembers which were never asked for."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from pipeloom.engine import PipeloomError, as_text, shorten

OFF = ("", "0", "false", "off", "no")


class Leaf(NamedTuple):
    """A literal, the name of a terminal that a wire ends at, a path into the item or the wired value, or nothing."""

    value: Any = None
    terminal: str = ""
    subkey: str = ""

    @property
    def is_blank(self) -> bool:
        return self.value in (None, "") and not (self.terminal or self.subkey)


class Conf:
    """Keys ignore case. Where several are given, they are spellings of one setting."""

    def __init__(self, raw: Any) -> None:
        if raw and not isinstance(raw, dict):
            raise PipeloomError(f"expected settings, but found {shorten(raw)}")
        self._raw: dict[str, Any] = {key.lower(): value for key, value in (raw or {}).items()}
        self._asked: set[str] = set()
        self._rows: list[Conf] = []

    def __contains__(self, key: str) -> bool:
        return key in self._raw

    def raw(self, *keys: str) -> Any:
        self._asked.update(keys)
        return next((self._raw[key] for key in keys if key in self._raw), None)

    def leaf(self, *keys: str) -> Leaf:
        return _leaf(self.raw(*keys))

    def leaves(self, *keys: str) -> list[Leaf]:
        """The rows of a repeatable setting that are not blank."""
        raw = self.raw(*keys)
        leaves = map(_leaf, _listed(value if isinstance(value := _leaf(raw).value, list) else raw))
        return [leaf for leaf in leaves if not leaf.is_blank]

    def rows(self, *keys: str) -> list["Conf"]:
        rows = [Conf(row) for row in _listed(self.raw(*keys))]
        self._rows += rows
        return rows

    def text(self, *keys: str) -> str:
        return as_text(self.leaf(*keys).value)

    def word(self, *keys: str) -> str:
        return self.text(*keys).strip().lower()

    def flag(self, key: str, default: bool = False) -> bool:
        return default if self.leaf(key).is_blank else self.word(key) not in OFF

    def whole(self, *keys: str, default: int = 0) -> int:
        text = self.word(*keys).removesuffix(".0")
        if text and not (text.isdecimal() and len(text) < 10):
            raise PipeloomError(f'"{keys[0]}" must be a whole number, not {shorten(text)}')
        return int(text) if text else default

    def ignore(self, *keys: str) -> None:
        """For settings that have no bearing on the result."""
        self._asked.update(keys)

    def unread(self) -> Iterator[tuple[str, Any]]:
        """Each setting that is in use but was not asked for."""
        for key, raw in self._raw.items():
            leaf = _leaf(raw)
            if key not in self._asked and (leaf.subkey or as_text(leaf.value).lower() not in OFF):
                yield key, leaf.subkey or leaf.value
        for row in self._rows:
            yield from row.unread()


def _leaf(raw: Any) -> Leaf:
    if isinstance(raw, dict) and raw.keys() <= {"type", "value", "terminal", "subkey"}:
        return Leaf(raw.get("value"), as_text(raw.get("terminal")), as_text(raw.get("subkey")).strip())
    return Leaf(raw)


def _listed(raw: Any) -> list[Any]:
    return raw if isinstance(raw, list) else [] if raw is None else [raw]


def as_number(value: Any) -> Any:
    """A text that spells a number as that number; anything else as it is."""
    if isinstance(value, str) and re.fullmatch(r"\s*-?\d{1,15}(\.\d{1,15})?\s*", value):
        return int(number) if (number := float(value)).is_integer() else number
    return value


def us_date(value: Any) -> Any:
    """A date as every node reads it: 04/03/2010 in ISO 8601, the month being first, and "-1 day" in words."""
    if isinstance(value, str) and (offset := re.fullmatch(r"([-+]?) ?(\d+ ?[a-z]+)", value.strip().lower())):
        return f"{offset[2]} ago" if offset[1] == "-" else f"in {offset[2]}"
    if isinstance(value, str) and re.fullmatch(r"\d\d?[/-]\d\d?[/-]\d{2,4}( .*)?", value.strip()):
        from pipeloom.nodes.machinery.values.dates import parse_date

        with suppress(ValueError):
            if moment := parse_date(value, day_first=False):
                return moment.isoformat() if ":" in value else moment.date().isoformat()
    return value


def entries(raw: Any) -> Iterator[tuple[str, Any]]:
    """Every key and value in parsed JSON, however deep."""
    waiting = [raw]
    while waiting:
        part = waiting.pop()
        if isinstance(part, dict):
            yield from part.items()
        waiting += part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()


def plain(raw: Any) -> Any:
    """Settings without the wrapping of each literal, for people to read."""
    if isinstance(raw, dict):
        return plain(raw["value"]) if raw.keys() == {"type", "value"} else {key: plain(raw[key]) for key in raw}
    return [plain(part) for part in raw] if isinstance(raw, list) else raw
