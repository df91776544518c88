"""Groups headlines that are built alike, and finds the entry around each."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice, takewhile

from pipeloom.nodes.machinery.pages.contents import text_line
from pipeloom.nodes.machinery.scraping.dates import is_date
from pipeloom.nodes.machinery.scraping.headlines import HEADINGS, PageMeasures, own_text
from pipeloom.nodes.machinery.scraping.naming import LONGEST_SPAN, sample, steps
from pipeloom.nodes.machinery.text.xml_parsing import Element

HIGHEST = 8
"""How many levels an entry may lie above its headline."""
EMPHASIS = ("b", "strong", "i", "em", "font", "mark", "u")
ROW_TAGS = ("li", "tr", "p")

Entries = dict[Element, Element]
"""The headline of each entry."""


def fellows(measures: PageMeasures, headlines: Iterable[Element]) -> list[tuple[Element, ...]]:
    """Every set of headlines that have the same way up to one element, or to elements of one name."""
    groups: dict[Hashable, list[Element]] = defaultdict(list)
    for headline in headlines:
        for key in dict.fromkeys(_keys(headline)):
            groups[measures.standing[headline], key].append(headline)
    return list(dict.fromkeys(map(tuple, groups.values())))


def entries_around(headlines: Sequence[Element]) -> Entries:
    """The largest elements, equally far up, that hold one headline each."""
    roots = list(headlines)
    for _ in range(HIGHEST):
        parents = [parent for root in roots if (parent := root.getparent()) is not None and not _is_page(parent)]
        if len(set(parents)) < len(roots) or _nest(parents) or all(root.tag == "article" for root in roots):
            break
        # With no fellow to bound it, a lone entry would grow to the whole page.
        if len(roots) == 1 and roots[0].tag in ("li", "tr", "div"):
            break
        roots = parents
    return dict(zip(_from_their_start(roots), headlines, strict=True))


def spans(entries: Sequence[Element]) -> dict[Element, list[Element]]:
    """Each entry with the siblings after it that belong to it, as a table's second row or a heading's text does."""
    taken = holders(entries)
    found = {entry: [entry, *_followers(entry, taken)] for entry in entries}
    if len(entries) > 2:  # no further entry bounds the last, which would take in what follows the list
        del found[entries[-1]][max(len(found[entry]) for entry in entries[:-1]) :]
    is_usual = sum(len(span) > 1 for span in found.values()) > max(1, len(entries) / 2)
    return {entry: span if is_usual or entry.tag in (*HEADINGS, "dt") else [entry] for entry, span in found.items()}


def holders(elements: Iterable[Element]) -> set[Element]:
    """The elements and all their ancestors."""
    found: set[Element] = set()
    for element in elements:
        each: Element | None = element
        while each is not None and each not in found:
            found.add(each)
            each = each.getparent()
    return found


def strays(measures: PageMeasures, entries: Entries) -> Entries:
    """Linked headings among or just beside a list that are built in another way, such as its lead story."""
    taken = holders(entries)
    children = Counter(each.getparent() for each in taken)
    container = next(each for each in measures.size if children[each] > 1 or each in entries)
    inside = {each for span in spans(list(entries)).values() for part in span for each in part.iter("a")}
    others = [
        each for each, weight in measures.weights.items() if weight > 1 and each.tag == "a" and each not in inside
    ]
    headings = Counter(above for each in others for above in islice(each.iterancestors(), HIGHEST))
    folders = {_folder(headline) for headline in entries.values()}
    among = set(container.iter("a"))
    found = {}
    for headline in others:
        root = headline
        for above in islice(headline.iterancestors(), 4):
            if above in taken or headings[above] > 1 or _is_page(above) or root.tag == "article":
                break
            root = above
        # A heading over a box of further headlines names a section.
        if len({link.get("href") for link in root.iter("a") if measures.weights.get(link, 0) > 0.5}) > 4:
            continue
        is_lead = root.getparent() in taken and _folder(headline) in folders and root.tag not in ("li", "tr")
        if root.tag not in HEADINGS and (headline in among or is_lead):
            found[root] = headline
    return found


def stressed(measures: PageMeasures, entries: Entries) -> Entries:
    """Rows of the list that differ from the others only in that their headline is in bold, italics or colour."""

    def way(entry: Element, headline: Element) -> tuple[object, ...]:
        between = takewhile(lambda each: each is not entry, headline.iterancestors())
        return entry.getparent(), steps(entry)[0], *(each.tag for each in between if each.tag not in EMPHASIS)

    ways = {way(entry, headline) for entry, headline in entries.items() if entry.tag in ROW_TAGS}
    found: Entries = {}
    for headline in measures.weights if ways else ():
        row = next(headline.iterancestors(*ROW_TAGS), None)
        is_stressed = next(headline.iterancestors()).tag in EMPHASIS
        if is_stressed and row is not None and row not in entries and way(row, headline) in ways:
            found.setdefault(row, headline)
    return found


def _keys(headline: Element) -> Iterator[Hashable]:
    parent = headline.getparent()
    way: Hashable = (headline.tag, _name(headline), None if parent is None else _name(parent))
    # Where classes are generated or only give the looks, all of them together still tell one part from another.
    looks = (headline.get("class"), None if parent is None else parent.get("class"), headline.getprevious() is None)
    for above in islice(headline.iterancestors(), HIGHEST):
        yield way, above
        yield way, above, looks
        *names, tag = steps(above)
        for name in [*names, tag] if tag in ("article", *HEADINGS) else names:
            yield way, name
        column = sum(1 for _ in islice(above.itersiblings(preceding=True), 20)) if tag == "td" else 0
        way = hash((way, tag, column))


def _name(element: Element) -> tuple[str, ...]:
    return () if element.tag in ("li", "article") else tuple(steps(element)[:-1][:1])


def _is_page(element: Element) -> bool:
    return element.tag in ("html", "body", "main")


def _nest(elements: Sequence[Element]) -> bool:
    return not holders(parent for each in elements if (parent := each.getparent()) is not None).isdisjoint(elements)


def _from_their_start(roots: list[Element]) -> list[Element]:
    """The siblings before, where each entry begins with one: a term that holds its date, say."""
    taken = holders(roots)
    before = [each for root in roots if (each := root.getprevious()) is not None and each not in taken]
    if len(roots) < 2 or len(before) < len(roots) or len({steps(each)[0] for each in before}) > 1:
        return roots
    are_dates = all(is_date(text_line(each)) for each in sample(before, 3))
    alike = (each for each in _followers(roots[-1], taken) if steps(each)[0] == steps(before[0])[0])
    is_end_of_last = any(not are_dates or is_date(text_line(each)) for each in alike)
    return roots if is_end_of_last or not (own_text(before[0]) or len(before[0])) else before


def _followers(entry: Element, taken: set[Element]) -> Iterator[Element]:
    for sibling in islice(entry.itersiblings("*"), LONGEST_SPAN):
        is_new_section = entry.tag in HEADINGS and sibling.tag in HEADINGS and str(sibling.tag) <= str(entry.tag)
        if sibling in taken or is_new_section or sibling.tag in ("hr", "footer", "nav", "aside", "dt"):
            return
        if _has_linked_heading(sibling) and next(entry.iter("a"), None) is not None:
            return
        yield sibling


def _has_linked_heading(element: Element) -> bool:
    return any(heading.find("a") is not None for heading in islice(element.iter(*HEADINGS), 2))


def _folder(link: Element) -> str:
    return link.get("href", "").partition("?")[0].rstrip("/").rpartition("/")[0].rstrip("0123456789/")
