"""Reads a feed of any format, which it tells by the content alone."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from lxml.etree import XMLSyntaxError

from pipeloom.engine import Document, Item, Origin, PipeloomError, as_text, with_origin
from pipeloom.nodes.machinery.feeds.fields import NO_DATE
from pipeloom.nodes.machinery.feeds.json_reading import JsonFeed
from pipeloom.nodes.machinery.feeds.lenient_reading import read_leniently
from pipeloom.nodes.machinery.feeds.memory import Entry, Source
from pipeloom.nodes.machinery.feeds.xml_reading import Declined, XmlFeed
from pipeloom.nodes.machinery.text.decoding import text_and_utf8
from pipeloom.nodes.machinery.text.xml_parsing import ROOT, mended, parse
from pipeloom.nodes.machinery.values.identity import marks

NO_FEED = "is not an RSS, Atom or JSON feed"
BLANK = "\ufeff \t\r\n"
END = re.compile(r"</(?:\w+:)?(?:rss|feed|RDF)\s*>", re.IGNORECASE)
COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
FILLED_ENTRY = re.compile(r"<(?:item|entry)(?:\s[^<>]*)?>\s*<(?!/)", re.IGNORECASE)
# A section that reaches its element's end tag, and then the next section, without having been closed.
OPEN_CDATA = (
    rb"(?s)<([\w:]++)[^<>]*+>\s*+<!\[CDATA\[(?>(?:(?!\]\]>|<!\[CDATA\[).)*?(?=</\1>))(?=(?:(?!\]\]>).)*?<!\[CDATA\[)"
)
PAGE = re.compile(r"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE)


class NotAFeed(PipeloomError):
    """The document is something else, such as a page that may name a feed."""


def read_feed(document: Document, on_loss: Callable[[str], None] | None = None) -> list[Item]:
    """The items of a feed, each of which remembers its entry. `on_loss` is told if others must be missing."""
    with suppress(XMLSyntaxError, Declined):  # most are well-formed UTF-8, and need no decoding
        return _walked(document.body, str(document.address))
    address, (text, body) = str(document.address), text_and_utf8(document)
    if text.startswith(tuple(BLANK)):
        text = text.lstrip(BLANK)
        body = text.encode()
    if not text:
        raise PipeloomError("is empty")
    if text[0] in "{[":
        source = Source("json", body, address)
        json_feed = JsonFeed(source.body, address)
        return _remembering(map(json_feed.item, json_feed.entries), source)
    root = ROOT.search(text)
    if not root or PAGE.search(COMMENT.sub("", text[: root.start()])):
        if "<opml" in text[:1000]:
            raise PipeloomError("is an OPML list of feeds, not a feed. Make a flow of it with `pipeloom import`.")
        raise NotAFeed("is a web page, not a feed" if PAGE.search(text) else NO_FEED)
    try:
        return _walked(body, address)
    except XMLSyntaxError as error:
        fault = error.msg
    except Declined:
        fault = ""
    body = mended(text, root).encode()
    try:
        return _walked(body, address)
    except (XMLSyntaxError, Declined):
        items = read_leniently(body, address)
    if not items and fault:
        raise PipeloomError(f"is a feed whose XML is cut short or broken beyond repair: {fault}")
    if not items:
        raise NotAFeed(NO_FEED)
    if fault and on_loss:
        if not END.search(text):
            on_loss(f"is cut short, so only its first {len(items)} entries were read, the last perhaps in part")
        elif (count := _entries_in(text)) > len(items):
            on_loss(f"is broken, so only {len(items)} of its {count} entries were read: {fault}")
    return _remembering(items, Source("broken", b"", address))


def _entries_in(text: str) -> int:
    """How many a person would count, to whom a comment that is never closed hides none."""
    shown = COMMENT.sub(lambda comment: "" if comment[0].endswith("-->") else comment[0], text)
    return len(FILLED_ENTRY.findall(shown))


def reopened(source: Source) -> XmlFeed | JsonFeed | None:
    """The feed that items came from, parsed again; None if it was too broken to keep."""
    if source.dialect == "json":
        return JsonFeed(source.body, source.address)
    return _xml_feed(source.body, source.address) if source.body else None


def _xml_feed(body: bytes, address: str) -> XmlFeed:
    return XmlFeed(parse(body), address, has_bases=b"xml:base" in body)


def _walked(body: bytes, address: str) -> list[Item]:
    feed = _xml_feed(body, address)
    if body.count(b"</entry>" if feed.dialect == "atom" else b"</item>") > len(feed.entries):
        body, closed = re.subn(OPEN_CDATA, rb"\g<0>]]>", body)
        feed = _xml_feed(body, address) if closed else feed
    namespaces = tuple((prefix, uri) for prefix, uri in feed.root.nsmap.items() if prefix)
    return _remembering(map(feed.item, feed.entries), Source(feed.dialect, body, address, namespaces))


def _remembering(entries: Iterable[Item], source: Source) -> list[Item]:
    items = list(entries)
    distinctions = _distinctions(items)
    return [
        with_origin(item, Origin(Entry(source, place, distinctions.get(place, "")))) for place, item in enumerate(items)
    ]


def _distinctions(items: list[Item]) -> dict[int, str]:
    """What tells apart entries that share both id and link. The oldest has none, as when it was alone in the feed."""
    if len({item["link"] or item["id"] for item in items}) == len(items):
        return {}
    oldest: dict[tuple[str, ...], str] = {}
    distinctions = {}
    for place in sorted(range(len(items)), key=lambda place: (items[place]["published"] or NO_DATE, -place)):
        item = items[place]
        words = as_text([item["title"], item["published"] or item["summary"] or item["content"], item["enclosures"]])
        if oldest.setdefault(marks(item), words) != words:
            distinctions[place] = words
    return distinctions
