"""Values as the window gets and shows them. No Qt."""

from datetime import date, datetime, timezone
from itertools import islice
from typing import Any

from pipeloom.engine.addresses import Given, Named
from pipeloom.engine.fields import as_text
from pipeloom.engine.items import Item

LONGEST_TEXT, MOST_PARTS, DEEPEST = 5000, 500, 12
MORE = "…"


def plain(value: Any, bounded: bool = True, depth: int = 0) -> Any:
    """Plain data, so that the window imports no node's classes; of a bounded size, so that it does not stall."""
    if value is None or type(value) in (bool, int, float, date) or (type(value) in (Named, Given) and not bounded):
        return value
    if isinstance(value, datetime):
        offset = value.utcoffset()
        return datetime.combine(value.date(), value.time(), None if offset is None else timezone(offset))
    most = MOST_PARTS if bounded else None
    if isinstance(value, dict | list | tuple) and bounded and depth > DEEPEST:
        return MORE
    if isinstance(value, dict):
        return {str(key): plain(part, bounded, depth + 1) for key, part in islice(value.items(), most)}
    if isinstance(value, list | tuple):
        parts = [plain(part, bounded, depth + 1) for part in value[:most]]
        return [*parts, MORE] if len(parts) < len(value) else parts
    text = str(value)
    return text[:LONGEST_TEXT] + MORE if bounded and len(text) > LONGEST_TEXT else text


def shown(value: Any, longest: int = 300) -> str:
    """A value on one line."""
    text = value.strftime("%Y-%m-%d %H:%M:%S %z") if isinstance(value, datetime) else as_text(value)
    return " ".join(text[:longest].split())


def headline(item: Item) -> str:
    """What to call an item."""
    return shown(item.get("title") or item.get("name") or next(iter(item.values()), None)) or "(empty)"


def holds(value: Any, folded: str) -> bool:
    """Whether any value within holds the text, which is case-folded. The names of fields do not count."""
    if type(value) is str:
        return folded in value.casefold()
    if isinstance(value, dict | list | tuple):
        return any(holds(part, folded) for part in (value.values() if isinstance(value, dict) else value))
    return folded in shown(value).casefold()
