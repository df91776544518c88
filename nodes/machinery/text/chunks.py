"""A source's bytes, piece by piece as they come."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO

CHUNK = 1 << 16


def chunks_of(stream: IO[bytes]) -> Iterator[bytes]:
    """A stream's bytes as soon as there are any, so that a slow pipe is not held up."""
    return iter(partial(getattr(stream, "read1", stream.read), CHUNK), b"")


def peek(chunks: Iterable[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """At least the first `size` bytes, if there are as many, and all the chunks again."""
    rest, head = iter(chunks), bytearray()
    while len(head) < size and (chunk := next(rest, None)) is not None:
        head += chunk
    start = bytes(head)
    return start, chain([start], rest)


def content_type_of(stream: IO[bytes]) -> str:
    """What the server called it, if the stream is a reply."""
    return getattr(stream, "content_type", "")
