from datetime import UTC, datetime

import pytest

import pipeloom
from pipeloom import InvalidFlow, RunFailed
from pipeloom import nodes as n
from tests.flows import flow_of, template

ITEM = {
    "title": "A & B",
    "n": 5,
    "feed": {"title": "F", "items": 2},
    "tags": ["x", "y"],
    "a.b": "dotted",
    "Unit Price": "3",
    "itunes:duration": "45:00",
    "published": datetime(2026, 3, 14, tzinfo=UTC),
    "summary": "<i>s</i>",
    "author": None,
}


def rendered(text):
    return next(iter(n.items([ITEM]) | n.set_fields([{"name": "out", "value": template(text)}])))["out"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[{{ feed.title }}] {{ title }} 100%", "[F] A & B 100%"),
        ("{{ n }}", 5),
        ("{{ tags }}", ["x", "y"]),
        ("{{ n + 1 }}", 6),
        ("{{ tags | map('upper') }}", ["X", "Y"]),
        ("{{ tags }}; {{ tags.1 }}; {{ author }}; {{ published }}", "x, y; y; ; 2026-03-14T00:00:00+00:00"),
        ("{{ a.b }} {{ this['Unit Price'] }} {{ itunes:duration }}", "dotted 3 45:00"),
        ("{{ feed.items + 1 }}", 3),
        ("{% if n > 3 %}big {{ author }}{% endif %}{{ nothing.here }}", "big "),
        ("{{ '}}' }}", "}}"),
        ("<p>{{ title }} {{ summary }} {{ title | safe }}</p>", "<p>A &amp; B <i>s</i> A & B</p>"),
    ],
)
def test_templates(text, expected):
    assert rendered(text) == expected


@pytest.mark.parametrize(
    "text", ["{{ title.__class__.__mro__ | list + 1 }}", "{{ 9 ** (9 ** 9) }}", "{{ title * 10**9 }}"]
)
def test_a_template_stays_in_its_sandbox(text):
    with pytest.raises(RunFailed, match="set_fields"):
        rendered(text)


def test_text_is_not_multiplied_like_a_number():
    with pytest.raises(RunFailed, match=r"add `\| float`"):
        rendered("{{ this['Unit Price'] * 2 }}")


def test_a_plain_string_and_a_wired_value_are_never_interpreted():
    fields = [{"name": "a", "value": "{{ n }}"}, {"name": "b", "value": n.input("x", kind="any")}]
    (item,) = pipeloom.run(n.items([{"n": 1}]) | n.set_fields(fields), {"x": template("{{ n }}")})
    assert item == {"n": 1, "a": "{{ n }}", "b": {"template": "{{ n }}"}}


def test_an_input_reaches_a_rule_by_wire_and_a_template_by_name():
    flow = flow_of(
        ["rows wanted label out", "topic wanted.rules.0.value"],
        topic=("input", {"name": "topic", "default": "python"}),
        mark=("input", {"default": "*"}),
        rows=("items", {"items": [{"title": "Python"}, {"title": "Rust"}]}),
        wanted=("filter", {"rules": [{"field": "title", "op": "contains"}]}),
        label=("set_fields", {"fields": [{"name": "title", "value": template("{{ inputs.mark }}{{ title }}")}]}),
        out="output",
    )
    assert list(flow) == [{"title": "*Python"}]
    assert list(pipeloom.run(flow, {"topic": "rust", "mark": "+"})) == [{"title": "+Rust"}]


@pytest.mark.parametrize(
    ("kind", "typed", "expected"),
    [
        ("number", "1,5", 1.5),
        ("flag", "No", False),
        ("list", "a, b", ["a", "b"]),
        ("date", "2026-03-14", ITEM["published"]),
    ],
)
def test_an_input_is_read_as_its_kind(kind, typed, expected):
    assert list(pipeloom.run(n.input("x", kind=kind), {"x": typed})) == [{"value": expected}]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [({}, "has no default"), ({"top": "x"}, 'must be a number, not "x"'), ({"tip": "1"}, 'Did you mean "top"')],
)
def test_a_wrong_input_is_refused_before_the_run(inputs, message):
    with pytest.raises(InvalidFlow, match=message):
        pipeloom.run(n.items() | n.limit(n.input("top", kind="number")), inputs)


def test_a_wired_value_is_checked_like_a_written_one():
    with pytest.raises(RunFailed, match=r"limit.count: must be at least 0"):
        list(n.items() | n.limit(n.input("top", default=-1)))


def test_a_value_stays_text_inside_a_url(web):
    web.page("/a%20b/c", "[]")
    rows = n.items([{"path": "a b/c", "q": "x&admin=1#é"}])
    list(rows | n.fetch_json(template(web.url + "/{{ path }}?q={{ q }}")))
    assert [request.path for request in web.requests] == ["/a%20b/c?q=x%26admin%3D1%23%C3%A9"]


def test_a_value_stays_one_name_inside_a_path(tmp_path):
    list(n.items([{"name": "../../up"}]) | n.write_file(template(f"{tmp_path}/out/{{{{ name }}}}.jsonl")))
    assert [path.parent for path in tmp_path.rglob("*.jsonl")] == [tmp_path / "out"]
