import os
import random
import signal
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime
from decimal import Decimal

import pytest

import pipeloom
from pipeloom import Run, RunFailed
from pipeloom import nodes as n
from pipeloom.engine.errors import InvalidFlow, TrustNeeded
from tests.flows import command, pipeloom_command, template, text_of

ROWS = n.items([{"n": 1}, {"n": 2}])
VALUE = template("{{ v }}")
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs sh")


def test_python_changes_only_its_copy():
    original = {"tags": ["a"], "feed": {"title": "A"}}
    code = "def f(item):\n  item['tags'].append(values['tag']); item['feed'].clear()\n  return item"
    assert list(n.items([original]) | n.python(code, {"tag": "b"})) == [{"tags": ["a", "b"], "feed": {}}]
    assert original == {"tags": ["a"], "feed": {"title": "A"}}


@pytest.mark.parametrize(
    ("flow", "expected"),
    [
        (n.python("def f(item): return item['n'] > 1"), [2]),
        (n.python("def f(item):\n  for item['n'] in (7, 8): yield item") | n.sort([{"field": "n"}]), [7, 7, 8, 8]),
        (n.python_stream("def f(items): return reversed(list(items))"), [2, 1]),
        (n.javascript("const transform = item => item.n > 1"), [2]),
        (n.javascript("let sum = 0; const transform = item => [item, {n: sum += item.n}]"), [1, 1, 2, 3]),
    ],
)
def test_a_function_may_keep_drop_or_multiply(flow, expected):
    assert [item["n"] for item in ROWS | flow] == expected


@pytest.mark.parametrize(
    ("flow", "message"),
    [
        (n.python("def f(item):\n  return ("), "python.code: line 2"),
        (n.python("def f(item):\n  item['n'] = 1"), "never returns"),
        (n.python("def f(item):\n\n  return item['x']"), "item 1: line 3: KeyError"),
        (n.python("def f(item):\n  return exit(3)"), "line 2: SystemExit"),
        (n.python("def f(item): return 'x'"), "must return an item"),
        (n.python_stream("def f(items):\n  yield {}\n  1 / 0"), "line 3: ZeroDivisionError"),
        (n.assert_count(5) | n.python_stream(), "^assert_count: expected"),
        (n.javascript("function transform(item) {\n\n  return item.a.b }"), "line 3: TypeError"),
        (n.javascript("\nlet ("), "line 2: SyntaxError"),
        (n.javascript("function other() {}"), "function named transform"),
        (n.javascript("async function transform(item) { return item }"), "must not be async"),
        (n.javascript("function transform() { try { for (;;); } catch {} }", seconds=0.05), "more than 0.05 s"),
        (n.javascript("function transform() { for (let a = [];;) a.push({a}) }", megabytes=4), "more than 4 MB"),
        (n.javascript("function transform() { return transform() + 1 }"), "call stack"),
    ],
)
def test_errors_say_where_and_what(flow, message):
    with pytest.raises((InvalidFlow, RunFailed), match=message):
        list(ROWS | flow)


def test_prints_never_reach_the_items(write):
    code = "import sys\nprint('one')\ndef f(item):\n  sys.stdout.write('two')\n  return item"
    flow = text_of(
        ["a py js"],
        a=("items", {"items": [{"n": 1}]}),
        py=("python", {"code": code}),
        js=("javascript", {"code": "const transform = item => console.log('three', item) ?? item"}),
    )
    done = pipeloom_command("run", write("f.flow.json", flow), "--trust")
    assert (done.stdout, done.stderr) == ('{"n":1}\n', 'one\ntwothree {"n":1}\n')


@pytest.mark.parametrize("options", [[], pytest.param(["-f", "jsonl", "-o", "/dev/stdout"], marks=posix)])
def test_nor_does_the_output_of_a_program_that_the_code_starts(options, write):
    code = "import subprocess, sys\ndef f(item): return bool(subprocess.run([sys.executable, '-c', 'print(7)']))"
    flow = text_of(["a py"], a=("items", {"items": [{"n": 1}, {"n": 2}]}), py=("python", {"code": code}))
    done = pipeloom_command("run", write("f.flow.json", flow), "--trust", *options)
    assert (done.stdout, done.stderr) == ('{"n":1}\n{"n":2}\n', "7\n7\n")


def test_javascript_gives_back_what_it_did_not_change():
    item = {"at": datetime(2026, 1, 2, tzinfo=UTC), "id": 2**63 + 1, "deep": [{"price": Decimal("1.10"), "x": 2.0}]}
    [result] = n.items([item]) | n.javascript("const transform = item => ({...item, copy: item.id})")
    assert repr(result) == repr(item | {"copy": str(2**63 + 1)})


def test_javascript_has_no_way_out():
    code = "const transform = () => ['std', 'os', 'require', 'fetch', 'process'].filter(name => name in globalThis)"
    assert [item["found"] for item in ROWS | n.javascript(code, to="found")] == [[], []]


def test_javascript_works_in_a_parallel_loop():
    body = n.items(template("{{ range(1500) | list }}")) | n.javascript("const transform = item => true")
    assert list(ROWS | n.loop(body) | n.count()) == [{"count": 3000}]


def test_trust_shows_the_exact_text(write):
    flow = text_of(
        ["py js sh"],
        py=("python_stream", {"code": "def f(items): return []"}),
        js=("javascript", {"code": "const transform = i => i"}),
        sh=("shell", {"command": ["rm", "a b", "", VALUE], "stdin": "yes"}),
    )
    with pytest.raises(TrustNeeded) as refusal:
        pipeloom.run(write("f.flow.json", flow))
    assert str(refusal.value).splitlines()[1:4] == [
        "  - py: run this code: def f(items): return []",
        "  - js: run this code: const transform = i => i",
        "  - sh: run the command rm 'a b' '' '{{ v }}' (with stdin: yes)",
    ]


@posix
def test_a_command_runs_alone_in_the_flows_folder_but_not_in_a_dry_run(write):
    path = write("sub/f.flow.json", text_of(sh=("shell", {"command": ["sh", "-c", "touch ran; ls"]})))
    list(pipeloom.run(path, trust=True, dry_run=True))
    assert not path.with_name("ran").exists()
    assert list(pipeloom.run(path, trust=True)) == [{"stdout": "f.flow.json\nran"}]


@posix
def test_any_value_stays_one_argument():
    chance = random.Random(1)
    pieces = ["'", '"', " ", "$(echo x)", "`echo x`", ";", "-n", "*", "é", "{{ 1 }}", "\\", "<b>"]
    items = [{"v": "".join(chance.choices(pieces, k=4))} for _ in range(25)]
    results = n.items(items) | n.shell(["sh", "-c", 'printf %s "$1"', "--", VALUE])
    assert list(results) == [item | {"stdout": item["v"]} for item in items]


@pytest.mark.parametrize(
    "arguments",
    [
        VALUE,
        [VALUE],
        [n.input("program", default="ls")],
        ["env", "A=1", VALUE],
        ["timeout", "5", VALUE],
        ["sh", "-c", template("echo {{ v }}")],
        ["sh", "-c", "--", VALUE],
        ["/bin/bash", "-o", "pipefail", "-ec", VALUE],
        ["env", "sh", "-c", VALUE],
        ["find", ".", "-exec", "sh", "-c", VALUE, ";"],
        ["python3.12", template("-cprint({{ v }})")],
        ["perl", "-e", "1;", "-e", VALUE],
        ["awk", "-F", ",", template("/{{ v }}/")],
        ["cmd.exe", "/c", "echo", VALUE],
    ],
)
def test_data_is_never_the_program_or_its_script(arguments):
    with pytest.raises(InvalidFlow, match=r"from data|as code"):
        Run(n.items([{"v": "x"}]) | n.shell(arguments), trust=True)


def test_data_is_never_a_script_on_stdin():
    with pytest.raises(InvalidFlow, match="as code"):
        Run(n.items([{"v": "x"}]) | n.shell(["sh"], stdin=VALUE), trust=True)


@pytest.mark.parametrize(
    "arguments", [["grep", "-e", VALUE], ["python", "tool.py", VALUE], ["sed", "s/a/b/", VALUE], ["env", "cat", VALUE]]
)
def test_data_may_follow_a_program_or_script(arguments):
    assert list(Run(n.items([{"v": "x"}]) | n.shell(arguments), trust=True, dry_run=True)) == [{"v": "x"}]


@posix
def test_data_is_never_an_option():
    dash = n.items([{"v": "--version"}])
    with pytest.raises(RunFailed, match=r"command\.1: .*taken for an option"):
        list(dash | n.shell(["echo", VALUE]))
    assert next(iter(dash | n.shell(["echo", template("--x={{ v }}")])))["stdout"] == "--x=--version"


@posix
def test_a_failing_command_is_the_items_failure():
    picky = n.shell(
        ["sh", "-c", 'test "$0" = 2 || { echo not two >&2; exit 4; }', template("{{ n }}")], on_error="skip"
    )
    run = Run(ROWS | picky, trust=True)
    assert list(run) == [{"n": 2, "stdout": ""}]
    assert [str(each) for each in run.problems] == ["shell: item 1: sh ended with exit code 4: not two (skipped)"]
    with pytest.raises(RunFailed, match=r"no program.*its own part"):
        list(n.shell("ls -l"))


@posix
def test_a_command_gets_only_named_secrets_and_shows_none(monkeypatch):
    monkeypatch.setenv("PIPELOOM_SECRET_A", "first-secret")
    flow = n.shell(["sh", "-c", 'echo "$PIPELOOM_SECRET_A/$0"', template("{{ secrets.A }}")])
    assert list(flow) == [{"stdout": "/[secret]"}]


@posix
@pytest.mark.parametrize("ending", ["timeout", "signal"])
def test_nothing_that_a_command_started_outlives_it(write, tmp_path, ending):
    os.mkfifo(tmp_path / "alive")
    script = "exec 3>alive; sleep 100 & echo up >&3; wait"
    body = {"nodes": {"sh": {"type": "shell", "settings": {"command": ["sh", "-c", script]}}}}
    body["nodes"]["sh"]["settings"]["timeout"] = 1.5 if ending == "timeout" else 100
    path = write("f.flow.json", text_of(["a b"], a=("items", {"items": [1]}), b=("loop", {"flow": body})))
    with subprocess.Popen(command("run", path, "--trust"), stderr=subprocess.PIPE) as process:
        with (tmp_path / "alive").open() as alive:
            start = time.monotonic()
            alive.readline()
            if ending == "signal":
                process.send_signal(signal.SIGTERM)
            assert alive.read() == ""  # ends when the last process that holds it does
        assert time.monotonic() - start < 90
        assert process.wait() == (1 if ending == "timeout" else 130)


@posix
def test_nor_does_a_command_outlive_a_run_that_is_stopped_just_as_it_starts(monkeypatch):
    started, start = [], subprocess.Popen

    def interrupted(*arguments, **options):
        started.append(start(*arguments, **options))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)
        time.sleep(0.1)
        return started[0]

    monkeypatch.setattr("pipeloom.nodes.machinery.code.commands.subprocess.Popen", interrupted)
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            list(n.shell(["sleep", "30"]))
    finally:
        signal.signal(signal.SIGTERM, usual)
    with started[0] as process:
        assert process.wait() == -signal.SIGKILL


@posix
def test_ctrl_c_does_not_wait_for_javascript(write):
    code = "function transform(item) { while (item.n == 2); console.log('begun'); return item }"
    rows, script = ("items", {"items": [{"n": 1}, {"n": 2}]}), ("javascript", {"code": code, "seconds": 600})
    path = write("f.flow.json", text_of(["a b"], a=rows, b=script))
    with subprocess.Popen(
        command("run", path, "--trust"), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        try:
            assert process.stderr.readline() == b"begun\n"
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()


@pytest.mark.parametrize("code", ["function transform(item) { item.x = 1 }", "const transform = item => { x: 1 }"])
def test_javascript_that_never_returns_is_refused(code):
    with pytest.raises(RunFailed, match="never returns"):
        list(n.items([{}]) | n.javascript(code))
