"""Cuts the feeds that items remember down to those items' entries, for keeping many of them for long."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from pipeloom.engine import Item, Origin, with_origin
from pipeloom.nodes.machinery.feeds.json_reading import JsonFeed
from pipeloom.nodes.machinery.feeds.memory import Source, entry_of
from pipeloom.nodes.machinery.feeds.reading import reopened
from pipeloom.nodes.machinery.feeds.xml_reading import XmlFeed


def thinned(items: Sequence[Item]) -> Iterator[Item]:
    """Copies that are written just as the items are. One new item a run would otherwise hold a whole feed each."""
    places: dict[Source, set[int]] = defaultdict(set)
    for entry in filter(None, map(entry_of, items)):
        places[entry.source].add(entry.place)
    smaller = {source: _with_only(source, wanted) for source, wanted in places.items()}
    for item in items:
        if old := entry_of(item):
            source, new_places = smaller[old.source]
            yield with_origin(item, Origin(old._replace(source=source, place=new_places[old.place])))
        else:
            yield item


def _with_only(source: Source, places: Collection[int]) -> tuple[Source, dict[int, int]]:
    """The source less its other entries, and where each of these places is in it."""
    feed = reopened(source)
    if not feed or len(places) == len(feed.entries):
        return source, {place: place for place in places}
    body, staying = _cut_json(feed, places) if isinstance(feed, JsonFeed) else _cut_xml(feed, places)
    return replace(source, body=body), {old: new for new, old in enumerate(staying)}


def _cut_json(feed: JsonFeed, places: Collection[int]) -> tuple[bytes, list[int]]:
    staying = sorted(places)
    return json.dumps(feed.channel | {"items": [feed.entries[place] for place in staying]}).encode(), staying


def _cut_xml(feed: XmlFeed, places: Collection[int]) -> tuple[bytes, list[int]]:
    from lxml.etree import tostring

    # After a forgotten end tag, an entry is inside the one before it.
    needed = {each for place in places for each in (feed.entries[place], *feed.entries[place].iterancestors())}
    for entry in feed.entries:
        if entry not in needed and (parent := entry.getparent()) is not None:
            parent.remove(entry)
    staying = [place for place, entry in enumerate(feed.entries) if entry in needed]
    return tostring(feed.root, encoding="utf-8"), staying
