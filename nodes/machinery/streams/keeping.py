"""Stores items between runs, each with the feed that it came from, so that it is still written whole."""

import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from html import unescape
from typing import Any

from pipeloom.engine import Item, Origin, with_origin
from pipeloom.nodes.machinery.feeds.memory import Entry, Source, Whereabouts, entry_of

URL = re.compile(r"""https?://[^\s"'<>]+""")


def stored(items: Sequence[Item], redact: Callable[[str], str]) -> dict[str, Any]:
    sources: dict[Source, int] = {}
    rows = []
    for item in items:
        entry = entry_of(item)
        rows.append([item, entry and [sources.setdefault(entry.source, len(sources)), entry.place, entry.distinction]])
    return {"sources": [_packed(source, redact) for source in sources], "items": rows}


def _packed(source: Source, redact: Callable[[str], str]) -> list[object]:
    """With no secret in its address, or in the links that lead back to it."""
    address, body = redact(source.address), source.body
    if address != source.address:
        is_own = Whereabouts(source.address).is_own
        body = URL.sub(lambda url: redact(url[0]) if is_own(unescape(url[0])) else url[0], body.decode()).encode()
    return [source.dialect, zlib.compress(body, 1), address, source.namespaces, source.mark]


def restored(content: dict[str, Any] | None) -> Iterable[Item]:
    content = content or {"sources": [], "items": []}
    sources = [
        Source(
            dialect, zlib.decompress(body), address, tuple(map(tuple, namespaces)), is_earlier=True, stored_mark=mark
        )
        for dialect, body, address, namespaces, mark in content["sources"]
    ]
    for item, entry in content["items"]:
        yield with_origin(item, Origin(Entry(sources[entry[0]], *entry[1:]))) if entry else item
