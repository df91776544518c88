import json
import random

import pytest

import pipeloom
from pipeloom import InvalidFlow, PipeloomError, node
from pipeloom import nodes as n
from pipeloom.engine.flow.file import dump_flow, flow_from_data, parse_flow
from tests.flows import flow_of, text_of


def random_json(dice, depth=3):
    choices = [None, True, 0, -1.5, 10**20, "", 'é"\\\n\u2028😀', "x" * 90]
    if depth:
        choices.append([random_json(dice, depth - 1) for _ in range(dice.randrange(4))])
        choices.append({dice.choice(["a", "b.c", "ü", ""]): random_json(dice, depth - 1) for _ in range(3)})
    return dice.choice(choices)


@pytest.mark.parametrize("seed", range(30))
def test_any_flow_saves_and_loads_unchanged(seed, tmp_path):
    dice = random.Random(seed)
    ids = [f"n{index}" for index in range(dice.randrange(1, 8))]
    data = {
        "pipeloom": 1,
        "name": "Näme",
        "nodes": {
            id: {"type": dice.choice(["limit", "from_the_future"]), "settings": {"x": random_json(dice)}} for id in ids
        },
        "wires": [
            [dice.choice(ids) + dice.choice(["", ".rejected"]), dice.choice(ids) + ".rules.0.value"] for _ in ids
        ],
        "layout": {"anything": random_json(dice)},
    }
    flow_from_data(data).save(tmp_path / "a.flow.json")
    text = (tmp_path / "a.flow.json").read_text(encoding="utf-8")
    assert json.loads(text) == data
    assert dump_flow(pipeloom.load(tmp_path / "a.flow.json")) == text


def test_a_node_and_a_wire_take_a_line_each():
    assert dump_flow(flow_of(["a b"], a="items", b=("limit", {"count": 1}))).splitlines() == [
        "{",
        '  "pipeloom": 1,',
        '  "nodes": {',
        '    "a": {"type": "items"},',
        '    "b": {"type": "limit", "settings": {"count": 1}}',
        "  },",
        '  "wires": [',
        '    ["a", "b"]',
        "  ]",
        "}",
    ]


def test_a_newer_file_is_refused_by_name(write):
    with pytest.raises(InvalidFlow, match=r"next.flow.json: made by a newer Pipeloom \(flow format 2"):
        pipeloom.load(write("next.flow.json", '{"pipeloom": 2, "steps": []}'))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_by_any_editor_opens(encoding):
    text = '{"pipeloom": 1,\r\n "name": "Café"}'
    assert parse_flow(text.encode(encoding)).name == "Café"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"pipeloom": 1,\n"nodes": }', "not valid JSON at line 2"),
        ('{"pipeloom": 1, "wires": [["a", "b"],\n]}', "remove the comma"),
        ('// mine\n{"pipeloom": 1}', "line 1, column 1: JSON has no comments"),
        ('{"pipeloom": 1, "name": “a”}', "straight double quotes"),
        ('{"pipeloom": True}', "write true"),
        ('{"pipeloom": 1, "name": "C:\\data"}', "each backslash twice"),
        ('{"pipeloom": 1, "name": "a\n}', "a quote is not closed"),
        ('{"pipeloom": 1, "nodes": {"a": {"type": "limit", "count": 1}}}', 'go inside "settings"'),
        ("[]", "not a Pipeloom flow"),
        ('{"pipeloom": 1, "wire": []}', 'unknown key "wire". Did you mean "wires"?'),
        ('{"pipeloom": 1, "nodes": []}', '"nodes" must be an object'),
        ('{"pipeloom": 1, "nodes": {"a": {"type": "x"}, "a": {"type": "y"}}}', '"a" is given twice'),
        ('{"pipeloom": 1, "nodes": {"a": {"type": "x", "setings": {}}}}', 'a: unknown key "setings". Did you mean'),
        ('{"pipeloom": 1, "nodes": {"a.b": {"type": "x"}}}', "cannot be empty or hold a dot"),
        ('{"pipeloom": 1, "wires": [["a"]]}', "must be a pair"),
        ("[" * 100_000, "nested too deeply"),
        ('{"pipeloom": 1, "name": "Café"}'.encode("latin-1"), "not UTF-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_broken_file_names_the_cause(text, message):
    with pytest.raises(InvalidFlow) as caught:
        parse_flow(text)
    assert message in str(caught.value)


def test_a_flow_built_in_python_saves_and_runs_the_same(tmp_path):
    flow = n.items([{"n": 2}, {"n": 1}, {"n": 3}]) | n.sort(by=[{"field": "n"}]) | n.limit(n.input("top", default=2))
    flow.save(tmp_path / "top.flow.json")
    assert pipeloom.load(tmp_path / "top.flow.json") == flow
    assert list(pipeloom.run(tmp_path / "top.flow.json")) == list(flow) == [{"n": 1}, {"n": 2}]


def test_a_flow_with_a_python_function_is_not_saved(tmp_path):
    @node.each()
    def mine(item):
        return item

    with pytest.raises(PipeloomError, match=r"mine: .* plug-in"):
        (n.items() | mine).save(tmp_path / "a.flow.json")
    assert not list(tmp_path.iterdir())


def test_a_missing_file_suggests_the_nearest(write):
    path = write("news.flow.json", text_of(a="items"))
    with pytest.raises(InvalidFlow, match=r'Did you mean ".*news.flow.json"'):
        pipeloom.load(path.with_name("new.flow.json"))


def test_a_file_may_name_its_schema_and_keeps_it():
    flow = parse_flow('{"$schema": "./flow.schema.json", "pipeloom": 1, "name": "a"}')
    assert flow.name == "a" and dump_flow(flow).startswith('{\n  "$schema": "./flow.schema.json",\n  "pipeloom": 1,')
