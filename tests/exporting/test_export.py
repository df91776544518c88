"""Exports: each runs, passes its own validator, and keeps names and paths as text."""

import json
import os
import random
import re
import runpy
import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime
from zipfile import ZipFile

import pytest
import yaml
from dockerfile_parse import DockerfileParser

import pipeloom
from pipeloom.engine.flow.model import Flow
from pipeloom.examples import examples
from pipeloom.exporting.exported import Terms
from pipeloom.exporting.targets import TARGETS, export, write_export
from pipeloom.exporting.timing import calendar_lines, cron_line, times_of
from tests.flows import data_of, pipeloom_command, rss, template, text_of

HOSTILE = 'a """b\' $(touch pwned) `id` %h \\%d ${{ secrets.X }} ;# é😀\\'
posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")


def program(name):
    if not (found := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") == "true" and name != "actionlint" else pytest.skip)(f"needs {name}")
    return found


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def exported(path, target, place, **terms):
    made = export(pipeloom.load(path), target, Terms(place, **terms))
    write_export(made)
    return next(iter(made.files))


@pytest.fixture
def hostile(write):
    """A flow that gives its input and its data, with hostile text in its folder, file and title."""
    write(f"{HOSTILE}/rows.csv", "id\n1\n")
    data = data_of(
        ["rows mark out"],
        word="input",
        rows=("read_table", {"source": "rows.csv"}),
        mark=("set_fields", {"fields": [{"name": "word", "value": template("{{ inputs.word }}")}]}),
        out="output",
    )
    about = {"name": f"{HOSTILE}\nExecStart=/bin/false", "schedule": "30 7 * * mon-fri"}
    return write(f"{HOSTILE}/-{HOSTILE}.flow.json", json.dumps(data | about))


@pytest.fixture
def sender(write, web):
    nodes = {"rows": ("items", {"items": [{"id": 1}]}), "new": "only_new"}
    hook = {"url": web.page("/hook", ""), "http": {"headers": {"Key": template("{{ secrets.hook_key }}")}}}
    return write("own/alert.flow.json", text_of(["rows new post"], post=("send_webhook", hook), **nodes))


def gave_hostile(folder):
    (result,) = [path for path in folder.rglob("*.json") if not path.name.endswith(".flow.json")]
    return json.loads(result.read_text("utf-8")) == [{"id": "1", "word": HOSTILE}] and not list(folder.rglob("pwned"))


@pytest.mark.parametrize("name", examples())
def test_every_example_gives_the_same_items_as_a_script(name, tmp_path):
    script = exported(name, "python", tmp_path)
    flow = runpy.run_path(str(script))["flow"]
    assert flow.folder == tmp_path
    expected = list(pipeloom.run(name, trust=True, dry_run=True))
    assert expected and list(pipeloom.run(flow, trust=True, dry_run=True)) == expected


def test_a_script_runs_on_its_own_with_hostile_text(hostile, tmp_path):
    script = exported(hostile, "python", tmp_path / "out" / "run.py", inputs={"word": HOSTILE})
    shutil.rmtree(hostile.parent)
    call(sys.executable, script, "-o", "result.json", cwd=tmp_path)
    assert gave_hostile(tmp_path)


def test_sub_flows_and_their_files_come_along_and_nothing_else(write, tmp_path):
    write("all/shared/news/a.xml", rss("a"))
    write("all/shared/news/.hidden.xml", rss("hidden"))
    write("all/own/unrelated.txt", "private")
    inner = {
        "files": ("list_files", {"pattern": "news/*.xml"}),
        "read": ("fetch_feed", {"sources": [template("{{ path }}")]}),
    }
    write("all/shared/inner.flow.json", text_of(["files read"], **inner))
    path = write(
        "all/own/a.flow.json", text_of(["sub out"], sub=("flow", {"flow": "../shared/inner.flow.json"}), out="output")
    )
    untrusted = export(pipeloom.load(path), "python", Terms(tmp_path / "out"))
    assert len(untrusted.files) == 1 and "outside the folder" in untrusted.notes[0]
    script = exported(path, "python", tmp_path / "out", trusted=True)
    exported(path, "docker", tmp_path / "image", trusted=True)
    shutil.rmtree(tmp_path / "all")
    assert [item["title"] for item in runpy.run_path(str(script))["flow"]] == ["a"]
    assert len(list(pipeloom.run(tmp_path / "image/a/flow/own/a.flow.json", trust=True))) == 1
    assert not [*tmp_path.rglob("unrelated.txt"), *tmp_path.rglob(".hidden.xml")]


def test_an_export_has_only_the_trust_that_the_user_gave(sender, tmp_path, web, monkeypatch):
    monkeypatch.setenv("PIPELOOM_SECRET_HOOK_KEY", "k")
    for target in TARGETS:
        text = exported(sender, target, tmp_path / "before" / target).read_text()
        assert "--trust" not in text and "trust=True" not in text and "PIPELOOM_SECRET_HOOK_KEY" in text
    script = tmp_path / "before/python/alert_flow.py"
    assert pipeloom_command("run", script).returncode == 2 and not web.requests
    with pytest.raises(pipeloom.TrustNeeded):
        list(runpy.run_path(str(script))["flow"])
    pipeloom_command("trust", sender)
    given = {target: exported(sender, target, tmp_path / target).read_text() for target in TARGETS}
    assert [target for target, text in given.items() if "--trust" in text] == ["github", "docker"]
    assert "_site" not in given["github"]
    list(runpy.run_path(str(tmp_path / "python/alert_flow.py"))["flow"])
    assert len(web.requests) == 1


@pytest.mark.parametrize("target", ["cron", "systemd"])
def test_trust_for_a_scheduler_covers_the_flow_as_it_is_and_no_later_edit(write, target):
    def saving(name):
        return write("a.flow.json", text_of(["rows save"], rows="items", save=("write_file", {"path": name})))

    done = pipeloom_command("export", saving("own.json"), "--to", target, "--trust")
    assert done.returncode == 0 and "--trust" not in done.stdout
    assert [pipeloom_command("run", saving(name)).returncode for name in ("own.json", "other.json")] == [0, 2]


@pytest.mark.parametrize("target", ["cron", "systemd", "github"])
def test_a_result_that_would_lose_new_items_between_reads_is_refused(write, target):
    path = write("a.flow.json", text_of(["rows new out"], rows="items", new="only_new", out="output"))
    with pytest.raises(pipeloom.InvalidFlow, match="put Keep Last after Only New"):
        export(pipeloom.load(path), target, Terms())
    write(path.name, text_of(["rows new keep out"], rows="items", new="only_new", keep="keep_last", out="output"))
    assert export(pipeloom.load(path), target, Terms()).files


def test_a_scheduler_is_told_where_the_state_is(sender, tmp_path, monkeypatch):
    monkeypatch.delenv("PIPELOOM_HOME")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    assert f"XDG_STATE_HOME={tmp_path / 'state'}" in exported(sender, "cron", tmp_path / "out").read_text()


def test_an_export_carries_the_state(sender, tmp_path, web, monkeypatch):
    monkeypatch.setenv("PIPELOOM_SECRET_HOOK_KEY", "k")
    list(pipeloom.run(sender, trust=True))
    list(runpy.run_path(str(exported(sender, "python", tmp_path / "out", trusted=True)))["flow"])
    exported(sender, "docker", tmp_path / "image")
    list(pipeloom.run(tmp_path / "image/alert/flow/alert.flow.json", trust=True))
    assert len(web.requests) == 1


def test_no_file_is_replaced_in_silence(write, tmp_path):
    mine = write("out/data/sales.csv", "mine")
    command = ("export", "sales-summary", "--to", "python", "-o", tmp_path / "out")
    refused = pipeloom_command(*command)
    assert refused.returncode == 2 and str(mine) in refused.stderr
    assert mine.read_text() == "mine" and not list(tmp_path.rglob("*.py"))
    assert [pipeloom_command(*command, *more).returncode for more in (["--force"], [])] == [0, 0]


@posix
def test_the_cron_line_runs_with_hostile_text(hostile, tmp_path):
    table = exported(hostile, "cron", tmp_path / "out", inputs={"word": HOSTILE})
    line = table.read_text("utf-8").splitlines()[-1]
    assert line.startswith("30 7 * * 1-5 ") and not re.search(r"(?<!\\)%|\\\\", line)
    call("sh", "-c", line.split(" ", 5)[5].replace("\\%", "%"), cwd=tmp_path)
    assert gave_hostile(tmp_path)
    call(program("crontab"), "-n", table.name, cwd=table.parent)


@pytest.mark.parametrize(
    ("target", "about", "terms", "message"),
    [
        ("cron", {"timezone": "Asia/Kathmandu"}, {}, "systemd instead"),
        ("cron", {}, {"inputs": {"word": "a\n* * * * * b"}}, "line break"),
        ("cron", {}, {"inputs": {}}, "has no default"),
        ("python", {}, {"inputs": {"wort": ""}}, 'Did you mean "word"'),
        ("systemd", {}, {"schedule": "0 0 L * *"}, "pipeloom serve"),
        ("systemd", {}, {"schedule": "often"}, "not a cron line"),
        ("github", {}, {"schedule": "* * * * *"}, "every 5 minutes"),
    ],
)
def test_what_a_target_cannot_do_is_refused(hostile, target, about, terms, message):
    with pytest.raises(pipeloom.InvalidFlow, match=message):
        export(replace(pipeloom.load(hostile), **about), target, Terms(**{"inputs": {"word": ""}, **terms}))


@posix
def test_systemd_accepts_the_units_and_reads_hostile_text_as_text(hostile, tmp_path):
    service = exported(hostile, "systemd", tmp_path / "out", inputs={"word": '$HOME %h\n"\\'})
    assert call(program("systemd-analyze"), "verify", service, service.with_suffix(".timer")) == ""
    read = call(program("systemd-analyze"), "verify", service, env={**os.environ, "SYSTEMD_LOG_LEVEL": "debug"})
    (line,) = [each for each in read.splitlines() if "Command Line:" in each]
    assert r'"--input=word=\$\$HOME %h\n\"\\"' in line


@pytest.mark.parametrize("seed", range(12))
def test_a_schedule_means_the_same_to_cron_and_systemd(seed):
    choices = (
        ["0", "*/20", "5/25", "1,2,3,40"],
        ["*", "7", "9-17/4"],
        ["*", "*/2", "1,15"],
        ["*", "feb-apr"],
        ["*", "mon-fri", "5-7", "*/3"],
    )
    flow = Flow(schedule=" ".join(map(random.Random(seed).choice, choices)), timezone="Asia/Tokyo")
    start, expected = datetime.now(UTC), list(times_of(flow, 40))
    plain = list(times_of(replace(flow, schedule=cron_line(flow)), 41))
    assert set(expected[1:]) <= set(plain)
    command = (program("systemd-analyze"), "calendar", "--iterations=41", f"--base-time=@{int(start.timestamp())}")
    said = call(*command, *calendar_lines(flow), env={**os.environ, "TZ": "UTC"})
    times = {datetime.fromisoformat(f"{each}Z") for each in re.findall(r"\w{3} (\d{4}-\S+ \S+) UTC", said)}
    assert sorted(each for each in times if each >= expected[0])[:40] == expected


@posix
def test_the_workflow_runs_with_hostile_text(hostile, tmp_path):
    path = exported(hostile, "github", tmp_path / "repo/.github/workflows/feed.yml", inputs={"word": HOSTILE})
    assert "secrets.X }}" in path.read_text("utf-8") and "${{ secrets.X" not in path.read_text("utf-8")
    jobs = yaml.safe_load(path.read_text("utf-8"))["jobs"]
    step = next(step for step in jobs["run"]["steps"] if step.get("id") == "flow")
    tools = {**os.environ, "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    call("bash", "-ec", step["run"], cwd=tmp_path / "repo" / step["working-directory"], env=tools)
    assert gave_hostile(tmp_path / "repo/_site") and not list(tmp_path.rglob("pwned")) and "publish" in jobs


def test_actionlint_accepts_the_workflows(hostile, sender, tmp_path):
    weekly = replace(pipeloom.load(hostile), schedule="@weekly", timezone="Europe/Lisbon")
    write_export(export(weekly, "github", Terms(tmp_path, inputs={"word": HOSTILE})))
    exported(sender, "github", tmp_path, source="git+https://code.example/pipeloom")
    assert (tmp_path / "alert/requirements.txt").read_text() == "git+https://code.example/pipeloom\n"
    # With shellcheck at hand it remarks that $(...) and a backslash do nothing in single quotes, which is the point.
    call(program("actionlint"), "-ignore", "SC1003|SC2016", *tmp_path.glob(".github/workflows/*.yml"))


@pytest.mark.parametrize(
    ("node", "libraries"),
    [
        (("browser", {"source": "https://shop.example/"}), ["playwright"]),
        (("read_sql", {"database": "mariadb://db.example/shop", "query": "SELECT 1"}), ["pymysql"]),
        (("read_sql", {"database": template("{{ secrets.DB }}"), "query": "SELECT 1"}), ["psycopg", "pymysql"]),
        ("items", []),
    ],
)
def test_a_container_installs_the_optional_parts_that_its_flow_needs(node, libraries, write, tmp_path):
    dockerfile = exported(write("a.flow.json", text_of(a=node)), "docker", tmp_path / "image")
    lines = (tmp_path / "image" / "a" / "requirements.txt").read_text().splitlines()
    assert [re.match(r"\w+", line)[0] for line in lines[1:]] == libraries
    assert ("chromium" in dockerfile.read_text()) == ("playwright" in libraries)


def test_the_dockerfile_parses_and_its_own_pipeloom_runs_the_flow(hostile, tmp_path):
    hostile.write_text(json.dumps(json.loads(hostile.read_text()) | {"schedule": ""}))
    parsed = DockerfileParser(str(exported(hostile, "docker", tmp_path / "image", inputs={"word": HOSTILE}).parent))
    steps = {step["instruction"]: step["value"] for step in parsed.structure}
    assert (parsed.baseimage, steps["USER"], steps["VOLUME"]) == ("python:3.12-slim", "pipeloom", "/state")
    app = tmp_path / "image" / steps["COPY"].split()[1]
    wheel = app / (app / "requirements.txt").read_text().strip()
    ZipFile(wheel).extractall(site := tmp_path / "site")
    code = "import pipeloom.cli.main as m, pipeloom.nodes as n; print(n.__file__); m.main()"
    command = (sys.executable, "-c", code, *json.loads(parsed.cmd), "-o", tmp_path / "out/result.json")
    assert call(*command, cwd=app, env={**os.environ, "PYTHONPATH": str(site)}).startswith(str(site))
    assert gave_hostile(tmp_path / "out")
