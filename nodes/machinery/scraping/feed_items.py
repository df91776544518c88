"""Makes feed items of the fields found in a page."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from html import escape
from uuid import NAMESPACE_URL, uuid5

from pipeloom.engine import Context, Item, as_text, is_url
from pipeloom.nodes.machinery.feeds.fields import enclosure, feed_field
from pipeloom.nodes.machinery.feeds.vocabulary import STAND_INS
from pipeloom.nodes.machinery.pages.contents import title_of
from pipeloom.nodes.machinery.pages.settings import FieldSelector
from pipeloom.nodes.machinery.pages.trees import MarkupTree
from pipeloom.nodes.machinery.scraping.dates import date_in, is_date, is_relative, orders_shown
from pipeloom.nodes.machinery.text.markup import ENTITY, TAG, absolute, sanitise, xml_safe
from pipeloom.nodes.machinery.values.dates import AmbiguousDate
from pipeloom.nodes.machinery.values.identity import LINK_FIELDS, TITLE_FIELDS, first_text, plain_link, untracked

DATE_FIELDS = STAND_INS["published"]
PROSE_FIELDS = {"summary": STAND_INS["summary"], "content": ("content",)}
LONGEST_TITLE = 200


def feed_of(tree: MarkupTree, address: str) -> Item:
    said = {
        (meta.get("name") or meta.get("property", "")).lower(): xml_safe(meta.get("content", ""))
        for meta in tree.root.iterfind("head/meta")
    }
    return feed_field(
        title_of(tree) or said.get("og:title"),
        address if is_url(address) else tree.base or None,
        said.get("description") or said.get("og:description"),
        tree.root.get("lang"),
        absolute(said.get("og:image", ""), tree.base),
    )


def as_feed_items(tree: MarkupTree, rows: Sequence[Item], fields: Sequence[FieldSelector], feed: Item) -> list[Item]:
    """Every field of a row stays. The standard ones are added from those with another usual name, such as `url`."""
    marked_up = {field.name for field in fields if field.attribute in ("html", "inner_html")}
    items = []
    for row in rows:
        item = {"id": row.get("id"), **row, "feed": feed}
        if link := absolute(first_text(row, LINK_FIELDS), tree.base):
            item["link"] = link
        elif "link" in row:
            del item["link"]
        if title := first_text(row, TITLE_FIELDS):
            item["title"] = title
        elif not any(field.name in TITLE_FIELDS for field in fields):
            item["title"] = first_text(row, tuple(row))[:LONGEST_TITLE]
        for standard, names in PROSE_FIELDS.items():
            if name := next((name for name in names if row.get(name)), None):
                text = as_text(row[name])
                item[standard] = sanitise(text, tree.base) if name in marked_up else _kept_as_text(text)
        if picture := enclosure(row.get("image"), None, None, tree.base):
            item.setdefault("enclosures", [picture])
        items.append(item)
    _set_ids(items, feed["link"] or feed["title"] or "")
    return items


def set_dates(items: Sequence[Item], day_first: bool | None, orders: set[bool], ctx: Context) -> None:
    """An item with no date, or one such as "2 hours ago", keeps the moment that it got when it was first seen.

    `orders` gathers whether the day comes first in the dates of all the listing's pages so far.
    """
    texts = list(map(_date_line, items))
    orders |= orders_shown(texts)
    if day_first is None and len(orders) == 1:
        (day_first,) = orders
    unsettled: list[tuple[Item, datetime | None]] = []
    for item, text in zip(items, texts, strict=True):
        try:
            moment = date_in(text, day_first) if text else None
        except AmbiguousDate as error:
            item.setdefault("date", text)
            item.pop("published", None)
            ctx.once("day first", partial(ctx.warn, f"{error} Such entries have no `published`: set `day_first`"))
            continue
        if text and not moment:
            item.setdefault("date", text)
            doubt = f'"{text}" is not a whole date. Such entries are dated by when they were first seen'
            ctx.once("whole date", partial(ctx.warn, doubt))
        if moment and not is_relative(text):
            item["published"] = moment.astimezone(UTC)
        else:
            unsettled.append((item, moment and moment.astimezone(UTC)))
    if unsettled:
        keys, moments = [as_text(item["id"]) for item, _ in unsettled], [moment for _, moment in unsettled]
        kept = ctx.state.first_seen(ctx.node, keys, moments, record=ctx.keeps)
        for (item, _), moment in zip(unsettled, kept, strict=True):
            item["published"] = moment


def _date_line(item: Item) -> str:
    """Where the line with the date holds the title too, a date in the title is not the entry's."""
    line, title = " ".join(first_text(item, DATE_FIELDS).split()), item.get("title", "")
    return line.replace(title, " ").strip() if title != line and title in line and is_date(title) else line


def _kept_as_text(text: str) -> str:
    """A feed's summary is HTML, so text that could pass for markup is escaped."""
    return escape(text, quote=False) if TAG.search(text) or ENTITY.search(text) else text


def _set_ids(items: Sequence[Item], page: str) -> None:
    """The link where that is enough, so that a new title, price or place in the list makes no new item."""
    names = [(plain_link(item.get("link", "")), item.get("title", "")) for item in items]
    sharing_link, sharing_both = Counter(link for link, _ in set(names)), Counter(names)
    for item, (link, title) in zip(items, names, strict=True):
        if item["id"]:
            continue
        if link and sharing_link[link] == 1:
            item["id"] = untracked(item["link"])
            continue
        date = first_text(item, DATE_FIELDS)
        date = "" if is_relative(date) else date
        rest = "" if title and sharing_both[link, title] == 1 else date or item.get("summary", "")
        item["id"] = uuid5(NAMESPACE_URL, repr((link or page, title, rest))).urn
