"""Keeps a feed's items with its stored reply, so that one which has not changed is not parsed again."""

import os
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import nh3
from msgspec import msgpack

from pipeloom.engine import Document, Item, Origin, is_url, with_origin
from pipeloom.nodes.machinery.feeds.memory import Entry, Source, entry_of

NAME = "feed items"
READING_CODE = ("feeds", "text", "values")


def recalled(document: Document) -> list[Item] | None:
    """The items that `keep` was given for this document, if any."""
    packed = document.derived.get(NAME, b"")
    if not (packed and packed.startswith(_stamp())):
        return None
    dialect, body, namespaces, feed, entries = msgpack.decode(memoryview(packed)[len(_stamp()) :])
    source = Source(dialect, body or document.body, document.address, tuple(map(tuple, namespaces)))
    return [
        with_origin(item | {"feed": feed}, Origin(Entry(source, place, distinction)))
        for place, (item, distinction) in enumerate(entries)
    ]


def keep(document: Document, items: list[Item]) -> None:
    """A broken feed is left out, since reading it is what reports its losses."""
    entries = list(filter(None, map(entry_of, items)))
    if not (is_url(document.address) and entries and (source := entries[0].source).body):
        return
    body = None if source.body == document.body else source.body
    bare = [(item | {"feed": None}, entry.distinction) for item, entry in zip(items, entries, strict=True)]
    with suppress(OverflowError, UnicodeError):  # JSON can spell numbers and text that MessagePack cannot
        packed = msgpack.encode((source.dialect, body, source.namespaces, items[0]["feed"], bare))
        if not _reveals_address(packed, document):
            document.derived[NAME] = _stamp() + packed


def _reveals_address(packed: bytes, document: Document) -> bool:
    """Links that were relative now hold the address's folders. One may be a token, which the cache keeps hidden."""
    folders = urlsplit(document.address).path.encode().split(b"/")[:-1]
    return any(folder not in document.body and folder in packed for folder in folders)


@cache
def _stamp() -> bytes:
    """Changes with the code that reads and sanitises, so that an upgrade reaches stored feeds too."""
    folders = (Path(__file__).parents[1] / name for name in READING_CODE)
    files = (file.stat() for folder in folders for file in os.scandir(folder) if file.name.endswith(".py"))
    code = [nh3.__version__, sorted((file.st_size, file.st_mtime_ns) for file in files)]  # type: ignore[attr-defined]
    return zlib.crc32(repr(code).encode()).to_bytes(4)
