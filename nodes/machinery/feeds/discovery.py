"""Finds the feeds that a web page names."""

import re

from pipeloom.engine import Document, Item, is_url
from pipeloom.nodes.machinery.pages.trees import parse_page
from pipeloom.nodes.machinery.text.markup import absolute, without_app_scheme
from pipeloom.nodes.machinery.text.xml_parsing import Element, text_of

FEED_TYPE = re.compile(r"(?:application|text)/(?:(?:rss|atom|rdf)\+xml|feed\+json|xml|json)(?:;|$)", re.IGNORECASE)
FEED_PATH = re.compile(r"(?:[/.](?:rss2?|atom|feed)(?:\.xml|\.json|\.php|/)?|/index\.xml)(?:\?|$)", re.IGNORECASE)
COMMENTS = re.compile(r"\bcomments?\b", re.IGNORECASE)


def find_feeds(document: Document) -> list[Item]:
    """The page's feeds as `{url, title, type}`, the main one first: those it declares, or else those it links to."""
    tree = parse_page(document)
    page, base = tree.root, tree.base
    links = list(filter(_declares_feed, page.iter("link")))
    links = links or [link for link in page.iter("a") if FEED_PATH.search(link.get("href", ""))]
    feeds: dict[str, Item] = {}
    for link in links:
        url = absolute(without_app_scheme(link.get("href", "")), base)
        if url and is_url(url):
            title = link.get("title") or " ".join(text_of(link).split()) or None
            feeds.setdefault(url, {"url": url, "title": title, "type": link.get("type")})
    return sorted(feeds.values(), key=lambda feed: bool(COMMENTS.search(f"{feed['title']} {feed['url']}")))


def _declares_feed(link: Element) -> bool:
    relations, kind = link.get("rel", "").lower().split(), link.get("type", "").strip()
    if "feed" in relations:
        return True
    # Plain JSON and XML are also how sites name their APIs.
    is_specific = "+" in kind or FEED_PATH.search(link.get("href", ""))
    return bool("alternate" in relations and FEED_TYPE.match(kind) and is_specific)
