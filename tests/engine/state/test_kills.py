"""Nothing is lost or damaged, wherever a run is killed."""

import json
import os
import sqlite3
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import pipeloom
from pipeloom import nodes as n
from pipeloom.engine.services.store import Store
from tests.flows import pipeloom_command, template, text_of

KILLS = 100


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_hundred_kills_lose_no_item_and_damage_nothing(web, write, tmp_path, home):
    def flow(name):
        return write(
            f"{name}.flow.json",
            text_of(
                ["rows new send", "new log", "new last feed"],
                rows=("fetch_json", {"source": "rows.json"}),
                new="only_new",
                send=(
                    "http_request",
                    {"url": web.page(f"/{name}", "{}"), "method": "POST", "json": {"id": template("{{ id }}")}},
                ),
                log=("write_file", {"path": f"{name}/log.jsonl", "append": True}),
                last=("keep_last", {"count": 10_000}),
                feed=("write_file", {"path": f"{name}/kept.json"}),
            ),
        )

    folder, listed, outcomes = tmp_path / "real", [], Counter()
    folder.mkdir()
    write("rows.json", '[{"id": -1}]')
    program = [sys.executable, Path(__file__).with_name("killing.py"), flow("warming"), flow("real")]
    with subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as killer:

        def run(order):
            listed.append({"id": len(listed)})
            write("next.json", json.dumps(listed)).replace(tmp_path / "rows.json")
            print(order, file=killer.stdin, flush=True)
            outcome = killer.stdout.readline().strip()
            assert outcome
            outcomes[outcome] += 1
            logged = {json.loads(line)["id"] for line in (folder / "log.jsonl").read_text().splitlines()}
            kept = {item["id"] for item in json.loads((folder / "kept.json").read_text())}
            assert len(list(folder.glob(".*.part"))) <= 2
            if outcome == "done":
                sent = {json.loads(request.body)["id"] for request in web.requests if request.path == "/real"}
                assert sent == logged == kept == set(range(len(listed)))

        while outcomes["killed"] < KILLS:
            run("finish")
            for _ in range(2):
                run("kill")
        run("finish")

    assert sorted(path.name for path in folder.iterdir()) == ["kept.json", "log.jsonl"]
    with closing(sqlite3.connect(home / "state" / "state.sqlite3")) as sql:
        assert sql.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    with closing(Store()) as store:
        recorded = Counter(run.outcome for run in store.history(pipeloom.load(tmp_path / "real.flow.json"), 500))
    assert recorded.keys() == {"done", "killed"} and recorded["killed"] > KILLS / 2
    sent_before = len(web.requests)
    list(pipeloom.run(tmp_path / "real.flow.json", trust=True))
    assert len(web.requests) == sent_before


def test_another_process_leaves_the_part_file_of_a_live_run_alone(tmp_path):
    run = pipeloom.Run(n.items([]))
    with run:
        with run.create(str(tmp_path / "slow.txt")) as stream:
            stream.write(b"whole")
        assert pipeloom_command("run", "word-count", "-o", tmp_path / "quick.json").returncode == 0
    assert (tmp_path / "slow.txt").read_text() == "whole"


def test_runs_that_append_to_one_file_at_once_lose_no_line(tmp_path):
    def append(number):
        list(n.items([{"id": number}]) | n.write_file(str(tmp_path / "all.jsonl"), append=True))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(append, range(200)))
    lines = (tmp_path / "all.jsonl").read_text().splitlines()
    assert sorted(json.loads(line)["id"] for line in lines) == list(range(200))
