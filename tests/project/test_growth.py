"""Ten times the input takes about ten times the steps. They are counted, since a clock would make the test flaky.

That sees only loops in Python; `benchmarks.wide` times the whole.
"""

import random
import sys
import threading
from itertools import count

import pytest

from pipeloom import Run
from pipeloom import nodes as n
from tests.flows import template

FORMATS = {
    "csv": n.read_table,
    "xlsx": n.read_table,
    "json": n.fetch_json,
    "jsonl": n.fetch_json,
    "html": n.page_to_feed,
}
FEEDS = ["rss", "atom", "jsonfeed"]
NODES = {
    "filter": lambda rows: rows | n.filter([{"field": "amount", "op": "greater", "value": "5"}]),
    "sort": lambda rows: rows | n.sort([{"field": "published"}, {"field": "amount"}]),
    "unique": lambda rows: rows | n.unique(),
    "count": lambda rows: rows | n.count(by="title"),
    "reverse": lambda rows: rows | n.reverse(),
    "fork": lambda rows: n.merge(rows, rows | n.tail()),
    "only_new": lambda rows: rows | n.only_new(),
    "keep_last": lambda rows: rows | n.keep_last(count=10_000),
    "loop": lambda rows: rows | n.loop(n.limit()),
    "template": lambda rows: rows | n.set_fields([{"name": "x", "value": template("{{ title | upper }}")}]),
}


def rows(size):
    dice = random.Random(size)
    return n.items(
        [
            {
                "title": f"Story number {number} of the day",
                "link": f"https://a.example/{size}/{number}",
                "published": f"2026-03-{dice.randint(1, 28):02}T09:00:00Z",
                "amount": str(dice.randrange(999)),
            }
            for number in range(size)
        ]
    )


def lines_run_by(flow):
    lines, before = count(), (sys.gettrace(), threading.gettrace())

    def trace(*_):
        next(lines)
        return trace

    sys.settrace(trace)
    threading.settrace(trace)
    try:
        assert list(Run(flow, workers=1))
    finally:
        sys.settrace(before[0])
        threading.settrace(before[1])
    return next(lines)


def growth_of(make):
    """What the items from 100 to 1,000 take, against those from 10 to 100, so that what any run takes cancels out."""
    _, few, some, many = (lines_run_by(make(size)) for size in (11, 10, 100, 1000))  # the first pays for the imports
    return (many - some) / (some - few)


def test_work_for_each_pair_of_items_shows():
    assert growth_of(lambda size: n.items({"a": sum(1 for _ in range(size))} for _ in range(size))) > 50


@pytest.mark.parametrize("name", NODES)
def test_a_node(name):
    assert growth_of(lambda size: NODES[name](rows(size))) < 15


@pytest.mark.parametrize("format", [*FORMATS, *FEEDS])
def test_writing_and_reading(format, tmp_path):
    def reading(size):
        path = str(tmp_path / f"{size}.{format}")
        return n.fetch_feed([path]) if format in FEEDS else FORMATS[format](path)

    assert growth_of(lambda size: rows(size) | n.write_file(str(tmp_path / f"{size}.{format}"))) < 15
    assert growth_of(reading) < 15
