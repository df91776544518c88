"""Stores items between runs, each with the feed that it came from, so that it is still written whole."""

import json
import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pipeloom.engine import Item, Origin, with_origin
from pipeloom.nodes.machinery.feeds.memory import Entry, Source, Whereabouts, entry_of
from pipeloom.nodes.machinery.feeds.thinning import thinned
from pipeloom.nodes.machinery.text.markup import unescape

URL = re.compile(r"""https?://[^\s"'<>]*[^\s"'<>.,;:!?)\]]""", re.IGNORECASE)
JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.|)*+"')


def stored(items: Sequence[Item], redact: Callable[[str], str]) -> dict[str, Any]:
    sources: dict[Source, int] = {}
    rows = []
    for item in thinned(items):
        entry = entry_of(item)
        rows.append([item, entry and [sources.setdefault(entry.source, len(sources)), entry.place, entry.distinction]])
    return {"sources": [_packed(source, redact) for source in sources], "items": rows}


def _packed(source: Source, redact: Callable[[str], str]) -> list[object]:
    """A feed with a secret in its address is stored with it nowhere."""
    address, body = redact(source.address), source.body
    if body and address != source.address:
        is_own = Whereabouts(source.address).is_own

        def hidden(text: str) -> str:
            # A link back to the feed becomes the stored address, by which a writer still knows to leave it out.
            return redact(URL.sub(lambda url: address if is_own(unescape(url[0])) else url[0], text))

        body = _json_with(body, hidden) if source.dialect == "json" else _xml_with(body, hidden)
    return [source.dialect, zlib.compress(body, 1), address, source.namespaces, source.mark]


def _xml_with(body: bytes, change: Callable[[str], str]) -> bytes:
    """Changes each text as a reader gets it, however it was escaped."""
    from lxml.etree import tostring

    from pipeloom.nodes.machinery.text.xml_parsing import attributes_of, parse

    root = parse(body)
    for element in root.iter():
        element.text = element.text and change(element.text)
        element.tail = element.tail and change(element.tail)
        for name, value in attributes_of(element):
            element.set(name, change(value))
    return tostring(root, encoding="utf-8")


def _json_with(body: bytes, change: Callable[[str], str]) -> bytes:
    def changed(string: re.Match[bytes]) -> bytes:
        return json.dumps(change(json.loads(string[0], strict=False))).encode()

    return JSON_STRING.sub(changed, body)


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
