"""Reads the entries that a page declares in JSON-LD, and tells those marked with microdata or microformats."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pipeloom.engine import Item
from pipeloom.nodes.machinery.feeds.fields import one_line
from pipeloom.nodes.machinery.pages.trees import MarkupTree
from pipeloom.nodes.machinery.text.markup import absolute, xml_safe
from pipeloom.nodes.machinery.text.xml_parsing import Element

JSON_LD = 'script[type="application/ld+json"]'
ENTRY_TYPE = re.compile(r"(?:Article|Posting|Event|Product|Recipe|Episode|VideoObject|Book|Movie|Course|Review)\b")
MICROFORMATS = frozenset({"h-entry", "hentry", "h-event", "h-product"})
LISTS = ("@graph", "itemListElement", "blogPost", "blogPosts", "hasPart", "mainEntity")


def is_marked_entry(element: Element) -> bool:
    classes = element.get("class", "").split()
    return bool(ENTRY_TYPE.search(element.get("itemtype", ""))) or not MICROFORMATS.isdisjoint(classes)


def is_json_ld(element: Element) -> bool:
    return element.tag == "script" and element.get("type") == "application/ld+json"


def declared_entries(tree: MarkupTree) -> list[Item]:
    """Each has a link, and whichever other standard fields the page gives."""
    found: dict[str, Item] = {}
    for script in filter(is_json_ld, tree.root.iter("script")):
        try:
            things = list(_things(json.loads(script.text or "", strict=False), is_listed=False))
        except (ValueError, RecursionError):  # the page's structure still serves
            continue
        for thing in things:
            if link := absolute(_text(thing, "url", "item", "mainEntityOfPage", "@id"), tree.base):
                entry = {
                    "title": one_line(_text(thing, "headline", "name", "title")),
                    "link": link,
                    "published": _text(thing, "datePublished", "datePosted", "uploadDate", "startDate"),
                    "summary": _text(thing, "description"),
                    "image": absolute(_text(thing, "image", "thumbnailUrl"), tree.base),
                }
                found.setdefault(link, {}).update({name: value for name, value in entry.items() if value})
    return list(found.values())


def _things(value: Any, is_listed: bool) -> Iterator[Item]:
    if isinstance(value, list):
        for each in value:
            yield from _things(each, is_listed)
    elif isinstance(value, dict) and "BreadcrumbList" not in (kind := str(value.get("@type"))):
        if is_listed and isinstance(value.get("item"), dict):
            yield value | value["item"]
        elif ENTRY_TYPE.search(kind) or (is_listed and "ItemList" not in kind and "Navigation" not in kind):
            yield value
        else:
            for name in LISTS:
                yield from _things(value.get(name), name == "itemListElement")


def _text(thing: Item, *names: str) -> str:
    for name in names:
        value = thing.get(name)
        value = value[0] if value and isinstance(value, list) else value
        value = value.get("url") or value.get("@id") if isinstance(value, dict) else value
        if value and isinstance(value, str):
            return xml_safe(value)
    return ""
