"""A POST to `pipeloom serve` runs a flow on its JSON."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.flows import pipeloom_command
from tests.serving import Client, eventually, flow_text, serving, titled

SAVE = ("write_file", {"path": "got.json"})


def bearer(path, *options):
    return {"Authorization": f"Bearer {pipeloom_command('token', path, *options).stdout.strip()}"}


@pytest.mark.parametrize("start", [{"event": "incoming"}, {"first": ("limit", {"count": 5})}])
def test_a_post_with_the_flows_token_feeds_its_json_in(write, tmp_path, start):
    path, got = write("hook.flow.json", flow_text(**start, save=SAVE, out="output")), tmp_path / "got.json"
    other = write("other.flow.json", flow_text(news=titled("a"), out="output"))
    token = bearer(path)
    with serving(tmp_path, "--trust") as server:
        for headers in ({}, bearer(other)):
            assert server.post("hook", json={"n": 1}, headers=headers).status_code == 401
        for body in (b"{", b"\xff", b"[" * 100_000):
            assert server.post("hook", data=body, headers=token).status_code == 400
        assert not got.exists()
        reply = server.post("hook", json=[{"n": 1}, 2], headers=token)
        assert reply.json() == {"outcome": "done", "received": 2, "items": 2}
        assert json.loads(got.read_text()) == [{"n": 1}, {"value": 2}]
        assert server.get("hook.json").status_code == 503
        renewed = bearer(path, "--renew")["Authorization"].split()[1]
        assert server.post("hook", json={}, headers=token).status_code == 401
        assert server.post(f"hook.json?access_token={renewed}", json={"n": 3}).ok
        assert json.loads(got.read_text()) == [{"n": 3}]


def test_posted_items_that_a_flow_keeps_make_a_feed(write, tmp_path):
    token = bearer(write("log.flow.json", flow_text(event="incoming", keep="keep_last", out="output")))
    with serving(tmp_path) as server:
        assert server.titles("log.json") == []
        for title in ("a", "b"):
            server.post("log", json={"title": title}, headers=token)
        assert server.titles("log.json") == ["b", "a"]


def test_posted_items_that_are_kept_are_served_though_readers_do_not_run_the_flow(write, tmp_path):
    token = bearer(write("log.flow.json", flow_text(event="incoming", new="only_new", keep="keep_last", out="output")))
    with serving(tmp_path) as server:
        for title in ("a", "b", "a"):
            server.post("log", json={"title": title}, headers=token)
        assert server.titles("log.json") == ["b", "a"]


def test_a_post_runs_a_flow_that_takes_no_items_and_tells_no_internals(write, tmp_path):
    token = bearer(
        write("new.flow.json", flow_text(news=("fetch_json", {"source": "a.json"}), new="only_new", out="output"))
    )
    with serving(tmp_path) as server:
        failed = server.post("new", headers=token)
        assert (failed.status_code, "a.json" in failed.text) == (500, False)
        write("a.json", '[{"title": "a"}]')
        assert server.post("new", headers=token).ok
        assert server.titles("new.json") == server.titles("new.json") == ["a"]


def test_a_flow_with_an_open_input_can_be_trusted_for_good(write, tmp_path):
    path = write("hook.flow.json", flow_text(first=("limit", {"count": 5}), save=SAVE, out="output"))
    assert pipeloom_command("trust", path).returncode == 0
    with serving(tmp_path) as server:
        assert server.post("hook", json={"n": 1}, headers=bearer(path)).ok


def test_a_body_past_the_limit_is_refused_even_if_its_length_is_not_told(write, tmp_path):
    path = write("hook.flow.json", flow_text(event="incoming", save=SAVE))
    token, body = bearer(path), json.dumps({"text": "a" * 2000}).encode()
    with serving(tmp_path, "--trust", "--body-megabytes", 0.001) as server:
        with closing(HTTPConnection(urlsplit(server.url).netloc)) as connection:
            chunks = b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
            connection.request("POST", "/hook", chunks, {**token, "Transfer-Encoding": "chunked"})
            assert connection.getresponse().status == 413
        assert not (tmp_path / "got.json").exists()
        assert server.post("hook", json={"text": "a"}, headers=token).ok


def test_a_post_beyond_those_that_run_at_once_is_told_to_come_back(write, tmp_path, web):
    path = write("hook.flow.json", flow_text(event="incoming", ask=("fetch_json", {"source": web.url + "/"})))
    token, answered = bearer(path), threading.Event()
    web.route("/", lambda request: answered.wait(60) and request.reply("[1]"))
    with serving(tmp_path, "--trust") as server, ThreadPoolExecutor(16) as senders:

        def post():
            with Client(server.url) as client:
                return client.post("hook", json={}, headers=token).status_code

        waiting = [senders.submit(post) for _ in range(16)]
        eventually(lambda: len(web.requests) == 16)
        refusal = post()
        answered.set()
        assert (refusal, {each.result() for each in waiting}, post()) == (503, {200}, 200)
