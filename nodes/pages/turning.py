"""Finds the page that follows a web page."""

from collections.abc import Callable
from dataclasses import dataclass, field

from pipeloom.engine import Context, Document, Item, PipeloomError
from pipeloom.nodes.feeds.parsing import Element
from pipeloom.nodes.pages.fields import contents_of
from pipeloom.nodes.pages.selectors import selector_for
from pipeloom.nodes.pages.trees import Tree, parse_page
from pipeloom.nodes.values.paging import Page, counted_on, linked_next

MARKED_NEXT = "a[rel~=next], link[rel~=next]"


def link_at(tree: Tree, selector: str) -> str | None:
    """The first link in or at what the selector finds."""
    found = selector_for(selector, "next").find(tree)
    links = (link for each in found for link in (each.iter("a", "link") if isinstance(each, Element) else [each]))
    return next(map(str, contents_of(tree, links, "href")), None)


@dataclass
class Turning:
    """Gives `paged` each page of one source. The last three arguments are the settings of `fetch_page`."""

    ctx: Context
    source: str
    read: Callable[[str, Document], list[Item]]
    paging: str
    selector: str
    parameter: str
    _last: list[str] = field(default_factory=list)

    def page(self, address: str, document: Document) -> Page:
        if self.paging == "page_number":
            return self._counted(address, document)
        items = self.read(address, document)
        if self.paging == "link_header":
            return Page(items, linked_next(document))
        link = link_at(parse_page(document), self.selector.strip() or MARKED_NEXT)
        if self.selector.strip() and not link and address == self.source:
            self.ctx.warn(f'read one page only, as "{self.selector}" finds no link in it', "next")
        return Page(items, link)

    def _counted(self, address: str, document: Document) -> Page:
        """Past its last page, a site sends one without entries, or the last one again."""
        try:
            items = self.read(address, document)
        except PipeloomError:
            if address == self.source:
                raise
            return Page([])
        before, self._last = self._last, [item["html"] for item in items]
        if before == self._last:
            return Page([])
        return Page(items, counted_on(address, self.parameter, 1, 1), guessed=True)
