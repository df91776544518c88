"""Reads the feeds in an OPML list of subscriptions."""

import re
from collections.abc import Iterator

from pipeloom.engine import Item, PipeloomError
from pipeloom.nodes.machinery.pages.trees import parse_xml
from pipeloom.nodes.machinery.text.markup import HOST, absolute, without_app_scheme
from pipeloom.nodes.machinery.text.xml_parsing import Element, attributes_of


def subscriptions(text: str, address: str = "") -> list[Item]:
    """Each feed's `url` and, where the list has them, `title`, `link`, `description`; `tags` are its folders."""
    tree = parse_xml(text, address)
    if tree.root.tag.lower() != "opml":
        raise PipeloomError(f"this is not OPML: it starts with <{tree.root.tag}>")
    if feeds := list(_feeds(tree.root, [], tree.base)):
        return feeds
    raise PipeloomError("this OPML lists no feed: no outline has an xmlUrl")


def feed_address(outline: Element, base: str = "") -> str | None:
    """None for a folder or a note."""
    given = _given(outline)
    is_feed = given.get("type", "").lower() in ("rss", "atom")
    link = without_app_scheme(given.get("xmlurl") or (given.get("url", "") if is_feed else ""))
    return f"http://{link}" if re.match(f"{HOST}/", link) else absolute(link, base)


def _given(outline: Element) -> dict[str, str]:
    return {name.lower(): value.strip() for name, value in attributes_of(outline)}


def _feeds(parent: Element, folders: list[str], base: str) -> Iterator[Item]:
    for outline in parent:
        given = _given(outline)
        title = given.get("title") or given.get("text")
        url = feed_address(outline, base)
        if url:
            link = absolute(given.get("htmlurl", ""), base)
            feed = {"title": title, "url": url, "link": link, "description": given.get("description")}
            yield {name: value for name, value in feed.items() if value} | {"tags": list(folders)}
        yield from _feeds(outline, [*folders, title] if title and not url else folders, base)
