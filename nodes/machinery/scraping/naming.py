"""Writes short selectors that outlast a site's small changes."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import TypeVar

from pipeloom.nodes.machinery.pages.selectors import selector_for
from pipeloom.nodes.machinery.pages.trees import MarkupTree
from pipeloom.nodes.machinery.text.xml_parsing import Element

T = TypeVar("T")

PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z_-]{1,39}")
PLAIN_TAG = re.compile(r"[a-z][a-z\d-]*")
GENERATED = re.compile(r"^(?:css|sc|jsx|svelte|astro|ng|emotion)-|[A-Z][a-z]?[A-Z]|[a-z][A-Z][a-z]?$|[^\W_aeiouy]{6}")
# Classes that tell of an element's state, topic or looks, and not of what it is.
PASSING = re.compile(
    r"(?:first|last|odd|even|alt|active|current|selected|new|sticky|clearfix|hidden|flex|grid|block|inline|relative"
    r"|absolute|group|border|rounded|shadow|truncate|underline|italic|uppercase|transition|[hw]-(?:full|auto|screen))$"
    r"|(?:is|has|no|with|js|tag|category|status|format|col|text|font|bg|flex|grid|items|justify|border|rounded|shadow"
    r"|leading|tracking|overflow|object|aspect|space|divide|inline|align|float|pull|max|min|d|m[xytblr])-"
)
SAMPLE = 24
MOST_PARTS = 4
MOST_SCOPES = 20
LONGEST_SPAN = 5
"""How many siblings after an entry may belong to it."""


def sample(values: Sequence[T], count: int = SAMPLE) -> Sequence[T]:
    """Some from all along the list, the first and last among them."""
    if len(values) <= count:
        return values
    return [values[place * (len(values) - 1) // (count - 1)] for place in range(count)]


@lru_cache(2048)
def sturdy(names: str) -> tuple[str, ...]:
    """Those of an element's classes that a person chose to say what it is."""
    plain = filter(PLAIN_NAME.fullmatch, names.split())
    return tuple(name for name in plain if not GENERATED.search(name) and not PASSING.match(name))[:4]


def tag_of(element: Element) -> str:
    tag = str(element.tag)
    return tag if PLAIN_TAG.fullmatch(tag) else "*"


def steps(element: Element) -> list[str]:
    """Ways to name an element with no word of its surroundings, the most telling first and the bare tag last."""
    tag = tag_of(element)
    if not element.keys():
        return [tag]
    get = element.get
    return list(_steps(tag, get("class", ""), get("itemprop", ""), get("data-testid", ""), get("itemtype", "")))


@lru_cache(2048)
def _steps(tag: str, classes: str, itemprop: str, test_id: str, itemtype: str) -> tuple[str, ...]:
    marks = []
    if PLAIN_NAME.fullmatch(kind := itemtype.rpartition("/")[2]):
        marks.append(f'[itemtype$="/{kind}"]')
    if PLAIN_NAME.fullmatch(test_id):
        marks.append(f'[data-testid="{test_id}"]')
    if PLAIN_NAME.fullmatch(itemprop):
        marks.append(f'[itemprop="{itemprop}"]')
    return (*marks, *(f"{tag}.{name}" for name in sturdy(classes)), tag)


def entry_selector(tree: MarkupTree, entries: Mapping[Element, Element]) -> str:
    """A selector for these entries, each given with its headline, and for as few other elements as can be."""
    wanted, missing = set(entries), list(entries)
    parts: list[str] = []
    while missing and len(parts) < MOST_PARTS:
        best, most, left = "", 0.0 if parts else float("-inf"), set(missing)
        for text in dict.fromkeys(
            text for entry in sample(missing, 3) for text in _in_page(tree, entry, entries[entry])
        ):
            found, length_cost = _matches(tree, text), 0.0
            if left <= found and 0 < len(found - wanted) <= len(left) and most < len(left) - 0.5:
                text = _narrowed(tree, text, left, wanted)
                found, length_cost = _matches(tree, text), 0.5
            # A place among siblings changes with the next edit, so it has to gain much to be worth it.
            gain = (len(found & left) - 1.5 * len(found - wanted)) * (0.7 if ":nth" in text else 1) - length_cost
            if gain > most:
                best, most = text, gain
            if gain == len(left):
                break
        if not best:
            break
        parts.append(best)
        matched = _matches(tree, best)
        missing = [entry for entry in missing if entry not in matched]
    return ", ".join(parts)


def field_selector(tree: MarkupTree, targets: Mapping[Element, Element | None]) -> str | None:
    """A selector that finds each entry's target first, and nothing in an entry with none. None if there is none."""
    hits: set[Element] = set()
    parts: list[str] = []
    most = 0.0
    while len(parts) < MOST_PARTS:
        open_ = [(entry, target) for entry, target in targets.items() if target is not None and entry not in hits]
        best = None
        for text in dict.fromkeys(text for pair in sample(open_, 4) for text in ways_to(*pair)):
            if parts and "./" in parts[0] + text:  # XPath cannot be joined to CSS
                continue
            found = {entry: first_within(tree, entry, _either([*parts, text])) for entry in targets}
            right = {entry for entry, match in found.items() if match is not None and match is targets[entry]}
            wrong = sum(match is not None for match in found.values()) - len(right)
            if (gain := len(right) - 0.7 * wrong) > most + (len(targets) / 10 if ":nth" in text and most else 0):
                best, most, best_hits = text, gain, right
                if not wrong and len(right) == len(hits) + len(open_):
                    break
        if best is None:
            break
        parts.append(best)
        hits = best_hits
    return _either(parts) if parts else None


def first_within(tree: MarkupTree, entry: Element, selector: str) -> object:
    return next(iter(selector_for(selector).find(tree, entry)), None) if selector else entry


def ways_to(entry: Element, target: Element) -> Iterator[str]:
    """Selectors from an entry to an element in it, around it or in a sibling after it, the sturdiest first."""
    if target is entry:
        yield ""
        return
    if target in entry.iterancestors():
        yield f"./ancestor::{tag_of(target)}[1]"
        return
    chain = [target]
    while (parent := chain[0].getparent()) is not None and parent is not entry and parent is not entry.getparent():
        chain.insert(0, parent)
    start = ""
    if parent is not entry:
        row = list(islice(entry.itersiblings("*"), LONGEST_SPAN))
        if chain[0] not in row:
            return
        start = "".join(f"+ {tag_of(each)} " for each in row[: row.index(chain[0])])
        if len(chain) == 1:
            yield from (f"{start}+ {step}" for step in steps(target))
            return
        start += f"+ {tag_of(chain.pop(0))} "
    *named, tag = steps(target)
    yield from (start + step for step in named)
    around = [f"{start}{step} {tag}" for each in chain[-2:-5:-1] for step in steps(each)]
    # The first link or paragraph of an entry is soon another one, but its heading stays its heading.
    yield from (text for text in around if re.search(r"\bh[1-6] |[.\]]", text) and tag in ("a", "p", "span", "div"))
    yield start + tag
    yield from around
    yield start + "".join(f"> {tag_of(each)} " for each in chain).strip()
    yield f"{start}{tag}:not([class])"
    yield start + "".join(f"> {_placed(each)} " for each in chain).strip()


def _matches(tree: MarkupTree, selector: str) -> set[Element]:
    return {each for each in selector_for(selector).find(tree) if isinstance(each, Element)}


def _narrowed(tree: MarkupTree, selector: str, needed: set[Element], wanted: set[Element]) -> str:
    """The selector less its other matches, if one thing that they hold tells them apart."""
    others = [each for each in selector_for(selector).elements(tree) if each not in wanted]
    parts = [part for other in others[:1] for part in islice(other.iterdescendants("*"), 12)]
    for mark in dict.fromkeys(mark for part in parts for mark in (*steps(part), "[colspan]")):
        found = _matches(tree, text := f"{selector}:not(:has({mark}))")
        if needed <= found <= wanted:
            return text
    return selector


def _either(parts: Iterable[str]) -> str:
    first, *others = parts
    if not others:
        return first
    return ", ".join([first or ":scope", *(f":scope {p}".strip() if p[:1] in ">+" else p for p in others)])


def _in_page(tree: MarkupTree, entry: Element, headline: Element) -> Iterator[str]:
    own = steps(entry)
    tag = own[-1]
    yield from own if tag == "article" else own[:-1]
    ancestors = list(islice(entry.iterancestors(), 8))
    for level, ancestor in enumerate(ancestors):
        *scopes, bare = steps(ancestor)
        scopes = [*(f"#{name}" for name in sturdy(ancestor.get("id", ""))[:1]), *scopes[:2]]
        for scope in [*scopes, bare] if not level or bare in ("main", "section", "article") else scopes:
            if not level:
                yield from (f"{scope} > {step}" for step in own)
            # libxml2 takes the square of the time to join what it finds under many scopes.
            elif len(selector_for(scope).find(tree)) <= MOST_SCOPES:
                yield from (f"{scope} {step}" for step in own)
                yield f"{scope} > {' > '.join(map(tag_of, ancestors[level - 1 :: -1]))} > {tag}"
    yield tag
    if entry in (above := list(headline.iterancestors())):
        down = [*reversed(above[: above.index(entry)]), headline]
        yield f"{tag}:has(> {' > '.join(steps(each)[0] for each in down)})"
    elif (following := next(entry.itersiblings("*"), None)) is not None:
        yield f"{tag}:has(+ {steps(following)[0]})"
    inner = list(dict.fromkeys(step for each in islice(entry.iterdescendants("*"), 12) for step in steps(each)))
    yield from (f"{step}:has(> {steps(child)[0]})" for step in own for child in islice(entry.iterchildren("*"), 4))
    path = " > ".join(map(tag_of, [*ancestors[3::-1], entry]))
    yield path
    for level, ancestor in enumerate(ancestors[:3]):
        below = " > ".join(map(tag_of, [*reversed(ancestors[:level]), entry]))
        yield from (f"{tag_of(ancestor)}:not([{name}]) > {below}" for name in ("class", "id") if not ancestor.get(name))
    for outer in (tag, " > ".join(map(tag_of, [*ancestors[:1], entry])), path):
        yield from (f"{outer}:has({step})" for step in inner)
    for depth in (1, 2, 4, 8):
        yield " > ".join([*map(_placed, ancestors[depth - 1 :: -1]), tag])


def _placed(element: Element) -> str:
    tag = tag_of(element)
    place = 1 + sum(1 for _ in element.itersiblings(tag, preceding=True))
    if tag == "*" or (place == 1 and next(element.itersiblings(tag), None) is None):
        return tag
    return f"{tag}:nth-of-type({place})"
