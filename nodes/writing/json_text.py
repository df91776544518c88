"""Items as JSON and JSON Lines."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from numbers import Integral, Real
from threading import Event, Thread
from typing import Any, BinaryIO

import msgspec

from pipeloom.engine.about import About
from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import as_text
from pipeloom.engine.items import Item

FLUSH_SECONDS = 0.05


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


def _mended(value: Any) -> Any:
    """The value without what JSON cannot hold: keys that are not text, halves of surrogate pairs, infinities."""
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, Mapping):
        return {_mended(as_text(key)): _mended(part) for key, part in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_mended(part) for part in value]
    return None if isinstance(value, Decimal) and not value.is_finite() else value


def write_jsonl(items: Iterable[Item], out: BinaryIO, about: About) -> None:
    write = out.write
    with _flushing(out) as failures:
        for item in items:
            if failures:
                raise failures[0]
            write(encode(item) + b"\n")


def write_json(items: Iterable[Item], out: BinaryIO, about: About) -> None:
    write_array(items, out)
    out.write(b"\n")


def write_array(values: Iterable[Any], out: BinaryIO) -> None:
    """A JSON array with one element a line."""
    write, before = out.write, b"[\n"
    for value in values:
        write(before + encode(value))
        before = b",\n"
    write(b"[]" if before == b"[\n" else b"\n]")


@contextmanager
def _flushing(out: BinaryIO) -> Iterator[list[OSError]]:
    """Flushes a pipe on a timer: a slow stream shows at once, and a fast one pays for no system call per item.

    The list gets the error if the reader has gone.
    """
    failures: list[OSError] = []
    if out.seekable():
        yield failures
        return
    done = Event()

    def flush() -> None:
        try:
            while not done.wait(FLUSH_SECONDS):
                out.flush()
        except OSError as error:
            failures.append(error)

    thread = Thread(target=flush, name="flush", daemon=True)
    thread.start()
    try:
        yield failures
    finally:
        done.set()
        thread.join(1)  # it may be stuck on a reader that has paused, and Ctrl-C must not wait for that
