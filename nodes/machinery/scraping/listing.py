"""Reads the pages of one listing: the entries of each, as feed items."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from uuid import NAMESPACE_URL, uuid5

from pipeloom.engine import Context, Document, Item, NothingFound, PipeloomError, shown
from pipeloom.nodes.machinery.pages.contents import text_line
from pipeloom.nodes.machinery.pages.fields import fields_within, never_found
from pipeloom.nodes.machinery.pages.selectors import selector_for
from pipeloom.nodes.machinery.pages.settings import FieldSelector
from pipeloom.nodes.machinery.pages.trees import MarkupTree, parse_page
from pipeloom.nodes.machinery.paging.following import ItemPage, without_login
from pipeloom.nodes.machinery.paging.turning import Turning
from pipeloom.nodes.machinery.scraping.declared import declared_entries, is_json_ld
from pipeloom.nodes.machinery.scraping.feed_items import DATE_FIELDS, as_feed_items, feed_of, set_dates
from pipeloom.nodes.machinery.scraping.naming import sample
from pipeloom.nodes.machinery.text.xml_parsing import Element
from pipeloom.nodes.machinery.values.identity import LINK_FIELDS, TITLE_FIELDS, first_text

if TYPE_CHECKING:
    from pipeloom.nodes.machinery.scraping.recipes import Recipe

ADDRESS = re.compile(r"\S*[./]\S+")
MOST_REMEMBERED = 100


@dataclass
class Listing:
    """`read` is called for each page in turn. The arguments are the settings of `page_to_feed`."""

    ctx: Context
    item: str
    fields: Sequence[FieldSelector]
    alternative: int
    turning: Turning
    day_first: bool | None

    def __post_init__(self) -> None:
        self._is_unaided = not self.item.strip()
        self._feed: Item = {}
        self._given: set[str] = set()
        self._orders: set[bool] = set()

    def read(self, address: str, document: Document) -> ItemPage:
        is_choosing = not self.item.strip()
        # Dating may wait for the store. By then the tree, which is many times the page's size, is gone.
        page = self.ctx.parsing(lambda: self._undated(address, document))
        if is_choosing:
            self._refuse_other_page(address, page.items)
        set_dates(page.items, self.day_first, self._orders, self.ctx)
        return page

    def _refuse_other_page(self, address: str, items: list[Item]) -> None:
        """A bot check or a consent page has no dates, and neither the markup nor any entry of the last run's list."""
        ctx, name = self.ctx, uuid5(NAMESPACE_URL, repr((address, self.alternative))).hex
        now = [self.item, *(str(item["id"]) for item in items[:MOST_REMEMBERED])]
        before = ctx.state.get(ctx.node, name) or now
        if set(before).isdisjoint(now):
            lost = f'{shown(address)}: has lost its list at "{before[0]}"'
            advice = f'If "{self.item}" is right, give it as `item`'
            if not all(first_text(item, DATE_FIELDS) for item in items):
                raise NothingFound(f"{lost}, and may be a bot check or a consent page. {advice}", "item")
            ctx.partial(f"{lost}, so these entries are from another. {advice}")
        if ctx.keeps:
            ctx.state.put(ctx.node, name, now)

    def _undated(self, address: str, document: Document) -> ItemPage:
        public = without_login(self.ctx.redact(document.address))
        try:
            tree = parse_page(replace(document, address=public))
            rows = self._rows(tree)
        except PipeloomError as error:
            raise NothingFound(f"{shown(address)}: {error}", error.setting) from None
        self._feed = self._feed or feed_of(tree, public)
        items = as_feed_items(tree, rows, self.fields, self._feed)
        if self._is_unaided:  # a front page shows some stories twice
            items = [item for item in items if self._is_new(item["id"])]
        return self.turning.page(items, address, document, tree)

    def _is_new(self, name: str) -> bool:
        is_new = name not in self._given
        self._given.add(name)
        return is_new

    def _rows(self, tree: MarkupTree) -> list[Item]:
        if not self.item.strip():
            recipe = self._chosen(tree)
            self.item, self.fields = recipe.item, self.fields or recipe.fields
        selector = selector_for(self.item, "item")
        if self.turning.may_be_past_the_end and not selector.find(tree):
            return []
        entries = selector.elements(tree)
        entries = [entry for entry in entries if not _is_header_row(entry)] or entries
        declared = {entry["link"]: entry for entry in declared_entries(tree)}
        if is_json_ld(entries[0]) and not self.fields:
            rows = [entry for entry in declared.values() if "title" in entry]
        else:
            rows = self._within(tree, entries)
        if not rows:
            raise PipeloomError(f'"{self.item}" matches only what is empty', "item")
        return [declared.get(str(row.get("link")), {}) | row for row in rows] if declared else rows

    def _within(self, tree: MarkupTree, entries: list[Element]) -> list[Item]:
        if not self.fields:
            from pipeloom.nodes.machinery.scraping.recipes import recipe_with

            self.fields = recipe_with(tree, self.item, entries).fields
        elif not self.turning.count:
            some = sample(entries)
            self.fields = [_with_attribute(tree, some, field, number) for number, field in enumerate(self.fields)]
        rows = [row for entry in entries if any((row := fields_within(tree, entry, self.fields)).values())]
        for number, field in enumerate(self.fields):
            is_vital = field.name in TITLE_FIELDS + LINK_FIELDS
            for error in never_found([row for row in rows if not is_vital or field.name.get(row)], [field]):
                setting = f"fields.{number}.selector"
                # A day with no picture is no reason to stop a feed, but one with no titles or links is broken.
                if not rows or is_vital:
                    raise PipeloomError(str(error), setting)
                if not self.turning.count:
                    self.ctx.warn(f"{error}, so no item has `{field.name}`", setting)
        return rows

    def _chosen(self, tree: MarkupTree) -> "Recipe":
        from pipeloom.nodes.machinery.scraping.recipes import alternatives

        is_watched = not self.ctx.keeps  # a preview or a dry run
        recipes = alternatives(tree) if is_watched else alternatives(tree, self.alternative)
        if not recipes:
            advice = "Give a selector as `item` or, if scripts draw the page, load it in a browser"
            raise PipeloomError(f"found no list of entries. {advice}", "item")
        if self.alternative > len(recipes):
            raise PipeloomError(f"has no list {self.alternative}, only {len(recipes)}", "alternative")
        if is_watched:
            self.ctx.once("choice", lambda: self.ctx.note(_choice(recipes, self.alternative), routine=True))
        return recipes[self.alternative - 1]


def _is_header_row(entry: Element) -> bool:
    return entry.tag == "tr" and entry.find("td") is None and entry.find("th") is not None


def _with_attribute(tree: MarkupTree, entries: Sequence[Element], field: FieldSelector, number: int) -> FieldSelector:
    """Where no attribute is given, a link is its address and not its words, and so with a picture and a <time>."""
    name, setting = str(field.name), f"fields.{number}.selector"
    if field.attribute or name not in (*LINK_FIELDS, *DATE_FIELDS, "image"):
        return field
    found: Iterable[Any] = entries
    if field.selector.strip():
        found = (each for entry in entries for each in selector_for(field.selector, setting).find(tree, entry)[:1])
    elements = [each for each in found if isinstance(each, Element)]
    if not elements or (name == "image" and elements[0].tag != "img"):
        return field
    if name in LINK_FIELDS and not any(each.get("href") for each in elements):
        if elements[0].find(".//a[@href]") is not None and not ADDRESS.fullmatch(text_line(elements[0])):
            raise PipeloomError(f'"{field.selector}" matches what is around a link. Choose the <a> in it', setting)
        return field
    from pipeloom.nodes.machinery.scraping.parts import attribute_for

    kind = "link" if name in LINK_FIELDS else "published" if name in DATE_FIELDS else name
    return FieldSelector(field.name, field.selector, attribute_for(kind, elements), field.all)


def _choice(recipes: Sequence["Recipe"], number: int) -> str:
    chosen = recipes[number - 1]
    lines = [f"found {chosen.count} entries. To keep to them, set {json.dumps(chosen.settings())}"]
    lines += (
        f"`alternative` {place} gives {recipe.count} at {recipe.item}"
        for place, recipe in enumerate(recipes, 1)
        if place != number
    )
    return "\n  ".join(lines)
