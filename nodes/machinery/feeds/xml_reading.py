"""Reads the items of an RSS or Atom tree."""

import re
from base64 import b64decode
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from html import escape
from typing import Any

from pipeloom.engine import Item, is_url
from pipeloom.nodes.machinery.feeds.fields import blank_item, distinct, enclosure, feed_field, moment, one_line
from pipeloom.nodes.machinery.feeds.memory import Dialect, Whereabouts
from pipeloom.nodes.machinery.feeds.vocabulary import (
    ABSORBED,
    ATOM,
    AUTHORS,
    DATES,
    ENTRIES,
    HOLDERS,
    LINK_ATTRIBUTES,
    OWN_FIELD,
    RDF_ABOUT,
    SPELLINGS,
    STAND_IN,
    SUMMARIES,
    TITLES,
    XML_BASE,
    XML_LANG,
    usual_prefix,
)
from pipeloom.nodes.machinery.text.markup import absolute, as_html, lines_as_html, sanitise
from pipeloom.nodes.machinery.text.xml_parsing import Element, attributes_of, inner_html, text_of
from pipeloom.nodes.machinery.values.comparing import FieldReader

Children = dict[str, list[Element]]
Filled = tuple[Element, str]
"""An element with its own text, which lxml would decode anew each time that it is asked."""

REGISTERED = "http://www.iana.org/assignments/relation/"


class Declined(Exception):
    """The tree is no feed that this walk knows."""


class XmlFeed:
    """A parsed feed: its `channel`, its `entries`, and `item` to read one."""

    def __init__(self, root: Element, address: str, has_bases: bool) -> None:
        self.root = root
        self._has_bases = has_bases
        self._spelled: dict[str, str] = {}
        self._names: dict[str, str] = {}
        """The tags whose name does not depend on their attributes."""
        namespace, _, kind = root.tag.rpartition("}")
        self._core = namespace[1:] if kind != "RDF" else ""
        self._is_atom = kind == "feed"
        self.dialect: Dialect = "rss" if root.tag == "rss" else "atom" if root.tag == f"{ATOM}feed" else "xml"
        if kind not in ("rss", "RDF", "feed"):
            raise Declined
        self.channel = channel = next(root.iterchildren("{*}channel"), root)
        # A forgotten end tag nests entries, and RSS 1.0 has them beside the channel.
        self.entries = list(filter(self._is_entry, root.iter("{*}item", "{*}entry", "Item", "ITEM")))

        children = self._children(channel)
        own = next((link.get("href") for link in children.get("atom:link", ()) if link.get("rel") == "self"), None)
        self.whereabouts = Whereabouts(address, own)
        site = self._link(children)
        self.whereabouts = Whereabouts(address, own, site)
        self.author = self._author({"author": children.get("author", [])}) if self._is_atom else None
        self.feed = feed_field(
            self._line(children, HOLDERS["title"]),
            self.whereabouts.public(site),
            self._line(children, ("description", "subtitle", "tagline")),
            self._line(children, ("language", "dc:language")) or root.get(XML_LANG),
            self.whereabouts.public(next(filter(None, self._images(children)), None)),
        )

    def name(self, element: Element) -> str:
        """An element's name with its usual prefix. A link is named for what it leads to."""
        tag = element.tag
        name = self._name(tag, element)
        if name in ("link", "atom:link"):
            relation = element.get("rel", "alternate").removeprefix(REGISTERED)
            return "link" if relation == "alternate" else "enclosure" if relation == "enclosure" else "atom:link"
        self._names[tag] = name
        return name

    def base(self, element: Element) -> str:
        """What `xml:base` makes of relative links at this element; empty if it says nothing."""
        if not self._has_bases:
            return ""
        base = ""
        for holder in reversed([element, *element.iterancestors()]):
            if own := holder.get(XML_BASE):
                base = absolute(own, base or self.whereabouts.base) or base
        return Whereabouts(base).base if base and self.whereabouts.is_own(base) else base

    def item(self, entry: Element) -> Item:
        children = self._children(entry)
        item = blank_item(self.feed)
        own_id, _ = _first(children, HOLDERS["id"]) or (None, "")
        item["id"] = entry.get(RDF_ABOUT) if own_id is None else text_of(own_id)
        item["title"] = self._line(children, TITLES)
        item["link"] = link = self._link(children) or self._permalink(own_id)
        item["updated"] = self._date(children, HOLDERS["updated"])
        item["published"] = self._date(children, HOLDERS["published"]) or item["updated"]
        item["author"] = self._author(children) or self.author
        summary, content = _first(children, SUMMARIES), _first(children, HOLDERS["content"])
        item["summary"] = self._html(summary, link) or self._media_summary(children, link)
        item["content"] = item["summary"] if _is_repeat(content, summary) else self._html(content, link)
        for name, elements in children.items():
            if name not in ABSORBED:
                item[name] = self._values(elements)
        if not children.keys().isdisjoint(HOLDERS["tags"]):
            tags = [tag for name in HOLDERS["tags"] for tag in children.get(name, ())]
            item["tags"] = distinct(one_line(tag.get("term") or text_of(tag)) for tag in tags)
        for file in children.get("enclosure", ()):
            url, base = file.get("url") or file.get("href") or file.text, self.base(file) or self.whereabouts.base
            if found := enclosure(url, file.get("type"), file.get("length"), base):
                item["enclosures"].append(found)
        for field in children.get(OWN_FIELD, ()):
            item.setdefault(field.get("name", ""), field.text or "")
        return item

    def _is_entry(self, element: Element) -> bool:
        """An extension may have an `item` of its own, and a channel may hold Atom's entries."""
        parent = element.getparent()
        if parent is None or self.name(element) not in ENTRIES:
            return False
        return parent is self.channel or all(":" not in self.name(above) for above in [*element.iterancestors()][:-1])

    def _name(self, tag: str, element: Element) -> str:
        if tag in self._spelled:
            return self._spelled[tag]
        namespace, _, local = tag.rpartition("}")
        namespace = namespace[1:]
        prefix = "" if namespace in ("", self._core) else usual_prefix(namespace)
        if prefix is None and tag == element.tag:
            prefix = element.prefix  # listing every namespace for each tag would cost the square of their number
        if prefix is None:
            prefix = next((key for key, uri in element.nsmap.items() if key and uri == namespace), "ns")
        name = f"{prefix}:{local}" if prefix else local
        return self._spelled.setdefault(tag, SPELLINGS.get(name.lower(), name))

    def _children(self, parent: Element) -> Children:
        children: Children = {}
        known = self._names.get
        for child in parent:
            name = known(child.tag) or self.name(child)
            if name in children:
                children[name].append(child)
            else:
                children[name] = [child]
        return children

    def _values(self, elements: list[Element]) -> Any:
        return self._value(elements[0]) if len(elements) == 1 else [self._value(element) for element in elements]

    def _value(self, element: Element) -> Any:
        """An extension's text; or, if it has more, its attributes and children by name and its text as `text`."""
        attributes = attributes_of(element)
        if not attributes and not len(element):
            text = (element.text or "").strip()
            return None if ":" in text and self.whereabouts.is_unfit(text) else text
        value: Item = dict(attributes)
        if "{" in "".join(value):
            value = {self._name(name, element) if name[0] == "{" else name: text for name, text in attributes}
        for name, link in attributes:
            if name in LINK_ATTRIBUTES and link and (not is_url(link) or self.whereabouts.is_own(link)):
                value[name] = self.whereabouts.public(link, self.base(element))
        if len(element):
            value |= {name: self._values(elements) for name, elements in self._children(element).items()}
        if (own_text := element.text) and not own_text.isspace():
            value["text"] = text_of(element)
        return value

    def _date(self, children: Children, names: tuple[str, ...]) -> datetime | None:
        for name in names:
            text = _date_text(children[name][0]) if name in children else ""
            if text and (found := moment(text) or moment(text, self._day_first)):
                return found
        return None

    @cached_property
    def _day_first(self) -> bool | None:
        """Beside 25/03/2026, the date 04/03/2026 is in March."""
        reader = FieldReader()
        reader.study(text_of(child) for entry in self.entries for child in entry if self.name(child) in DATES)
        return reader.day_first

    def _link(self, children: Children) -> str | None:
        links = children.get("link", [])
        if len(links) > 1:
            links = sorted(links, key=lambda link: (not link.text, "html" not in link.get("type", "html")))
        for link in links:
            address = (link.get("href") or link.text or "").replace("&amp;", "&")  # escaped twice, as within CDATA
            if found := absolute(address, self.base(link) or self.whereabouts.base):
                return found
        return None

    def _permalink(self, own_id: Element | None) -> str | None:
        if own_id is None:
            return None
        claim = next((value for name, value in own_id.items() if name.lower() == "ispermalink"), "").lower()
        text = text_of(own_id)
        if claim != "false" and (is_url(text) or text.startswith("/")):
            return absolute(text, self.base(own_id) or self.whereabouts.base)
        return None

    def _author(self, children: Children) -> str | None:
        for name in AUTHORS:
            if name in children and (names := distinct(map(_person, children[name]))):
                return ", ".join(names)
        # An aggregator's entry may leave its author to the feed that it was copied from.
        return self._author(self._children(children["source"][0])) if "source" in children else None

    def _images(self, children: Children) -> Iterator[str | None]:
        for name in ("image", "itunes:image", "logo", "icon"):
            for image in children.get(name, ()):
                yield image.get("href") or image.findtext("{*}url") or image.text

    def _line(self, children: Children, names: tuple[str, ...]) -> str | None:
        filled = _first(children, names)
        return one_line(*self._text(*filled)) if filled else None

    def _html(self, filled: Filled | None, link: str | None) -> str | None:
        if not filled:
            return None
        text, is_html = self._text(*filled)
        base = self.base(filled[0]) or self.whereabouts.base_within(link)
        if is_html is False:
            return escape(text, quote=False) or None
        return (sanitise(text, base) if is_html else as_html(text, base)) or None

    def _media_summary(self, children: Children, link: str | None) -> str | None:
        """Video sites describe an entry only here, in lines of plain text unless they say otherwise."""
        groups = children.get("media:group")
        filled = _first(self._children(groups[0]), SUMMARIES) if groups else None
        if filled and not len(filled[0]) and filled[0].get("type", "plain") == "plain":
            return lines_as_html(filled[1])
        return self._html(filled, link)

    def _text(self, element: Element, text: str) -> tuple[str, bool | None]:
        """An element's text, and whether that is HTML; None where the format leaves it open."""
        if len(element):
            return inner_html(element), True
        if text.startswith("<![CDATA[") and text.endswith("]]>"):  # the wrapper was escaped along with the text
            text = text[9:-3].strip()
        kind = element.get("type")
        is_binary = kind and self._is_atom and "/" in kind and not (kind.startswith("text/") or kind.endswith("xml"))
        if is_binary or element.get("mode") == "base64":
            return _from_base64(text), "html" in kind if kind else None
        if kind is None:
            # Atom says that this is plain text, yet publishers put HTML in summaries and content all the same.
            return text, False if self.dialect == "atom" and element.tag == f"{ATOM}title" else None
        return text, "html" in kind


def _first(children: Children, names: tuple[str, ...]) -> Filled | None:
    """The preferred element that holds anything."""
    for name in names:
        if name in children:
            for element in children[name]:
                if (text := (element.text or "").strip()) or len(element):
                    return element, text
    return None


def _is_repeat(one: Filled | None, other: Filled | None) -> bool:
    if not (one and other and one[1] == other[1]) or len(one[0]) or len(other[0]):
        return False
    return one[0].items() == other[0].items()


def _date_text(element: Element) -> str:
    """Some publishers put in the <time> element of their page, escaped or not."""
    text = inner_html(element) if len(element) else element.text or ""
    exact = "<" in text and re.search(r'datetime="([^"]*)"', text)
    return exact[1] if exact else text


def _person(element: Element) -> str | None:
    if element.get(STAND_IN):
        return None
    if len(element):
        parts = {child.tag.rpartition("}")[2]: child.text for child in reversed(element)}
        marked_up = text_of(element) if "a" in parts or "span" in parts else element.text
        return one_line(parts.get("name") or parts.get("email") or marked_up or "")
    return one_line(element.text or "")


def _from_base64(text: str) -> str:
    """The text that is encoded; nothing for a picture or the like."""
    try:
        return b64decode(text).decode()
    except ValueError:
        return ""
