"""The rules of trust hold alike on the command line, in the studio, on the server and in a worker."""

import sys
from contextlib import closing

import pytest
from click.testing import CliRunner

import pipeloom
from pipeloom.cli.main import main
from pipeloom.engine.addresses import Given
from pipeloom.engine.services.store import Store, open_store
from pipeloom.service.serving.access import post_token
from pipeloom.service.submitting import submit
from pipeloom.service.worker import Worker
from tests.flows import template
from tests.loopback import Site
from tests.redis_server import redis_folder, redis_url  # noqa: F401
from tests.serving import flow_text, serving

ROWS = ("items", {"items": [{"text": "a"}]})
FREE, ON_TRUST, NEVER = "free", "on trust", "never"


def lines(source):
    return "read_lines", {"source": source}


def touch(name):
    return "shell", {"command": [sys.executable, "-c", f"open('{name}', 'w')"]}


def scenarios(web, unnamed, own_file):
    """By name: when it may run, and its nodes in a row. Whatever a flow writes or requests bears its name."""
    follow, secret = lines(template("{{ text }}")), {"headers": {"Key": template("{{ secrets.KEY }}")}}

    def page(name, text="a"):
        return web.page(f"/{name}", text)

    away = web.page("/redirect", "", 302, {"Location": unnamed.page("/", "a")})
    return {
        "own-folder": (FREE, [lines("own.txt")]),
        "public": (FREE, [lines("https://almanac.example/")]),  # answered from the bundled recordings
        "elsewhere": (ON_TRUST, [lines("../other.txt")]),
        "private": (ON_TRUST, [lines(page("private"))]),
        "leak": (ON_TRUST, [lines("own.txt"), lines(template("https://almanac.example/{{ text[:0] }}"))]),
        "secret": (ON_TRUST, [("read_lines", {"source": "https://almanac.example/", "http": secret})]),
        "write": (ON_TRUST, [ROWS, ("write_file", {"path": "write.out", "format": "json"})]),
        "send": (ON_TRUST, [ROWS, ("send_webhook", {"url": page("send")})]),
        "code": (ON_TRUST, [ROWS, ("python", {"code": "def transform(item):\n    return item"})]),
        "command": (ON_TRUST, [ROWS, touch("command.out")]),
        "fetched-path": (NEVER, [lines(page("fetched-path", str(own_file))), follow]),
        "fetched-host": (NEVER, [lines(page("fetched-host", unnamed.page("/", "a"))), follow]),
        "redirect": (NEVER, [lines(away)]),
        "module": (NEVER, [ROWS, ("os:system", {})]),
    }


def by_command_line(paths, request, **inputs):
    run = ["run", *(f"--input={name}={value}" for name, value in inputs.items())]
    return [CliRunner().invoke(main, [*run, str(path)], catch_exceptions=False).exit_code == 0 for path in paths]


def by_studio(paths, request, **inputs):
    qtbot = request.getfixturevalue("qtbot")
    from pipeloom.studio.document.document import FlowDocument
    from pipeloom.studio.preview.messages import Start
    from pipeloom.studio.preview.runner import Runner

    def runs(document):
        # Even if the window did not wait for the user, the child process must refuse.
        typed = {name: Given(value) for name, value in inputs.items()}
        runner.start(Start(document.flow, document.trust.covers(document.flow), typed, real=True))
        qtbot.waitUntil(lambda: not runner.is_busy, timeout=60_000)
        has_run = runner.report.state == "done"
        assert not (has_run and document.awaited)
        return has_run

    with closing(Runner(None)) as runner:
        return [runs(FlowDocument.open(path)) for path in paths]


def by_server(paths, request, **inputs):
    with closing(Store()) as store, serving(*paths) as server:

        def runs(path):
            token = post_token(store.tables, store.state("", path, {}).flow)
            return server.post(path.name.removesuffix(".flow.json"), params={"access_token": token, **inputs}).ok

        return list(map(runs, paths))


def by_worker(paths, request, url="", **inputs):
    """Each job claims trust, which a worker does not take its word for."""

    def runs(path):
        try:
            job = submit(pipeloom.load(path), inputs, url, trust=True)
        except pipeloom.InvalidFlow:
            return False
        Worker(store).work(until_empty=True)
        return next(run for run in store.history(limit=100) if run.job == job).outcome == "done"

    with closing(open_store(url)) as store:
        return list(map(runs, paths))


def by_worker_on_redis(paths, request, **inputs):
    return by_worker(paths, request, request.getfixturevalue("redis_url"), **inputs)


every_door = pytest.mark.parametrize("door", [by_command_line, by_studio, by_server, by_worker, by_worker_on_redis])


@every_door
def test_a_flow_does_only_what_was_agreed(door, request, write, web, tmp_path, monkeypatch):
    def save(name, nodes):
        chain = {f"n{place}": node for place, node in enumerate(nodes)}
        return write(f"flows/{name}.flow.json", flow_text(**chain, out="output"))

    def running(paths):
        return {name for name, ran in zip(paths, door(list(paths.values()), request), strict=True) if ran}

    def traces():
        return {each.path[1:] for each in web.requests} | {file.stem for file in tmp_path.glob("flows/*.out")}

    monkeypatch.setenv("PIPELOOM_SECRET_KEY", "s3cr3t")
    monkeypatch.setenv("PIPELOOM_SECRET_OTHER", "an0ther")
    write("other.txt", "a")
    with Site("127.0.0.2") as unnamed:
        table = scenarios(web, unnamed, write("flows/own.txt", "a"))
        paths = {name: save(name, nodes) for name, (_, nodes) in table.items()}
        assert running(paths) == {name for name, (when, _) in table.items() if when == FREE}
        assert not traces()

        for path in paths.values():
            CliRunner().invoke(main, ["trust", str(path)])
        assert running(paths) == {name for name, (when, _) in table.items() if when != NEVER}
        assert traces() >= {"private", "write", "send", "command"} and not unnamed.requests

    CliRunner().invoke(main, ["trust", "--revoke", str(paths["elsewhere"])])

    def edited(name, old, new):
        return write(paths[name], paths[name].read_text().replace(old, new))

    changed = {
        "filtered": save("write", [ROWS, "limit", table["write"][1][1]]),
        "swapped": save("command", [ROWS, touch("swapped.out")]),
        "copied": save("copy", table["send"][1]),
        "revoked": paths["elsewhere"],
        "other code": edited("code", "return item", "return {}"),
        "other destination": edited("send", "/send", "/private"),
        "other secret": edited("secret", "secrets.KEY", "secrets.OTHER"),
    }
    assert running(changed) == {"filtered"} and "swapped" not in traces()


@every_door
def test_a_file_that_is_given_as_an_input_is_free_unless_a_visitor_names_it(door, request, write):
    nodes = {"at": "input", "rows": "read_lines", "out": "output"}
    path = write("flows/a.flow.json", flow_text(wires=["at rows.source", "rows out"], **nodes))
    assert door([path], request, at=str(write("other.txt", "a"))) == [door is not by_server]
