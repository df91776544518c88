"""Finds the page that follows a web page."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from pipeloom.engine import Context, Document, Item, PipeloomError
from pipeloom.nodes.machinery.pages.contents import content, text_line
from pipeloom.nodes.machinery.pages.fields import contents_of
from pipeloom.nodes.machinery.pages.selectors import selector_for
from pipeloom.nodes.machinery.pages.trees import MarkupTree, parse_page
from pipeloom.nodes.machinery.paging.following import ItemPage, linked_next, numbered, parameter_in
from pipeloom.nodes.machinery.text.telling import naming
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
    count: int = 0
    """How many pages have been read."""
    _last_html: list[str] | None = None

    @property
    def may_be_past_the_end(self) -> bool:
        """Whether the page now being read was only counted up to. If it has no entries, that is no fault."""
        return self.paging == "page_number" and self.count > 0

    def page(self, items: list[Item], address: str, document: Document, tree: MarkupTree | None = None) -> ItemPage:
        """The items with the next page's address. `tree` is the document's, if it is parsed already."""
        self.count += 1
        if not items:
            return ItemPage(items)
        if self.paging == "page_number":
            link = _named_next(tree or parse_page(document)) if self.count == 1 else None
            own_number = {"1": 0, "2": 1}.get(parameter_in(link or "", self.parameter) or "")
            return numbered(ItemPage(items), address, self.parameter, own_number)
        if self.paging == "link_header":
            return ItemPage(items, linked_next(document))
        if self.count == self.max_pages or not (self.max_pages or self.selector.strip()):
            return ItemPage(items)
        tree = tree or parse_page(document)
        if not self.selector.strip():
            return ItemPage(items, _named_next(tree) or linked_next(document))
        link = _link_at(tree, self.selector)
        if self.count == 1 and not link:
            self.ctx.warn(f'read one page only, as "{self.selector}" finds no link in it', "next")
        return ItemPage(items, link)

    def parts(self, cut: Callable[[Document], list[Item]], address: str, document: Document) -> ItemPage:
        """For pages that give their `html`. Past its last number, a site sends no entries, or the last ones again."""
        try:
            with naming(address):
                items = cut(document)
        except PipeloomError:
            if self.may_be_past_the_end:
                return ItemPage([])
            raise
        before, self._last_html = self._last_html, [item["html"] for item in items]
        if self.may_be_past_the_end and before == self._last_html:
            return ItemPage([])
        return self.page(items, address, document)


def _link_at(tree: MarkupTree, selector: str) -> str | None:
    """The first link in or at what the selector finds."""
    found = selector_for(selector, "next").find(tree)
    links = (link for each in found for link in (each.iter("a", "link") if isinstance(each, Element) else [each]))
    return next(map(str, contents_of(tree, links, "href")), None)


def _named_next(tree: MarkupTree) -> str | None:
    links = [link for link in tree.root.iter("a", "link") if link.get("href", "#")[:1] != "#"]
    marked = [link for link in links if "next" in link.get("rel", "").lower().split()]
    worded = [link for link in links if NEXT_WORDS.fullmatch(link.get("aria-label") or text_line(link)[:40])]
    addresses = {content(tree, link, "href") for link in marked[:1] or worded}
    # Links that say "More" and lead to different places belong to the entries.
    return addresses.pop() if len(addresses) == 1 else None
