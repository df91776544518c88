import json
import random

import pytest

from pipeloom import InvalidFlow, RunFailed
from pipeloom import nodes as n
from tests.corpus import CORPUS, needs_corpus
from tests.flows import pipeloom_command, template


def total(op, values):
    (row,) = n.items([{"x": x} for x in values]) | n.group(totals=[{"op": op, "field": "x", "name": "y"}])
    return row["y"]


@pytest.mark.parametrize(
    ("op", "values", "expected"),
    [
        ("sum", [0.1, 0.2], 0.3),
        ("sum", ["1.234", "12,5"], 1246.5),
        ("sum", ["1,234", "0.50", " ", None], 1234.5),
        ("sum", ["9007199254740993", 1], 9007199254740994),
        ("mean", ["1", "", "2"], 1.5),
        ("mean", [""], None),
        ("min", ["10", "9"], 9),
        ("max", ["apple", "Fig"], "Fig"),
        ("count", ["a", "", 0], 2),
        ("collect", [0, 0, None, 1], [0, 0, 1]),
        ("distinct", [5, "5", 6], [5, 6]),
        ("first", [None, 0, 1], 0),
        ("last", [0, 1, ""], 1),
    ],
)
def test_totals(op, values, expected):
    assert total(op, values) == expected


def test_dates_are_compared_by_value():
    assert total("max", ["04/03/2026", "25/02/2026"]).isoformat() == "2026-03-04T00:00:00+00:00"


def test_sums_of_money_are_exact():
    cents = random.Random(1).choices(range(100_000), k=3000)
    assert total("sum", [f"{each / 100:.2f}" for each in cents]) == sum(cents) / 100


@pytest.mark.parametrize(
    ("op", "values", "message"),
    [
        ("sum", ["1", "n/a"], 'item 2: "n/a" is not a number'),
        ("sum", ["1,234"], "thousands or decimals"),
        ("max", ["1", "n/a"], "cannot be compared"),
    ],
)
def test_nothing_is_guessed(op, values, message):
    with pytest.raises(RunFailed, match=message):
        total(op, values)


def test_a_sum_needs_a_field():
    with pytest.raises(InvalidFlow, match="must be set for sum"):
        list(n.items([]) | n.group(totals=[{"op": "sum"}]))


def test_groups_by_list_elements_and_by_missing_values():
    rows = n.items([{"tags": ["a", "b", "a"]}, {"tags": "a"}, {"tags": []}, {}])
    assert [tuple(row.values()) for row in rows | n.group(by=["tags"])] == [("a", 2), ("b", 1), (None, 2)]
    assert list(n.items([]) | n.group()) == [{"count": 0}]


def test_labels_that_look_the_same_are_one_group():
    rows = n.items([{"shop": shop} for shop in (" Café ", "Cafe\u0301", "CAFÉ", " ", None)])
    assert [tuple(row.values()) for row in rows | n.group(by=["shop"])] == [("Café", 2), ("CAFÉ", 1), (None, 2)]
    assert [row["count"] for row in rows | n.group(by=["shop"], ignore_case=True)] == [3, 2]


@needs_corpus
def test_the_iris_pipeline(tmp_path):
    flow = (
        n.read_table(str(CORPUS / "tables" / "iris.csv"))
        | n.filter(rules=[{"field": "class", "op": "is", "value": "Iris-setosa"}])
        | n.group(totals=[{"op": "mean", "field": "petallength"}])
        | n.build_item([{"name": "mean.value", "value": template("{{ mean_petallength }}")}])
        | n.write_file(str(tmp_path / "mean.json"))
    )
    assert list(flow) == json.loads((tmp_path / "mean.json").read_text()) == [{"mean": {"value": 1.464}}]


def test_sub_items_follow_a_path_through_lists():
    order = {"id": 1, "boxes": [{"lines": [{"id": "a"}, {"id": "b"}]}, {"lines": {"id": "c"}}, {"lines": None}]}
    found = n.items([order, {"id": 2}]) | n.sub_items("boxes.lines", keep=["id"])
    assert list(found) == [{"outer_id": 1, "id": id} for id in "abc"]


def test_the_sales_example():
    rows = pipeloom_command("run", "sales-summary").items
    assert rows[0] == {"category": "Lamps", "orders": 4, "units": 9, "revenue": 286.1}
    assert sum(row["orders"] for row in rows) == 12


@pytest.mark.parametrize(
    ("op", "values", "expected"),
    [
        ("sum", [["1", None, "2"], [4]], 7),
        ("max", [[9, 10], [3]], 10),
        ("distinct", [["a", "b"], ["a "], "c"], ["a", "b", "c"]),
        ("max", ["9 kg", "10 kg"], "10 kg"),
        ("max", ["900", "1.2k"], 1200),
        ("sum", ["$1", "2 USD", "US$3", "4"], 10),
    ],
)
def test_totals_read_lists_and_units(op, values, expected):
    assert total(op, values) == expected


@pytest.mark.parametrize("op", ["sum", "max"])
@pytest.mark.parametrize("values", [["$1", "2 €"], ["USD 1", "2 CAD"], ["£1", "EUR 2"]])
def test_amounts_in_different_currencies_have_no_total(op, values):
    with pytest.raises(RunFailed, match="one currency"):
        total(op, values)


@pytest.mark.parametrize(
    ("least", "most"), [("Émile", "Zed"), ("Jan 2026", "Feb 2026"), ("9:00 AM", "1:00 PM"), ("9:30", "14:00")]
)
def test_extremes_are_those_that_sort_would_give(least, most):
    totals = [{"op": op, "field": "x"} for op in ("min", "max")]
    assert list(n.items([{"x": most}, {"x": least}]) | n.group(totals=totals)) == [{"min_x": least, "max_x": most}]
