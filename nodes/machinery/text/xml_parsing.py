"""Turns XML into a tree, mending the slips that leave its structure in no doubt."""

import re
from copy import deepcopy
from html import escape
from html.entities import html5
from typing import Any

from lxml import etree

from pipeloom.nodes.machinery.text.crowding import refuse_crowded_xml
from pipeloom.nodes.machinery.text.markup import LINE_BREAKS, xml_safe
from pipeloom.nodes.machinery.text.namespaces import NAMESPACES

Element = etree._Element

ROOT = re.compile(r"<(?:\w+:)?(?:rss|feed|RDF|channel)(?=[\s>/])", re.IGNORECASE)
# The first choice passes over CDATA, where "&" is plain text.
AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?:(#\d{1,8}|#x[\da-fA-F]{1,8}|\w{1,32});)?|\]\]>", re.DOTALL)
# Some servers write an emoji as its two UTF-16 halves.
HALVES = re.compile(r"&#(5[56]\d{3}|xD[89AB][\dA-F]{2});&#(5[67]\d{3}|xD[C-F][\dA-F]{2});", re.IGNORECASE)
PREFIX = re.compile(r"<([a-zA-Z][\w-]{0,30}):")
SAFE_XML: dict[str, Any] = {
    "encoding": "utf-8",
    "resolve_entities": "internal",
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
    "collect_ids": False,
}
"""libxml2 refuses entities that swell, and is not let fetch any."""


class _Nothing(etree.Resolver):
    """With `collect_ids` off, libxml2 opens the file that a document type names, whatever the other options say."""

    def resolve(self, url: str, id: str, context: Any) -> Any:  # type: ignore[override]
        return self.resolve_string("", context)  # type: ignore[call-arg]


def safe_parser(kind: Any = etree.XMLParser, **options: Any) -> Any:
    """Every XML parser is made here."""
    parser = kind(**SAFE_XML, **options)
    parser.resolvers.add(_Nothing())
    return parser


def parse(body: bytes) -> Element:
    """The root of well-formed UTF-8."""
    refuse_crowded_xml(body)
    return etree.fromstring(body, safe_parser())


def mended(text: str, root: re.Match[str]) -> str:
    """The feed alone, with no document type, stray "&", forbidden character or undeclared prefix."""
    closing = f"</{root[0][1:]}>"
    end = text.rfind(closing)
    rest = xml_safe(text[root.end() : end + len(closing) if end > 0 else None])
    rest = AMPERSAND.sub(_well_formed, HALVES.sub(_whole, rest))
    undeclared = {*PREFIX.findall(root[0] + rest)} - {*re.findall(r"xmlns:([\w-]+)", rest[: rest.find(">")]), "xml"}
    declarations = (f' xmlns:{name}="{NAMESPACES.get(name, f"urn:undeclared:{name}")}"' for name in sorted(undeclared))
    return root[0] + "".join(declarations) + rest


def _code(digits: str) -> int:
    return int(digits[1:], 16) if digits[0] in "xX" else int(digits)


def _whole(halves: re.Match[str]) -> str:
    return xml_safe(
        "".join(chr(_code(half)) for half in halves.groups())
        .encode("utf-16", "surrogatepass")
        .decode("utf-16", "ignore")
    )


def _well_formed(match: re.Match[str]) -> str:
    whole, name = match[0], match[1]
    if whole[0] != "&":
        return "]]&gt;" if whole == "]]>" else whole
    if name and name[0] == "#":
        number = _code(name[1:])
        return whole if number < 0x110000 and xml_safe(chr(number)) else ""
    return escape(html5.get(f"{name};", whole))


def text_of(element: Element) -> str:
    return ("".join(element.itertext()) if len(element) else element.text or "").strip()  # type: ignore[arg-type]


def attributes_of(element: Element) -> list[tuple[str, str]]:
    return element.items()  # type: ignore[return-value]


def inner_html(element: Element) -> str:
    """The markup inside an element, as HTML."""
    holder = deepcopy(element)
    for inner in holder.iter():
        inner.tag = inner.tag.rpartition("}")[2]
        if (link := inner.get("href")) and not link.isprintable():
            inner.set("href", link.translate(LINE_BREAKS))  # browsers skip them, where lxml would escape them
    etree.cleanup_namespaces(holder)
    if len(holder) == 1 and holder[0].tag == "div" and not f"{holder.text or ''}{holder[0].tail or ''}".strip():
        holder = holder[0]  # Atom's wrapper is no part of the content
    parts = (etree.tostring(child, method="html", encoding="unicode") for child in holder)
    return escape(holder.text or "", quote=False) + "".join(parts)
