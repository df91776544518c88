import json

import pytest

from tests.flows import pipeloom_command

BOLD = ("-a", "<b>", "-d", "</b>")


def test_standard_input_gives_json_as_pluck_writes_it():
    done = pipeloom_command("pluck", "-a", "{{ ", "-d", " }}", input="{{a}} {{ é<&> }}")
    assert (done.returncode, done.stdout, done.stderr) == (0, '{\n    "0": "é\\u003c\\u0026\\u003e"\n}\n', "")


def test_nothing_captured_prints_no_json():
    assert pipeloom_command("pluck", *BOLD, input="none").stdout == "\n"


def test_a_url_as_text(web):
    url = web.page("/", "<b>a</b> From <b><i>b</i></b><b>c</b> End <b>d</b>")
    done = pipeloom_command("pluck", "-u", url, "-a", "From", *BOLD, "-p", 1, "--finisher", "End", "-s", "-t")
    assert done.stdout == "b\n\nc\n"


def test_a_file_with_several_queries(write, tmp_path):
    write(
        "q.toml", '[[pluck]]\nname="z"\nactivators=["("]\ndeactivator=")"\n[[pluck]]\nactivators=["["]\ndeactivator="]"'
    )
    write("a.txt", "(a)(b)")
    done = pipeloom_command("pluck", "-f", "a.txt", "-c", "q.toml", cwd=tmp_path)
    assert list(json.loads(done.stdout).items()) == [("1", ""), ("z", ["a", "b"])]


def test_an_overlong_capture_is_named_and_the_rest_is_given():
    done = pipeloom_command("pluck", *BOLD, "--max-megabytes", 0.001, input=f"<b>{'x' * 1001}</b><b>a</b>")
    assert (done.returncode, json.loads(done.stdout)) == (3, {"0": "a"})
    assert "1,001 bytes" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (("-a", "x"), 2, "give -a and -d"),
        (("-c", "q.toml"), 2, "q.toml: this is not valid"),
        (("-f", "no", *BOLD), 1, "no such file"),
    ],
)
def test_mistakes_are_named(write, tmp_path, arguments, code, message):
    write("q.toml", "[[pluck")
    done = pipeloom_command("pluck", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (code, "")
    assert message in done.stderr
