"""Reads the items of a JSON Feed."""

import json
from html import escape
from typing import Any
from urllib.parse import unquote

from pipeloom.engine import Item, PipeloomError
from pipeloom.nodes.machinery.feeds.fields import blank_item, distinct, enclosure, feed_field, moment, one_line
from pipeloom.nodes.machinery.feeds.memory import Whereabouts
from pipeloom.nodes.machinery.text.markup import absolute, lines_as_html, sanitise, xml_safe

KEYS = {
    "id": ("id",),
    "title": ("title",),
    "link": ("url",),
    "published": ("date_published",),
    "updated": ("date_modified",),
    "author": ("authors", "author"),
    "summary": ("summary",),
    "content": ("content_html", "content_text"),
    "tags": ("tags",),
    "enclosures": ("attachments",),
}
LINK_KEYS = ("external_url", "image", "banner_image")
OWN_FIELDS = "_pipeloom"
ABSORBED = {OWN_FIELDS, *(key for keys in KEYS.values() for key in keys)}


class JsonFeed:
    """A parsed JSON Feed: its `channel`, its `entries`, and `item` to read one."""

    def __init__(self, body: bytes, address: str) -> None:
        try:
            channel = json.loads(body, strict=False, parse_constant=lambda _: None)
        except (ValueError, RecursionError) as error:
            raise PipeloomError(f"is broken JSON, perhaps cut short: {error}") from None
        if not isinstance(channel, dict) or not isinstance(channel.get("items"), list) or not _is_feed(channel):
            raise PipeloomError("is JSON, but not a JSON Feed. Read it with Fetch JSON.")
        self.channel: Item = channel
        self.entries = objects(channel["items"])
        site = _text(channel, "home_page_url")
        self.whereabouts = Whereabouts(address, _text(channel, "feed_url"), site)
        self.author = _author(channel)
        self.feed = feed_field(
            _line(_text(channel, "title")),
            self.whereabouts.public(site),
            one_line(_text(channel, "description")),
            _text(channel, "language"),
            self.whereabouts.public(_text(channel, "icon")),
        )

    def item(self, entry: Item) -> Item:
        base = self.whereabouts.base
        item = blank_item(self.feed)
        item["id"] = _text(entry, "id") or None
        item["title"] = _line(_text(entry, "title"))
        item["link"] = link = absolute(_text(entry, "url"), base)
        item["updated"] = moment(entry.get("date_modified"))
        item["published"] = moment(entry.get("date_published")) or item["updated"]
        item["author"] = _author(entry) or self.author
        item["summary"] = escape(_text(entry, "summary"), quote=False) or None
        html = sanitise(_text(entry, "content_html"), self.whereabouts.base_within(link))
        item["content"] = html or lines_as_html(_text(entry, "content_text")) or None
        tags = entry.get("tags")
        item["tags"] = distinct(
            _line(xml_safe(tag)) for tag in (tags if isinstance(tags, list) else [tags]) if isinstance(tag, str)
        )
        for file in objects(entry.get("attachments")):
            if found := enclosure(file.get("url"), _text(file, "mime_type"), file.get("size_in_bytes"), base):
                item["enclosures"].append(found)
        item |= {key: absolute(text, base) for key in LINK_KEYS if (text := _text(entry, key))}
        own = ({unquote(key): value for key, value in each.items()} for each in objects(entry.get(OWN_FIELDS)))
        for fields in (entry, *own):
            item |= {key: value for key, value in fields.items() if key not in ABSORBED and key not in item}
        return item


def objects(value: Any) -> list[Item]:
    """The objects in what should be a list of them, and may be one alone or anything else."""
    return [part for part in (value if isinstance(value, list) else [value]) if isinstance(part, dict)]


def _is_feed(channel: Item) -> bool:
    has_content = (key in entry for entry in objects(channel["items"][:1]) for key in KEYS["content"])
    return "jsonfeed" in _text(channel, "version") or any(has_content)


def _text(holder: Item, key: str) -> str:
    value = holder.get(key)
    return xml_safe(str(value)).strip() if isinstance(value, str | int | float) else ""


def _line(text: str) -> str | None:
    """Plain text by the specification, but some publishers leave HTML's entities in it."""
    return one_line(text, False if "<" in text else None)


def _author(holder: Item) -> str | None:
    people = objects(holder.get("authors") or holder.get("author"))
    names = distinct(_line(_text(person, "name")) for person in people)
    return ", ".join(names) or _line(_text(holder, "author"))
