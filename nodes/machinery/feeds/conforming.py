"""What RSS 2.0 and Atom 1.0 allow in a channel and an entry, and the mending of elements to fit it."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from email.utils import format_datetime
from typing import Any

from pipeloom.nodes.machinery.feeds.fields import NO_DATE, language_tag, moment, rfc_3339, web_address
from pipeloom.nodes.machinery.feeds.vocabulary import ATOM, XML_LANG
from pipeloom.nodes.machinery.text.namespaces import NAMESPACES
from pipeloom.nodes.machinery.text.xml_parsing import Element

Form = Callable[[str], str | None]
"""Gives a text as it may be written; nothing if it cannot be."""

EMAIL = re.compile(r"[^\s@<>]+@[^\s@<>]+\.\w+(?: \(.+\))?")
IRI = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:[^\s<>\"]+")
RFC_822 = re.compile(
    r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun), *)?\d\d? (?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) \d\d(?:\d\d)?"
    r" \d\d:\d\d(?::\d\d)? (?:[+-]\d{4}|UTC?|GMT|Z|[ECMP][SD]T)"
)
RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)")
XHTML = f"{{{NAMESPACES['xhtml']}}}"


@dataclass(frozen=True)
class ElementRule:
    text: Form | None = None
    attributes: Mapping[str, Form] = field(default_factory=dict)
    children: Mapping[str, "ElementRule"] | None = None
    """None where not even an extension may stand."""
    required: tuple[str, ...] = ()
    """Attributes and children."""
    repeats: bool = False


def conforming(elements: Iterable[Element], rules: Mapping[str, ElementRule]) -> list[Element]:
    """Those of these siblings that may be written, each mended. Extensions are let be."""
    kept: dict[Any, Element] = {}
    for element in elements:
        tag, key = element.tag, element
        if tag[0] != "{" or tag.startswith(ATOM):
            if not (rule := rules.get(tag)) or not _mend(element, rule):
                continue
            if not rule.repeats:
                key = tag  # type: ignore[assignment]
            elif tag == f"{ATOM}link" and element.get("rel", "alternate") == "alternate":
                key = (element.get("type"), element.get("hreflang"))  # type: ignore[assignment]
        if key not in kept or not (len(kept[key]) or kept[key].attrib.get("href") or (kept[key].text or "").strip()):
            kept[key] = element
    return list(kept.values())


def _mend(element: Element, rule: ElementRule) -> bool:
    """False if that cannot be done without changing what the element says."""
    is_prose = rule is PROSE or rule is CONTENT
    for name, value in element.items():
        form = language_tag if name == XML_LANG else str if name[0] == "{" else rule.attributes.get(name)  # type: ignore[arg-type]
        if not (fit := form and form(value)):  # type: ignore[arg-type]
            if name == "rel" or (name != XML_LANG and (is_prose or rule is GUID)):
                return False
            del element.attrib[name]
        elif fit != value:
            element.set(name, fit)
    if is_prose:
        return _is_of_its_type(element)
    if len(element):
        if rule.children is None:
            return False
        element[:] = conforming(element, rule.children)
    if rule.text:
        if not (text := rule.text((element.text or "").strip())):
            return False
        if text != element.text:
            element.text = text
    elif rule.children and _has_text(element):
        return False
    if rule is GUID and element.get("isPermaLink") != "false" and not web_address(element.text or ""):
        if (element.text or "").startswith("/"):  # it serves as the link too, which has to be written in its place
            return False
        element.set("isPermaLink", "false")
    return all(element.get(name) or element.findtext(name) for name in rule.required)


def _is_of_its_type(element: Element) -> bool:
    kind = element.get("type", "text")
    if element.get("src"):
        return not (len(element) or _has_text(element)) and "/" in element.get("type", "/")
    if kind == "xhtml":
        is_wrapped = len(element) == 1 and element[0].tag == f"{XHTML}div" and not _has_text(element)
        return is_wrapped and all(inner.tag.startswith(XHTML) for inner in element.iterdescendants())
    return not len(element) or kind.endswith("xml")


def _has_text(element: Element) -> bool:
    return any(text and text.strip() for text in (element.text, *(child.tail for child in element)))


def _like(pattern: str) -> Form:
    return lambda text: text if re.fullmatch(pattern, text) else None


def _date(spelling: re.Pattern[str], spell: Callable[[datetime], str]) -> ElementRule:
    def form(text: str) -> str | None:
        found = moment(text) or ("1970" in text and NO_DATE)
        return None if not found else text if spelling.fullmatch(text) else spell(found)

    return ElementRule(form)


def _in_atom(**rules: ElementRule) -> dict[str, ElementRule]:
    return {ATOM + name: rule for name, rule in rules.items()}


NUMBER, MEDIA_TYPE = _like("[0-9]+"), _like(r"[\w.+-]+/[\w.+-]+(?:\s*;.*)?")
TEXT, ADDRESS, MAILBOX = ElementRule(), ElementRule(web_address), ElementRule(_like(EMAIL.pattern))

PROSE = ElementRule(attributes={"type": _like("text|x?html")})
CONTENT = ElementRule(attributes={"type": _like(r"text|x?html|(?!multipart/)\S+/\S.*"), "src": web_address})
ATOM_DATE = _date(RFC_3339, rfc_3339)
PERSON = ElementRule(
    children=_in_atom(name=TEXT, uri=ADDRESS, email=ElementRule(_like(r"\S+@\S+"))), required=(f"{ATOM}name",)
)
LINK: dict[str, Form] = {
    "href": web_address,
    "rel": str,
    "type": MEDIA_TYPE,
    "hreflang": language_tag,
    "title": str,
    "length": NUMBER,
}
IN_BOTH = _in_atom(
    id=ElementRule(_like(IRI.pattern)),
    title=PROSE,
    rights=PROSE,
    updated=ATOM_DATE,
    author=replace(PERSON, repeats=True),
    contributor=replace(PERSON, repeats=True),
    category=ElementRule(None, {"term": str, "scheme": str, "label": str}, {}, ("term",), repeats=True),
    link=ElementRule(None, LINK, {}, ("href",), repeats=True),
)
ATOM_FEED = IN_BOTH | _in_atom(
    subtitle=PROSE, icon=ADDRESS, logo=ADDRESS, generator=ElementRule(attributes={"uri": web_address, "version": str})
)
ATOM_ENTRY = IN_BOTH | _in_atom(
    published=ATOM_DATE, summary=PROSE, content=CONTENT, source=ElementRule(children=ATOM_FEED)
)

RSS_DATE = _date(RFC_822, format_datetime)
GUID = ElementRule(str, {"isPermaLink": _like("true|false")})
HEADLINE = {"title": TEXT, "link": ADDRESS, "description": TEXT}
CATEGORY = ElementRule(attributes={"domain": str}, repeats=True)
WIDTH, HEIGHT = ElementRule(_like("[0-9]{1,2}|1[0-3][0-9]|14[0-4]")), ElementRule(_like("[1-3]?[0-9]{1,2}|400"))
RSS_CHANNEL = {
    **ATOM_FEED,
    **HEADLINE,
    **dict.fromkeys(("copyright", "generator", "rating"), TEXT),
    **dict.fromkeys(("managingEditor", "webMaster"), MAILBOX),
    **dict.fromkeys(("pubDate", "lastBuildDate"), RSS_DATE),
    "language": ElementRule(language_tag),
    "category": CATEGORY,
    "docs": ADDRESS,
    "ttl": ElementRule(NUMBER),
    "image": ElementRule(children=HEADLINE | {"url": ADDRESS, "width": WIDTH, "height": HEIGHT}, required=("url",)),
    "textInput": ElementRule(children=HEADLINE | {"name": TEXT}, required=(*HEADLINE, "name")),
    "skipHours": ElementRule(children={"hour": ElementRule(_like("1?[0-9]|2[0-3]"), repeats=True)}),
    "skipDays": ElementRule(
        children={"day": ElementRule(_like("(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day"), repeats=True)}
    ),
}
RSS_ITEM = {
    **ATOM_ENTRY,
    **HEADLINE,
    "author": MAILBOX,
    "category": CATEGORY,
    "comments": ADDRESS,
    "enclosure": ElementRule(
        None, {"url": web_address, "length": NUMBER, "type": MEDIA_TYPE}, None, ("url",), repeats=True
    ),
    "guid": GUID,
    "pubDate": RSS_DATE,
    "source": ElementRule(attributes={"url": web_address}, required=("url",)),
}
