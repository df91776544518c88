"""What every feed writer needs to know of its items: the heading, and each entry's id, fields and source."""

import mimetypes
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from html import escape
from typing import Any
from urllib.parse import quote
from uuid import NAMESPACE_URL, UUID, uuid5

from pipeloom.engine.about import About
from pipeloom.engine.addresses import is_url
from pipeloom.engine.fields import as_text
from pipeloom.engine.items import Item
from pipeloom.nodes.feeds.fields import NO_DATE, distinct, enclosure, moment
from pipeloom.nodes.feeds.json_reading import JsonFeed
from pipeloom.nodes.feeds.memory import Source, entry_of
from pipeloom.nodes.feeds.reading import reopened
from pipeloom.nodes.feeds.vocabulary import HOLDERS
from pipeloom.nodes.feeds.xml_reading import XmlFeed
from pipeloom.nodes.values.identity import ID_FIELDS, LINK_FIELDS, TITLE_FIELDS, first_text, identity, marks
from pipeloom.nodes.values.markup import absolute, as_html, is_script_link, xml_safe

UNKNOWN_TYPE = "application/octet-stream"
HEADING = ("title", "link", "description", "language", "image")
# What a row or a scraped page may call a standard field.
STAND_INS = {
    "id": ID_FIELDS,
    "title": TITLE_FIELDS,
    "link": LINK_FIELDS,
    "published": ("published", "pubDate", "date", "Published", "Date"),
    "author": ("author", "Author"),
    "summary": ("summary", "description", "Summary", "Description"),
    "content": ("content", "html", "Content"),
}


@dataclass
class Story:
    """One item on its way into a feed."""

    place: int
    id: str
    identity: str
    item: Item
    fields: Item
    """The standard fields, each of its proper type or empty."""
    others: Item
    """All the other fields, and standard ones that hold something unfit, such as a date that cannot be read."""
    feed: Any = None
    """The `XmlFeed` or `JsonFeed` that the item came from."""
    entry: Any = None
    changed: frozenset[str] = frozenset()
    """The fields that the flow set, changed or dropped."""
    before: Item | None = None

    @property
    def minted_id(self) -> str:
        return UUID(self.identity, version=5).urn


class Edition:
    """The items of one output. If all came from one feed, that is `home`, and its channel carries over."""

    def __init__(self, items: Iterable[Item], about: About) -> None:
        self.items = list(items)
        self._places: dict[Source | None, list[int]] = defaultdict(list)
        for place, item in enumerate(self.items):
            entry = entry_of(item)
            self._places[entry.source if entry else None].append(place)
        self.sources = sorted(filter(None, self._places), key=lambda source: source.is_earlier)
        self.home: XmlFeed | JsonFeed | None = None
        if self.sources and all(
            source and source.mark == self.sources[0].mark and (source.is_earlier or source is self.sources[0])
            for source in self._places
        ):
            self.home = reopened(self.sources[0])

        feeds = [item.get("feed") for item in self.items]
        shared = feeds[0] if feeds and isinstance(feeds[0], dict) and all(feed == feeds[0] for feed in feeds) else None
        before = self.home.feed if self.home else {}
        heading = {key: getattr(about, key, "") or (shared or before).get(key) for key in HEADING}
        self.changed = {key for key in HEADING if heading[key] != before.get(key)}
        self.heading = {key: xml_safe(as_text(value)) for key, value in heading.items()}
        self.heading["title"] = self.heading["title"] or xml_safe(about.name) or "Untitled"
        for key in ("link", "image"):
            self.heading[key] = web_address(self.heading[key]) or ""
        self.id = uuid5(NAMESPACE_URL, repr((self.heading["link"], self.heading["title"]))).urn

    def site(self) -> str:
        """The channel's link, for a format that requires one."""
        links = (first_text(item, LINK_FIELDS) for item in self.items)
        first = next(filter(None, map(web_address, filter(is_url, links))), None)
        return self.heading["link"] or (first and absolute("/", first)) or "about:blank"

    def stories(self) -> Iterator[Story]:
        """Every item, source by source, so that one source at a time is parsed. `place` gives the order."""
        names = self._names()
        for source, places in self._places.items():
            feed = self.home if self.home and source == self.sources[0] else source and reopened(source)
            for place in places:
                item = self.items[place]
                story = Story(place, *names[place], item, {}, {})
                if feed and (entry := entry_of(item)):
                    story.feed, story.entry = feed, feed.entries[entry.place]
                    story.before = before = feed.item(story.entry)
                    story.changed = frozenset(key for key in {*item, *before} if item.get(key) != before.get(key))
                else:
                    story.changed = frozenset(item)
                _sort_fields(story)
                yield story

    def _names(self) -> list[tuple[str, str]]:
        """Each item's id and identity, both unique. Of items that claim one id, the oldest keeps it."""
        identities: list[str] = []
        repeats: dict[str, int] = defaultdict(int)
        claims: dict[str, list[int]] = defaultdict(list)
        for place, item in enumerate(self.items):
            name = identity(item)
            repeats[name] += 1
            identities.append(name if repeats[name] == 1 else identity({"repeat": repeats[name], "of": name}))
            claims[_claimed_id(item)].append(place)
        names = [(UUID(name, version=5).urn, name) for name in identities]
        claims.pop("", None)
        for claimed, places in claims.items():
            if len(places) > 1:
                places.sort(key=lambda at: (moment(self.items[at].get("published")) or NO_DATE, identities[at]))
            names[places[0]] = claimed, identities[places[0]]
        return names


def _claimed_id(item: Item) -> str:
    entry = entry_of(item)
    if entry and entry.distinction:
        return ""
    # Feed readers have known an entry with no id by its link.
    fields = ID_FIELDS + LINK_FIELDS if entry and len(marks(item)) == 1 else ID_FIELDS
    claimed = xml_safe(first_text(item, fields)).strip()
    return "" if is_script_link(claimed) else claimed


def _sort_fields(story: Story) -> None:
    item, fields = story.item, story.fields
    # What a flow makes from an entry, such as a piece of its text, may have nothing left of a feed item.
    is_row = not isinstance(item.get("feed"), dict) and not (story.feed and item.keys() & HOLDERS.keys())
    others = {key: value for key, value in item.items() if value is not None and value != []}
    if isinstance(others.get("feed"), dict):
        del others["feed"]
    for field in HOLDERS:
        fields[field] = None
        for name in STAND_INS.get(field, (field,)) if is_row else (field,):
            if name in others:
                as_read = story.before is not None and field not in story.changed and field in ("summary", "content")
                fields[field] = others[name] if as_read else _fitted(field, others[name])
                if fields[field] or others[name] == "":
                    del others[name]
                if fields[field]:
                    break
    story.others = {as_text(key): value for key, value in others.items()}
    if is_row:
        # Feed apps show no field that they do not know, so a row's columns are spelled out as its text.
        shown = {key: as_text(value) for key, value in story.others.items()}
        if not fields["title"]:
            fields["title"] = " ".join(xml_safe(next(filter(None, shown.values()), "")).split())[:200] or None
        if shown and not fields["summary"] and not fields["content"]:
            lines = (f"<li><b>{escape(key)}:</b> {escape(text)}</li>" for key, text in shown.items())
            fields["summary"] = xml_safe(f"<ul>{''.join(lines)}</ul>")


def _fitted(field: str, value: Any) -> Any:
    if field in ("published", "updated"):
        return moment(value)
    parts = value if isinstance(value, list | tuple) else [value]
    if field == "tags":
        return distinct(xml_safe(as_text(part)).strip() for part in parts)
    if field == "enclosures":
        files = (part if isinstance(part, dict) else {"url": part} for part in parts)
        found = (enclosure(web_address(as_text(f.get("url"))), f.get("type"), f.get("length")) for f in files)
        return list(filter(None, found))
    text = xml_safe(as_text(value)).strip()
    return web_address(text) if field == "link" else as_html(text) if field in ("summary", "content") else text


def web_address(link: str) -> str | None:
    """The link as a feed may hold it; None if it is relative or would run a script."""
    found = absolute(xml_safe(link))
    scheme, colon, _ = (found or "").partition(":")
    if not (found and colon and scheme.isascii() and scheme.isalpha() and (is_url(found) or " " not in found)):
        return None
    return re.sub(r'[\s<>"]', lambda match: quote(match[0]), found)


def media_type(file: Item) -> str:
    extension = "." + file["url"].partition("?")[0].rpartition(".")[2].lower()
    return xml_safe(as_text(file["type"])) or _types().types_map[True].get(extension, UNKNOWN_TYPE)


@cache
def _types() -> mimetypes.MimeTypes:
    """Python's own table, which unlike the system's is the same on every machine."""
    return mimetypes.MimeTypes()
