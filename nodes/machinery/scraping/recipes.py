"""Works out the selectors for a page's entries: unaided, or from what the user clicked."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import count, islice
from operator import itemgetter
from statistics import fmean
from typing import Any, NamedTuple

from pipeloom.engine import Field, PipeloomError
from pipeloom.nodes.machinery.pages.contents import content, text_line
from pipeloom.nodes.machinery.pages.selectors import selector_for
from pipeloom.nodes.machinery.pages.settings import FieldSelector
from pipeloom.nodes.machinery.pages.trees import MarkupTree
from pipeloom.nodes.machinery.scraping.declared import JSON_LD, declared_entries, is_marked_entry
from pipeloom.nodes.machinery.scraping.headlines import HEADINGS, PageMeasures, is_heading
from pipeloom.nodes.machinery.scraping.lists import Entries, entries_around, fellows, holders, spans, strays, stressed
from pipeloom.nodes.machinery.scraping.naming import (
    LONGEST_SPAN,
    entry_selector,
    first_within,
    sample,
    steps,
    sturdy,
    ways_to,
)
from pipeloom.nodes.machinery.scraping.parts import Parts, attribute_for, fields_of, holds_date, parts_of
from pipeloom.nodes.machinery.text.xml_parsing import Element

MOST_ALTERNATIVES = 5
MOST_DATES = 3
ELEMENTS_OF_A_FEW_ROWS = 40
MOST_WEIGHED = 30
LEAST_WEIGHT = 0.15
"""Headlines that weigh less are a menu."""
LEAST_QUALITY = 0.45
"""A page with no better list has no entries, so that its short links are never published in their place."""


@dataclass(frozen=True)
class Recipe:
    item: str
    fields: Sequence[FieldSelector]
    count: int
    """How many entries it finds in the page that it was made for."""

    def settings(self) -> dict[str, Any]:
        """The settings of `page_to_feed`, as a flow file holds them."""
        fields = (
            {"name": str(f.name), "selector": f.selector, "attribute": f.attribute, "all": f.all} for f in self.fields
        )
        return {"item": self.item, "fields": [{key: text for key, text in f.items() if text} for f in fields]}


class _List(NamedTuple):
    score: float
    quality: float
    """How much its typical entry looks like one, whatever their number."""
    entries: Entries


def alternatives(tree: MarkupTree, enough: int = MOST_ALTERNATIVES) -> list[Recipe]:
    """The page's lists, the likeliest first. Writing their selectors is slow, so it stops when it has `enough`."""
    measures = PageMeasures(tree)
    declared = declared_entries(tree)
    links = {entry["link"] for entry in declared} if len(declared) > 1 else set()
    groups = [group for group in fellows(measures, measures.weights) if _weight(measures, group) >= LEAST_WEIGHT]
    recipes: dict[str, Recipe] = {}
    used: set[Element] = set()
    shown: set[str] = set()
    for _, quality, entries in _ranked(measures, groups, links):
        if len(recipes) == min(enough, MOST_ALTERNATIVES):
            break
        if quality < (LEAST_WEIGHT if recipes else LEAST_QUALITY):
            continue
        if sum(entry in used or headline in used for entry, headline in entries.items()) >= len(entries) / 2:
            continue
        if not recipes:
            entries = _with_strays(measures, entries)
            shown = {content(tree, headline, "href") for headline in entries.values()}
        used.update(each for span in spans(list(entries)).values() for part in span for each in part.iter())
        recipe = _recipe(measures, entries)
        recipes.setdefault(recipe.item, recipe)
    ranked = list(recipes.values())
    if (titled := sum("title" in entry for entry in declared)) > 1:
        # A page whose scripts draw its list declares entries that its markup lacks.
        is_drawn = len(links & shown) > len(links) / 2 or len(shown) > 3 * titled
        ranked.insert(int(is_drawn), Recipe(JSON_LD, [], titled))
    return ranked


def recipe_for(tree: MarkupTree, clicked: Element) -> Recipe:
    """The list that has the clicked element as one of its headlines."""
    measures = PageMeasures(tree)
    near = [clicked, *islice(clicked.iterancestors(), 4)]
    heading = next((each for each in near if each.tag in HEADINGS), clicked)
    headline = next((each for each in (*near, *heading.iter("a")) if each in measures.weights), clicked)
    peers = measures.weights if headline in measures.weights else tree.root.iter(clicked.tag)
    groups = [group for group in fellows(measures, peers) if headline in group] or [(headline,)]
    return _recipe(measures, _with_strays(measures, _ranked(measures, groups, set())[0].entries))


def recipe_with(tree: MarkupTree, item: str, entries: Sequence[Element]) -> Recipe:
    """The fields of entries that are already chosen."""
    measures = PageMeasures(tree)
    return Recipe(item, fields_of(measures, parts_of(measures, dict.fromkeys(entries))), len(entries))


def field_for(tree: MarkupTree, recipe: Recipe, clicked: Element) -> FieldSelector:
    """A field that gives the clicked element, and its like in the other entries, under a name that is still free."""
    entries = selector_for(recipe.item, "item").elements(tree)
    entry = _entry_of(clicked, entries)
    ways = [way for way in ways_to(entry, clicked) if first_within(tree, entry, way) is clicked]
    if not ways:
        raise PipeloomError("no selector tells this part from the rest of its entry. Click the part around it")
    # A class that few entries have is right where it is missing from the rest, but not where it is a value.
    common = (way for way in ways if sum(first_within(tree, each, way) is not None for each in sample(entries)) > 1)
    kind = "image" if clicked.tag == "img" else "published" if holds_date(clicked) else ""
    attribute = attribute_for(kind, [clicked]) if kind else ""
    taken = {field.name for field in recipe.fields}
    return FieldSelector(
        Field(next(name for name in _names(clicked, kind) if name not in taken)), next(common, ways[0]), attribute
    )


def _names(element: Element, kind: str) -> Iterator[str]:
    names = (kind, *sturdy(element.get("itemprop", "")), *sturdy(element.get("class", "")))
    name = next(filter(None, names), "summary" if element.tag in ("p", "dd") else "text").replace("-", "_")
    yield name
    yield from (f"{name}_{number}" for number in count(2))


def _entry_of(element: Element, entries: Sequence[Element]) -> Element:
    known, taken = set(entries), holders(entries)
    line = [element, *element.iterancestors()]
    before = (
        each for part in line if part not in taken for each in islice(part.itersiblings(preceding=True), LONGEST_SPAN)
    )
    for each in (*line, *before):
        if each in known:
            return each
    raise PipeloomError("this is in none of the entries. Click a part of one that is lit")


def _weight(measures: PageMeasures, headlines: Sequence[Element]) -> float:
    return fmean([measures.weights.get(each, LEAST_WEIGHT) for each in headlines])


def _ranked(measures: PageMeasures, groups: list[tuple[Element, ...]], declared: set[str]) -> list[_List]:
    def promise(group: Sequence[Element]) -> float:
        some = sample(group)
        variety = len({text_line(each) for each in some}) / len(some)
        linked = [link for each in some if (link := each.get("href"))]
        variety *= max(0.5, len(set(linked)) / len(linked)) if linked else 1
        weights = [measures.weights.get(each, LEAST_WEIGHT) for each in group]
        mean = fmean(weights)
        # A menu that happens to be built like the list adds to the number, but brings no longer headlines.
        evenness = fmean([weight > mean / 4 for weight in weights]) * min(1, mean / max(weights) + 0.2)
        return float(mean * variety * evenness * (len(group) - 0.7) ** 0.6)

    lists = []
    for score, group in nlargest(MOST_WEIGHED, zip(map(promise, groups), groups, strict=True), key=itemgetter(0)):
        entries = entries_around(group)
        found = parts_of(measures, entries)
        richness = fmean(
            1
            + (parts.summary is not None)
            + (parts.published is not None)
            + 0.7 * (parts.image is not None)
            + 2 * (is_marked_entry(entry) or content(measures.tree, entries[entry], "href") in declared)
            - 0.5 * (parts.link is None)
            for entry, parts in found.items()
        )
        likeness = Counter(steps(entry)[0] for entry in found).most_common(1)[0][1] / len(found)
        is_list = len(found) > 1 or _stands_alone(*next(iter(found.items())))
        lists.append(_List(score * richness * (0.3 + likeness), _weight(measures, group) * richness * is_list, entries))
    return sorted(lists, key=lambda each: -each.score)


def _stands_alone(entry: Element, parts: Parts) -> bool:
    """One entry alone could be any notice, unless it has a link and a date. With many, it is a heading over a list."""
    if parts.link is None or parts.published is None or entry.tag == "h1":
        return False
    inside = (each for part in spans([entry])[entry] for each in part.iter("*"))
    return sum(map(holds_date, islice(inside, ELEMENTS_OF_A_FEW_ROWS))) <= MOST_DATES


def _with_strays(measures: PageMeasures, entries: Entries) -> Entries:
    if len(entries) < 2:
        return entries
    others = stressed(measures, entries)
    for entry, headline in strays(measures, entries).items():
        parts = parts_of(measures, {entry: headline})[entry]
        has_text = parts.summary is not None and parts.summary.tag != "ul"
        if is_heading(measures.title_in(headline)) and (has_text or parts.image is not None):
            others[entry] = headline
    return entries | others


def _recipe(measures: PageMeasures, entries: Entries) -> Recipe:
    item = entry_selector(measures.tree, entries)
    matches = selector_for(item).elements(measures.tree)
    return Recipe(
        item, fields_of(measures, parts_of(measures, {each: entries.get(each) for each in matches})), len(matches)
    )
