from datetime import date

import pytest

from pipeloom import InvalidFlow
from pipeloom import nodes as n
from tests.flows import template


def replaced(value, **rule):
    return next(iter(n.items([{"x": value, "other": "$1\\"}]) | n.replace([{"field": "x", **rule}])))["x"]


@pytest.mark.parametrize(
    ("text", "find", "replacement", "expected"),
    [
        ("blue, sky", r"(\w+), (\w+)", "$2 $1", "sky blue"),
        ("blue, sky", r"(\w+), (\w+)", r"\2 \1", "sky blue"),
        ("v7", r"v(\d)", "${1}0", "70"),
        ("v7 v8", r"v(?<d>\d)", "$$${d} [$&]", "$7 [v7] $8 [v8]"),
        ("a", "a", "C:\\dir\\", "C:\\dir\\"),
        ("a", "(a)|(b)", "$2", ""),
        ("a", "(a)", template("{{ other }}"), "$1\\"),
    ],
)
def test_case_25_replacements(text, find, replacement, expected):
    assert replaced(text, find=find, regex=True, **{"with": replacement}) == expected


def test_without_regex_all_is_plain_text():
    assert replaced("a.b.C", find=".", **{"with": "$1"}) == "a$1b$1C"
    assert replaced("a.b.B", find=".b", ignore_case=True, first_only=True, **{"with": "\\1"}) == "a\\1.B"
    assert replaced(["a1", 1, 2, None], find="1") == ["a", "", 2, None]


def test_a_group_that_does_not_exist_is_found_before_the_run():
    with pytest.raises(InvalidFlow, match=r"replace.rules.0.with: the pattern has no group 10"):
        replaced("v7", find=r"v(\d)", regex=True, **{"with": "$10"})


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ([("a", "z")], {"z": 1, "b": 2, "c": {"d": 3}}),
        ([("a", "b")], {"b": 1, "c": {"d": 3}}),
        ([("a", "b"), ("b", "a")], {"b": 1, "a": 2, "c": {"d": 3}}),
        ([("c.d", "d"), ("a", "c.a")], {"b": 2, "c": {"a": 1}, "d": 3}),
    ],
)
def test_rename(rules, expected):
    item = {"a": 1, "b": 2, "c": {"d": 3}}
    (renamed,) = n.items([item]) | n.rename([{"field": field, "to": to} for field, to in rules])
    assert list(renamed.items()) == list(expected.items())
    assert item == {"a": 1, "b": 2, "c": {"d": 3}}


def test_a_later_field_can_use_an_earlier_one():
    fields = [{"name": "totals", "value": 2}, {"name": "next", "value": template("{{ totals }}")}]
    assert list(n.items([{"total": 1}]) | n.set_fields(fields)) == [{"total": 1, "totals": 2, "next": 2}]


def test_selected_fields_keep_their_shape():
    rows = n.items([{"a.b": 1, "feed": {"title": "T", "link": "L"}, "files": [{"url": "u", "size": 2}], "c": 3}])
    kept = {"a.b": 1, "feed": {"title": "T"}, "files": [{"url": "u"}]}
    assert list(rows | n.select_fields(["a.b", "feed.title", "files.url"])) == [kept]
    assert list(rows | n.select_fields(["feed.link", "files.0.size", "c"], mode="drop")) == [kept]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (n.rename([{"field": "e.k", "to": "e.new"}]), [{"new": "1"}, {}, {"new": "2"}]),
        (n.tidy_text(field="e.k", zeros=2, to="e.new"), [{"k": "1", "new": "01"}, {}, {"k": "2", "new": "02"}]),
        (n.split_text(field="e.k", to="e.k"), [{"k": ["1"]}, {}, {"k": ["2"]}]),
        (n.calculate(field="e.k", other=1), [{"k": 2}, {}, {"k": 3}]),
        (n.extract_json(field="e.k"), [{"k": 1}, {}, {"k": 2}]),
        (n.select_fields(["e.0", "e.1"], mode="drop"), [{"k": "2"}]),
        (n.rename([{"field": "e.0", "to": "a"}, {"field": "e.1", "to": "b"}]), [{"k": "2"}]),
    ],
)
def test_each_element_of_a_list_gets_its_own_result(change, expected):
    assert next(iter(n.items([{"e": [{"k": "1"}, {}, {"k": "2"}]}]) | change))["e"] == expected


def test_a_part_of_a_date_is_a_field():
    days = n.items([{"on": date(2026, 3, 4)}])
    assert list(days | n.count(by="on.year")) == [{"on.year": 2026, "count": 1}]
    assert list(days | n.select_fields(["on.month", "on.hour"])) == [{"on": {"month": 3}}]


@pytest.mark.parametrize("name", ["Price (incl.VAT)", "PM2.5", "Approx. cost", "No."])
def test_a_heading_with_a_dot_is_no_path(name):
    assert list(n.items([{"a": 1}]) | n.rename([{"field": "a", "to": name}])) == [{name: 1}]


def test_an_empty_field_does_not_wipe_out_another_that_gets_the_same_name():
    rows = n.items([{"tel": "1", "mobile": ""}, {"tel": "", "mobile": "2"}])
    rules = [{"field": field, "to": "phone"} for field in ("tel", "mobile")]
    assert list(rows | n.rename(rules)) == [{"phone": "1"}, {"phone": "2"}]
