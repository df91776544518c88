"""Reads, through feedparser, a feed that is too broken or too unusual to be walked as a tree."""

from io import BytesIO
from typing import Any

from pipeloom.engine import Item, is_url
from pipeloom.nodes.machinery.feeds.fields import blank_item, distinct, enclosure, feed_field, moment, one_line
from pipeloom.nodes.machinery.feeds.memory import Whereabouts
from pipeloom.nodes.machinery.text.crowding import refuse_crowded_html
from pipeloom.nodes.machinery.text.markup import absolute, as_html


def read_leniently(body: bytes, address: str) -> list[Item]:
    import feedparser

    refuse_crowded_html(body)
    # Given bytes that spell a path, feedparser would open that file.
    try:
        parsed = feedparser.parse(BytesIO(body), sanitize_html=False, resolve_relative_uris=False)
    except Exception:  # on tags in an order that it does not expect, it fails in any number of ways
        return []
    channel = _filled(parsed.feed)
    own = next((link.get("href") for link in channel.get("links", ()) if link.get("rel") == "self"), None)
    whereabouts = Whereabouts(address, own, channel.get("link"))
    feed = feed_field(
        one_line(channel.get("title", "")),
        whereabouts.public(channel.get("link")),
        one_line(channel.get("subtitle", "")),
        channel.get("language"),
        whereabouts.public(channel.get("image", {}).get("href")),
    )
    prefixes = {prefix.lower(): prefix for prefix in parsed.get("namespaces", ()) if prefix}
    items = (_item(_filled(entry), feed, whereabouts, prefixes) for entry in parsed.entries)
    return [item for item in items if any(value for field, value in item.items() if field != "feed")]


def _filled(parsed: dict[str, Any]) -> dict[str, Any]:
    """A plain dict, without feedparser's aliases and its None for an element that was never closed."""
    return {key: value for key, value in dict.items(parsed) if value is not None}


def _item(entry: dict[str, Any], feed: Item, whereabouts: Whereabouts, prefixes: dict[str, str]) -> Item:
    item = blank_item(feed)
    link = entry.get("link", "")
    item["id"] = entry.get("id") or None
    item["title"] = one_line(entry.get("title", ""))
    item["link"] = absolute(link, whereabouts.base) if is_url(link) or not entry.get("guidislink") else None
    item["updated"] = moment(entry.get("updated"))
    item["published"] = moment(entry.get("published")) or item["updated"]
    item["author"] = one_line(entry.get("author", ""))
    base = whereabouts.base_within(item["link"])
    item["summary"] = as_html(entry.get("summary", ""), base) or None
    item["content"] = as_html(entry["content"][0].get("value") or "", base) or None if entry.get("content") else None
    item["tags"] = distinct(one_line(tag.get("term") or "") for tag in entry.get("tags", ()))
    files = (file for file in entry.get("links", ()) if file.get("rel") == "enclosure")
    found = (enclosure(file.get("href"), file.get("type"), file.get("length"), whereabouts.base) for file in files)
    item["enclosures"] = list(filter(None, found))
    for key, value in entry.items():
        prefix, _, name = key.partition("_")
        if name and prefix in prefixes and isinstance(value, str | dict | list):
            item[f"{prefixes[prefix]}:{name}"] = value
    return item
