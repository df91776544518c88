"""Stores items between runs, each with the feed that it came from, so that it is still written whole."""

import zlib
from collections.abc import Iterable, Sequence

from pipeloom.engine import Item
from pipeloom.engine.items import Origin, with_origin
from pipeloom.engine.state.encoding import decode, encode
from pipeloom.nodes.feeds.memory import Entry, Source, entry_of


def stored(items: Sequence[Item]) -> bytes:
    sources: dict[Source, int] = {}
    rows = []
    for item in items:
        entry = entry_of(item)
        rows.append([item, entry and [sources.setdefault(entry.source, len(sources)), entry.place, entry.distinction]])
    packed = [[each.dialect, zlib.compress(each.body, 1), each.address, each.namespaces] for each in sources]
    return encode({"sources": packed, "items": rows})


def restored(data: bytes | None) -> Iterable[Item]:
    content = decode(data) if data else {"sources": [], "items": []}
    sources = [
        Source(dialect, zlib.decompress(body), address, tuple(map(tuple, namespaces)), is_earlier=True)
        for dialect, body, address, namespaces in content["sources"]
    ]
    for item, entry in content["items"]:
        yield with_origin(item, Origin(Entry(sources[entry[0]], *entry[1:]))) if entry else item
