"""Dotted paths into items."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from functools import cached_property
from typing import Any

from pipeloom.engine.addresses import without_passwords
from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.items import Item

ABSENT: Any = object()
DATE_PARTS = ("year", "month", "day", "hour", "minute")
DOT_IN_NAME = re.compile(r"[^.]*(?:\.\s|\([^.)]*\.|[^\W\d]\d+\.[1-9]\d*$)")
"""New fields such as "Approx. cost", "Price (incl.VAT)" and "PM2.5" are names, not paths."""


class Field(str):
    """A path such as `feed.title` or `enclosures.0.url`. A key that itself holds a dot wins over the path."""

    @cached_property
    def get(self) -> Callable[[Item], Any]:
        """Reads the field from an item; None where it is missing."""
        path = str(self)
        if "." not in path:
            return lambda item: item.get(path)
        return lambda item: None if (value := find(item, path)) is ABSENT else value

    @cached_property
    def _name(self) -> str:
        return str(self)

    def is_in(self, item: Item) -> bool:
        return find(item, self) is not ABSENT

    def set(self, item: Item, value: Any) -> Item:
        """A copy of the item with the field set."""
        if "." not in self:
            return {**item, self._name: value}
        return _changed(item, self._name, value)  # type: ignore[no-any-return]

    def drop(self, item: Item) -> Item:
        """The item without the field."""
        return _changed(item, str(self), ABSENT) if self.is_in(item) else item

    def list_shared_with(self, other: "Field", item: Item) -> "tuple[Field, Field, Field] | None":
        """If both lead through one list, as `enclosures.url` does: the list, and their names in its elements."""
        steps, other_steps = self.split("."), other.split(".")
        for depth in range(1, min(len(steps), len(other_steps))):
            if steps[:depth] != other_steps[:depth]:
                break
            is_indexed = any(each[depth].removeprefix("-").isdecimal() for each in (steps, other_steps))
            if not is_indexed and self not in item and type(find(item, path := ".".join(steps[:depth]))) is list:
                return Field(path), Field(".".join(steps[depth:])), Field(".".join(other_steps[depth:]))
        return None

    def set_from(self, source: "Field", item: Item, make: Callable[[Any], Any]) -> Item:
        """The item with this field made from `source`. In a list that they share, each element gets its own."""
        if not (shared := source.list_shared_with(self, item)):
            return item if (value := source.get(item)) is None else self.set(item, make(value))
        elements, inner_source, inner = shared
        return elements.set_each(item, lambda element: inner.set_from(inner_source, element, make))

    def set_each(self, item: Item, change: Callable[[Item], Item]) -> Item:
        """The item with each object of this list changed."""
        return self.set(item, [change(part) if isinstance(part, dict) else part for part in self.get(item)])


def _step(holder: Any, path: str) -> tuple[Any, str]:
    """The key or index of `holder` that the path starts with (None if there is none), and the rest of the path."""
    if isinstance(holder, dict):
        key = path
        while key not in holder:
            key, dot, _ = key.rpartition(".")
            if not dot:
                return None, path
        return key, path[len(key) + 1 :]
    head, _, rest = path.partition(".")
    if isinstance(holder, list | tuple) and head.removeprefix("-").isdecimal():
        return (int(head), rest) if -len(holder) <= int(head) < len(holder) else (None, path)
    return None, path


def find(holder: Any, path: str) -> Any:
    """The value at a path, or ABSENT. A name applied to a list reads it from every element that has it."""
    while True:
        key, rest = _step(holder, path)
        if key is None:
            if not isinstance(holder, list):
                return getattr(holder, path, ABSENT) if path in DATE_PARTS and isinstance(holder, date) else ABSENT
            found = (find(element, path) for element in holder if isinstance(element, dict))
            return [value for value in found if value is not ABSENT] or ABSENT
        holder, path = holder[key], rest
        if not path:
            return holder


def _changed(holder: Any, path: str, value: Any) -> Any:
    key, rest = _step(holder, path)
    if key is None:
        head, _, rest = path.partition(".")
        if isinstance(holder, list) and not head.removeprefix("-").isdecimal():
            return _changed_in_each(holder, path, value)
        if value is ABSENT:
            return holder
        if rest and not DOT_IN_NAME.match(path):
            value = _changed(None, rest, value)
        else:
            head = path
        if isinstance(holder, list) and int(head) == len(holder):
            return [*holder, value]
        if holder is None and head == "0":
            return [value]
        if holder is None or isinstance(holder, dict):
            return {**(holder or {}), head: value}
        raise PipeloomError(f'cannot set "{path}" inside {shorten(holder)}')
    copy: Any = dict(holder) if isinstance(holder, dict) else list(holder)
    if rest:
        copy[key] = _changed(holder[key], rest, value)
    elif value is ABSENT:
        del copy[key]
    else:
        copy[key] = value
    return copy


def _changed_in_each(elements: list[Any], path: str, value: Any) -> list[Any]:
    """A list with a part for each element that has the field, as `find` gives, is dealt back out to them."""
    places = [place for place, element in enumerate(elements) if isinstance(element, dict)]
    having = [place for place in places if find(elements[place], path) is not ABSENT]
    is_dealt = isinstance(value, list) and 0 < len(value) == len(having)
    values = dict(zip(having, value, strict=True)) if is_dealt else dict.fromkeys(places, value)
    return [_changed(each, path, values[place]) if place in values else each for place, each in enumerate(elements)]


def paths_in(holder: Any, prefix: str = "", depth: int = 4) -> Iterator[str]:
    """Every field of an item. The first element stands for a list."""
    if isinstance(holder, list) and holder and isinstance(holder[0], dict):
        yield from paths_in(holder[0], f"{prefix}0.", depth)
    elif isinstance(holder, dict) and depth:
        for key, value in holder.items():
            yield f"{prefix}{key}"
            yield from paths_in(value, f"{prefix}{key}.", depth - 1)


def as_text(value: Any) -> str:
    """A value as people write it: nothing for a missing one, ISO 8601 for a date, commas between a list's parts."""
    if type(value) is str:
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, list | tuple):
        return ", ".join(map(as_text, value))
    if isinstance(value, dict):
        import json

        return json.dumps(value, ensure_ascii=False, default=as_text)
    return "" if type(value) is float and value != value else str(value)


def shorten(value: Any, width: int = 60) -> str:
    """A value in quotes, short enough for a message."""
    text = " ".join(without_passwords(as_text(value)[: width * 40])[: width * 4].split())
    return f'"{text}"' if len(text) <= width else f'"{text[: width - 1]}…"'
