"""Every release opens what the earlier ones stored. Each folder here holds what one release wrote."""

import json
import os
import runpy
import shutil
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.version import Version

import pipeloom
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.declaring.library import library
from pipeloom.engine.state.home import state_folder
from tests.flows import pipeloom_command

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"), key=lambda folder: Version(folder.name))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def flow(release, tmp_path):
    """A copy of the release's small flow, whose feed has since gained "Storm", with its state in place."""
    folder = shutil.copytree(release, tmp_path / "flows").resolve()
    dump = (folder / "state.sql").read_text(encoding="utf-8").replace("{folder}", folder.as_posix())
    with closing(sqlite3.connect(state_folder() / "state.sqlite3", isolation_level=None)) as database:
        database.executescript(dump)
        native = "CAST(replace(key, '/', ?) AS BLOB)"
        database.execute(f"UPDATE entries SET key = {native} WHERE name = 'grants' OR name LIKE 'flows %'", [os.sep])
    return folder / "news.flow.json"


def last_result(flow):
    return list(map(json.loads, flow.with_name("last-result.jsonl").read_text(encoding="utf-8").splitlines()))


def runs(*options):
    return json.loads(pipeloom_command("runs", "--json", *options).stdout)


def test_this_version_is_stored():
    assert RELEASES[-1].name == version("pipeloom"), "run scripts/release.py"


def test_a_new_release_stores_the_nodes_that_the_last_one_lacked(tmp_path):
    store = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "release.py"))["store"]
    old = shutil.copytree(RELEASES[-1], tmp_path / "0.0.1") / "every-node.flow.json"
    pipeloom.load(old).without("tail", "rename").save(old)
    errors = store(tmp_path, "0.0.2")
    new = pipeloom.load(tmp_path / "0.0.2" / old.name).nodes
    assert {node.type for node in new.values()} == {each.name for each in library.built_in()}
    assert new["tail"].settings == {"count": 10}
    assert any(error.startswith("rename") for error in errors)
    assert "tail" not in pipeloom.load(old).nodes


def test_the_flow_checks_without_error(release):
    flow = pipeloom.load(release / "every-node.flow.json")
    plan = make_plan(flow)
    assert plan.errors == []
    assert plan.needed == {id for id, node in flow.nodes.items() if not node.disabled}


def test_the_flow_saves_unchanged(release, tmp_path):
    pipeloom.load(release / "every-node.flow.json").save(tmp_path / "saved.flow.json")
    assert (tmp_path / "saved.flow.json").read_bytes() == (release / "every-node.flow.json").read_bytes()


def test_a_run_gives_only_the_new_item(flow):
    assert [item["title"] for item in pipeloom.run(flow, node="new")] == ["Storm"]


def test_undated_entries_keep_their_dates(flow):
    undated = [item for item in last_result(flow) if item["feed"]["title"] == "Town"]
    assert len(undated) == 2
    assert pipeloom_command("run", flow, "--node", "page").items == undated


def test_kept_items_come_back_whole(flow):
    new, *kept = pipeloom_command("run", flow).items
    assert (new["title"], kept) == ("Storm", last_result(flow))
    assert pipeloom_command("run", flow, "-f", "rss").stdout.count("<itunes:duration>") == 3


def test_the_flow_is_trusted_until_its_code_changes(flow):
    assert pipeloom_command("run", flow).returncode == 0
    flow.write_bytes(flow.read_bytes().replace(b"return item", b"return None"))
    with pytest.raises(pipeloom.TrustNeeded):
        pipeloom.run(flow)


def test_the_history_is_kept_and_the_waiting_job_runs(flow):
    assert [(run["outcome"], run["items"]) for run in runs(flow)] == [("done", 4), ("done", 3)]
    (waiting,) = runs("--waiting")
    assert pipeloom_command("worker", "--until-empty").returncode == 0
    latest = runs(flow)[0]
    assert (latest["job"], latest["outcome"], latest["items"], runs("--waiting")) == (waiting["job"], "done", 5, [])
