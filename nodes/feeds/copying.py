"""Copies a source's elements for publishing: unchanged, unless they would run a script, mislead or give it away."""

import re
from copy import deepcopy
from html import unescape

from pipeloom.nodes.feeds.parsing import Element, inner_html
from pipeloom.nodes.feeds.vocabulary import LINK_ATTRIBUTES, NAMESPACES, XML_BASE
from pipeloom.nodes.feeds.xml_reading import XmlFeed
from pipeloom.nodes.values.markup import LINE_BREAKS, absolute, as_html, is_script_link, sanitise

# These would take a subscriber back to the unfiltered feed.
WAYS_BACK = {"itunes:new-feed-url", "googleplay:new-feed-url", "cloud", "feedburner:info", "redirect", "newLocation"}
RELATIONS_BACK = {"self", "hub", "first", "last", "next", "prev", "previous", "current", "prev-archive", "next-archive"}
LINK_ELEMENTS = {"link", "comments", "url", "uri", "icon", "logo", "docs", "commentRss"}
# A browser that opens a feed runs what it finds in these.
LIVE_NAMESPACES = (f"{{{NAMESPACES['xhtml']}}}", "{http://www.w3.org/2000/svg}", "{http://www.w3.org/1998/Math/MathML}")

# Errs on the side of caution: a match costs only the styling that sanitising removes.
ACTIVE = re.compile(
    r"<(?:[\w-]+:)?(?:script|i?frame|object|embed|applet|portal|form|svg|math|style|link|meta|base|xml|\?)"
    r"""|[\s"'/]on[a-z]+\s*=""",
    re.IGNORECASE,
)
ACTIVE_VALUE = re.compile(r"script:|data:(?!image/(?:png|gif|jpeg|webp))|expression\s*\(|behavior\s*:|-binding", re.I)
RELATIVE_LINK = re.compile(r"""\s(?:href|src|poster)\s*=\s*+["']?+(?![a-z]+:)""", re.IGNORECASE)


def is_active(html: str) -> bool:
    """Whether the text, if taken for HTML, might run a script."""
    return "<" in html and bool(ACTIVE.search(html) or ACTIVE_VALUE.search(unescape(html).translate(LINE_BREAKS)))


def published_copy(element: Element, feed: XmlFeed, link: str | None = None) -> Element | None:
    """A copy of a child of the channel or of the entry at `link`; None if it must not be published."""
    copy = deepcopy(element)
    copy.tail = None
    return copy if _make_fit(copy, element, feed, link) else None


def _make_fit(copy: Element, original: Element, feed: XmlFeed, link: str | None) -> bool:
    name, text, whereabouts = feed.name(original), (copy.text or "").strip(), feed.whereabouts
    if name in WAYS_BACK or (name == "atom:link" and copy.get("rel") in RELATIONS_BACK):
        return False
    if copy.tag.startswith(LIVE_NAMESPACES):
        return not is_active(f"<{name.rpartition(':')[2]} {_attributes(copy)}>{inner_html(copy)}")
    base = feed.base(original)
    copy.attrib.pop(XML_BASE, "")
    for attribute, value in copy.items():
        if attribute in LINK_ATTRIBUTES and value:
            target = absolute(value, base or whereabouts.base)
            if target is None or (target != link and whereabouts.is_own(target)):
                return False
            copy.set(attribute, target)
        elif attribute.startswith(LIVE_NAMESPACES) or _is_unfit(value, feed) or is_active(value):
            del copy.attrib[attribute]

    is_markup = len(copy) and (copy[0].tag.startswith(LIVE_NAMESPACES) or name in ("description", "content:encoded"))
    html = inner_html(copy) if is_markup else text
    if "<" in html and (is_active(html) or RELATIVE_LINK.search(html)):
        del copy[:]
        clean = sanitise if is_markup or "html" in copy.get("type", "") else as_html
        copy.text = clean(html, base or whereabouts.base_within(link))
        if copy.get("type") or (feed.dialect == "atom" and ":" not in name):
            copy.set("type", "html")
    elif text and not is_markup:
        if is_script_link(text) and (" " not in text or name.rpartition(":")[2] in LINK_ELEMENTS):
            return False
        if name.rpartition(":")[2] in LINK_ELEMENTS and (target := absolute(text, base or whereabouts.base)) != text:
            copy.text = text = target or ""
        if text != link and name != "guid" and text.startswith(("http", "/")) and whereabouts.is_own(text):
            return False
    if not is_markup:
        for child, source in list(zip(copy, original, strict=False)):
            if not _make_fit(child, source, feed, link):
                copy.remove(child)
    return True


def _attributes(element: Element) -> str:
    return " ".join(f'{name}="{value}"' for name, value in element.items())


def _is_unfit(value: str, feed: XmlFeed) -> bool:
    return ":" in value and ((is_script_link(value) and " " not in value) or feed.whereabouts.is_own(value))
