"""Finds an entry's title, link, date, summary and picture, and the selectors that give them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

from pipeloom.engine import Field
from pipeloom.nodes.machinery.pages.contents import text_line
from pipeloom.nodes.machinery.pages.settings import FieldSelector
from pipeloom.nodes.machinery.scraping.dates import is_date, may_be_date
from pipeloom.nodes.machinery.scraping.headlines import ASIDE_NAME, PageMeasures, leads_somewhere, own_text
from pipeloom.nodes.machinery.scraping.lists import spans
from pipeloom.nodes.machinery.scraping.naming import field_selector, first_within, sample
from pipeloom.nodes.machinery.text.xml_parsing import Element

SUMMARY_NAME = re.compile(r"summary|excerpt|descr|teaser|standfirst|abstract|snippet|e-content|articleBody", re.I)
PUBLISHED_NAME = re.compile(r"published|startDate|datePosted|dt-start", re.IGNORECASE)
OWN_LINK_NAME = re.compile(r"\b(?:url|bookmark|permalink)\b")
DECORATION = re.compile(r"\b(?:avatar|icon|emoji|logo|spacer)", re.IGNORECASE)
INLINE = frozenset({"a", "b", "i", "em", "strong", "code", "br", "abbr", "mark", "sub", "sup"})
PICTURE_ATTRIBUTES = ("data-src", "data-original", "src")
DATE_ATTRIBUTES = ("datetime", "content", "title")
SHORTEST_SUMMARY = 25
MOST_ELEMENTS = 400


class Parts(NamedTuple):
    """Named as the fields that they give."""

    title: Element | None
    link: Element | None
    published: Element | None
    summary: Element | None
    image: Element | None


def parts_of(measures: PageMeasures, entries: Mapping[Element, Element | None]) -> dict[Element, Parts]:
    """The parts of some entries from all along the list. Each comes with its headline, if that is known."""
    whole = spans(list(entries))
    found = {entry: _parts(measures, whole[entry], entries[entry]) for entry in sample(list(entries))}
    # What is the same in most entries is a label or an ornament.
    texts = Counter(text_line(parts.summary) for parts in found.values() if parts.summary is not None)
    pictures = Counter(_picture(parts.image) for parts in found.values() if parts.image is not None)
    often = max(2, len(found) / 2)
    for entry, parts in found.items():
        if parts.summary is not None and texts[text_line(parts.summary)] > often:
            found[entry] = parts = parts._replace(summary=None)
        if parts.image is not None and pictures[_picture(parts.image)] > often:
            found[entry] = parts._replace(image=None)
    return found


def fields_of(measures: PageMeasures, found: Mapping[Element, Parts]) -> list[FieldSelector]:
    fields = []
    for name in Parts._fields:
        targets = {entry: getattr(parts, name) for entry, parts in found.items()}
        present = [target for target in targets.values() if target is not None]
        # A date in one entry of many is more likely a part of its text.
        if name == "published" and len(present) < len(targets) / 3:
            fields += _loose_date(measures, list(found))
        elif (selector := field_selector(measures.tree, targets)) is not None:
            fields.append(FieldSelector(Field(name), selector, attribute_for(name, present)))
    return fields


def attribute_for(name: str, elements: Sequence[Element]) -> str:
    """Where these elements keep the value of the field."""
    if name == "link":
        return "href"
    if name == "image":
        return Counter(map(_picture_attribute, elements)).most_common(1)[0][0]
    if name == "published":
        return Counter(map(_date_attribute, elements)).most_common(1)[0][0]
    if name == "summary":
        return "inner_html" if any(each.find("p") is not None or each.tag == "ul" for each in elements) else ""
    texts = [(text_line(each), each.get("title", "")) for each in elements]
    is_cut = any(text.endswith(("...", "…")) for text, _ in texts)
    return "title" if is_cut and all(full and full.startswith(text.rstrip(".… ")) for text, full in texts) else ""


def holds_date(element: Element) -> bool:
    return bool(_date_attribute(element)) or is_date(own_text(element))


def _loose_date(measures: PageMeasures, entries: list[Element]) -> list[FieldSelector]:
    """The date where it is bare text beside each entry. The list's ends tell on which side."""
    for side, end in (("following", entries[-1]), ("preceding", entries[0])):
        selector = f"./{side}-sibling::node()[1]/self::text()"
        dated = [each for each in entries if is_date(str(first_within(measures.tree, each, selector)).strip())]
        if end in dated and len(dated) > len(entries) / 2:
            return [FieldSelector(Field("published"), selector)]
    return []


def _parts(measures: PageMeasures, span: list[Element], headline: Element | None) -> Parts:
    everything = islice(chain.from_iterable(part.iter("*") for part in span), MOST_ELEMENTS)
    elements = [each for each in everything if measures.standing[each]]
    if headline is None:
        headlines = [each for each in elements if each in measures.weights]
        headline = max(headlines, key=lambda each: measures.weights[each] + (each.tag != "a") / 2, default=span[0])
    title = measures.title_in(headline)
    links = (each for each in chain([headline], headline.iterancestors("a"), elements) if each.tag == "a")
    link = min(filter(leads_somewhere, links), key=lambda each: _doubt_as_link(each, headline), default=None)
    if link is not None and headline.tag != "a" and _is_in_text(measures, link):
        link = None
    in_title = set(islice(title.iter(), MOST_ELEMENTS))
    rest = [each for each in elements if each not in in_title]
    dates = [each for each in rest if holds_date(each)]
    if not dates and headline.tag != "a" and holds_date(title):
        dates = [title]
    dates = dates or [each for each in rest if may_be_date(own_text(each), is_marked=each.tag == "time")]
    date = min(dates, key=_doubt_as_date, default=None)
    holding = {*title.iterancestors()}
    blocks = [each for each in rest if each not in holding and measures.standing[each] >= measures.standing[title]]
    return Parts(title, link, date, _summary(measures, blocks, date), next(filter(_is_picture, elements), None))


def _doubt_as_link(link: Element, headline: Element) -> tuple[bool, bool, bool]:
    names = f"{link.get('class', '')} {link.get('itemprop', '')} {link.get('rel', '')}"
    return link is not headline, bool(ASIDE_NAME.search(names)), not OWN_LINK_NAME.search(names)


def _is_in_text(measures: PageMeasures, link: Element) -> bool:
    parent = link.getparent()
    return parent is not None and len(own_text(parent)) > SHORTEST_SUMMARY and len((link.tail or "").strip()) > 1


def _summary(measures: PageMeasures, elements: list[Element], date: Element | None) -> Element | None:
    byline = set() if date is None else {date, *date.iterancestors()}
    blocks = [each for each in elements if measures.size[each] and (each not in byline or measures.size[each] > 120)]
    for each in blocks:
        if each.tag == "dd" or SUMMARY_NAME.search(f"{each.get('class', '')} {each.get('itemprop', '')}"):
            return each
    texts = [each for each in blocks if each.tag not in INLINE and len(own_text(each)) >= SHORTEST_SUMMARY]
    best = next((each for each in texts if each.tag == "p"), None)
    if best is None:
        return max(texts, key=measures.size.__getitem__, default=next((b for b in blocks if b.tag == "ul"), None))
    parent = best.getparent()
    return parent if parent in blocks else best


def _doubt_as_date(element: Element) -> tuple[bool, bool, bool]:
    names = f"{element.get('class', '')} {element.get('itemprop', '')}"
    return not PUBLISHED_NAME.search(names), element.tag != "time", len(own_text(element)) > 40


def _date_attribute(element: Element) -> str:
    for name in DATE_ATTRIBUTES:
        value = element.get(name, "")
        if value and len(value) < 45 and element.tag != "img" and is_date(value):
            return name
    return ""


def _picture_attribute(element: Element) -> str:
    return next((name for name in PICTURE_ATTRIBUTES if element.get(name)), "src")


def _picture(element: Element) -> str:
    return element.get(_picture_attribute(element), "")


def _is_picture(element: Element) -> bool:
    if element.tag != "img" or _picture(element)[:5] in ("", "data:") or DECORATION.search(element.get("class", "")):
        return False
    return not re.fullmatch(r"[0-3]?\d", element.get("width", ""))
