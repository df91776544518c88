"""Spells fields as RSS or Atom elements."""

import re
from collections.abc import Mapping
from email.utils import format_datetime
from html import escape
from typing import Any

from lxml.etree import SubElement

from pipeloom.engine import as_text, is_url
from pipeloom.nodes.machinery.feeds.conforming import ATOM_ENTRY, EMAIL, conforming
from pipeloom.nodes.machinery.feeds.copying import LIVE_NAMESPACES, is_active
from pipeloom.nodes.machinery.feeds.edition import media_type
from pipeloom.nodes.machinery.feeds.fields import is_marked_up, rfc_3339
from pipeloom.nodes.machinery.feeds.vocabulary import ATOM
from pipeloom.nodes.machinery.text.markup import as_html, is_script_link, xml_safe
from pipeloom.nodes.machinery.text.namespaces import NAMESPACES
from pipeloom.nodes.machinery.text.xml_parsing import Element

NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")
CONTENT, DC, OWN = (f"{{{NAMESPACES[prefix]}}}" for prefix in ("content", "dc", "pipeloom"))


def add(parent: Element, tag: str, text: str | None = None, **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes)
    element.text = text
    return element


def inert(text: str) -> str:
    """Plain text for an element that some apps show as HTML."""
    return escape(text, quote=False) if is_marked_up(text) or is_active(text) else text


def add_rss_field(parent: Element, field: str, value: Any) -> None:
    match field:
        case "id":
            is_link = is_url(value) and value == parent.findtext("link")
            add(parent, "guid", value, isPermaLink="true" if is_link else "false")
        case "title" | "description" | "language":
            add(parent, field, inert(value))
        case "link":
            add(parent, "link", value)
        case "published":
            add(parent, "pubDate", format_datetime(value))
        case "updated":
            add(parent, f"{ATOM}updated", rfc_3339(value))
        case "author":
            add(parent, "author" if EMAIL.fullmatch(value) else f"{DC}creator", inert(value))
        case "summary":
            add(parent, "description", value)
        case "content":
            add(parent, f"{CONTENT}encoded", value)
        case "tags":
            for tag in value:
                add(parent, "category", inert(tag))
        case "enclosures":
            for file in value:
                add(parent, "enclosure", url=file["url"], length=str(file["length"] or 0), type=media_type(file))
        case "image":
            add(add(parent, "image"), "url", value)


def add_atom_field(parent: Element, field: str, value: Any) -> None:
    match field:
        case "id" | "title":
            add(parent, ATOM + field, value)
        case "description":
            add(parent, f"{ATOM}subtitle", inert(value), **({"type": "html"} if inert(value) != value else {}))
        case "language":
            parent.set(f"{{{NAMESPACES['xml']}}}lang", value)
        case "link":
            add(parent, f"{ATOM}link", rel="alternate", href=value)
        case "published" | "updated":
            add(parent, ATOM + field, rfc_3339(value))
        case "author":
            add(add(parent, f"{ATOM}author"), f"{ATOM}name", inert(value))
        case "summary" | "content":
            add(parent, ATOM + field, value, type="html")
        case "tags":
            for tag in value:
                add(parent, f"{ATOM}category", term=inert(tag))
        case "enclosures":
            for file in value:
                size = {"length": str(file["length"])} if file["length"] else {}
                add(parent, f"{ATOM}link", None, rel="enclosure", href=file["url"], type=media_type(file), **size)
        case "image":
            add(parent, f"{ATOM}logo", value)


def add_other_field(parent: Element, name: str, value: Any, namespaces: Mapping[str, str]) -> None:
    """Write a field as the extension that it is named for, or else as a `pipeloom:field`."""
    if ":" in name and not name.startswith("xml:") and (tag := _tag(name, namespaces)) and _fits(value, namespaces):
        count = len(parent)
        _add_extension(parent, tag, value, namespaces)
        if not tag.startswith(ATOM) or conforming(alike := parent.findall(tag), ATOM_ENTRY) == alike:
            return
        del parent[count:]
    add(parent, f"{OWN}field", xml_safe(as_text(value)), name=xml_safe(name))


def _tag(name: Any, namespaces: Mapping[str, str]) -> str | None:
    prefix, colon, local = str(name).rpartition(":")
    if not NAME.fullmatch(local) or local == "xmlns" or (colon and prefix not in namespaces):
        return None
    tag = f"{{{namespaces[prefix]}}}{local}" if prefix else local
    return None if tag.startswith(LIVE_NAMESPACES) else tag


def _fits(value: Any, namespaces: Mapping[str, str]) -> bool:
    if isinstance(value, dict):
        return all(_tag(name, namespaces) and _fits(part, namespaces) for name, part in value.items())
    return not isinstance(value, list) or all(_fits(part, namespaces) for part in value)


def _add_extension(parent: Element, tag: str, value: Any, namespaces: Mapping[str, str]) -> None:
    if isinstance(value, list):
        for part in value:
            _add_extension(parent, tag, part, namespaces)
        return
    element = add(parent, tag)
    for name, part in value.items() if isinstance(value, dict) else [("text", value)]:
        if name == "text":
            element.text = _harmless(part)
        elif isinstance(part, dict | list) or (":" in name and not name.startswith(("xml:", "rdf:"))):
            _add_extension(element, _tag(name, namespaces) or name, part, namespaces)
        elif part is not None:
            element.set(_tag(name, namespaces) or name, _harmless(part))


def _harmless(value: Any) -> str:
    text = xml_safe(as_text(value))
    return as_html(text) if is_active(text) else "" if is_script_link(text) and " " not in text else text
