"""Items as JSON that reads back with its dates and other types. Unlike a pickle, it cannot hold code."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from math import isfinite
from pathlib import PurePath
from typing import Any

import msgspec

from pipeloom.engine.errors import PipeloomError

TAG = "$pipeloom"
AS_THEY_ARE = frozenset({str, int, bool, type(None)})
ONLY_TEXT = frozenset({str})


def _moment_as_text(moment: datetime) -> str:
    """ISO 8601, and then the zone's name if it has one."""
    name = moment.tzname()
    return f"{moment.isoformat()} {name}" if name and not name.startswith("UTC") else moment.isoformat()


def _moment_in(text: str) -> datetime:
    iso, _, name = text.partition(" ")
    moment = datetime.fromisoformat(iso)
    return moment.replace(tzinfo=timezone(moment.utcoffset() or timedelta(), name)) if name else moment


# Each kind's type, writer and reader. A datetime is also a date, so it comes first.
KINDS: dict[str, tuple[Any, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "datetime": (datetime, _moment_as_text, _moment_in),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "duration": (timedelta, timedelta.total_seconds, lambda seconds: timedelta(seconds=seconds)),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, lambda data: b64encode(data).decode(), b64decode),
    "not finite": (float, float.__repr__, float),
    "pairs": (Mapping, lambda mapping: _plain(list(mapping.items())), dict),
}


def encode(value: Any) -> bytes:
    plain = _plain(value)
    try:
        return msgspec.json.encode(plain)
    except UnicodeEncodeError:  # half of a surrogate pair, which only an escape can spell
        return json.dumps(plain, separators=(",", ":"), default=_moment_as_text).encode()


def decode(data: bytes) -> Any:
    return json.loads(data, object_hook=lambda part: KINDS[part[TAG]][2](part["value"]) if TAG in part else part)


def _plain(value: Any) -> Any:
    """As msgspec can write it. Most parts of an item are so already, and cost no call."""
    if isinstance(value, dict) and TAG not in value and ONLY_TEXT.issuperset(map(type, value)):
        plain = dict(value)
        for key, part in value.items():
            if type(part) not in AS_THEY_ARE:
                plain[key] = _plain(part)
        return plain
    if isinstance(value, (list, tuple)):
        if AS_THEY_ARE.issuperset(map(type, value)):
            return list(value)
        return list(map(_plain, value))
    if isinstance(value, datetime):
        is_usual = type(value) is datetime and value.tzinfo is UTC  # which msgspec writes much faster
        return {TAG: "datetime", "value": value if is_usual else _moment_as_text(value)}
    if isinstance(value, float) and isfinite(value):
        return float(value)
    return _plain_rarity(value)


def _plain_rarity(value: Any) -> Any:
    if type(value) in AS_THEY_ARE:
        return value
    if isinstance(value, str):
        return str.__str__(value)  # of a subclass, the text and not what it prints as
    if isinstance(value, int):
        return int(value)
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, Mapping) and TAG not in value and all(isinstance(key, str) for key in value):
        return {_plain(key): _plain(part) for key, part in value.items()}
    for name, (kind, write, _) in KINDS.items():
        if isinstance(value, kind):
            return {TAG: name, "value": write(value)}
    raise PipeloomError(f"a value of type {type(value).__name__} cannot be stored: turn it into text first")
