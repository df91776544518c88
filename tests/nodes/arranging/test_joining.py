import random
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import permutations

import pytest

from pipeloom import RunFailed
from pipeloom import nodes as n
from tests.flows import pipeloom_command, text_of


def joined(left, right, **settings):
    return list(n.items(left) | n.join(other=n.items(right), **settings))


def test_it_agrees_with_comparing_every_pair():
    chance = random.Random(3)
    left, right = ([{"k": chance.choice([None, *range(12)]), side: i} for i in range(25)] for side in "ab")
    pairs = [(a, [a | b for b in right if a["k"] is not None and a["k"] == b["k"]]) for a in left]
    assert joined(left, right) == [row for _, rows in pairs for row in rows]
    assert joined(left, right, kind="left") == [row for a, rows in pairs for row in rows or [a]]
    assert joined(left, right, kind="anti") == [a for a, rows in pairs if not rows]


def test_keys_match_as_people_type_them():
    assert joined([{"id": 5.0}], [{"no": " 5 "}], fields=["id"], other_fields=["no"]) == [{"id": 5.0, "no": " 5 "}]
    assert joined([{"id": "007"}], [{"id": "7"}]) == []
    assert joined([{"id": "Ab"}], [{"id": "aB"}]) == []
    assert joined([{"id": "Ab"}], [{"id": "aB"}], ignore_case=True) == [{"id": "Ab"}]
    assert joined([{"a": 1, "b": ""}], [{"a": 1, "b": ""}]) == []


def test_a_field_on_both_sides_is_not_lost():
    left, right = [{"id": 1, "name": "a"}], [{"id": 1, "name": "b"}]
    assert joined(left, right, fields=["id"]) == [{"id": 1, "name": "a", "other_name": "b"}]
    assert joined(left, right, fields=["id"], to="match") == [left[0] | {"match": right[0]}]


def test_an_empty_side_matches_nothing():
    assert joined([{"a": 1}], [], kind="left") == [{"a": 1}]
    assert joined([], [{"a": 1}]) == joined([], []) == []


@pytest.mark.parametrize(("left", "right"), [("sku", "skus"), ("skus", "sku")])
def test_case_08_a_mistyped_key_on_either_side(left, right):
    with pytest.raises(RunFailed, match='Did you mean "skus"'):
        joined([{left: 1}], [{right: 1}], fields=["sku"])


def test_a_stream_joins_with_a_summary_of_itself():
    rows = n.number_range(end=3000) | n.calculate(field="number", op="modulo", other=2, to="odd")
    assert {row["count"] for row in rows | n.join(other=rows | n.group(by=["odd"]), fields=["odd"])} == {1500}


@pytest.mark.parametrize(
    ("typed", "text"),
    [(date(2026, 3, 4), "2026-03-04"), (datetime(2026, 3, 4, tzinfo=UTC), "2026-03-04"), (Decimal("50.00"), "50")],
)
def test_a_key_from_a_workbook_or_database_matches_its_text(typed, text):
    assert joined([{"k": text}], [{"k": typed, "found": True}]) == [{"k": text, "found": True}]


@pytest.mark.parametrize(
    ("one", "other", "are_same"),
    [("2.50", 2.5, True), ("2.50", Decimal("2.500"), True), ("100.00", 100, True), ("2.50", " 2.50", True),
     ("1.10", "1.1", False), ("1.10", "1.100", False), ("00501", 501, False), ("2.50", 25, False)],
)  # fmt: skip
def test_trailing_zeros_count_between_texts_but_not_in_a_match_with_a_number(one, other, are_same):
    for first, second in ((one, other), (other, one)):
        rows = n.items([{"k": first}, {"k": second}])
        assert len(joined([{"k": first}], [{"k": second}])) == are_same
        assert len(list(rows | n.filter([{"field": "k", "op": "is", "value": first}]))) == 1 + are_same


@pytest.mark.parametrize("sections", list(permutations([1.1, "1.10", " 1.1"])))
def test_section_1_10_of_a_workbook_is_no_repeat_of_section_1_1_in_any_order(sections):
    rows = n.items([{"k": section} for section in sections])
    for node in (n.unique(["k"]), n.count(by="k"), n.group(by=["k"])):
        assert sorted(str(item["k"]).strip() for item in rows | node) == ["1.1", "1.10"]


def test_a_number_finds_every_spelling_and_a_text_only_its_own():
    right = [{"k": key, "at": place} for place, key in enumerate(["2.50", 2.5, "2.5", ".5"])]
    for key, places in ((2.5, [0, 1, 2]), ("2.5", [1, 2]), ("2.50", [0, 1]), ("0.5", [3])):
        assert [item["at"] for item in joined([{"k": key}], right)] == places
    assert joined([{"k": "2.5"}], right[:2], kind="anti") == []


@pytest.mark.parametrize("kind", ["inner", "left", "anti"])
def test_when_nothing_matches_a_key_of_each_side_is_shown(kind, write):
    def said(*keys):
        left, right = (("items", {"items": [{"k": key} for key in side]}) for side in (keys, [2.5, None]))
        flow = text_of(["left match", "right match.other"], left=left, right=right, match=("join", {"kind": kind}))
        return pipeloom_command("run", write("f.json", flow)).stderr

    assert 'One has k = "2,50", and one in the other stream has k = "2.5"' in said("2,50", None)
    assert "no item" not in said("2,50", "2.50") + said()
