"""Nodes that make items from their settings: numbers, ticks, and items built field by field."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from itertools import count as count_from
from itertools import islice
from math import ceil, floor
from time import monotonic
from typing import Annotated, Any

from pipeloom.engine import SOURCES, AnyField, Context, Item, PipeloomError, Setting, Stream, node
from pipeloom.nodes.machinery.feeds import fields as standard
from pipeloom.nodes.machinery.text.markup import absolute, as_html
from pipeloom.nodes.machinery.values.arithmetic import plain
from pipeloom.nodes.machinery.values.comparing import DayFirst, FieldReader, is_blank


@node.source(
    group=SOURCES,
    summary=lambda settings: f"{settings['start']} to {'no end' if settings['end'] is None else settings['end']}",
    icon="list-ordered",
    keywords="sequence generate counter pages forever endless",
)
def number_range(
    *,
    start: Annotated[float, Setting("The first number")] = 1,
    end: Annotated[float | None, Setting("The last number; endless if empty")] = 10,
    step: Annotated[float, Setting("What is added each time; below 0 counts down")] = 1,
    include_end: Annotated[bool, Setting("Give `end` itself too", advanced=True)] = True,
) -> Stream:
    """Count: one item with `number` for each step.

    >>> list(n.number_range(start=0.1, end=0.3, step=0.1))
    [{'number': 0.1}, {'number': 0.2}, {'number': 0.3}]
    """
    if not step:
        raise PipeloomError("is 0, so the numbers would never move", "step")
    first, by = Decimal(str(start)), Decimal(str(step))
    length = None
    if end is not None:
        steps = (Decimal(str(end)) - first) / by
        length = max(0, floor(steps) + 1 if include_end else ceil(steps))
    in_decimals = (plain(first + index * by) for index in count_from())
    numbers = in_decimals if start % 1 or step % 1 else count_from(int(start), int(step))
    return ({"number": number} for number in islice(numbers, length))


@node.source(
    group=SOURCES, summary="every {seconds} s", icon="clock", keywords="forever endless timer poll interval", paced=True
)
def ticks(
    *,
    seconds: Annotated[float, Setting("The time from one tick to the next", minimum=0)] = 1,
    count: Annotated[int | None, Setting("How many ticks; endless if empty", minimum=0)] = None,
    ctx: Context,
) -> Stream:
    """Give an item with its `number` and `time` at once, and then at every interval. Missed ticks are not made up.

    >>> [tick["number"] for tick in n.ticks(seconds=0.01) | n.limit(count=2)]
    [1, 2]
    """
    due = monotonic()
    for number in islice(count_from(1), count):
        due = max(due, now := monotonic())
        ctx.sleep(due - now)
        yield {"number": number, "time": datetime.now(UTC)}
        due += seconds


@dataclass(frozen=True)
class GivenField:
    name: Annotated[AnyField, Setting("The field; a dotted name makes a nested one")]
    value: Annotated[Any, Setting("Its value")] = ""


def _with(item: Item, fields: Sequence[GivenField]) -> Item:
    for field in fields:
        item = field.name.set(item, field.value)
    return item


@node.source(
    group=SOURCES,
    summary=lambda settings: ", ".join(each["name"] for each in settings["fields"]),
    icon="square-plus",
    keywords="itembuilder item builder make record map",
)
def build_item(*, fields: Annotated[Sequence[GivenField], Setting("The item's fields", minimum=1)]) -> Stream:
    """Make one item from fixed or wired values. With items wired in, make a new one of each, by templates.

    >>> list(n.build_item(fields=[{"name": "size.width", "value": n.calculate(2, other=3)}]))
    [{'size': {'width': 5}}]
    """
    return [_with({}, fields)]


@node.source(
    group=SOURCES, summary="{title}", icon="rss", keywords="rssitembuilder createrss rss item builder entry post"
)
def build_feed_item(
    *,
    title: Annotated[str, Setting("The headline, as plain text")] = "",
    link: Annotated[str, Setting("The address of its page")] = "",
    summary: Annotated[str, Setting("A short text or HTML", multiline=True)] = "",
    content: Annotated[str, Setting("The whole text or HTML", multiline=True, advanced=True)] = "",
    published: Annotated[Any, Setting("Its date, in any usual spelling")] = None,
    author: Annotated[str, Setting("Who wrote it")] = "",
    id: Annotated[str, Setting("What tells it from other items, if not its link", advanced=True)] = "",
    tags: Annotated[Sequence[str], Setting("Its categories", advanced=True)] = (),
    enclosure: Annotated[str, Setting("The address of an attached sound, film or picture", advanced=True)] = "",
    enclosure_type: Annotated[str, Setting("Its media type", example="audio/mpeg", advanced=True)] = "",
    fields: Annotated[Sequence[GivenField], Setting("Further fields, such as media:thumbnail.url", advanced=True)] = (),
    day_first: DayFirst = None,
    ctx: Context,
) -> Stream:
    """Make one feed item. With items wired in, make one of each, by templates: a table's rows become a feed.

    >>> item = next(iter(n.build_feed_item(title="Open day", summary="Tea & cake", published="14 March 2026")))
    >>> item["summary"], item["published"].isoformat()
    ('Tea &amp; cake', '2026-03-14T00:00:00+00:00')
    """
    item = standard.blank_item(standard.feed_field(None, None, None, None, None))
    item["id"], item["author"] = id or None, author or None
    item["title"] = standard.one_line(title, is_html=False)
    item["link"] = address = absolute(link)
    if not is_blank(published):
        item["published"] = ctx.once(day_first, lambda: FieldReader(day_first)).required_date(published, "published")
    for name, text in (("summary", summary), ("content", content)):
        if text:
            item[name] = as_html(text, address or "") or None
    if tags:
        item["tags"] = standard.distinct(tags)
    if enclosure and (attached := standard.enclosure(enclosure, enclosure_type, None)):
        item["enclosures"] = [attached]
    return [_with(item, fields)]
