"""Any value as JSON."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import msgspec

from pipeloom.engine import PipeloomError, as_text


def built_in(value: Any) -> Any:
    """The nearest built-in value to an object that a user's code or a library put into an item."""
    if isinstance(value, str):
        return str.__str__(value)
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "tolist"):  # numpy's scalars and arrays
        return value.tolist()
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value)
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Iterable) else str(value)


_encode = msgspec.json.Encoder(enc_hook=built_in, decimal_format="number").encode


def encode(value: Any) -> bytes:
    """Any value as compact JSON in UTF-8. Dates are ISO 8601, and a number that is not finite is null."""
    try:
        try:
            return _encode(value)
        except (TypeError, ValueError):
            return _encode(_mended(value))
    except RecursionError:
        raise PipeloomError("an item holds itself, or is nested too deeply to write as JSON") from None


def content_type_for(text: str) -> str:
    """A receiver that expects JSON may pass over a body that is called text, and still answer 200."""
    if text.lstrip().startswith(("{", "[")):
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            msgspec.json.decode(text)
            return "application/json"
    return "text/plain; charset=utf-8"


def _mended(value: Any) -> Any:
    """The value without what JSON cannot hold: keys that are not text, halves of surrogate pairs, infinities."""
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, Mapping):
        return {_mended(as_text(key)): _mended(part) for key, part in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_mended(part) for part in value]
    return None if isinstance(value, Decimal) and not value.is_finite() else value
