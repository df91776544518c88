"""Collapsing nodes into a sub-flow, and expanding one, never changes what a flow gives."""

import random
from contextlib import suppress

import pytest

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.flow.file import dump_flow, flow_from_data, parse_flow
from pipeloom.engine.running.run import Run
from pipeloom.studio.document.collapsing import collapse, expand
from tests.studio.user import FRUIT, node

NODES = {
    "rows": FRUIT,
    "more": node("items", items=[{"name": "fig", "n": 7}]),
    "word": node("input", default="PL"),
    "lower": node("tidy_text", case="lower"),
    "tag": node("input", name="label", default="x"),
    "keep": node("filter", rules=[{"field": "name", "op": "contains"}]),
    "back": node("reverse"),
    "off": node("limit", count=1) | {"disabled": True},
    "mark": node("set_fields", fields=[{"name": "tag", "value": {"template": "{{ inputs.label }}{{ n }}"}}]),
    "all": node("merge"),
    "most": node("pick_value", field="n"),
    "top": node("limit"),
    "out": node("output"),
}
WIRES = (
    "rows keep, word lower, lower keep.rules.0.value, keep back, back off, keep.rejected mark, mark all, more all, "
    "off all, all top, rows most, most top.count, top out"
)
FLOW = flow_from_data({"nodes": NODES, "wires": [wire.split() for wire in WIRES.split(", ")]})


def result(flow):
    return [list(Run(parse_flow(dump_flow(flow)), inputs=inputs)) for inputs in ({}, {"word": "ea", "label": "y"})]


def test_any_selection_is_refused_or_gives_the_same_items():
    chance, expected, folded, unfolded = random.Random(1), result(FLOW), 0, 0
    assert expected[0] != expected[1]
    for _ in range(120):
        ids, flow = chance.sample(list(NODES), chance.choice([1, 2, 2, 3, 11, 12, 13])), None
        with suppress(PipeloomError):
            flow, id = collapse(FLOW, ids)
        if flow:
            folded += 1
            assert result(flow) == expected, ids
            again = expand(flow, id).flow
            unfolded += again.nodes == FLOW.nodes and set(again.wires) == set(FLOW.wires)
            assert result(again) == expected, ids
    assert unfolded == folded > 20


@pytest.mark.parametrize(
    ("ids", "why"),
    [
        ("out word", "Select the nodes"),
        ("keep all", "comes back"),
        ("keep", "several leave"),
        ("all mark", "several enter"),
        ("most", "not a value"),
    ],
)
def test_a_selection_that_one_node_cannot_stand_for_is_refused_with_the_reason(ids, why):
    with pytest.raises(PipeloomError, match=why):
        collapse(FLOW, ids.split())


def test_a_node_that_remembers_is_not_moved_away_from_its_memory():
    with pytest.raises(PipeloomError, match="would forget"):
        collapse(flow_from_data({"nodes": {"new": node("only_new")}}), ["new"])


def test_a_collapsed_sink_still_writes_everything(tmp_path):
    nodes = {"rows": FRUIT, "save": node("write_file", path=str(tmp_path / "a.jsonl")), "top": node("limit", count=1)}
    flow = flow_from_data(
        {"nodes": nodes | {"out": node("output")}, "wires": [["rows", "save"], ["save", "top"], ["top", "out"]]}
    )
    for ids in (["save"], ["save", "top"]):
        assert len(list(Run(collapse(flow, ids)[0], trust=True))) == 1
        assert len((tmp_path / "a.jsonl").read_text().splitlines()) == 3
        (tmp_path / "a.jsonl").unlink()
