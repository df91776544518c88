"""Copies a source's elements for publishing: unchanged, unless they would run a script, mislead or give it away."""

import re
from copy import copy as copy_of

from lxml.etree import tostring

from pipeloom.nodes.machinery.feeds.vocabulary import LINK_ATTRIBUTES, XML_BASE
from pipeloom.nodes.machinery.feeds.xml_reading import XmlFeed
from pipeloom.nodes.machinery.text.markup import LINE_BREAKS, SCRIPT_SCHEME, absolute, as_html, sanitise, unescape
from pipeloom.nodes.machinery.text.namespaces import NAMESPACES
from pipeloom.nodes.machinery.text.xml_parsing import Element, attributes_of, inner_html

# These would take a subscriber back to the unfiltered feed.
WAYS_BACK = {"itunes:new-feed-url", "googleplay:new-feed-url", "cloud", "feedburner:info", "redirect", "newLocation"}
RELATIONS_BACK = {"self", "hub", "first", "last", "next", "prev", "previous", "current", "prev-archive", "next-archive"}
RELATIONS_BACK |= {"http://schemas.google.com/g/2005#feed"}  # Blogger's
LINK_ELEMENTS = {"link", "comments", "url", "uri", "icon", "logo", "docs", "atom:uri", "wfw:commentRss"}
"""By their whole name: in an extension the same word may mean another thing, as `slash:comments` does a count."""
# A browser that opens a feed runs what it finds in these.
LIVE_NAMESPACES = (f"{{{NAMESPACES['xhtml']}}}", "{http://www.w3.org/2000/svg}", "{http://www.w3.org/1998/Math/MathML}")

# Errs on the side of caution: a match costs only the styling that sanitising removes.
ACTIVE = re.compile(
    r"<(?:[^\s<>:]+:)?(?:script|i?frame|object|embed|applet|portal|svg|math|style|(?:form|link|meta|base|xml)\b)"
    r"""|[\s"'/]on[a-z]+\s*=""",
    re.IGNORECASE,
)
ACTIVE_VALUE = re.compile(rf"""[="'(]{SCRIPT_SCHEME.pattern}|:\s*expression\s*\(""", re.IGNORECASE)
RELATIVE_LINK = re.compile(r"""\s(?:href|src|poster)\s*=\s*+["']?+(?![a-z]+:)""", re.IGNORECASE)


def is_active(html: str) -> bool:
    """Whether the text, if taken for HTML, might run a script."""
    return "<" in html and bool(ACTIVE.search(html) or ACTIVE_VALUE.search(unescape(html).translate(LINE_BREAKS)))


def published_copy(element: Element, feed: XmlFeed, link: str | None = None) -> Element | None:
    """A copy of a child of the channel or of the entry at `link`; None if it must not be published."""
    copy = copy_of(element)  # lxml copies the children too, and far quicker than through deepcopy
    copy.tail = None
    return copy if _make_fit(copy, element, feed, link) else None


def _make_fit(copy: Element, original: Element, feed: XmlFeed, link: str | None) -> bool:
    name, text, whereabouts = feed.name(original), (copy.text or "").strip(), feed.whereabouts
    if name in WAYS_BACK or (name == "atom:link" and copy.get("rel") in RELATIONS_BACK):
        return False
    if copy.tag.startswith(LIVE_NAMESPACES):
        return not _holds_script(copy)
    base = feed.base(original)
    copy.attrib.pop(XML_BASE, "")
    for attribute, value in attributes_of(copy):
        if attribute in LINK_ATTRIBUTES and value:
            target = absolute(value, base or whereabouts.base)
            if target is None or (target != link and whereabouts.is_own(target)):
                return False
            copy.set(attribute, target)
        elif whereabouts.is_unfit(value) or is_active(value) or (copy.tag[0] != "{" and attribute.startswith("on")):
            del copy.attrib[attribute]

    is_markup = len(copy) and (copy[0].tag.startswith(LIVE_NAMESPACES) or name in ("description", "content:encoded"))
    html = inner_html(copy) if is_markup else text
    if "<" in html and (is_active(html) or RELATIVE_LINK.search(html) or (is_markup and _holds_script(copy))):
        del copy[:]
        clean = sanitise if is_markup or "html" in copy.get("type", "") else as_html
        copy.text = clean(html, base or whereabouts.base_within(link))
        if copy.get("type") or (feed.dialect == "atom" and ":" not in name):
            copy.set("type", "html")
    elif text and not is_markup:
        is_link = name in LINK_ELEMENTS or (text.startswith("/") and name.rpartition(":")[2] in LINK_ELEMENTS)
        target = absolute(text, base or whereabouts.base) if is_link else text
        if target is None or (target != link and whereabouts.is_unfit(target)):
            return False
        if target != text:
            copy.text = target
    if not is_markup:
        for child, source in list(zip(copy, original, strict=False)):
            if not _make_fit(child, source, feed, link):
                copy.remove(child)
    return True


def _holds_script(element: Element) -> bool:
    return is_active(tostring(element, encoding="unicode", with_tail=False))
