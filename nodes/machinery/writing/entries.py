"""Tells feed items from rows of data, for the formats that people read."""

from collections.abc import Sequence

from pipeloom.engine import Item, as_text

FEED_FIELDS = frozenset(
    {"id", "title", "link", "published", "updated", "author", "summary", "content", "tags", "enclosures", "feed"}
)


def are_entries(items: Sequence[Item]) -> bool:
    """Whether most of the items look as if they came from a feed."""
    return 2 * sum(map(_is_entry, items)) > len(items)


def _is_entry(item: Item) -> bool:
    if isinstance(item.get("feed"), dict):
        return "title" in item or "summary" in item
    return "title" in item and "link" in item and not item.keys().isdisjoint(("published", "summary", "content"))


def added_fields(entry: Item) -> Item:
    """What a flow added to a feed item: all but the usual fields and the publisher's extensions."""
    return {name: value for name, value in entry.items() if name not in FEED_FIELDS and ":" not in str(name)}


def source_of(entry: Item) -> str:
    feed = entry.get("feed")
    return as_text(feed.get("title") if isinstance(feed, dict) else feed)
