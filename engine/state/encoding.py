"""Items as JSON that reads back with its dates and other types. Unlike a pickle, it cannot hold code."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import PurePath
from typing import Any

from pipeloom.engine.errors import PipeloomError

TAG = "$pipeloom"
# Each kind's type, writer and reader. A datetime is also a date, so it comes first.
KINDS: dict[str, tuple[Any, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "duration": (timedelta, timedelta.total_seconds, lambda seconds: timedelta(seconds=seconds)),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, lambda data: b64encode(data).decode(), b64decode),
    "pairs": (Mapping, lambda mapping: _plain(list(mapping.items())), dict),
}


def encode(value: Any) -> bytes:
    return json.dumps(_plain(value), separators=(",", ":")).encode()


def decode(data: bytes) -> Any:
    return json.loads(data, object_hook=lambda part: KINDS[part[TAG]][2](part["value"]) if TAG in part else part)


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, Mapping) and TAG not in value and all(isinstance(key, str) for key in value):
        return {key: _plain(part) for key, part in value.items()}
    for name, (kind, write, _) in KINDS.items():
        if isinstance(value, kind):
            return {TAG: name, "value": write(value)}
    raise PipeloomError(f"a value of type {type(value).__name__} cannot be stored: turn it into text first")
