"""What every feed writer needs to know of its items: the heading, and each entry's id, fields and source."""

import mimetypes
import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from html import escape
from typing import Any
from uuid import NAMESPACE_URL, UUID, uuid5

from pipeloom.engine import About, Field, Item, PipeloomError, SpillFile, Spool, as_text, is_url
from pipeloom.nodes.machinery.feeds.conforming import MEDIA_TYPE
from pipeloom.nodes.machinery.feeds.fields import (
    NO_DATE,
    distinct,
    enclosure,
    language_tag,
    moment,
    one_line,
    web_address,
)
from pipeloom.nodes.machinery.feeds.json_reading import JsonFeed
from pipeloom.nodes.machinery.feeds.memory import Source, entry_of
from pipeloom.nodes.machinery.feeds.reading import reopened
from pipeloom.nodes.machinery.feeds.vocabulary import HOLDERS, STAND_INS
from pipeloom.nodes.machinery.feeds.xml_reading import XmlFeed
from pipeloom.nodes.machinery.text.json_reading import json_value
from pipeloom.nodes.machinery.text.markup import absolute, as_html, is_script_link, xml_safe
from pipeloom.nodes.machinery.values.comparing import FieldReader
from pipeloom.nodes.machinery.values.identity import ID_FIELDS, LINK_FIELDS, first_text, identity, marks

BYTES_IN_MEMORY = 4_000_000
UNKNOWN_TYPE = "application/octet-stream"
NEWER_TYPES = {
    ".epub": "application/epub+zip",
    ".flac": "audio/flac",
    ".m4a": "audio/mp4",
    ".m4v": "video/mp4",
    ".ogg": "audio/ogg",
    ".webp": "image/webp",
}
"""Not every version of Python knows these, and apps neither play nor show a file of unknown type."""
READABLE_PARTS = ("name", "display_name", "login", "username", "rendered")
HEADING = ("title", "link", "description", "language", "image")


@dataclass
class Story:
    """One item on its way into a feed."""

    place: int
    claimed_id: str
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
    def id(self) -> str:
        return self.claimed_id or self.minted_id

    @property
    def minted_id(self) -> str:
        return UUID(self.identity, version=5).urn


class Edition:
    """The items of one output. If all came from one feed, that is `home`, and its channel carries over.

    The heading and the ids depend on all the items, so these wait on disk, and only their names stay in memory.
    """

    def __init__(self, items: Iterable[Item], about: About) -> None:
        self._places: dict[Source | None, list[int]] = defaultdict(list)
        self._waiting: dict[Source | None, Spool] = defaultdict(Spool)
        self._names = _Names()
        self._first_link: str | None = None
        self._dates = FieldReader()
        """Beside 25/03/2026, the date 04/03/2026 is in March."""
        shared = None
        for place, item in enumerate(map(_from_columns, items)):
            source = entry.source if (entry := entry_of(item)) else None
            self._places[source].append(place)
            self._waiting[source].add(item)
            self._names.add(item)
            for date in map(item.get, STAND_INS["published"]):
                if isinstance(date, str) and not date[:4].isdecimal():
                    self._dates.study([date])
            if not self._first_link and is_url(link := first_text(item, LINK_FIELDS)):
                self._first_link = web_address(link)
            feed = item.get("feed")
            shared = feed if isinstance(feed, dict) and (not place or feed == shared) else None
        self.sources = sorted(filter(None, self._places), key=lambda source: source.is_earlier)
        self.home: XmlFeed | JsonFeed | None = None
        if self.sources and all(
            source and source.mark == self.sources[0].mark and (source.is_earlier or source is self.sources[0])
            for source in self._places
        ):
            self.home = reopened(self.sources[0])

        before = self.home.feed if self.home else {}
        heading = {key: getattr(about, key, "") or (shared or before).get(key) for key in HEADING}
        self.changed = {key for key in HEADING if heading[key] != before.get(key)}
        self.heading = {key: xml_safe(as_text(value)) for key, value in heading.items()}
        self.heading["title"] = self.heading["title"] or xml_safe(about.name) or "Untitled"
        for key in ("link", "image"):
            self.heading[key] = web_address(self.heading[key]) or ""
        self.heading["language"] = language_tag(self.heading["language"])
        self.id = uuid5(NAMESPACE_URL, repr((self.heading["link"], self.heading["title"]))).urn

    def site(self) -> str:
        """The channel's link, for a format that requires one."""
        return self.heading["link"] or (self._first_link and absolute("/", self._first_link)) or "about:blank"

    def stories(self) -> Iterator[Story]:
        """Every item, once only, and source by source so that one at a time is parsed. `place` gives the order."""
        claimed, identities = self._names.claimed(), self._names.identities
        for source, places in self._places.items():
            feed = self.home if self.home and source == self.sources[0] else source and reopened(source)
            for place, item in zip(places, self._waiting.pop(source), strict=True):
                story = Story(place, claimed.get(place, ""), identities[place], item, {}, {})
                if feed and (entry := entry_of(item)):
                    story.feed, story.entry = feed, feed.entries[entry.place]
                    story.before = before = feed.item(story.entry)
                    story.changed = frozenset(key for key in {*item, *before} if item.get(key) != before.get(key))
                else:
                    story.changed = frozenset(item)
                _sort_fields(story, self._dates.day_first)
                yield story


def in_order(written: Iterable[tuple[int, bytes]]) -> Iterator[bytes]:
    """What was written for each story, by its place. All of it is taken in before the first is given."""
    with closing(SpillFile(BYTES_IN_MEMORY)) as file:
        for _, offset in sorted((place, file.put(pickle.dumps(data))) for place, data in written):
            yield file.get(offset)


class _Names:
    """Each item's identity, and the id that it claims, both unique. Of items that claim one id, the oldest keeps it."""

    def __init__(self) -> None:
        self.identities: list[str] = []
        self._repeats: dict[str, int] = {}
        self._claims: dict[str, tuple[int, Any]] = {}

    def add(self, item: Item) -> None:
        claim, name = (len(self.identities), item.get("published")), identity(item)
        repeat = self._repeats[name] = self._repeats.get(name, 0) + 1
        self.identities.append(name if repeat == 1 else identity({"repeat": repeat, "of": name}))
        if claimed := _claimed_id(item):
            rival = self._claims.get(claimed)
            self._claims[claimed] = min(rival, claim, key=self._age) if rival else claim

    def claimed(self) -> dict[int, str]:
        """By the place of the item that keeps it."""
        return {place: claimed for claimed, (place, _) in self._claims.items()}

    def _age(self, claim: tuple[int, Any]) -> tuple[Any, str]:
        place, published = claim
        return moment(published) or NO_DATE, self.identities[place]


def _from_columns(row: Item) -> Item:
    """A feed item that was saved in a table gets its lists and objects back. Any other item stays as it is."""
    if "feed.title" not in row or not row.keys() >= {"tags", "enclosures"}:
        return row
    item: Item = {"feed": {}}
    for name, cell in row.items():
        if name in ("tags", "enclosures") and isinstance(cell, str):
            try:
                item[name] = json_value(cell) if cell.startswith("[") else cell.split(", ")
            except PipeloomError:
                item[name] = cell.split(", ")
        elif cell != "":
            item = Field(name).set(item, cell)
    return item


def _claimed_id(item: Item) -> str:
    entry = entry_of(item)
    if entry and entry.distinction:
        return ""
    # Feed readers have known an entry with no id by its link.
    fields = ID_FIELDS + LINK_FIELDS if entry and len(marks(item)) == 1 else ID_FIELDS
    claimed = xml_safe(first_text(item, fields)).strip()
    return "" if is_script_link(claimed) else claimed


def _sort_fields(story: Story, day_first: bool | None) -> None:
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
                fields[field] = others[name] if as_read else _fitted(field, others[name], day_first)
                if fields[field] or others[name] == "":
                    del others[name]
                if fields[field]:
                    break
    story.others = {as_text(key): value for key, value in others.items()}
    if is_row and not (fields["title"] and (fields["summary"] or fields["content"])):
        # Feed apps show no field that they do not know, so a row's columns are spelled out as its text.
        shown = {key: as_text(value) for key, value in story.others.items()}
        if not fields["title"]:
            fields["title"] = " ".join(xml_safe(next(filter(None, shown.values()), "")).split())[:200] or None
        if shown and not fields["summary"] and not fields["content"]:
            lines = (f"<li><b>{escape(key)}:</b> {escape(text)}</li>" for key, text in shown.items())
            fields["summary"] = xml_safe(f"<ul>{''.join(lines)}</ul>")


def _fitted(field: str, value: Any, day_first: bool | None) -> Any:
    if field in ("published", "updated"):
        return moment(value) or moment(value, day_first)
    parts = value if isinstance(value, list | tuple) else [value]
    if field == "tags":
        return distinct(map(_words, parts))
    if field == "enclosures":
        files = (part if isinstance(part, dict) else {"url": part} for part in parts)
        found = (enclosure(web_address(as_text(f.get("url"))), f.get("type"), f.get("length")) for f in files)
        return list(filter(None, found))
    text = _words(value) if isinstance(value, str) else ", ".join(filter(None, map(_words, parts)))
    if field == "title" and isinstance(value, dict):
        return one_line(text)
    return web_address(text) if field == "link" else as_html(text) if field in ("summary", "content") else text


def _words(value: Any) -> str:
    """An API's object for an author, a tag or a text stands for the one part of it that is meant for readers."""
    if isinstance(value, dict) and (words := first_text(value, READABLE_PARTS)):
        value = words
    return xml_safe(as_text(value)).strip()


def media_type(file: Item) -> str:
    if given := MEDIA_TYPE(xml_safe(as_text(file["type"])).strip()):
        return given
    extension = "." + file["url"].partition("?")[0].rpartition(".")[2].lower()
    return NEWER_TYPES.get(extension) or _types().types_map[True].get(extension, UNKNOWN_TYPE)


@cache
def _types() -> mimetypes.MimeTypes:
    """Python's own table, which unlike the system's is the same on every machine."""
    return mimetypes.MimeTypes()
