"""Items as JSON and JSON Lines."""

from collections.abc import Iterable
from threading import Event, Thread
from typing import Any, BinaryIO

from pipeloom.engine import About, Item
from pipeloom.nodes.machinery.text.json_writing import encode

FLUSH_SECONDS = 0.05


def write_jsonl(items: Iterable[Item], out: BinaryIO, about: About) -> None:
    """A pipe is flushed on a timer: a slow stream shows at once, and a fast one pays for no system call per item."""
    failures: list[OSError] = []
    write, done = out.write, Event()

    def flush() -> None:
        try:
            while not done.wait(FLUSH_SECONDS):
                out.flush()
        except OSError as error:  # the reader has gone
            failures.append(error)

    thread = Thread(target=flush, name="flush", daemon=True)
    if is_pipe := not out.seekable():
        thread.start()
    try:
        for item in items:
            if failures:
                raise failures[0]
            write(encode(item) + b"\n")
    finally:
        done.set()
        if is_pipe:
            thread.join(1)  # it may be stuck on a reader that has paused, and Ctrl-C must not wait for that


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
