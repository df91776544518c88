"""Finds an entry's title, link, date, summary and picture, and the selectors that give them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

from pipeloom.engine import Field
from pipeloom.nodes.machinery.pages.contents import text_line
from pipeloom.nodes.machinery.pages.settings import FieldSelector
from pipeloom.nodes.machinery.scraping.dates import POSTED, is_date, is_just_date, may_be_date, only_mentions_date
from pipeloom.nodes.machinery.scraping.headlines import PageMeasures, is_named_aside, leads_somewhere, own_text
from pipeloom.nodes.machinery.scraping.lists import spans
from pipeloom.nodes.machinery.scraping.naming import field_selector, first_within, sample
from pipeloom.nodes.machinery.text.xml_parsing import Element

SUMMARY_NAME = re.compile(r"summary|excerpt|descr|teaser|standfirst|abstract|snippet|e-content|articleBody", re.I)
PUBLISHED_NAME = re.compile(r"published|startDate|datePosted|dt-start", re.IGNORECASE)
OWN_LINK_NAME = re.compile(r"\b(?:url|bookmark|permalink)\b")
READ_ON = re.compile(r"\b(?:more|read|continue|details|view|mehr|weiter\w*|suite|plus|más|meer)\b", re.IGNORECASE)
ASIDE_ADDRESS = re.compile(r"/(?:authors?|by|categor(?:y|ies)|tags?|topics?|users?)/|/(?:sharer?|intent)\b")
OTHER_DATE = re.compile(r"updated|modified|clos(?:es|ing)|deadline|expires", re.IGNORECASE)
DECORATION = re.compile(r"\b(?:avatar|icon|emoji|logo|spacer)", re.IGNORECASE)
INLINE = frozenset({"a", "b", "i", "em", "strong", "code", "br", "abbr", "mark", "sub", "sup"})
PICTURE_ATTRIBUTES = ("data-src", "data-lazy-src", "data-original", "src")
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
    text = own_text(element)
    return bool(_date_attribute(element)) or (is_date(text) and not only_mentions_date(text))


def _loose_date(measures: PageMeasures, entries: list[Element]) -> list[FieldSelector]:
    """The date where it is bare text beside each entry, or the heading over each day's entries."""
    # The list's ends tell on which side the text is.
    for side, end in (("following", entries[-1]), ("preceding", entries[0])):
        selector = f"./{side}-sibling::node()[1]/self::text()"
        dated = [each for each in entries if is_date(str(first_within(measures.tree, each, selector)).strip())]
        if end in dated and len(dated) > len(entries) / 2:
            return [FieldSelector(Field("published"), selector)]
    for heading in ("h2", "h3", "h4"):
        selector = f"./preceding::{heading}[1]"
        found = (first_within(measures.tree, each, selector) for each in entries)
        days = {text_line(each) if isinstance(each, Element) else "" for each in found}
        # One date above them all may be the page's own, and another tomorrow.
        if len(days) > 1 and all(map(is_just_date, days)):
            return [FieldSelector(Field("published"), selector)]
    return []


def _parts(measures: PageMeasures, span: list[Element], headline: Element | None) -> Parts:
    everything = islice(chain.from_iterable(part.iter("*") for part in span), MOST_ELEMENTS)
    elements = [each for each in everything if measures.standing[each]]
    if headline is None:
        headlines = [each for each in elements if each in measures.weights]
        headline = max(headlines, key=lambda each: measures.weights[each] + (each.tag != "a") / 2, default=span[0])
    title = measures.title_in(headline)
    in_title = set(islice(title.iter(), MOST_ELEMENTS))
    rest = [each for each in elements if each not in in_title]
    dates = [each for each in rest if holds_date(each)]
    if not dates and headline.tag != "a" and holds_date(title):
        dates = [title]
    # A calendar leaf has its day, month and year in an element each.
    dates = dates or [each for each in rest if len(each) > 1 and measures.size[each] < 30 and is_date(text_line(each))]
    dates = dates or [each for each in rest if may_be_date(own_text(each), is_marked=each.tag == "time")]
    date = min(dates, key=_doubt_as_date, default=None)
    holding = {*title.iterancestors()}
    blocks = [each for each in rest if each not in holding and measures.standing[each] >= measures.standing[title]]
    picture = next(filter(_is_picture, elements), None)
    return Parts(title, _link(headline, elements), date, _summary(measures, blocks, date), picture)


def _link(headline: Element, elements: list[Element]) -> Element | None:
    for each in (headline, *headline.iterancestors("a")):
        if each.tag == "a" and leads_somewhere(each):
            return each
    links = (each for each in elements if each.tag == "a" and leads_somewhere(each))
    link = min(links, key=_doubt_as_link, default=None)
    return None if link is None or _is_in_text(link) else link


def _doubt_as_link(link: Element) -> tuple[bool, ...]:
    names = f"{link.get('class', '')} {link.get('itemprop', '')} {link.get('rel', '')}"
    leads_on = any(map(_is_picture, link.iter("img"))) or READ_ON.search(text_line(link))
    leads_aside = bool(ASIDE_ADDRESS.search(link.get("href", "")))
    return is_named_aside(link), not OWN_LINK_NAME.search(names), not leads_on, leads_aside


def _is_in_text(link: Element) -> bool:
    parent = link.getparent()
    return parent is not None and len(own_text(parent)) > SHORTEST_SUMMARY and len((link.tail or "").strip()) > 1


def _summary(measures: PageMeasures, elements: list[Element], date: Element | None) -> Element | None:
    byline = set() if date is None else {date, *date.iterancestors()}
    blocks = [each for each in elements if measures.size[each] and (each not in byline or measures.size[each] > 120)]
    for each in blocks:
        if each.tag == "dd" or SUMMARY_NAME.search(f"{each.get('class', '')} {each.get('itemprop', '')}"):
            return each
    texts = [each for each in blocks if each.tag not in INLINE and len(own_text(each)) >= SHORTEST_SUMMARY]
    if not texts:
        return next((each for each in blocks if each.tag == "ul"), None)
    best = next((each for each in texts if each.tag == "p"), max(texts, key=measures.size.__getitem__))
    parent = best.getparent()
    return parent if best.tag in ("p", "li") and parent in blocks else best


def _doubt_as_date(element: Element) -> tuple[bool, ...]:
    names, text = f"{element.get('class', '')} {element.get('itemprop', '')}", own_text(element)
    is_named = PUBLISHED_NAME.search(names) or POSTED.search(text)
    return not is_named, bool(OTHER_DATE.search(f"{names} {text}")), element.tag != "time", len(text) > 40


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
