"""Cuts the article out of a page.

trafilatura says which text is the article. Its own HTML loses figures and mistakes code for quotations, so the page's
markup is cut down to that text instead.
"""

import re
import warnings
from collections import Counter
from functools import cache
from mimetypes import guess_type
from unicodedata import normalize

from lxml import etree

from pipeloom.engine import PipeloomError, shown
from pipeloom.nodes.machinery.crawling.refreshing import refresh_of
from pipeloom.nodes.machinery.pages.contents import BLOCKS, IN_LINK_SET, html_of
from pipeloom.nodes.machinery.pages.selectors import selector_for
from pipeloom.nodes.machinery.pages.trees import parse_html
from pipeloom.nodes.machinery.text.markup import sanitise
from pipeloom.nodes.machinery.text.xml_parsing import Element

TELLING = 20
"""A text of this many letters is not found in the article by chance."""
CLUTTER = ("script", "style", "template", "nav", "button", "select", "textarea", "svg", "iframe")
PARTS = frozenset(BLOCKS.split("|")) - {"br", "hr"}
HOLDERS = ("body", "div", "main", "section", "article", "td")
WHOLES = frozenset({"p", "pre", "figure"})
LAZY = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-url")
LAZY_SETS = ("data-srcset", "data-lazy-srcset")
NO_LETTER = re.compile(r"[\W_]+")

# Importing trafilatura warns of a lack in its own downloader, which is not used.
warnings.filterwarnings("ignore", "SOCKS support in urllib3")


def article_of(source: str, address: str) -> str:
    """Sanitised HTML with absolute links; empty if the page has no article."""
    from trafilatura import extract

    tree = parse_html(source, address)
    if (refresh := refresh_of(tree)) and refresh.is_at_once:
        raise PipeloomError(f"the page has no article, and only forwards to {shown(refresh.link)}")
    body = tree.root.find("body")
    text = extract(source, include_comments=False)
    if body is None or not text:
        return ""
    etree.strip_elements(body, *CLUTTER, with_tail=False)
    _show_pictures(body)
    weights = _Weights(body, text)
    if not weights.telling[body]:
        return ""
    holder = weights.holder(body)
    weights.prune(holder)
    return sanitise(html_of(tree, holder, inner=True), tree.base)


def chosen_parts(source: str, address: str, selector: str) -> str:
    """As `article_of`, where the user says which elements hold the article."""
    tree = parse_html(source, address)
    _show_pictures(tree.root)
    return sanitise("".join(html_of(tree, part) for part in selector_for(selector).elements(tree)), tree.base)


class _Weights:
    """How many letters each element holds: in all, of the article, and of the article beyond doubt."""

    def __init__(self, body: Element, text: str) -> None:
        is_wanted = cache(_letters(text).__contains__)
        self.all: Counter[Element] = Counter()
        self.wanted: Counter[Element] = Counter()
        self.telling: Counter[Element] = Counter()
        for element in reversed(list(body.iter("*"))):
            for piece in map(_letters, filter(None, [element.text, *(child.tail for child in element)])):
                self.all[element] += len(piece)
                if is_wanted(piece):
                    self.wanted[element] += len(piece)
                    self.telling[element] += len(piece) * (len(piece) >= TELLING)
            for counts in (self.all, self.wanted, self.telling):
                counts[element] += sum(counts[child] for child in element)

    def holder(self, body: Element) -> Element:
        """The innermost element that has all of the article, or the <article> around it, for its leading picture."""
        holders = [each for each in body.iter(*HOLDERS) if self.telling[each] == self.telling[body]]
        return next((each for each in reversed(holders) if each.tag == "article"), holders[-1])

    def prune(self, holder: Element) -> None:
        waiting = [holder]
        while waiting:
            for part in waiting.pop():
                if part.tag in PARTS and not self._belongs(part):
                    part.tag = "dropped"
                elif part.tag not in WHOLES and not (part.tag == "table" and self._is_mostly_wanted(part)):
                    waiting.append(part)
        etree.strip_elements(holder, "dropped", with_tail=False)

    def _is_mostly_wanted(self, part: Element) -> bool:
        return self.wanted[part] >= 0.8 * self.all[part]

    def _belongs(self, part: Element) -> bool:
        if self.telling[part] or (self.all[part] and self._is_mostly_wanted(part)):
            return True
        if part.tag in ("aside", "footer", "form"):
            return False
        # A picture with at most a caption belongs, unless it advertises another page.
        pictures = list(part.iter("img", "video", "audio"))
        is_bare = self.all[part] <= sum(self.all[figure] for figure in part.iter("figure"))
        return is_bare and not all(map(_leads_away, pictures))


def _leads_away(picture: Element) -> bool:
    links = (link.get("href", "").partition("?")[0] for link in picture.iterancestors("a"))
    in_figure = next(picture.iterancestors("figure"), None) is not None
    return not in_figure and any(not (guess_type(link)[0] or "").startswith("image/") for link in links)


def _letters(text: str) -> str:
    return NO_LETTER.sub("", normalize("NFC", text))


def _show_pictures(body: Element) -> None:
    """Gives each picture the address that a script would, and drops stand-ins and counting pixels."""
    for spare in body.iter("noscript"):
        before = spare.getprevious()
        if spare.find(".//img") is not None:
            spare.tag = "span"
            if before is not None and before.tag == "img":
                before.tag = "noscript"
    for picture in list(body.iter("img")):
        address = _address(picture)
        picture.set("src", address)
        if not address or (picture.get("width") in ("0", "1") and picture.get("height") in ("0", "1")):
            picture.tag = "noscript"
    etree.strip_elements(body, "noscript", with_tail=False)


def _address(picture: Element) -> str:
    def last_of(element: Element, name: str) -> str:
        links = [link for link, _ in IN_LINK_SET.findall(element.get(name, ""))]
        return links[-1] if links else ""

    sources = [source for around in picture.iterancestors("picture") for source in around.iter("source")]
    addresses = [
        *(picture.get(name, "") for name in LAZY),
        *(last_of(picture, name) for name in LAZY_SETS),
        picture.get("src", ""),
        *(last_of(each, name) for each in (picture, *sources) for name in ("srcset", *LAZY_SETS)),
    ]
    return next((each for each in addresses if each.strip() and not each.startswith("data:")), picture.get("src", ""))
