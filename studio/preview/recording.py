"""Keeps what each node gave in one run, to be read in pages. No Qt."""

from collections import Counter
from datetime import date, datetime, timezone
from itertools import islice
from typing import Any

from pipeloom.engine.items import Item
from pipeloom.engine.running.watching import Watcher
from pipeloom.studio.preview.messages import PAGE, Output

ITEMS_SAMPLED = 1000
LONGEST_TEXT, MOST_PARTS, DEEPEST = 5000, 500, 12


class Recording(Watcher):
    def __init__(self, keep: int) -> None:
        self._keep = keep
        self._items: dict[tuple[str, str], list[Item]] = {}
        self._beyond: Counter[tuple[str, str]] = Counter()

    def gave(self, node: str, port: str, item: Item) -> None:
        items = self._items.setdefault((node, port), [])
        if len(items) < self._keep:
            items.append(item)
        else:
            self._beyond[node, port] += 1

    def outputs(self) -> dict[str, dict[str, Output]]:
        found: dict[str, dict[str, Output]] = {}
        for (node, port), items in list(self._items.items()):
            fields: dict[Any, Any] = {}
            for item in items[:ITEMS_SAMPLED]:
                fields.update(item)
            names = tuple(map(str, islice(fields, MOST_PARTS)))
            found.setdefault(node, {})[port] = Output(len(items) + self._beyond[node, port], len(items), names)
        return found

    def page(self, node: str, port: str, number: int) -> list[Item]:
        return [_for_show(item) for item in self._items.get((node, port), [])[number * PAGE : (number + 1) * PAGE]]


def _for_show(value: Any, depth: int = 0) -> Any:
    """Plain data of a bounded size, so that the window neither imports a node's classes nor stalls."""
    if value is None or type(value) in (bool, int, float, date):
        return value
    if isinstance(value, datetime):
        offset = value.utcoffset()
        return datetime.combine(value.date(), value.time(), None if offset is None else timezone(offset))
    if isinstance(value, dict | list | tuple) and depth > DEEPEST:
        return "…"
    if isinstance(value, dict):
        return {str(key): _for_show(part, depth + 1) for key, part in islice(value.items(), MOST_PARTS)}
    if isinstance(value, list | tuple):
        return [_for_show(part, depth + 1) for part in value[:MOST_PARTS]] + ["…"] * (len(value) > MOST_PARTS)
    text = str(value)
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "…"
