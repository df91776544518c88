"""Builds a JSON Feed, from the source's own keys wherever the flow left a field alone."""

import json
import re
from collections.abc import Iterator
from math import isfinite
from typing import Any

import msgspec

from pipeloom.engine import Item, as_text
from pipeloom.nodes.machinery.feeds.conforming import RFC_3339
from pipeloom.nodes.machinery.feeds.copying import RELATIVE_LINK, is_active
from pipeloom.nodes.machinery.feeds.edition import Edition, Story, in_order, media_type
from pipeloom.nodes.machinery.feeds.fields import language_tag, rfc_3339, web_address
from pipeloom.nodes.machinery.feeds.json_reading import KEYS, LINK_KEYS, OWN_FIELDS, JsonFeed, objects
from pipeloom.nodes.machinery.feeds.vocabulary import ALIASES, FIELD_HELD_BY, HOLDERS
from pipeloom.nodes.machinery.text.markup import plain_text, xml_safe

VERSION = "https://jsonfeed.org/version/1.1"
HEADING_KEYS = {"link": "home_page_url", "image": "icon"}
# What may be copied from the source beside extensions. `feed_url`, `next_url` and `hubs` would lead back to it.
PERSON = dict.fromkeys(("name", "url", "avatar"), str)
SIGNED = {"author": PERSON, "authors": [PERSON]}
CHANNEL = SIGNED | {"favicon": str, "expired": bool}
ENTRY = SIGNED | dict.fromkeys(("summary", "content_html", "content_text", "date_published", "date_modified"), str)
ATTACHMENT = {"title": str, "size_in_bytes": int, "duration_in_seconds": int | float}
ENCODER = json.JSONEncoder(ensure_ascii=False)


def json_feed(edition: Edition) -> Iterator[bytes]:
    """The document, in parts."""
    start, _, end = _indented(_channel(edition) | {"items": []}).rpartition(b"[]")
    entries = ((story.place, _indented(_entry(story, is_home=edition.home is not None))) for story in edition.stories())
    yield start + b"["
    comma = b""
    for entry in in_order(entries):
        yield comma + (b"\n" + entry).replace(b"\n", b"\n    ")
        comma = b","
    yield (b"\n  ]" if comma else b"]") + end


def _indented(value: Item) -> bytes:
    """Asked to indent, the standard encoder is several times slower."""
    return msgspec.json.format(ENCODER.encode(value).encode(), indent=2)


def _channel(edition: Edition) -> Item:
    feed: Item = {"version": VERSION}
    if isinstance(edition.home, JsonFeed):
        feed |= _conforming(_harmless(edition.home.channel, edition.home), CHANNEL) or {}
    return feed | {HEADING_KEYS.get(key, key): value for key, value in edition.heading.items() if value}


def _entry(story: Story, is_home: bool) -> Item:
    fields = story.fields
    entry = {
        "id": story.id,
        "url": fields["link"],
        "title": fields["title"],
        "summary": fields["content"] and fields["summary"] and plain_text(fields["summary"]),
        "content_html": fields["content"] or fields["summary"],
        "date_published": fields["published"] and rfc_3339(fields["published"]),
        "date_modified": fields["updated"] and rfc_3339(fields["updated"]),
        "authors": fields["author"] and [{"name": fields["author"]}],
        "tags": fields["tags"],
        "attachments": [_attachment(file) for file in fields["enclosures"] or ()],
    }
    entry = {key: value for key, value in entry.items() if value}
    feed = story.feed if isinstance(story.feed, JsonFeed) else None
    if feed:
        _restore(entry, story, feed, is_home)
    if not entry.keys() & KEYS["content"]:
        entry["content_text"] = ""

    # An alias would still tell what the flow dropped or replaced.
    stale = {name for field in story.changed & {*HOLDERS} for name in ALIASES.get(field, ())} if story.feed else set()
    stale |= {name for name, field in FIELD_HELD_BY.items() if ":" in name and field in story.changed and story.feed}
    for key, value in story.others.items():
        if key in stale and key not in story.changed:
            continue
        if key == "media:group" and key not in story.changed and isinstance(value, dict):
            value = {name: part for name, part in value.items() if name not in stale}
        link = key in LINK_KEYS and web_address(as_text(value))
        if standard := link or (key == "language" and isinstance(value, str) and language_tag(value)):
            entry[key] = standard
        elif feed and key in story.entry and _is_extension(key, value):
            entry[key] = _harmless(value, feed)
        else:
            entry.setdefault(OWN_FIELDS, {})[_own_key(key)] = _harmless(value, story.feed)
    return entry


def _is_extension(key: str, value: Any) -> bool:
    members = map(str, value) if isinstance(value, dict) else ()
    return (
        key[:1] == "_"
        and key[1:2].isalpha()
        and all("." not in name and name[:1] != "_" for name in (key[1:], *members))
    )


def _own_key(name: str) -> str:
    """An extension's keys may neither hold a dot nor start with an underscore."""
    return re.sub(r"^_|\.|%(?=[\da-fA-F]{2})", lambda found: f"%{ord(found[0]):02X}", xml_safe(name))


def _restore(entry: Item, story: Story, feed: JsonFeed, is_home: bool) -> None:
    """Put back the source's own spelling of each unchanged field that says more than the item does."""
    source = story.entry
    for field in ("author", "summary", "content", "published", "updated"):
        if field in story.changed or (field == "author" and not is_home and not source.keys() & KEYS[field]):
            continue
        own = {key: _harmless(source[key], feed) for key in KEYS[field] if key in source}
        html = as_text(own.get("content_html"))
        is_date = field in ("published", "updated")
        if (
            is_active(html)
            or RELATIVE_LINK.search(html)
            or (is_date and not RFC_3339.fullmatch(as_text([*own.values()])))
        ):
            continue
        if own and _conforming(own, ENTRY) != own:
            continue
        for key in KEYS[field]:
            entry.pop(key, None)
        entry |= own
    originals = {
        file.get("url"): file for file in objects(source.get("attachments")) if isinstance(file.get("url"), str)
    }
    for file in entry.get("attachments", ()):
        file |= (_conforming(_harmless(originals.get(file["url"], {}), feed), ATTACHMENT) or {}) | file


def _conforming(value: Any, shape: Any) -> Any:
    """As much of the value as has this shape; None if nothing has."""
    if isinstance(shape, list):
        parts = (_conforming(part, shape[0]) for part in value) if isinstance(value, list) else ()
        return list(filter(None, parts)) or None
    if not isinstance(shape, dict):
        return value if isinstance(value, shape) else None
    known = (key for key in value if key in shape or _is_extension(key, value[key])) if isinstance(value, dict) else ()
    kept = {key: _conforming(value[key], shape.get(key, object)) for key in known}
    return {key: part for key, part in kept.items() if part is not None} or None


def _attachment(file: Item) -> Item:
    size = {"size_in_bytes": file["length"]} if file["length"] else {}
    return {"url": file["url"], "mime_type": media_type(file), **size}


def _harmless(value: Any, feed: Any) -> Any:
    """Any value as JSON can hold it, with no link that runs a script or gives the source away."""
    if isinstance(value, dict):
        return {xml_safe(as_text(key)): _harmless(part, feed) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_harmless(part, feed) for part in value]
    if value is None or isinstance(value, int | float):
        return None if isinstance(value, float) and not isfinite(value) else value
    text = xml_safe(as_text(value))
    return None if feed and feed.whereabouts.is_unfit(text) else text
