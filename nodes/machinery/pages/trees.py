"""Parses HTML or XML into a tree that knows the address its links start from."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from lxml import etree

from pipeloom.engine import Document, PipeloomError, is_url
from pipeloom.nodes.machinery.text.crowding import refuse_crowded_html
from pipeloom.nodes.machinery.text.decoding import text_and_utf8
from pipeloom.nodes.machinery.text.markup import absolute
from pipeloom.nodes.machinery.text.xml_parsing import Element, mended, parse

Markup = Literal["auto", "html", "xml"]

PROLOGUE = re.compile(r"(?:[\s\ufeff]+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>|)*+", re.DOTALL | re.I)
OPENING = re.compile(r"<[^\W\d][\w:.-]*")
NEWER_TAGS = ("main", "picture", "template", "dialog")
USUAL_HTML = re.compile(r"<(?:a|img|p|div|span|br)[\s>/]")
HEAD_TAGS = ("base", "link", "meta", "noscript", "script", "style", "template", "title")
PAGE_TAGS = ("html", "head", "body")


@dataclass(eq=False)
class MarkupTree:
    """For one thread at a time."""

    root: Element
    base: str = ""
    """What relative links are resolved against. With none they stay as they are."""
    is_html: bool = True
    prefixes: dict[str, str] = field(default_factory=dict)
    """The namespace of each prefix in XML."""
    xpath2_nodes: Any = None
    """The view that XPath 2 works on, built when it is first needed."""


class Attribute(NamedTuple):
    """What a selector such as `a/@href` finds. The name tells whether the value is a link."""

    name: str
    value: str


Found = Element | Attribute | str | int | float | bool


def may_be_page(document: Document) -> bool:
    """By its type or, as some servers mislabel pages, by how it starts."""
    return (
        "html" in document.content_type.lower()
        or b"<html" in document.body[:1000].lower()
        or (
            not document.content_type
            and document.body.lstrip()[:5].startswith(b"<")
            and b"<?xml" not in document.body[:100]
        )
    )


def parse_page(document: Document) -> MarkupTree:
    """A page. Links are resolved against its address, so take any secret out of that first."""
    return parse_html(text_and_utf8(document)[1], document.address)


def parse_markup(text: str, address: str = "", markup: Markup = "auto") -> MarkupTree:
    """HTML or XML, whole or a fragment. With "auto" the content tells which."""
    if markup == "html" or (markup == "auto" and _seems_html(text)):
        return parse_html(text, address)
    try:
        return parse_xml(text, address)
    except PipeloomError:
        if markup == "xml" or "<?xml" in text[:100] or "<!ENTITY" in text:
            raise
        return parse_html(text, address)


def parse_html(source: str | bytes, address: str = "") -> MarkupTree:
    """Bytes are UTF-8."""
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True, collect_ids=False)
    body = source.encode(errors="replace") if isinstance(source, str) else source
    refuse_crowded_html(body)
    root = etree.fromstring(body, parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise PipeloomError("the page's tags are nested too deeply to read all of it")
    if root is None:
        root = etree.Element("html")
    _end_head(root)
    # Browsers show what follows a stray </html>, where libxml2 starts a second root.
    for late in list(root.itersiblings("html")):
        late.tag = "div"
        (root[-1] if len(root) and root[-1].tag == "body" else root).append(late)
    address = address if is_url(address) else ""
    declared = next((tag.get("href", "") for tag in root.iter("base") if tag.get("href")), "")
    base = absolute(declared, address) or ""
    return MarkupTree(root, base if is_url(base) else address)


def _end_head(root: Element) -> None:
    """Where a page leaves out <body>, libxml2 keeps tags that it does not know, such as <main>, in the head."""
    head = root.find("head")
    if head is not None and (content := [each for each in head if each.tag not in HEAD_TAGS]):
        if (body := root.find("body")) is None:
            body = etree.SubElement(root, "body")
        content[-1].tail, body.text = (content[-1].tail or "") + (body.text or ""), None
        body[:0] = content


def parse_xml(text: str, address: str = "") -> MarkupTree:
    """Names lose their default namespace, so that selectors can spell them as the document does."""
    root = _xml_root(text)
    tree = MarkupTree(root, address if is_url(address) else "", is_html=False)
    if "xmlns" in text or root.nsmap:
        for _, (prefix, namespace) in etree.iterwalk(root, events=("start-ns",)):
            tree.prefixes.setdefault(prefix, namespace)
        if tree.prefixes.pop("", None) is not None:
            for element in root.iter("*"):
                if not element.prefix:
                    element.tag = element.tag.rpartition("}")[2]
    return tree


def first_tag(text: str) -> re.Match[str] | None:
    """The `<name` that opens the outermost element, unless text comes before it."""
    prologue = PROLOGUE.match(text)
    return OPENING.match(text, prologue.end() if prologue else 0)


def is_page(text: str) -> bool:
    """Whether this is a whole web page, as opposed to XML or a fragment."""
    opening = first_tag(text)
    return opening is not None and (
        opening[0][1:].lower() in PAGE_TAGS or "<!doctype html" in text[: opening.start()].lower()
    )


def not_xml(error: etree.XMLSyntaxError) -> PipeloomError:
    if re.search(r"(?i)entity '.*' not defined|amplification|entity.*(?:loop|depth)", str(error)):
        return PipeloomError(f"the XML uses an entity that is unknown, lies outside it or swells too far: {error.msg}")
    if "Excessive depth" in error.msg:
        return PipeloomError(f"the XML is nested more than 256 deep, at line {error.lineno}")
    if "Text node too long" in error.msg:
        return PipeloomError(f"the XML has a text of over 10 MB in one element, at line {error.lineno}")
    return PipeloomError(f"the XML is not well formed: {error.msg}")


def _xml_root(text: str) -> Element:
    text = text.lstrip("\ufeff \t\r\n")
    try:
        return parse(text.encode(errors="replace"))
    except etree.XMLSyntaxError as error:
        failure = not_xml(error)
    if (opening := first_tag(text)) is None:
        raise PipeloomError("this is not XML: it does not start with a tag" if text else "this is empty, not XML")
    # Mending drops the declarations and whatever follows the root, so it is not tried where those hold content.
    if "<!ENTITY" not in text and not OPENING.search(text.rpartition(f"</{opening[0][1:]}>")[2]):
        skipped_lines = "\n" * text.count("\n", 0, opening.start())
        try:
            return parse((skipped_lines + mended(text, opening)).encode(errors="replace"))
        except etree.XMLSyntaxError as error:  # the first fault may be one that needs no mending by hand
            failure = not_xml(error)
    raise failure


def _seems_html(text: str) -> bool:
    if (opening := first_tag(text)) is None or is_page(text):
        return True
    from lxml.html.defs import tags

    name = opening[0][1:].lower()
    is_custom_element = "-" in name and bool(USUAL_HTML.search(text))
    return "<?xml" not in text[: opening.start()] and (name in tags or name in NEWER_TAGS or is_custom_element)
