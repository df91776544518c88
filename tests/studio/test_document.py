"""Saving, trust and layout of an open flow."""

import json
import random
from dataclasses import replace
from itertools import combinations

import pytest

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.flow.model import Flow, Node, Wire
from pipeloom.engine.running.run import Run
from pipeloom.examples import examples
from pipeloom.studio.document.collapsing import collapse
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.document.edits import change_node
from pipeloom.studio.document.layout.geometry import CARD_HEIGHT, CARD_WIDTH
from pipeloom.studio.document.layout.notes import notes_of
from pipeloom.studio.document.layout.places import positions
from pipeloom.studio.document.settings import set_setting
from tests.studio.user import FRUIT, node


@pytest.fixture
def opened(qapp, write):
    def opened(nodes, wires=()):
        return FlowDocument.open(write("old/a.flow.json", json.dumps({"pipeloom": 1, "nodes": nodes, "wires": wires})))

    return opened


def test_save_as_keeps_relative_paths_on_the_same_files_through_undo(opened, write, tmp_path):
    write("old/rows.csv", "n,m\n1,2\n")
    nodes = {
        "file": node("input", default="rows.csv"),
        "wired": node("read_table"),
        "plain": node("read_table", source="rows.csv"),
        "top": node("limit"),
    }
    document = opened(nodes, [["file", "wired.source"], ["wired", "top"], ["plain", "top"]])
    document.edit("Change", set_setting(document.flow, "top", ("count",), 1))
    document.save(tmp_path / "b.flow.json")
    document.history.undo()
    assert document.flow.nodes["plain"].settings["source"] == "old/rows.csv" and document.is_modified
    assert list(Run(document.flow)) == [{"n": "1", "m": "2"}] * 2


def test_a_path_that_is_wired_into_a_sub_flow_follows_save_as(opened, write, tmp_path):
    write("old/rows.csv", "n,m\n1,2\n")
    document = opened(
        {"file": node("input", default="rows.csv"), "rows": node("read_table")}, [["file", "rows.source"]]
    )
    document.edit("Collapse", collapse(document.flow, ["rows"])[0])
    document.save(tmp_path / "b.flow.json")
    assert list(Run(document.flow)) == [{"n": "1", "m": "2"}]


def test_saving_records_trust_in_the_users_own_edit(opened, tmp_path):
    document = opened({"rows": FRUIT, "end": node("limit")}, [["rows", "end"]])
    assert not document.trust.covers(document.flow)
    document.edit("Change", change_node(document.flow, "end", type="write_file", settings={"path": "out.csv"}))
    assert document.trust.covers(document.flow) and not document.awaited
    document.save(document.path)
    list(Run(FlowDocument.open(document.path).flow))
    assert (tmp_path / "old/out.csv").exists()


def test_editing_enabling_or_saving_a_strangers_node_is_no_consent(opened):
    document = opened(
        {"rows": FRUIT, "save": node("write_file", path="a.csv") | {"disabled": True}}, [["rows", "save"]]
    )
    document.edit("Change", change_node(document.flow, "save", disabled=False, settings={"path": "b.csv"}))
    document.save(document.path)
    assert document.awaited and not document.trust.covers(document.flow) and FlowDocument.open(document.path).awaited


def test_a_bundled_example_is_never_overwritten(qapp):
    path = examples()["news-digest"]
    with pytest.raises(PipeloomError, match="Choose another folder"):
        FlowDocument.open(path).save(path)


@pytest.mark.parametrize("name", examples())
def test_a_saved_example_reads_its_own_copy_of_the_data(qapp, tmp_path, name):
    document = FlowDocument.open(examples()[name])
    document.edit("Change", replace(document.flow, name="Mine"))
    before = document.flow.nodes
    document.save(tmp_path / "mine.flow.json")
    document.history.undo()
    assert document.flow.nodes == before and not document.awaited
    assert list(Run(document.flow, trust=True, dry_run=True))


def test_an_examples_data_never_replaces_a_file(qapp, write, tmp_path):
    mine = write("data/sales.csv", "mine")
    document = FlowDocument.open(examples()["sales-summary"])
    expected = list(Run(document.flow))
    document.save(tmp_path / "sums.flow.json")
    assert document.flow.nodes["sales"].settings["source"] == "sums-files/data/sales.csv"
    assert mine.read_text() == "mine" and list(Run(document.flow)) == expected


def test_notes_that_make_no_sense_are_passed_over():
    notes = {"a": 1, "b": {"text": "x", "box": [0, 0, "wide", 1]}, "c": {"text": "fine", "box": [0, 0, 100, 50]}}
    assert list(notes_of(Flow(layout={"notes": notes}))) == ["c"] and not notes_of(Flow(layout={"notes": "x"}))


def test_chains_are_straight_and_merged_sources_keep_their_order():
    pairs = ["a a2", "a2 all", "b all", "c c2", "c2 all", "all out"]
    nodes = dict.fromkeys(["c2", "out", "b", "a", "all", "c", "a2"], Node("merge"))
    places = positions(Flow(nodes, tuple(Wire(*pair.split()) for pair in pairs)))
    x = {id: place[0] for id, place in places.items()}
    assert x["a"] == x["a2"] < x["b"] == x["all"] == x["out"] < x["c"] == x["c2"]


@pytest.mark.parametrize("seed", range(10))
def test_a_flow_with_no_layout_runs_downwards_with_no_card_on_another(seed):
    chance = random.Random(seed)
    ids = [f"n{number}" for number in range(25)]
    wires = tuple(Wire(*pair) for pair in combinations(ids, 2) if chance.random() < 0.08)
    chance.shuffle(ids)
    places = positions(Flow({id: Node("merge") for id in ids}, wires, layout={"positions": {"n1": "odd"}}))
    assert all(places[wire.source][1] < places[wire.target][1] for wire in wires)
    assert all(
        abs(a[0] - b[0]) > CARD_WIDTH or abs(a[1] - b[1]) > CARD_HEIGHT for a, b in combinations(places.values(), 2)
    )


@pytest.mark.parametrize("was_trusted", [False, True])
def test_another_programs_change_to_a_sub_flows_file_is_not_the_users_edit(opened, write, was_trusted):
    def inner(**nodes):
        return write("old/inner.flow.json", json.dumps({"pipeloom": 1, "nodes": nodes}))

    inner(step=node("limit"))
    document = opened({"rows": FRUIT, "run": node("flow", flow="inner.flow.json")}, [["rows", "run"]])
    if was_trusted:
        document.accept_trust()
    path = inner(step=node("write_file", path="a.csv"))
    assert not document.trust.covers(document.flow)
    document.save(document.path)
    document.recheck()
    assert [need.kind for need in document.awaited] == ["write"] and FlowDocument.open(document.path).awaited
    inner(step=node("write_file", path="c.csv"))
    document.accept_trust()
    assert "c.csv" in str(document.awaited[0]) and not document.trust.covers(document.flow)
    document.accept_trust()
    assert document.trust.covers(document.flow)

    inner(step=node("write_file", path="c.csv", append=True))
    assert document.trust.covers(document.flow)
    tab = FlowDocument.open(path)
    tab.accept_trust()
    tab.edit("Change", change_node(tab.flow, "step", settings={"path": "b.csv"}))
    tab.save(path)
    document.recheck()
    assert document.trust.covers(document.flow) and not document.awaited
