"""Runs are recorded, and take turns."""

import json
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace

import pytest

import pipeloom
from pipeloom import Run, RunFailed
from pipeloom import nodes as n
from pipeloom.engine.errors import Cancelled
from pipeloom.engine.services.store import Store
from pipeloom.engine.state import history
from tests.flows import command, pipeloom_command, rss, template, text_of
from tests.redis_server import until

ROWS = n.items([{"id": 1}, {"id": 2}])
NEW = replace(ROWS | n.only_new(), id="new")


def test_real_runs_are_recorded_with_their_counts_and_previews_are_not(store):
    flow = replace(ROWS | n.limit(1), id="a", name="First")
    for options in ({}, {"dry_run": True}, {"preview": True}):
        list(Run(flow, store=store, **options))
    list(Run(NEW, store=store))
    (run,) = store.history(flow)
    assert (run.flow, run.outcome, run.items) == ("First", "done", 1)
    assert run.counts["limit"] == {"received": 1, "given": 1, "failed": 0}
    assert run.started <= run.ended
    assert [each.items for each in store.history()] == [2, 1]
    assert [each.items for each in store.history(limit=1)] == [2]


def test_outcomes_and_problems_are_recorded_without_secrets(store, web, monkeypatch):
    monkeypatch.setenv("PIPELOOM_SECRET_KEY", "hunter2")
    bad, good = template(web.url + "/{{ secrets.KEY }}"), web.page("/good", rss("a"))
    for sources in ([bad], [bad, good]):
        with suppress(RunFailed):
            list(Run(n.fetch_feed(sources), trust=True, store=store))
    next(iter(Run(ROWS, store=store)))
    runs = store.history()
    assert [run.outcome for run in runs] == ["stopped", "partial", "failed"]
    assert "404" in runs[2].problems[0].message and runs[2].problems[0].node == "fetch_feed"
    assert "hunter2" not in json.dumps([run.as_data() for run in runs])


def test_history_is_bounded_and_a_busy_flow_pushes_out_no_other(store, monkeypatch):
    monkeypatch.setattr(history, "RUNS_PER_FLOW", 3)
    monkeypatch.setattr(history, "FLOWS", 10)
    for name in "abbbbbb":
        list(Run(replace(ROWS, id=name, name=name), store=store))
    assert [run.flow for run in store.history()] == list("bbba")
    for name in map(str, range(30)):
        list(Run(replace(ROWS, id=name, name=name), store=store))
    assert [run.flow for run in store.history()][:2] == ["29", "28"] and len(store.history()) <= 10


def test_a_second_run_waits_says_so_and_can_be_stopped(store):
    def waiting_run(pool):
        told = threading.Event()
        run = Run(NEW, store=store, on_problem=lambda problem: "waiting" in problem.message and told.set())
        future = pool.submit(list, run)
        assert told.wait(30)
        return run, future

    with ThreadPoolExecutor(2) as pool:
        with Run(NEW, store=store) as items:
            (_, patient), (impatient, given_up) = waiting_run(pool), waiting_run(pool)
            impatient.cancel()
            assert isinstance(given_up.exception(30), Cancelled)
            assert len(list(Run(NEW, store=store, dry_run=True))) == len(list(items)) == 2
        assert patient.result(30) == []


def sharing(id, *names):
    flow = n.items([{"id": number} for number in range(20)])
    for name in names:
        flow |= n.only_new(shared_as=name)
    return replace(flow, id=id)


@pytest.mark.parametrize("name", ["desk", template("{{ 'desk' }}")], ids=["written", "worked out"])
def test_a_flow_waits_for_another_that_shares_its_set_and_for_no_other(store, name):
    told = threading.Event()
    second = Run(sharing("b", name), store=store, on_problem=lambda note: '"desk"' in note.message and told.set())
    with ThreadPoolExecutor(1) as pool:
        with Run(sharing("a", "desk"), store=store) as items:
            assert len(list(items)) == 20
            later = pool.submit(list, second)
            assert told.wait(30)
            assert len(list(Run(sharing("c", "other"), store=store))) == 20
        assert later.result(30) == []


def test_flows_that_share_two_sets_in_opposite_orders_give_each_item_once(store):
    def given(flow):
        together.wait(30)
        return [time.sleep(0.001) or item["id"] for item in Run(flow, store=store)]

    together = threading.Barrier(4)
    for a, b in ["ab", "cd", "ef"]:
        late_a, late_b = (template(f"{{{{ '{name}' }}}}") for name in (a, b))
        flows = [sharing("1", a, b), sharing("2", b, a), sharing("3", late_a, late_b), sharing("4", late_b, late_a)]
        with ThreadPoolExecutor(4) as pool:
            assert sorted(id for ids in pool.map(given, flows) for id in ids) == list(range(20))


def test_a_thread_never_waits_for_itself():
    with Run(NEW), pytest.raises(RunFailed, match="still open"):
        list(Run(NEW))


def test_a_killed_run_shows_as_such_and_frees_its_turn(store, url, web, write):
    source = ("fetch_feed", {"sources": [web.silence("/feed")]})
    path = write("a.flow.json", text_of(["feed new"], feed=source, new="only_new"))
    with subprocess.Popen(command("run", path, "--trust", "--queue", url)) as process:
        try:
            until(lambda: web.requests)
            assert [run.outcome for run in store.history()] == ["running"]
            listed = pipeloom_command("runs", "--queue", url)
        finally:
            process.kill()
    assert "running" in listed.stdout
    web.page("/feed", rss("a"))
    assert len(list(Run(pipeloom.load(path), trust=True, store=store))) == 1
    until(lambda: [run.outcome for run in store.history()] == ["done", "killed"])


def test_an_unusable_home_stops_only_a_flow_that_remembers(home, tmp_path):
    (home / "state").write_text("in the way")
    list(Run(replace(ROWS | n.write_file(str(tmp_path / "out.json")), id="a"), trust=True))
    assert (tmp_path / "out.json").exists()
    with pytest.raises(RunFailed, match="Cannot keep state"):
        list(Run(NEW))


def test_a_read_only_home_still_gives_its_trust(home, monkeypatch):
    with closing(Store()) as store:
        store.grant("/a", {"x"})
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions do not bind root
    with closing(Store()) as store:
        assert store.grants("/a") == {"x"}
        assert len(list(Run(replace(ROWS, id="a"), store=store))) == 2
        assert store.history() == []


def test_the_user_can_see_and_reset_state(write):
    nodes = {
        "rows": ("items", {"items": [{"id": 1}, {"id": 2}, {"id": 3}]}),
        "new": "only_new",
        "common": ("only_new", {"shared_as": "desk"}),
        "last": ("keep_last", {"count": 2}),
    }
    path = write("a.flow.json", text_of(["rows new common last"], **nodes))
    list(pipeloom.run(path))

    def counts():
        return {row["node"]: row["count"] for row in json.loads(pipeloom_command("state", path, "--json").stdout)}

    assert counts() == {"new": 3, "common": 3, "last": 2}
    with Run(pipeloom.load(path)):
        assert "is running" in pipeloom_command("state", path, "--reset").stderr
    assert "Add --shared" in pipeloom_command("state", path, "--reset").stderr
    assert counts() == {"common": 3}
    assert "seen items" in pipeloom_command("state", path, "--reset", "--shared", "--node", "common").stdout
    assert len(list(pipeloom.run(path))) == 2


def test_a_flow_that_ends_in_a_file_counts_what_it_wrote(store, tmp_path):
    flow = n.items([{"n": 1}, {"n": 2}, {"n": 3}]) | n.limit(count=2) | n.write_file(str(tmp_path / "out.jsonl"))
    list(Run(replace(flow, id="writer", ends=None), store=store, trust=True))
    assert store.history()[0].items == 2


def test_a_flow_with_no_name_or_file_is_listed_by_its_id(store):
    list(Run(replace(ROWS, id="prices"), store=store))
    assert [run.flow for run in store.history()] == ["prices"]
