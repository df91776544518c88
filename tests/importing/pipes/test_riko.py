"""Where riko's dialect differs from Yahoo's, and the modules that only riko has."""

import pytest

from tests.importing.pipes.drawing import imported, item, module, pipe, run


def dag(*modules, **more):
    return {"modules": list(modules), **more}


@pytest.fixture
def table(write):
    write("prices.csv", "good,cost\ntea,4\nrice,10\ntea,1\n")
    return module("csv", url="prices.csv")


@pytest.mark.parametrize(
    ("operator", "costs"),
    [
        (module("truncate", start=1, count=1), ["10"]),
        (module("tail", count="1"), ["1"]),
        (module("sort", rule={"field": "cost", "dir": "desc", "type": "int"}), ["10", "4", "1"]),
        (module("uniq", uniq_key="good"), ["4", "10"]),
        (module("filter", rule={"field": "cost", "op": "atleast", "value": 4}), ["4", "10"]),
        (module("filter", rule={"field": "good", "op": "eq", "value": "tea"}, permit=False), ["10"]),
        (module("filter", rule={"field": "good", "op": "truthy"}), ["4", "10", "1"]),
        (module("timeout", minutes=5), ["4", "10", "1"]),
    ],
)
def test_operators(write, table, operator, costs):
    assert [each["cost"] for each in run(write, dag(table, operator))] == costs


def test_totals(write, table):
    assert run(write, dag(table, module("sum", sum_key="cost"))) == [{"sum": 15}]
    assert run(write, dag(table, module("sum", sum_key="cost", group_key="good")))[0] == {"good": "tea", "sum": 5}
    assert run(write, dag(table, module("count", count_key="good")))[0] == {"good": "tea", "count": 2}


def test_a_closing_total_is_a_row_like_any_other(write):
    write("prices.csv", "good,cost\ntea,1\nrice,2\nsalt,4\nTotal,7\n")
    assert run(write, dag(module("csv", url="prices.csv")))[-1] == {"good": "Total", "cost": "7"}


def test_a_comma_can_be_stripped(write):
    strip = module("strtransform", rule={"transform": "rstrip", "args": ",;"})
    assert run(write, dag(item(content="tea,;,"), strip))[0]["strtransform"] == "tea"


def test_join(write, table):
    join = module("join", join_key="good", other_join_key="name", lower=True)
    items = run(write, pipe(table, join, stock=item(name="RICE", left="2"), wires=["stock m1 _OTHER"]))
    assert items == [{"good": "rice", "cost": "10", "name": "RICE", "left": "2"}]


def test_a_dag_gives_all_its_ends(write):
    ends = dag(item(n="1"), module("reverse"), item(n="2"), wires=[["sw-1", "sw-2"]])
    assert run(write, ends) == [{"n": "1"}, {"n": "2"}]
    assert imported(write, ends).format == "riko"


@pytest.mark.parametrize(
    ("flags", "text"),
    [
        ({}, "--\n-"),
        ({"casematch": True}, "A-\n-"),
        ({"singlelinematch": True}, "-a\na"),
        ({"singlematch": 1}, "-a\na"),
    ],
)
def test_a_regex_has_other_defaults(write, flags, text):
    regex = module("regex", rule={"field": "text", "match": "a", "replace": "-"} | flags)
    assert run(write, dag(item(text="Aa\na"), regex)) == [{"text": text}]


@pytest.mark.parametrize(
    ("scalar", "given", "value"),
    [
        (module("strfind", rule={"find": "-"}), "a-b-c", "a"),
        (module("strfind", rule={"find": "-", "location": "after", "param": "last"}), "a-b-c", "c"),
        (module("refind", rule={"find": r"\d+", "location": "at"}), "a12b", "12"),
        (module("strtransform", rule=[{"transform": "strip"}, {"transform": "capitalize"}]), " eBB ", "Ebb"),
        (module("strtransform", rule={"transform": "zfill", "args": "3"}), "7", "007"),
        (module("strtransform", rule={"transform": "replace", "args": "b,p"}), "ebb", "epp"),
        (module("strtransform", rule={"transform": "count", "args": "b"}), "ebb", 2),
        (module("strreplace", rule={"find": "b", "replace": "p", "param": "last"}), "ebb", "ebp"),
        (module("substr", start=1), "tide", "ide"),
        (module("simplemath", op="floor", other=2), "7", 3),
        (module("slugify"), "Low Water", "low-water"),
        (module("typecast", type="int"), "7", 7),
        (module("currencyformat"), "7", "$7.00"),
    ],
)
def test_a_processor_stores_its_result_under_its_own_name(write, scalar, given, value):
    assert run(write, dag(item(content=given), scalar)) == [{"content": given, scalar["type"]: value}]
    assert run(write, dag(item(a=given), scalar | {"field": "a", "assign": "a"})) == [{"a": value}]


@pytest.mark.parametrize(
    ("scalar", "given", "part"),
    [
        (module("hash"), "ebb", ""),
        (module("urlparse"), "https://coast.example/a", "'host': 'coast.example'"),
        (module("geolocate", type="currency"), "JPY", "Japan"),
    ],
)
def test_a_processor_whose_result_differs_says_so(write, scalar, given, part):
    pipeline = dag(item(content=given), scalar)
    (found,) = run(write, pipeline)
    assert found[scalar["type"]]
    assert part in str(found[scalar["type"]])
    assert [each.severity for each in imported(write, pipeline).report] == ["note"]


def test_an_exchange_rate_is_that_of_the_items_currency(write):
    flow = imported(write, dag(item(content="GBP"), module("exchangerate", currency="JPY"))).flow
    settings = {"currency": {"template": "{{ content }}"}, "into": "JPY", "to": "exchangerate"}
    assert flow.nodes["exchange_currency"].settings == settings


def test_lines_are_split_into_tokens(write):
    write("words.txt", "b,a,b\n")
    tokens = module("tokenizer", dedupe=True, sort=True)
    assert run(write, dag(module("fetchtext", url="words.txt"), tokens)) == [{"text": "a"}, {"text": "b"}]


@pytest.mark.parametrize("kind", ["udf", "aggregate", "send", "receive"])
def test_what_needs_a_python_program_becomes_a_placeholder(write, kind):
    (lost,) = imported(write, dag(item(a="b"), module(kind))).report
    assert (lost.node, lost.severity) == (kind, "partial")
