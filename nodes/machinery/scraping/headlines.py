"""Weighs each link and heading of a page by how much it looks like an entry's headline."""

import re
from functools import lru_cache
from itertools import islice

from pipeloom.nodes.machinery.pages.contents import SPOKEN, UNSEEN, text_line
from pipeloom.nodes.machinery.pages.trees import MarkupTree
from pipeloom.nodes.machinery.scraping.dates import is_date, is_just_date
from pipeloom.nodes.machinery.text.markup import is_script_link
from pipeloom.nodes.machinery.text.xml_parsing import Element

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
LINKS_AND_HEADINGS = frozenset({"a", *HEADINGS})
NO_CONTENT = frozenset({*UNSEEN.split("|"), "svg", "select", "button"})
MENU, MARGIN = 0.03, 0.25
BY_ROLE = dict.fromkeys(("nav", "footer", "navigation", "contentinfo", "banner", "menu", "menubar", "dialog"), MENU)
BY_ROLE |= {"aside": MARGIN, "complementary": MARGIN}
MENU_NAME = re.compile(r"\b(?:\w*nav|navbar|navigation|\w*menu|footer|breadcrumbs?|pagination|pager|tags|\w*cloud)\b")
MARGIN_NAME = re.compile(r"\b(?:sidebar|related|popular|trending|blogroll|social|share|cookies?|ads?|sponsored)\b")
OF_TOPIC = re.compile(r"(?<!\S)(?:has|no|with|category|tag(?!-cloud))-\S*")
TITLE_NAME = re.compile(r"(?<!sub)(?<!sub-)title|headline|\bp-name|^name$", re.IGNORECASE)
ASIDE_NAME = re.compile(r"\b(?:author|tag|category|comments?|kicker|eyebrow)\b")
COUNT = re.compile(r"\d[\d.,]*k? \w+")
WORD = re.compile(r"\w")
FULL_LENGTH = 36
LONGEST = 300
SHORT_LINK = 10
WIDEST_ROW = 12


class PageMeasures:
    """What is measured once for a page, in time that grows only with its size."""

    def __init__(self, tree: MarkupTree) -> None:
        self.tree = tree
        elements = list(tree.root.iter("*"))
        self.size = dict.fromkeys(elements, 0)
        """The length of each element's text."""
        self.prose = dict(self.size)
        """The length of that part of it which is in no link."""
        for element in reversed(elements):
            self._measure(element)
        self.standing: dict[Element | None, float] = {None: 1.0}
        """1 for the page's content, less in its margins, little in its menus, and 0 for what is never shown."""
        for element in elements:
            self.standing[element] = min(self.standing[element.getparent()], self._own_standing(element))
        possible = (each for each in elements if each.tag in LINKS_AND_HEADINGS or self._is_bare_title(each))
        self.weights = {element: weight for element in possible if (weight := self._weight(element))}
        """Of each possible headline, in the page's order: about 1 for a long link, and more for a heading."""

    def title_in(self, headline: Element) -> Element:
        """The headline itself or, if it is a link around a whole card, the part that holds the title."""
        parts = [each for each in islice(headline.iterdescendants("*"), 40) if self.size[each]]
        for each in parts:
            if each.tag in HEADINGS or is_named_title(each):
                return each
        texts = [each for each in parts if own_text(each) and not any(name in each.get("class", "") for name in SPOKEN)]
        if headline.tag != "a" or len(texts) < 2 or own_text(headline):
            return headline
        texts = [each for each in texts if not (is_date(own_text(each)) or is_named_aside(each))] or texts
        return next((each for each in texts if self.size[each] >= 15), max(texts, key=self.size.__getitem__))

    def _measure(self, element: Element) -> None:
        """Its children have added their lengths to it already."""
        tag, size, prose = element.tag, self.size, self.prose
        if tag in NO_CONTENT:
            size[element] = prose[element] = 0
            return
        own = len(own_text(element))
        size[element] += own
        prose[element] = 0 if tag == "a" else prose[element] + own
        if (parent := element.getparent()) is not None:
            size[parent] += size[element]
            prose[parent] += prose[element]

    def _is_bare_title(self, element: Element) -> bool:
        if element.tag == "td" and self._names_its_row(element):
            return True
        return is_named_title(element) and 0 < self.size[element] == len((element.text or "").strip())

    def _names_its_row(self, cell: Element) -> bool:
        """Whether it is the first cell of words in a row whose link comes later and says only "PDF" or "Details"."""
        row = cell.getparent()
        if row is None or len(row) > WIDEST_ROW or not 0 < self.size[row] - self.prose[row] <= SHORT_LINK:
            return False
        wordy = (each for each in row if self.prose.get(each, 0) > SHORT_LINK and not is_just_date(text_line(each)))
        links_so_far = (self.size[each] - self.prose[each] for each in (cell, *cell.itersiblings("*", preceding=True)))
        return next(wordy, None) is cell and not any(links_so_far)

    def _own_standing(self, element: Element) -> float:
        tag, given = element.tag, element.keys()
        if tag in NO_CONTENT:
            return 0
        if not given:
            return BY_ROLE.get(tag, 1)
        if standing := BY_ROLE.get(element.get("role") or tag):
            return standing
        standing = _by_name(f"{element.get('class', '')} {element.get('id', '')}")
        # A wrapper is often named for the sidebar or menu that it holds beside the content.
        is_wrapper = tag in ("html", "body", "main") or self.prose[element] > self.prose[self.tree.root] / 2
        return 1 if is_wrapper else standing

    def _weight(self, element: Element) -> float:
        if not self.size[element] or not (standing := self.standing[element]):
            return 0
        if element.tag == "a":
            if not leads_somewhere(element):
                return 0
        elif any(map(leads_somewhere, element.iterancestors("a"))) or any(
            leads_somewhere(link) and self.size[link] > self.size[element] / 3 for link in element.iter("a")
        ):
            return 0
        title = self.title_in(element)
        if self.size[title] > 4 * LONGEST or not WORD.search(text := text_line(title)) or len(text) > LONGEST:
            return 0
        # A character of Chinese, Japanese or Korean says as much as several letters.
        length = len(text) * (3 if text[len(text) // 2] >= "\u2e80" else 1)
        weight = standing * max(0.1, min(1, length / FULL_LENGTH))
        if element.tag != "a":
            return weight / 5 if is_just_date(text) else 0.5 * standing + 0.5 * weight
        if is_heading(title) or is_heading(element):
            return standing + 1.5 * weight
        if is_named_aside(element) or text.isdecimal() or COUNT.fullmatch(text) or is_just_date(text):
            return weight / 5
        parent = element.getparent()
        if parent is None or is_named_title(title) or is_named_title(element) or is_named_title(parent):
            return 0.5 * standing + 1.5 * weight
        before = element.getprevious()
        lead = ((parent.text if before is None else before.tail) or "").strip()
        is_in_sentence = len(lead) > 3 and not (is_date(lead) and len(lead) < 50) and self.prose[parent] > 40
        return weight / 8 if is_in_sentence else weight


def own_text(element: Element) -> str:
    """The text that is in none of its children."""
    words = (element.text or "").split()
    if len(element):
        for child in element:
            if tail := child.tail:
                words += tail.split()
    return " ".join(words)


def leads_somewhere(link: Element) -> bool:
    address = link.get("href", "").strip()
    return address[:1] not in ("", "#") and not address.startswith(("mailto:", "tel:")) and not is_script_link(address)


def is_heading(element: Element) -> bool:
    return any(each.tag in (*HEADINGS, "dt") for each in (element, *islice(element.iterancestors(), 2)))


def is_named_aside(element: Element) -> bool:
    return bool(ASIDE_NAME.search(f"{element.get('class', '')} {element.get('itemprop', '')} {element.get('rel', '')}"))


def is_named_title(element: Element) -> bool:
    return bool(element.keys()) and _names_title(element.get("class", ""), element.get("itemprop", ""))


@lru_cache(2048)
def _names_title(*names: str) -> bool:
    return any(map(TITLE_NAME.search, names))


@lru_cache(2048)
def _by_name(names: str) -> float:
    names = OF_TOPIC.sub("", re.sub("(?<=[a-z])(?=[A-Z])|_", "-", names).lower())
    return MENU if MENU_NAME.search(names) else MARGIN if MARGIN_NAME.search(names) else 1
