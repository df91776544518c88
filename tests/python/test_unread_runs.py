import pipeloom
from pipeloom import nodes as n


def test_a_flow_that_ends_in_a_sink_runs_without_being_read(tmp_path):
    items = pipeloom.run(n.items([{"id": 1}]) | n.write_file(str(tmp_path / "a.csv")))
    assert (tmp_path / "a.csv").read_text(encoding="utf-8-sig").split() == ["id", "1"]
    assert list(items) == [{"id": 1}]


def test_another_flow_with_effects_says_so_if_it_is_never_read(tmp_path, caplog):
    flow = n.items([{"id": 1}]) | n.write_file(str(tmp_path / "a.csv")) | n.output()
    assert (list(pipeloom.run(flow)), caplog.text) == ([{"id": 1}], "")
    pipeloom.run(flow)
    assert "never read" in caplog.text
