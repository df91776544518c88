import random
from collections import Counter

import pytest

from pipeloom import InvalidFlow, RunFailed
from pipeloom import nodes as n
from pipeloom.engine.declaring.library import library
from pipeloom.engine.declaring.summary import summarise
from tests.flows import pipeloom_command, template, value_of


@pytest.mark.parametrize(
    ("flow", "expected"),
    [
        (n.build_text([n.calculate(1, other=1), "", "km"], separator=" "), "2 km"),
        (n.find_text("a.b.c", find=".", take="before", which="last"), "a.b"),
        (n.find_text("Re: tea", find="re:", take="after", ignore_case=True), "tea"),
        (n.find_text("a.b.c", find=".", take="count"), 2),
        (n.find_text("abc", find="a", take="position"), 0),
        (n.find_text("abc", find="x"), None),
        (n.find_text("1 and 22", find=r"\d+", regex=True, which="all"), ["1", "22"]),
        (n.find_text("3x4", find=r"(\d)x(\d)", regex=True), ["3", "4"]),
        (n.find_text("3x4", find=r"(?P<w>\d)x", regex=True), {"w": "3"}),
        (n.replace_text("a-b-c", rules=[{"find": "(?r)-", "with": "+", "regex": True, "first_only": True}]), "a-b+c"),
        (n.substring("harbour", start=-4, length=4, ellipsis="…"), "bour"),
        (n.tidy_text(" 42 ", zeros=5), "00042"),
        (n.tidy_text("--a--", trim="end", characters="-", case="upper"), "--A"),
        (n.slug("Привет, мир!", separator="_"), "privet_mir"),
        (n.hash_text("abc", algorithm="md5", length=4, as_number=True), 0x9001),
        (n.clean_html("<a>Café <b>opens</b> today</a>"), "Café opens today"),
        (n.clean_html('<b onclick="x()">a</b><script>y()</script>', result="safe_html"), "<b>a</b>"),
        (n.extract_json(n.write_json({"é": [1, None]}, indent=2)), {"é": [1, None]}),
        (n.key_terms("<p>Die Fähre und die Brücke. Die Fähre.</p>", language="de"), ["fähre", "brücke"]),
    ],
)
def test_values(flow, expected):
    assert value_of(flow) == expected


def test_text_nodes_work_on_each_item():
    rows = n.items([{"a": "X y", "b": 1}, {"b": 2}]) | n.slug(field="a")
    rows |= n.write_json(fields={"n": template("{{ b }}")}, to="b")
    assert list(rows) == [{"a": "x-y", "b": '{"n":1}'}, {"b": '{"n":2}'}]


def test_bad_json_is_named():
    with pytest.raises(RunFailed, match=r"item 1.*not valid JSON"):
        list(n.items([{"a": "{oops"}]) | n.extract_json(field="a"))


def test_case_26_a_bad_pattern_stops_the_flow_before_it_runs():
    with pytest.raises(InvalidFlow, match=r"separator.*not a valid pattern"):
        list(n.items([]) | n.split_text(separator="(", regex=True))


def test_a_long_text_splits_as_a_short_one_does():
    text = "".join(random.Random(2).choices(["word", "é", " ", "\n", "\u00a0"], k=100_000))
    counts = n.items([{"text": text}]) | n.split_text() | n.count(by="text")
    assert {row["text"]: row["count"] for row in counts} == Counter(text.split())


def test_split_text_can_keep_the_item():
    rows = n.items([{"text": "b; A,b"}, {}]) | n.split_text(
        separator="(;|,)", regex=True, to="all", unique=True, sort=True
    )
    assert [row["all"] for row in rows] == [["A", "b"], []]


def test_the_word_count_example():
    assert pipeloom_command("run", "word-count").items[0] == {"text": "the", "count": 17}


def test_split_text_takes_a_value_in_place_of_items():
    tags = n.build_text(parts=["sea, ", "sky"])
    for flow in (
        tags | n.split_text(separator=","),
        n.split_text(text=tags, separator=","),
        n.split_text(text="sea sky"),
    ):
        assert list(flow) == [{"text": "sea"}, {"text": "sky"}]
    assert list(n.build_text(parts=[""]) | n.split_text()) == []
    with pytest.raises(InvalidFlow, match="items are wired in too"):
        list(n.items([{"text": "a"}]) | n.split_text(text="b"))
    with pytest.raises(InvalidFlow, match="nothing is wired"):
        list(n.split_text())


@pytest.mark.parametrize(
    ("name", "settings", "card"),
    [
        ("split_text", {"field": "title", "separator": " "}, 'title at " "'),
        ("split_text", {"field": "title", "separator": "\n"}, r'title at "\n"'),
        ("split_text", {"field": "title", "separator": ","}, "title at ,"),
        ("split_text", {"field": "title"}, "title at white space"),
        ("find_text", {"find": "\t", "take": "before"}, r'before: "\t"'),
    ],
)
def test_a_card_shows_a_setting_that_is_only_white_space(name, settings, card):
    assert summarise(library.get(name), settings) == card


def test_a_combining_accent_does_not_end_a_word():
    assert list(n.tidy_text("cafe\u0301s", case="title")) == [{"value": "Cafe\u0301s"}]


@pytest.mark.parametrize(
    ("find", "text", "new"),
    [("(.*)", "a", "[a]"), ("(.*)", "a\nb", "[a]\n[b]"), ("(.*)", "", "[]"), ("($)", "a", "a[]"),
     ("(?x)(.*) # all", "a", "[a]"), ("(a)", "aa", "[a][a]")],
)  # fmt: skip
def test_a_pattern_does_not_match_nothing_where_its_last_match_ended(find, text, new):
    rule = {"field": "text", "find": find, "with": "[$1]", "regex": True}
    assert list(n.items([{"text": text}]) | n.replace([rule])) == [{"text": new}]
