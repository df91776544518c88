import random
from datetime import datetime

import pytest

from pipeloom import Run, RunFailed
from pipeloom import nodes as n
from pipeloom.engine import Origin, origin_of, with_origin
from pipeloom.nodes.machinery.streams import sorting
from pipeloom.nodes.machinery.values.numbers import parse_number


def ordered(values, descending=False):
    return [
        item["x"] for item in n.items([{"x": x} for x in values]) | n.sort([{"field": "x", "descending": descending}])
    ]


def test_case_06_numbers_as_text():
    assert ordered(["10", "9", None, "2"]) == ["2", "9", "10", None]
    assert ordered(["10", "9", "", "2"], descending=True) == ["10", "9", "2", ""]


@pytest.mark.parametrize(
    "expected",
    [
        ["-3", "1e1", "20.5"],
        ["1800000000000000001", "1800000000000000002"],
        ["9,5", "12,25", "1.234", "1.234,5"],
        ["999", "1,234", "12,345,678"],
        ["$9", "$1,200", "n/a"],
        ["$900k", "$5m", "$7 million", "$1.5bn", "$2B"],
        ["12A", "12B", "13A"],
        ["14/07/65", "26/03/04", "25/12/05"],
        ["26.03.04", "04.03.05"],
        ["9:59", "45:00", "1:00:00"],
        ["25/02/2026", "04/03/2026", "03/04/2026"],
        ["2026-03-01T18:00+09:00", "Sun, 01 Mar 2026 05:00:00 -0500", "2 March 2026"],
        ["2026-03-01", "2026-03-01T18:00+09:00", "2026-03-01T09:00:00.000001", "2026-03-01T05:00-05:00"],
        [datetime.fromisoformat(f"2026-03-01T{time}") for time in ("18:00+09:00", "09:30", "05:00-05:00")],
        ["2026-03-01T18:00+09:00", "2026-03-01T10:00Z", "2026-02-30"],
        ["9", "10", "apple", "Éclair", "fig", "Today", "zebra"],
    ],
)
def test_values_are_ordered_by_what_they_mean(expected):
    assert ordered(expected[::-1]) == expected


@pytest.mark.parametrize(
    ("values", "setting"), [(["04/03/26", "03/04/26"], "day_first"), (["1,234", "5"], "decimal_comma")]
)
def test_what_could_be_read_two_ways_is_refused(values, setting):
    with pytest.raises(RunFailed, match=f"sort.{setting}"):
        ordered(values)


@pytest.mark.parametrize("in_memory", [7, 100_000])
@pytest.mark.parametrize("seed", range(5))
def test_sorting_by_several_fields_is_stable_on_disk_too(seed, in_memory, monkeypatch):
    monkeypatch.setattr(sorting, "IN_MEMORY", in_memory)
    dice = random.Random(seed)
    rows = [{"a": dice.choice("xyz"), "b": str(dice.randrange(12)), "place": k} for k in range(dice.randrange(3000))]
    by = [{"field": "a"}, {"field": "b", "descending": True}]
    assert list(n.items(rows) | n.sort(by)) == sorted(rows, key=lambda row: (row["a"], -int(row["b"])))


def test_items_that_are_sorted_on_disk_keep_their_origins_and_any_object(monkeypatch):
    monkeypatch.setattr(sorting, "IN_MEMORY", 2)
    rows = [{"n": -k, "odd": (lambda: 0) if k % 3 == 0 else None} for k in range(1200)]
    rows = [with_origin(row, Origin(row["n"])) if row["n"] % 2 else row for row in rows]
    result = list(Run(n.incoming() | n.sort([{"field": "n"}]), items=rows))
    assert result == rows[::-1] and list(map(origin_of, result)) == list(map(origin_of, rows[::-1]))


def test_unique_compares_lists_and_keeps_what_lacks_the_fields():
    rows = [{"a": [1, {"b": 2}]}, {"a": [1, {"b": 2}]}, {"a": 5}, {"a": "5"}, {}, {}]
    assert list(n.items(rows) | n.unique(["a"])) == [rows[0], rows[2], {}, {}]


def test_count_and_unique_overlook_what_nobody_sees_as_group_does():
    rows = n.items([{"v": value} for value in (" café", "cafe\u0301 ", "", None)])
    assert list(rows | n.count("v")) == [{"v": "café", "count": 2}, {"v": None, "count": 2}]
    assert list(rows | n.count("v")) == list(rows | n.group(["v"]))
    assert [item["v"] for item in rows | n.unique(["v"])] == [" café", "", None]


def test_count_keeps_the_order_of_first_appearance_in_a_long_mixed_stream():
    values = ["b", "a "] * 1200 + [5, "a", None] + ["5", "c"] * 1200
    counts = n.items([{"v": value} for value in values]) | n.count("v")
    assert [(each["v"], each["count"]) for each in counts] == [
        ("b", 1200),
        ("a", 1201),
        (5, 1201),
        (None, 1),
        ("c", 1200),
    ]


def test_count_takes_lists_apart_and_counts_the_missing():
    rows = n.items([{"tags": ["a", 1]}, {"tags": ["a"]}, {}])
    assert list(rows | n.count("tags")) == [
        {"tags": "a", "count": 2},
        {"tags": 1, "count": 1},
        {"tags": None, "count": 1},
    ]
    assert list(n.items() | n.count()) == [{"count": 0}]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1 234,5", 1234.5), ("1'234.5", 1234.5), ("1,23,456", 123456), ("-€5", -5), ("12 %", 12), ("0,125", 0.125),
        ("1.2.3", None), ("1_000", None), ("nan", None), ("555 12 34", None), ("", None), ("(5", None),
        ("12.25-", -12.25), ("1.234,50 €-", -1234.5), ("-5-", None), ("12,-", None), ("-", None), ("10²", None),
        ("１２．５", 12.5), ("￥１，２３４", 1234), ("－７", -7),
    ],
)  # fmt: skip
def test_numbers_as_people_write_them(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize(
    "ordered", [["Dec 2025", "Mar 2026", "Jan 2027", ""], ["March", "April", None], ["9:00 AM", "10:30 AM", "1:00 PM"]]
)
def test_months_and_times_of_day_sort_by_the_calendar_and_the_clock(ordered):
    rows = [{"x": each} for each in ordered]
    assert list(n.items(rows[::-1]) | n.sort([{"field": "x"}])) == rows
