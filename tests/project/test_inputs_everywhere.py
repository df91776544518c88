"""The same inputs mean the same files and the same state, however they are spelt and wherever the flow is run."""

import json
import os
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

import pipeloom
from pipeloom.cli.main import main
from pipeloom.engine.services.store import Store
from pipeloom.service.submitting import submit
from pipeloom.service.worker import Worker
from tests.exporting.test_export import HOSTILE, call, exported, posix, program
from tests.flows import template, text_of
from tests.redis_server import redis_folder, redis_url, store, url  # noqa: F401


@pytest.fixture
def new(write):
    """Run a flow of Only New on the numbers up to `last`, with the default that it has been edited to."""

    def new(default, last=1, kind="text", **inputs):
        rows = ("items", {"items": [{"id": id} for id in range(1, last + 1)]})
        nodes = {"a": ("input", {"default": default, "kind": kind}), "rows": rows, "new": "only_new"}
        return [item["id"] for item in pipeloom.run(write("a.flow.json", text_of(["rows new"], **nodes)), inputs)]

    return new


@pytest.mark.parametrize(
    ("kind", "default", "same", "other"),
    [
        ("text", "tide", "tide", "Tide"),
        ("text", "5", 5, "5.0"),
        ("number", 5, "5.0", "6"),
        ("flag", True, "yes", "no"),
        ("list", ["a", "b"], "a,b", "a"),
        ("date", "yesterday", "yesterday", "today"),
    ],
)
def test_an_input_that_is_given_its_default_counts_as_not_given(new, kind, default, same, other):
    assert [new(default, 1, kind), new(default, 2, kind, a=same), new(default, 2, kind)] == [[1], [2], []]
    assert new(default, 2, kind, a=other) == [1, 2]


def test_a_number_has_one_state_from_python_and_from_the_command_line(new):
    assert [new(1, 1, "number", a=5), new(1, 2, "number", a="5")] == [[1], [2]]


def test_editing_a_default_forgets_nothing_and_keeps_other_values_apart(new):
    assert [new("tide"), new("tide", a="tide"), new("tide", 2, a="ferry")] == [[1], [], [1, 2]]
    assert [new("ferry", 3, a="tide"), new("ferry", 3, a="ferry"), new("ferry", 4)] == [[2, 3], [3], [4]]
    assert new("ferry", 4, a="tide") == [4]


def test_a_value_that_becomes_the_default_withholds_nothing_from_the_old_one(new):
    assert [new("tide", a="tide"), new("tide", a="ferry")] == [[1], [1]]
    assert [new("ferry", 2, a="ferry"), new("ferry", 2, a="tide")] == [[2], [2]]


def test_plain_runs_keep_their_state_when_a_default_is_edited(new, tmp_path):
    assert [new("tide"), new("ferry", 2), new("pier", 3)] == [[1], [2], [3]]
    flow = tmp_path / "a.flow.json"
    flow.write_bytes(flow.read_bytes().replace(b"pier", b"quay"))
    assert list(pipeloom.run(flow, dry_run=True)) == []


def test_first_seen_dates_outlast_the_edit_too(write):
    write("a.html", '<li><a href="https://a.example/a">A</a>')
    nodes = {"list": ("page_to_feed", {"source": "a.html", "item": "li"}), "out": "output"}

    def dates(default):
        flow = write("a.flow.json", text_of(["list out"], a=("input", {"default": default}), **nodes))
        return [item["published"] for item in pipeloom.run(flow, {"a": "tide"})]

    assert dates("tide") == dates("ferry") != []


@pytest.fixture
def reader(write, tmp_path, monkeypatch):
    """A flow whose input `file` names a file in the current folder, and whose input `word` only looks as if it did."""
    rule = {"field": "text", "op": "contains", "value": template("{{ inputs.word }}")}
    nodes = {"file": "input", "word": "input", "rows": "read_lines", "some": ("filter", {"rules": [rule]})}
    write(f"{HOSTILE}/tide", "")
    monkeypatch.chdir(write(f"{HOSTILE}/rows.txt", "high tide\nferry\n").parent)
    return write("flows/a.flow.json", text_of(["file rows.source", "rows some"], **nodes))


INPUTS = {"file": "rows.txt", "word": "tide"}


@pytest.mark.parametrize("worker", ["plain", "with --trust", "that trusts the flow"])
def test_a_job_reads_the_file_that_was_meant(reader, tmp_path, worker, store, url):  # noqa: F811
    if worker == "that trusts the flow":
        CliRunner().invoke(main, ["trust", str(reader)])
    submit(pipeloom.load(reader), INPUTS, url)
    os.chdir(tmp_path)
    Worker(store, trusting=worker == "with --trust").work(until_empty=True)
    assert [(run.outcome, run.items) for run in store.history()] == [("done", 1)]


def test_a_job_shares_the_state_of_a_run_and_appends_to_the_file_that_was_meant(write, tmp_path, monkeypatch):
    nodes = {"file": "input", "log": "input", "rows": "read_lines", "new": "only_new"}
    nodes["save"] = ("write_file", {"append": True})
    flow = write("flows/a.flow.json", text_of(["file rows.source", "log save.path", "rows new save"], **nodes))
    log, inputs = write("here/log.jsonl", ""), {"file": "rows.txt", "log": Path("log.jsonl")}
    monkeypatch.chdir(write("here/rows.txt", "a\n").parent)
    pipeloom.run(flow, inputs, trust=True)
    write("here/rows.txt", "a\nb\n")
    submit(pipeloom.load(flow), inputs, trust=True)
    os.chdir(tmp_path)
    with closing(Store()) as local:
        Worker(local, trusting=True).work(until_empty=True)
    assert [json.loads(line)["text"] for line in log.read_text().splitlines()] == ["a", "b"]


@posix
def test_cron_and_systemd_start_where_the_path_was_typed(reader, tmp_path):
    line = exported(reader, "cron", tmp_path / "out", inputs=INPUTS).read_text("utf-8").splitlines()[-1]
    call("sh", "-c", line.split(" ", 5)[5].replace("\\%", "%"), cwd=tmp_path)
    assert [item["text"] for item in json.loads((tmp_path / "out/a.result.json").read_bytes())] == ["high tide"]
    service = exported(reader, "systemd", tmp_path / "out", inputs=INPUTS)
    read = call(program("systemd-analyze"), "verify", service, env={**os.environ, "SYSTEMD_LOG_LEVEL": "debug"})
    assert Path(re.search("WorkingDirectory: (.*)", read)[1]) == Path.cwd()


@pytest.mark.parametrize("folder", [HOSTILE, "flows"])
def test_a_copy_takes_along_the_file_that_an_input_names(reader, tmp_path, folder):
    source = Path("rows.txt").rename(tmp_path / folder / "rows.txt")
    script = exported(reader, "python", tmp_path / "out", inputs=INPUTS)
    source.unlink()
    done = subprocess.run([sys.executable, script], capture_output=True, check=True, cwd=tmp_path)
    assert json.loads(done.stdout)["text"] == "high tide"
    assert not (tmp_path / "out/tide").exists()
