import json
import os
import signal
import subprocess
import time

import pytest

from tests.flows import command, pipeloom_command, rss, template, text_of

ROWS = ("items", {"items": [{"title": "Café", "n": 1}, {"title": "b", "n": 2}]})
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and pseudo-terminals")


@pytest.fixture
def simple(write):
    top = ("input", {"kind": "number", "default": 5})
    return write(
        "a.flow.json", text_of(["rows few out", "top few.count"], rows=ROWS, top=top, few="limit", out="output")
    )


def test_items_go_to_a_pipe_as_json_lines(simple):
    done = pipeloom_command("run", simple, "-i", "top=1")
    assert (done.returncode, done.items, done.stderr) == (0, [{"title": "Café", "n": 1}], "")


def test_the_format_follows_the_extension_unless_named(simple, tmp_path):
    assert pipeloom_command("run", simple, "-o", tmp_path / "out.csv").stdout == ""
    assert (tmp_path / "out.csv").read_text("utf-8-sig").splitlines() == ["title,n", "Café,1", "b,2"]
    pipeloom_command("run", simple, "-o", tmp_path / "out.csv", "-f", "json")
    assert len(json.loads((tmp_path / "out.csv").read_bytes())) == 2


def test_a_flow_can_be_standard_input_a_python_file_or_an_example(simple, write):
    assert len(pipeloom_command("run", "-", input=simple.read_text()).items) == 2
    write("a.xml", rss("a"))
    script = write("mine.py", "from pipeloom import nodes as n\nflow = n.fetch_feed(['a.xml']) | n.count()\n")
    assert pipeloom_command("run", script).items == [{"count": 1}]
    example = pipeloom_command("run", "news-digest")
    assert (example.returncode, example.stderr) == (0, "")
    assert example.items


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-i", "top"], "is not NAME=VALUE"),
        (["-i", "tip=1"], 'Did you mean "top"?'),
        (["-i", "top=x"], "must be a number"),
        (["--node", "fw"], 'Did you mean "few"?'),
        (["-o", "out.doc"], "-f"),
        (["--workers", "0"], "--workers"),
    ],
)
def test_wrong_usage_is_exit_2(simple, arguments, message, tmp_path):
    done = pipeloom_command("run", simple, *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_failed_run_is_exit_1_and_keeps_the_old_file(write, tmp_path):
    flow = write(
        "a.flow.json", text_of(["rows keep"], rows=ROWS, keep=("filter", {"rules": [{"field": "titel", "value": "a"}]}))
    )
    old = write("out/old.json", "old")
    done = pipeloom_command("run", flow, "-o", old)
    assert done.returncode == 1
    assert done.stderr == 'error: keep.rules.0.field: no item has the field "titel". Did you mean "title"?\n'
    assert [path.read_text() for path in old.parent.iterdir()] == ["old"]


def test_case_20_one_bad_source(web, write):
    sources = [web.page("/good", rss("a")), web.silence("/silent"), web.page("/page", "<html><p>No feed</p></html>")]
    flow = write("a.flow.json", text_of(feeds=("fetch_feed", {"sources": sources, "timeout": 2})))
    done = pipeloom_command("run", flow, "--trust")
    assert (done.returncode, [item["title"] for item in done.items]) == (3, ["a"])
    assert "/silent" in done.stderr
    assert "/page" in done.stderr


def test_trust_is_asked_for_given_and_taken_back(write, tmp_path):
    flow = write("a.flow.json", text_of(["rows save"], rows=ROWS, save=("write_file", {"path": "out.json"})))
    refused = pipeloom_command("run", flow)
    assert refused.returncode == 2
    assert f"save: write {tmp_path / 'out.json'}" in refused.stderr
    assert pipeloom_command("trust", flow).returncode == 0
    assert "would run for 2 items" in pipeloom_command("run", flow, "--dry-run").stderr
    assert not (tmp_path / "out.json").exists()
    assert pipeloom_command("run", flow).returncode == 0
    assert (tmp_path / "out.json").exists()
    pipeloom_command("trust", flow, "--revoke")
    assert pipeloom_command("run", flow).returncode == 2


def test_messages_go_where_the_log_options_say(simple, tmp_path):
    log = tmp_path / "run.log"
    done = pipeloom_command("run", simple, "--log-file", log, "--log-level", "debug", "--log-format", "json")
    assert done.stderr == ""
    assert any(json.loads(line)["message"].startswith("few: 2 in, 2 out") for line in log.read_text().splitlines())


def test_fetched_text_cannot_steer_the_terminal(write):
    rows = ("items", {"items": [{"title": "\x1b[2J", "n": "x"}]})
    bad = ("set_fields", {"fields": [{"name": "m", "value": template("{{ n + 1 }}")}]})
    done = pipeloom_command("run", write("a.flow.json", text_of(["rows bad"], rows=rows, bad=bad)))
    assert "[2J" in done.stderr
    assert "\x1b" not in done.stderr


@posix
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_ends_a_stuck_run_and_leaves_no_file(stop, web, write, tmp_path):
    feeds = ("fetch_feed", {"sources": [web.silence("/a"), web.silence("/b")], "timeout": 600})
    arguments = command("run", write("a.flow.json", text_of(feeds=feeds)), "--trust", "-o", tmp_path / "out.json")
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        while len(web.requests) < 2:
            time.sleep(0.01)
        process.send_signal(stop)
        assert (process.wait(30), process.stderr.read()) == (130, "Stopped.\n")
    assert [path.name for path in tmp_path.iterdir()] == ["a.flow.json"]


@posix
def test_a_terminal_gets_a_prompt_progress_and_a_table(web, write):
    import pty

    shown = bytearray()

    def answer_once_progress_shows(request):
        while b"feed 0" not in shown:
            time.sleep(0.01)
        request.reply(rss("Headline"))

    flow = write("a.flow.json", text_of(feed=("fetch_feed", {"sources": [web.route("/", answer_once_progress_shows)]})))
    ours, theirs = pty.openpty()
    with subprocess.Popen(command("run", flow), stdin=theirs, stdout=theirs, stderr=theirs) as process:
        for awaited, typed in ((b"Trust it?", b"y\n"), (b"Headline", b"")):
            while awaited not in shown:
                shown += os.read(ours, 4096)
            os.write(ours, typed)
        assert process.wait() == 0
    os.close(ours)
    os.close(theirs)
    assert b"reach the private address 127.0.0.1" in shown
    assert b'{"' not in shown
    assert pipeloom_command("run", flow).returncode == 0


ENDLESS = "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c) SELECT count(*) FROM c"


@posix
@pytest.mark.parametrize(
    "busy",
    [
        ("read_sql", {"database": "a.db", "query": ENDLESS}),
        ("run_sql", {"database": "a.db", "statement": f"CREATE TABLE t AS {ENDLESS}"}),
        ("shell", {"command": ["sleep", "600"]}),
    ],
    ids=lambda busy: busy[0],
)
def test_ctrl_c_ends_a_busy_node(busy, web, write):
    write("a.db", "")
    first = ("http_request", {"url": web.page("/", "")})
    flow = write("a.flow.json", text_of(["first busy.after"], first=first, busy=busy))
    options = {"stderr": subprocess.PIPE}
    with subprocess.Popen(command("run", flow, "--trust"), **options) as process:
        try:
            while not web.requests and process.poll() is None:
                time.sleep(0.01)
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            assert (process.wait(30), process.stderr.read()) == (130, b"Stopped.\n")
        finally:
            process.kill()


def test_what_a_python_file_prints_stays_out_of_the_items(write):
    done = pipeloom_command("run", write("a.py", "from pipeloom import nodes as n\nprint('hi')\nflow = n.items([1])"))
    assert (done.items, done.stderr) == ([{"value": 1}], "hi\n")


def test_an_export_never_replaces_the_flow(simple):
    before = simple.read_bytes()
    done = pipeloom_command("export", simple, "--to", "python", "-o", simple, "--force")
    assert (done.returncode, simple.read_bytes()) == (2, before)
