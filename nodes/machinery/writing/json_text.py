"""Items as JSON and JSON Lines."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any, BinaryIO

from pipeloom.engine import About, Item
from pipeloom.nodes.machinery.text.json_writing import encode

FLUSH_SECONDS = 0.05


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
