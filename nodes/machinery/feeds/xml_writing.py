"""Builds an RSS or Atom document, from the source's own elements wherever the flow left a field alone."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from uuid import uuid4

from lxml import etree

from pipeloom.nodes.machinery.feeds.conforming import ATOM_ENTRY, ATOM_FEED, IRI, RSS_CHANNEL, RSS_ITEM, conforming
from pipeloom.nodes.machinery.feeds.copying import is_active, published_copy
from pipeloom.nodes.machinery.feeds.edition import HEADING, Edition, Story, in_order, media_type
from pipeloom.nodes.machinery.feeds.elements import add, add_atom_field, add_other_field, add_rss_field, inert
from pipeloom.nodes.machinery.feeds.fields import NO_DATE, language_tag
from pipeloom.nodes.machinery.feeds.memory import Dialect
from pipeloom.nodes.machinery.feeds.vocabulary import (
    ALIASES,
    ATOM,
    ENTRIES,
    FIELD_HELD_BY,
    HOLDERS,
    OWN_FIELD,
    STAND_IN,
    XML_LANG,
)
from pipeloom.nodes.machinery.feeds.xml_reading import XmlFeed
from pipeloom.nodes.machinery.text.markup import plain_text
from pipeloom.nodes.machinery.text.namespaces import NAMESPACES
from pipeloom.nodes.machinery.text.xml_parsing import Element, text_of

# The link comes before the id, which may say that it is the link.
ORDER = ("title", "link", *(field for field in HOLDERS if field not in ("title", "link")))
FIELD_OF_ALIAS = {name: field for field, names in ALIASES.items() for name in names}
HEADING_HELD_BY = {key: key for key in HEADING} | {"subtitle": "description", "logo": "image"}
DECLARATION = re.compile(rb' xmlns(?::[^=]+)?="[^"]*"')
ENTRIES_IN_A_TREE = 200


class XmlWriter:
    def __init__(self, edition: Edition, dialect: Dialect) -> None:
        self._edition = edition
        self._dialect = dialect
        self._is_atom = dialect == "atom"
        self._add_field = add_atom_field if self._is_atom else add_rss_field
        self._home = edition.home if isinstance(edition.home, XmlFeed) else None
        self._is_whole = bool(self._home and self._home.dialect == dialect)
        self._declared = dict(pair for source in reversed(edition.sources) for pair in source.namespaces)
        self._namespaces = self._declared | NAMESPACES
        self._prefixes = set(self._declared if self._is_whole else ())
        """Those that the root has to declare."""
        self._newest, self._all_signed = NO_DATE, True

    def parts(self) -> Iterator[bytes]:
        """The document. Its entries are written first, since what stands before them depends on them."""
        entries = in_order(self._written_entries())
        first = next(entries, b"")
        root, channel = self._frame()
        later = self._fill_channel(channel)
        if self._is_atom:
            self._complete_atom_channel(channel)
        gap = f"entries-{uuid4()}"
        if first:
            channel.append(etree.ProcessingInstruction(gap))
        channel.extend(later)
        etree.cleanup_namespaces(root, keep_ns_prefixes=list(self._prefixes))
        _indent(root, 0)
        _indent(channel, 0 if self._is_atom else 1)
        start, *end = re.split(rf"<\?{gap} ?\?>".encode(), etree.tostring(root, encoding="utf-8"))
        between = (channel.text or "").encode()
        yield start + first
        yield from (between + entry for entry in entries)
        yield from end

    def _written_entries(self) -> Iterator[tuple[int, bytes]]:
        """A few at a time, as a tree takes many times the memory of its text."""
        stories, kept = self._edition.stories(), list(self._prefixes)
        while True:
            root, channel = self._frame()
            entries = {story.place: self._entry(channel, story) for story in islice(stories, ENTRIES_IN_A_TREE)}
            if not entries:
                return
            etree.cleanup_namespaces(root, keep_ns_prefixes=kept)
            self._prefixes.update(filter(None, root.nsmap))
            for place, entry in entries.items():
                _indent(entry, 1 if self._is_atom else 2)
                # Written alone, an element repeats the root's declarations.
                tag, _, rest = etree.tostring(entry, encoding="utf-8").partition(b">")
                yield place, DECLARATION.sub(b"", tag) + b">" + rest

    def _frame(self) -> tuple[Element, Element]:
        """An empty root and its channel."""
        # Declaring all at the root first spares lxml a slow search for each element's namespace.
        usual = {prefix: uri for prefix, uri in NAMESPACES.items() if uri not in self._declared.values()}
        nsmap: dict[str | None, str] = {**usual, **self._declared}  # type: ignore[dict-item]
        for prefix in ("xml", "xhtml"):
            nsmap.pop(prefix, None)
        if self._is_atom:
            nsmap = {None: ATOM[1:-1]} | {prefix: uri for prefix, uri in nsmap.items() if uri != ATOM[1:-1]}
            root = channel = etree.Element(f"{ATOM}feed", nsmap=nsmap)  # type: ignore[arg-type]
        else:
            root = etree.Element("rss", version="2.0", nsmap=nsmap)  # type: ignore[arg-type]
            channel = add(root, "channel")
        if self._home and self._is_whole and (language := language_tag(self._home.root.get(XML_LANG, ""))):
            root.set(XML_LANG, language)
        return root, channel

    def _fill_channel(self, channel: Element) -> list[Element]:
        """Write the channel's own elements, but for those that follow the entries in the source, which it returns."""
        edition, home = self._edition, self._home
        is_late: dict[Element, bool] = {}
        held: dict[Element, str | None] = {}
        past_entries = False
        for child in home.channel if home else ():
            assert home
            name = home.name(child)
            key = HEADING_HELD_BY.get(name)
            if name in ENTRIES:
                past_entries = self._is_whole and not self._is_atom
            elif key in edition.changed or not (self._is_whole or _travels(name, child)):
                continue
            elif (copy := published_copy(child, home)) is not None:
                is_late[copy] = past_entries
                held[copy] = key if child.tag == (ATOM if self._is_atom else "") + name else None
        copies = conforming(held, ATOM_FEED if self._is_atom else RSS_CHANNEL)
        present = {held[copy] for copy in copies}
        heading = dict(edition.heading)
        if not self._is_atom:
            heading |= {"link": edition.site(), "description": heading["description"] or heading["title"]}
        for key, value in heading.items():
            is_optional = key in ("language", "image") and self._is_whole and key not in edition.changed
            if value and key not in present and (not is_optional or key in held.values()):
                self._add_field(channel, key, value)
        for image in (each for each in (*channel, *copies) if each.tag == "image"):
            for key in ("title", "link"):
                if not image.findtext(key):
                    etree.strip_elements(image, key)
                    add(image, key, inert(heading[key]))
        channel.extend(copy for copy in copies if not is_late[copy])
        return [copy for copy in copies if is_late[copy]]

    def _complete_atom_channel(self, channel: Element) -> None:
        present = {child.tag for child in channel}
        author = None if self._all_signed else self._edition.heading["title"]
        required = {"id": self._edition.id, "updated": self._newest, "author": author}
        for field, value in required.items():
            if value and ATOM + field not in present:
                add_atom_field(channel, field, value)
                if field == "author":
                    channel[-1].set(STAND_IN, "true")

    def _entry(self, channel: Element, story: Story) -> Element:
        entry = add(channel, f"{ATOM}entry" if self._is_atom else "item")
        fields = story.fields | {"id": story.id}
        if self._is_atom:
            fields["id"] = story.id if IRI.fullmatch(story.id) else story.minted_id
        feed = story.feed if isinstance(story.feed, XmlFeed) else None
        is_native = bool(feed and feed.dialect == self._dialect)
        copies, covered = self._copies(story, feed, is_native, fields["id"]) if feed else ([], set())
        if is_native:
            if language := language_tag(story.entry.get(XML_LANG, "")):
                entry.set(XML_LANG, language)
            entry.extend(copies)
            if self._is_whole and not self._is_atom and not story.item.get("id") and entry.find("guid") is None:
                covered.add("id")  # a new id would show the entry again to those who moved over from the source
            if not self._is_whole and self._is_atom and entry.find(f"{ATOM}author") is None:
                covered.discard("author")  # it was the channel's
            if self._is_atom:  # an extension's element does not do for these
                covered -= {field for field in ("id", "title") if entry.find(ATOM + field) is None}
        for field in ORDER:
            if fields[field] and field not in covered:
                self._add_field(entry, field, fields[field])
        if not is_native:
            entry.extend(copies)
        for name, value in story.others.items():
            # An extension that was not copied either says a standard field again or must not be published.
            is_spent = ":" in name and (name not in story.changed if feed else fields.get(FIELD_HELD_BY.get(name, "")))
            if name not in covered and not is_spent:
                add_other_field(entry, name, value, self._namespaces)
        self._complete_entry(entry, story)
        return entry

    def _copies(self, story: Story, feed: XmlFeed, is_native: bool, own_id: str) -> tuple[list[Element], set[str]]:
        """The source entry's elements that still hold, and the fields that need no further writing."""
        assert story.before
        changed = story.changed | ({"id"} if own_id != story.before["id"] else set())
        held: dict[Element, tuple[str, str]] = {}
        """The name of each copy, and the field that it holds."""
        spoiled = set()
        covered = {*HOLDERS, *story.others} - changed if is_native else set()
        for child in story.entry:
            name = feed.name(child)
            field = FIELD_HELD_BY.get(name)
            key = child.get("name", "") if name == OWN_FIELD else name
            if name in ENTRIES or field in changed or (key in changed and (":" in key or not field)):
                continue
            if not is_native and (field or not _travels(name, child)):
                continue
            copy = published_copy(child, feed, story.before["link"])
            if copy is None:
                spoiled.add(field or "")
            elif _follow_change(copy, name, story, feed):
                held[copy] = key, field or key
        copies = conforming(held, ATOM_ENTRY if self._is_atom else RSS_ITEM)
        if len(copies) < len(held):
            spoiled.update(field for _, field in held.values())
            if any(held[lost][1] == "tags" and text_of(lost) for lost in held.keys() - copies):
                copies = [copy for copy in copies if held[copy][1] != "tags"]  # they are written anew, all together
        covered.update(held[copy][0] for copy in copies)
        spoiled -= {held[copy][1] for copy in copies}
        # An element may have served two fields: an id as the link, or `updated` as `published`.
        for gone, field in (("id", "link"), ("updated", "published")):
            if gone in changed | spoiled and not any(feed.name(child) in HOLDERS[field] for child in story.entry):
                spoiled.add(field)
        return copies, covered - spoiled

    def _complete_entry(self, entry: Element, story: Story) -> None:
        present = {child.tag for child in entry}
        if not self._is_atom:
            if not present & {"title", "description"}:
                add(entry, "description", story.fields["content"] or "")
            for file in entry.iterfind("enclosure[@url]") if "enclosure" in present else ():
                # RSS requires both, and a copy of the source's may lack them.
                file.set("length", file.get("length") or "0")
                file.set("type", media_type({"url": file.get("url"), "type": file.get("type")}))
            return
        self._newest = max(self._newest, _last_change(story))
        self._all_signed &= f"{ATOM}author" in present
        for field, value in (("title", ""), ("updated", _last_change(story))):
            if ATOM + field not in present:
                add_atom_field(entry, field, value)
        has_link = any(link.get("rel", "alternate") == "alternate" for link in entry.iterfind(f"{ATOM}link"))
        if (content := entry.find(f"{ATOM}content")) is None:
            if not has_link:
                add_atom_field(entry, "content", story.fields["summary"] or "")
        elif f"{ATOM}summary" not in present and (content.get("src") or "/" in content.get("type", "")):
            add_atom_field(entry, "summary", "")


def _travels(name: str, element: Element) -> bool:
    """Whether an element means the same in another dialect."""
    if element.tag.startswith(ATOM):
        return name in ("atom:link", "rights", "contributor")
    return ":" in name and not name.startswith("rdf:") and "purl.org/atom/ns" not in element.tag


def _follow_change(copy: Element, name: str, story: Story, feed: XmlFeed) -> bool:
    """Keep an alias in step with its field. False if the element has to go."""
    if name == "media:group":
        copy[:] = [child for child in copy if _follow_change(child, feed.name(child), story, feed)]
    field = FIELD_OF_ALIAS.get(name)
    if field not in story.changed:
        return True
    assert field and story.before
    old, new = story.before[field], story.fields[field]
    if not new or isinstance(new, list):
        return bool(new) and all(part in new for part in old)
    if old and plain_text(text_of(copy)) == plain_text(old):
        copy.text = plain_text(new) if field == "summary" else new
        return not is_active(copy.text or "")
    return True


def _last_change(story: Story) -> datetime:
    last: datetime = story.fields["updated"] or story.fields["published"] or NO_DATE
    return last


def _indent(parent: Element, depth: int) -> None:
    if len(parent):
        parent.text = inside = "\n" + "  " * (depth + 1)
        for child in parent:
            child.tail = inside
        child.tail = inside[:-2]
