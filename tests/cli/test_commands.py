import json

import pytest

from tests.flows import pipeloom_command, text_of


def test_check_reports_every_problem_and_runs_nothing(write, web):
    feed = ("fetch_feed", {"sources": [web.url]})
    good = pipeloom_command("check", write("good.flow.json", text_of(["a out"], a=feed, out="output", spare="merge")))
    assert good.returncode == 0
    assert "warning: spare: is wired to nothing" in good.stderr
    assert "reach the private address" in good.stderr
    bad = pipeloom_command("check", write("bad.flow.json", text_of(["a b c"], a=feed, b="limt", c="sort")))
    assert (bad.returncode, bad.stderr.count("error: ")) == (2, 2)
    assert not web.requests


def test_nodes_lists_and_explains():
    assert "limit" in [each["type"] for each in json.loads(pipeloom_command("nodes", "--json").stdout)]
    assert "Keep the first items" in pipeloom_command("nodes").stdout
    assert "How many items to keep [whole number; 10]" in pipeloom_command("nodes", "limit").stdout
    wrong = pipeloom_command("nodes", "limt")
    assert wrong.returncode == 2
    assert 'Did you mean "limit"?' in wrong.stderr


def test_secrets_are_set_listed_and_deleted(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyrings.alt.file.PlaintextKeyring")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert pipeloom_command("secret", "set", "TOKEN", input="hunter2\n").returncode == 0
    assert pipeloom_command("secret", "list").stdout == "TOKEN\n"
    assert pipeloom_command("secret", "delete", "TOKEN").returncode == 0
    assert pipeloom_command("secret", "list").stdout == ""


def test_without_a_keyring_the_message_says_what_to_do(monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    done = pipeloom_command("secret", "set", "TOKEN", input="hunter2\n")
    assert done.returncode == 1
    assert "PIPELOOM_SECRET_TOKEN" in done.stderr


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        ("rnu word-count", 'Did you mean "run"?'),
        ("word-count", "Try `pipeloom run word-count`"),
        ("run zzz", "The examples are: api-to-table"),
        ("run .", "is a folder"),
        ("run http://127.0.0.1:1/feed", "put it in a flow's node"),
        ("run list.opml", "`pipeloom import` converts"),
        ("run topic-watch topic=otters", "-i NAME=VALUE"),
        ("run topic-watch --topic otters", "-i NAME=VALUE"),
        ("run word-count out.csv", "name the output with -o"),
        ("run a -o a.flow.json", "would replace the flow's own file"),
        ("check a list.opml word-count", "Errors are in: list.opml\n"),
        ("nodes feed", "fetch_feed"),
        ("submit a --at tomorrow", 'such as "2027-03-01 09:00"'),
    ],
)
def test_a_likely_slip_gets_advice_and_changes_nothing(write, tmp_path, slip, advice):
    write("list.opml", "<opml/>")
    flow = write("a.flow.json", text := text_of(rows="items"))
    done = pipeloom_command(*slip.split(), cwd=tmp_path)
    assert (done.returncode, flow.read_text()) == (2, text)
    assert advice in done.stderr


def test_help_is_also_a_command_and_cuts_no_summary_short():
    assert pipeloom_command("help", "run").stdout == pipeloom_command("run", "--help").stdout
    commands = pipeloom_command("help").stdout.partition("Commands:")[2]
    assert "serve" in commands and "..." not in commands
