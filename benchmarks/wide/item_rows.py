"""The nodes that arrange, change and check items, and those that run flows or code on them."""

import heapq
import re
import subprocess
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from lxml import html

import pipeloom
from benchmarks.wide.measuring import Row
from benchmarks.wide.sample import Item, stories
from pipeloom import nodes as n
from pipeloom.engine.flow.model import Flow

Items = Iterable[Item]


def stream(name: str, flow: Flow, by_hand: Callable[[Items], Iterable[Any]] | None, **more: Any) -> Row:
    plain = by_hand and (lambda sample: by_hand(sample.items()))
    return Row(name, lambda sample: pipeloom.run(flow, items=sample.items()), plain, **more)


def each(name: str, flow: Flow, by_hand: Callable[[Item], Any], **more: Any) -> Row:
    return stream(name, flow, lambda items: map(by_hand, items), **more)


def kept(name: str, flow: Flow, test: Callable[[Item], Any], **more: Any) -> Row:
    return stream(name, flow, lambda items: filter(test, items), **more)


def rules(field: str, op: str, value: Any) -> list[Item]:
    return [{"field": field, "op": op, "value": value}]


def template(text: str) -> Item:
    return {"template": text}


def firsts(items: Items, field: str) -> Iterator[Item]:
    seen = set()
    for item in items:
        if (key := item[field]) not in seen:
            seen.add(key)
            yield item


def counted(items: Items) -> list[Item]:
    return [{"shop": shop, "count": count} for shop, count in Counter(item["shop"] for item in items).items()]


def totals(items: Items) -> list[Item]:
    groups: dict[str, list[Any]] = defaultdict(lambda: [0, 0, 0])
    for item in items:
        group = groups[item["shop"]]
        group[:] = group[0] + 1, group[1] + Decimal(item["price"]), max(group[2], item["stock"])
    return [{"shop": shop, "count": a, "sum_price": float(b), "max_stock": c} for shop, (a, b, c) in groups.items()]


def joined(items: Items) -> Iterator[Item]:
    by_country = {each["country"]: each for each in ZONES}
    return (item | match for item in items if (match := by_country.get(item["country"])))


def doubled(item: Item) -> Item:
    while item["stock"] < 200:
        item = {**item, "stock": item["stock"] * 2 + 1}
    return item


def echoed(item: Item) -> Item:
    return {**item, "stdout": subprocess.run(["cat"], input=item["id"], capture_output=True, text=True).stdout}


ZONES = [{"country": story["country"], "zone": len(story["country"])} for story in firsts(stories(40), "country")]
LABEL = n.set_fields([{"name": "label", "value": template("{{ shop }}: {{ title }}")}])
DOUBLE = n.set_fields([{"name": "stock", "value": template("{{ stock * 2 + 1 }}")}])
TOTALS = [{"op": "count"}, {"op": "sum", "field": "price"}, {"op": "max", "field": "stock"}]
CUT = datetime.fromisoformat("2022-01-01T00:00Z")
PAIR = re.compile(r"(\w+) and (\w+)")
# Past 100,000 items a sort moves them to disk, which costs each the same however many follow.
SPILLING = {"holds": True, "most_growth": 6}
BOLD = {"name": "bold", "activators": ["<b>"], "deactivator": "</b>"}


def labelled(item: Item) -> Item:
    return {**item, "label": f"{item['shop']}: {item['title']}"}


ROWS = [
    stream("incoming", n.incoming(), iter),
    stream("output", n.output(), iter),
    stream("limit", n.limit(10**9), lambda items: islice(items, 10**9)),
    stream("skip", n.skip(5), lambda items: islice(items, 5, None)),
    stream("tail", n.tail(50), lambda items: deque(items, 50)),
    stream("stop_after", n.stop_after(seconds=3600), iter),
    stream("reverse", n.reverse(), lambda items: reversed(list(items)), holds=True),
    stream("merge", n.merge(n.incoming(), n.items(ZONES)), lambda items: chain(items, ZONES)),
    stream("count", n.count(by="shop"), counted),
    stream("group", n.group(by=["shop"], totals=TOTALS), totals),
    stream("join", n.join(other=n.items(ZONES), fields=["country"]), joined),
    stream("unique", n.unique(fields=["title"]), lambda items: firsts(items, "title"), holds=True),
    stream("unique_stories", n.unique_stories(), None, fewer=10, holds=True),
    stream(
        "sort: text", n.sort(by=[{"field": "country"}]), lambda it: sorted(it, key=itemgetter("country")), **SPILLING
    ),
    stream(
        "sort: number",
        n.sort(by=[{"field": "price"}]),
        lambda it: sorted(it, key=lambda x: float(x["price"])),
        **SPILLING,
    ),
    stream(
        "sort: date, first 50",
        n.sort(by=[{"field": "published"}]) | n.limit(50),
        lambda items: heapq.nsmallest(50, items, lambda item: datetime.fromisoformat(item["published"])),
        **SPILLING,
    ),
    stream("pick_value", n.pick_value("id", "last"), lambda items: [{"value": deque(items, 1)[0]["id"]}]),
    kept("filter: text", n.filter(rules("title", "contains", "ko")), lambda item: "ko" in item["title"].casefold()),
    kept("filter: number", n.filter(rules("price", "greater", 300)), lambda item: float(item["price"]) > 300),
    kept(
        "filter: date",
        n.filter(rules("published", "after", "2022-01-01")),
        lambda item: datetime.fromisoformat(item["published"]) > CUT,
    ),
    kept(
        "filter: two fields",
        n.filter(rules("price", "greater", template("{{ stock }}"))),
        lambda item: float(item["price"]) > item["stock"],
    ),
    kept("assert", n.assert_(rules("stock", "at_least", 0)), lambda item: item["stock"] >= 0),
    stream("assert_count", n.assert_count(at_least=1), iter),
    stream("log", n.log(template("saw {{ id }}")), None, fewer=10),
    each(
        "rename",
        n.rename([{"field": "shop", "to": "seller"}]),
        lambda item: {"seller" if name == "shop" else name: value for name, value in item.items()},
    ),
    each(
        "replace",
        n.replace([{"field": "title", "find": PAIR.pattern, "with": "$2 or $1", "regex": True}]),
        lambda item: {**item, "title": PAIR.sub(r"\2 or \1", item["title"])},
    ),
    each("select_fields", n.select_fields(["shop", "id"]), lambda item: {"shop": item["shop"], "id": item["id"]}),
    each("set_fields", LABEL, labelled),
    each(
        "build_item",
        n.incoming() | n.build_item([{"name": "a", "value": template("{{ id }}")}]),
        lambda it: {"a": it["id"]},
    ),
    each(
        "build_feed_item",
        n.incoming()
        | n.build_feed_item(**{name: template(f"{{{{ {name} }}}}") for name in ("title", "link", "published")}),
        lambda item: {
            "title": item["title"],
            "link": item["link"],
            "published": datetime.fromisoformat(item["published"]),
        },
        essence=itemgetter("title", "link", "published"),
        fewer=10,
    ),
    each("sub_items", n.sub_items("shop", keep=["id"]), lambda item: {"id": item["id"], "value": item["shop"]}),
    stream(
        "split_text",
        n.split_text(field="summary", separator=","),
        lambda items: ({"text": part.strip()} for item in items for part in item["summary"].split(",")),
    ),
    each(
        "extract",
        n.extract("b", field="summary", to="bold"),
        lambda item: {**item, "bold": html.fromstring(item["summary"]).findtext(".//b")},
        fewer=10,
    ),
    each(
        "pluck",
        n.pluck(field="summary", queries=[BOLD]),
        lambda item: {**item, "bold": re.findall("<b>(.*?)</b>", item["summary"])[0]},
        essence=itemgetter("bold"),
        fewer=10,
    ),
    each("flow", n.flow(LABEL), labelled),
    each("loop", n.loop(LABEL), labelled, fewer=50),
    each(
        "if",
        n.if_(rules("stock", "greater", 500), then=LABEL),
        lambda item: labelled(item) if item["stock"] > 500 else item,
        fewer=50,
    ),
    each("repeat_while", n.repeat_while(DOUBLE, rules("stock", "less", 200)), doubled, fewer=50),
    each("python", n.python("def f(item):\n    return {**item, 'a': 1}"), lambda item: {**item, "a": 1}),
    stream("python_stream", n.python_stream("def f(items):\n    yield from items"), iter),
    stream("javascript", n.javascript("const transform = item => item.title.length", to="size"), None, fewer=10),
    stream(
        "map_reduce",
        n.map_reduce("const map = (item, emit) => emit(item.shop, 1), reduce = (key, ones) => ones.length"),
        None,
        fewer=10,
        holds=True,
    ),
    each("shell", n.shell(["cat"], stdin=template("{{ id }}")), echoed, fewer=1000),
]
