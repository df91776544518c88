"""The value nodes, each applied to a field of every item."""

import hashlib
import html
import json
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from anyascii import anyascii

import pipeloom
from benchmarks.wide.item_rows import each, stream, template
from benchmarks.wide.measuring import Row
from benchmarks.wide.sample import Item, Sample
from pipeloom import nodes as n
from pipeloom.engine.declaring.node_type import NodeType


def value(kind: NodeType, field: str, by_hand: Callable[[Any], Any] | None, fewer: int = 1, **settings: Any) -> Row:
    flow = n.incoming() | kind(field=field, to="out", **settings)
    if not by_hand:
        return stream(kind.name, flow, None, fewer=fewer)
    return each(kind.name, flow, lambda item: {**item, "out": by_hand(item[field])}, fewer=fewer)


def made(kind: NodeType, by_hand: Callable[[Item], Any], fewer: int = 1, **settings: Any) -> Row:
    flow = n.incoming() | kind(to="out", **settings)
    return each(kind.name, flow, lambda item: {**item, "out": by_hand(item)}, fewer=fewer)


def exchanged(sample: Sample) -> Any:
    Path("rates.json").write_text('{"base": "EUR", "rates": {"USD": 2}}')
    flow = n.exchange_currency(field="price", to="out", currency="EUR", into="USD", source="rates.json")
    return pipeloom.run(n.incoming() | flow, items=sample.items())


TAG, WORD, AFTER_AND = re.compile("<[^>]*>"), re.compile("[a-z0-9]+"), re.compile(r"and (\w+)")
ROWS = [
    value(n.calculate, "price", lambda price: float(Decimal(price) * 3), op="multiply", other=3),
    value(n.convert, "price", float),
    value(n.clean_html, "summary", lambda text: html.unescape(TAG.sub("", text)), 10),
    value(n.find_text, "title", lambda text: AFTER_AND.search(text)[1], find=AFTER_AND.pattern, regex=True),
    value(n.hash_text, "link", lambda text: hashlib.sha256(text.encode()).hexdigest()),
    value(n.key_terms, "title", None, 10),
    value(n.write_json, "title", json.JSONEncoder(ensure_ascii=False).encode),
    value(n.replace_text, "title", lambda text: text.replace(" ", "+"), rules=[{"find": " ", "with": "+"}]),
    value(n.slug, "title", lambda text: "-".join(WORD.findall(anyascii(text).lower())), 10),
    value(n.substring, "title", lambda text: text[:8], length=8),
    value(n.tidy_text, "title", lambda text: text.strip().upper(), case="upper"),
    value(n.parse_url, "link", lambda link: urlsplit(link).hostname, 10, part="host"),
    value(n.parse_date, "published", lambda text: datetime.fromisoformat(text) + timedelta(2), 10, shift="+2 days"),
    value(n.format_date, "published", lambda text: f"{datetime.fromisoformat(text):%d %B %Y}", 10, format="%d %B %Y"),
    value(n.format_currency, "price", lambda price: f"£{float(price):,.2f}", 10, currency="GBP"),
    value(n.look_up_country, "country", None, 10),
    replace(value(n.exchange_currency, "price", lambda price: round(float(price) * 2, 2), 10), ours=exchanged),
    made(
        n.build_text,
        lambda it: f"{it['shop']}/{it['id']}",
        parts=[template("{{ shop }}"), template("{{ id }}")],
        separator="/",
    ),
    made(
        n.build_url,
        lambda item: f"https://api.example/find?q={quote(item['title'])}",
        10,
        base="https://api.example/find",
        query=[{"name": "q", "value": template("{{ title }}")}],
    ),
    made(
        n.extract_json,
        lambda item: json.loads(f'{{"a": [{item["stock"]}]}}')["a"][0],
        10,
        data=template('{"a": [{{ stock }}]}'),
        path="a[0]",
    ),
]
