"""Finds the page that follows a web page."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from pipeloom.engine import Context, Document, Item, PipeloomError
from pipeloom.nodes.machinery.pages.contents import content, text_line
from pipeloom.nodes.machinery.pages.fields import contents_of
from pipeloom.nodes.machinery.pages.selectors import selector_for
from pipeloom.nodes.machinery.pages.trees import Tree, parse_page
from pipeloom.nodes.machinery.paging.following import Page, counted_on, linked_next
from pipeloom.nodes.machinery.text.xml_parsing import Element

NEXT_WORDS = re.compile(r"\W*(?:next|older|more|weiter|suivant|siguiente)(?: (?:page|posts|entries))?\W*", re.I)


@dataclass
class Turning:
    """The paging settings of one source."""

    ctx: Context
    paging: str
    selector: str
    parameter: str
    max_pages: int | None
    _is_first: bool = True

    @property
    def is_wanted(self) -> bool:
        return bool(self.max_pages or self.selector.strip() or self.paging != "next")

    def page(self, items: list[Item], address: str, document: Document, tree: Tree | None = None) -> Page:
        """The items with the next page's address. `tree` is the document's, if it is parsed already."""
        if self.paging == "page_number":
            return Page(items, counted_on(address, self.parameter, 1, 1), guessed=True)
        if self.paging == "link_header":
            return Page(items, linked_next(document))
        tree = tree or parse_page(document)
        if not self.selector.strip():
            return Page(items, _named_next(tree) or linked_next(document))
        link = _link_at(tree, self.selector)
        if self._is_first and not link:
            self.ctx.warn(f'read one page only, as "{self.selector}" finds no link in it', "next")
        self._is_first = False
        return Page(items, link)

    def reader(self, read: Callable[[str, Document], list[Item]]) -> Callable[[str, Document], Page]:
        """For pages that give their `html`. Past its last number, a site sends no entries, or the last ones again."""
        last: list[str] | None = None

        def counted(address: str, document: Document) -> Page:
            nonlocal last
            try:
                items = read(address, document)
            except PipeloomError:
                if last is None:
                    raise
                return Page([])
            before, last = last, [item["html"] for item in items]
            return Page([]) if before == last else self.page(items, address, document)

        def linked(address: str, document: Document) -> Page:
            return self.page(read(address, document), address, document)

        return counted if self.paging == "page_number" else linked


def _link_at(tree: Tree, selector: str) -> str | None:
    """The first link in or at what the selector finds."""
    found = selector_for(selector, "next").find(tree)
    links = (link for each in found for link in (each.iter("a", "link") if isinstance(each, Element) else [each]))
    return next(map(str, contents_of(tree, links, "href")), None)


def _named_next(tree: Tree) -> str | None:
    links = [link for link in tree.root.iter("a", "link") if link.get("href", "#")[:1] != "#"]
    marked = [link for link in links if "next" in link.get("rel", "").lower().split()]
    worded = [link for link in links if NEXT_WORDS.fullmatch(link.get("aria-label") or text_line(link)[:40])]
    addresses = {content(tree, link, "href") for link in marked[:1] or worded}
    # Links that say "More" and lead to different places belong to the entries.
    return addresses.pop() if len(addresses) == 1 else None
