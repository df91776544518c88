"""Conditional requests, last good copies and the cache behind them."""

import json
import os
import time

import pytest

from pipeloom.engine.addresses import Named
from pipeloom.engine.errors import PipeloomError, TrustNeeded, Unreachable
from pipeloom.engine.services.files import Files
from pipeloom.engine.services.http.request import HttpOptions, Request
from pipeloom.engine.services.sources import Sources


def parse(document):
    try:
        return json.loads(document.body)
    except ValueError:
        raise PipeloomError("this is not JSON") from None


def stored(home):
    return [path for path in home.rglob("*") if path.is_file()]


@pytest.fixture
def sources(http, store):
    return Sources(http, Files(http.permit), store)


def test_a_local_file_is_loaded_or_opened(sources, write):
    path = Named(write("a.json", "[1]"))
    assert sources.load(path, lambda document: (document.address, document.body)) == (path, b"[1]")
    with sources.open(path) as stream:
        assert (stream.seek(1), stream.read()) == (1, b"1]")


@pytest.mark.parametrize(("given", "asked"), [("ETag", "If-None-Match"), ("Last-Modified", "If-Modified-Since")])
def test_an_unchanged_source_is_not_downloaded_again(web, sources, given, asked):
    url = web.route("/", lambda r: r.reply("", 304) if r.headers[asked] else r.reply("[1]", 200, {given: '"é"'}))
    assert [sources.load(url, parse), sources.load(url, parse)] == [[1], [1]]
    assert [request.headers[asked] for request in web.requests] == [None, '"é"']


def test_not_modified_from_a_new_redirect_target_is_not_believed(web, sources):
    web.page("/a", "[1]", headers={"ETag": "1"})
    web.route("/b", lambda r: r.reply("", 304) if r.headers["If-None-Match"] else r.reply("[2]"))
    assert [sources.load(web.page("/", "", 302, {"Location": to}), parse) for to in ("/a", "/b")] == [[1], [2]]


@pytest.mark.parametrize(("body", "status", "cause"), [("", 404, "404 Not Found"), ("<html>", 200, "not JSON")])
def test_a_failing_source_gives_its_last_good_copy_and_its_age(web, sources, home, body, status, cause):
    url, told = web.page("/", "[1]"), []
    sources.load(url, parse)
    os.utime(*stored(home), (time.time() - 3.5 * 3600,) * 2)
    web.page("/", body, status)
    assert [sources.load(url, parse, on_stale=told.append) for _ in range(2)] == [[1], [1]]
    assert told[1].endswith(f"{cause}; using the copy from 3 hours ago")
    with pytest.raises(PipeloomError, match=cause):
        sources.load(url, parse)


def test_previews_and_reuse_ask_only_once(web, sources, http, store):
    url, preview = web.page("/", "[1]"), Sources(http, Files(http.permit), store, prefer_cache=True)
    assert [preview.load(url, parse), preview.load(url, parse), sources.load(url, parse, reuse=True)] == [[1]] * 3
    with preview.open(url) as stream:
        assert stream.read() == b"[1]"
    assert len(web.requests) == 1


def test_an_opened_reply_is_stored_only_if_it_could_be_read(web, sources, home):
    with pytest.raises(ValueError, match="Expecting"), sources.open(web.page("/", "<html>")) as stream:
        json.load(stream)
    assert not stored(home)
    with sources.open(web.page("/", "[1]")) as stream:
        json.load(stream)
    assert stored(home)


def test_replies_are_not_shared_between_credentials_or_bodies(web, sources):
    url = web.route("/", lambda r: r.reply(str(len(web.requests))))
    options = [HttpOptions(), HttpOptions(user="a"), HttpOptions(user="a", password="b"), HttpOptions({"X-Key": "k"})]
    requests = [*(Request(options=each) for each in options), Request("POST", b"1"), Request("POST", b"2")]
    assert [sources.load(url, parse, request, reuse=True) for request in requests * 2] == [1, 2, 3, 4, 5, 6] * 2


def test_no_secret_is_stored_in_clear(web, sources, home):
    url = web.page("/?key=hunter2", "[1]", headers={"Link": "</?key=hunter2&page=2>"})
    request = Request(options=HttpOptions({"X-Key": "hunter2"}, "desk", "hunter2"))
    first = sources.load(url, lambda document: document, request)
    assert [b"hunter2" in path.read_bytes() for path in stored(home)] == [False]
    assert sources.load(url, lambda document: document, request, reuse=True) == first


def test_a_private_hosts_reply_does_not_reach_a_flow_that_may_not_go_there(web, sources, make_http, store):
    url, http = web.page("/", "[1]"), make_http(trusted=False)
    sources.load(url, parse)
    stranger = Sources(http, Files(http.permit), store, prefer_cache=True)
    with pytest.raises(TrustNeeded):
        stranger.load(url, parse, on_stale=print)
    with pytest.raises(TrustNeeded), stranger.open(url):
        pass


def test_a_copy_that_is_cut_anywhere_is_not_used(web, sources, home):
    url = web.page("/", "12345")
    sources.load(url, parse)
    (path,) = stored(home)
    whole = path.read_bytes()
    web.page("/", "", 404)
    for size in [*range(0, len(whole), 17), len(whole) - 1]:
        path.write_bytes(whole[:size])
        with pytest.raises(Unreachable):
            sources.load(url, parse, reuse=True)


def test_a_cache_that_cannot_be_written_costs_nothing(web, sources, home):
    (home / "cache").write_text("in the way")
    assert sources.load(web.page("/", "[1]"), parse) == [1]


def test_the_oldest_copies_make_room(web, sources, store, home, monkeypatch):
    monkeypatch.setenv("PIPELOOM_CACHE_MEGABYTES", "0.035")
    urls = [web.page(f"/{number}", "1" + " " * 10_000) for number in range(6)]
    for url in urls:
        for path in stored(home):
            os.utime(path, (path.stat().st_mtime - 60,) * 2)
        sources.load(url, parse)
    store.close()
    assert len(stored(home)) == 3
    for url in urls[3:]:
        sources.load(url, parse, reuse=True)
    assert len(web.requests) == 6
