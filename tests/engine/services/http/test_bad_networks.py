"""Servers that stall, drip, break off, overflow or ask for patience."""

import gzip
import random
import socket
import struct
import threading
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from pipeloom.engine.errors import Cancelled, Unreachable
from pipeloom.engine.services.http.client import PER_HOST
from pipeloom.engine.services.http.request import HttpOptions, Request

ONCE = Request(options=HttpOptions(retries=0))
GZIP = {"Content-Encoding": "gzip"}
OK = b"HTTP/1.1 200 OK\r\n"


def raw(site, start, drip=b"", reset=False):
    """Send these very bytes, then `drip` for ever, or hang up."""

    def answer(request):
        request.handler.close_connection = True
        request.handler.wfile.write(start)
        while drip and not site.closing.wait(0.02):
            request.handler.wfile.write(drip)
        if reset:
            request.handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            request.handler.connection.close()

    return site.route("/raw", answer)


def in_turn(site, *statuses, headers=None):
    left = list(statuses)
    return site.route("/turns", lambda r: r.reply("busy", left.pop(0), headers) if left else r.reply("ok"))


def test_a_silent_host_is_asked_once(web, http):
    url = web.silence("/")
    with pytest.raises(Unreachable) as raised:
        http.send(url, Request(timeout=0.3, options=HttpOptions(retries=10)))
    assert str(raised.value) == f"{url}: timed out, with no complete answer in 0.3 s"
    assert len(web.requests) <= 1


@pytest.mark.parametrize(
    ("start", "drip"),
    [
        (OK + b"X-Slow: ", b"x"),
        (OK + b"Content-Length: 999999\r\n\r\n", b"x"),
        (OK + b"\r\n", b"x"),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n", b"1\r\nx\r\n"),
        (b"", b"HTTP/1.1 100 Continue\r\n\r\n"),
    ],
)
def test_a_drip_ends_at_the_time_out(web, http, start, drip):
    http.send(web.page("/", "so that the connection is a used one"))
    with pytest.raises(Unreachable, match="timed out"):
        http.send(raw(web, start, drip), Request(timeout=0.2))


def test_a_stalled_handshake_ends_at_the_time_out(http):
    with socket.create_server(("127.0.0.1", 0)) as server, pytest.raises(Unreachable, match="timed out"):
        http.send(f"https://127.0.0.1:{server.getsockname()[1]}/", Request(timeout=0.3))


def test_a_name_that_is_unknown_or_never_resolves_is_reported(web, http, monkeypatch):
    def look_up(host, *_, flags=0, **__):
        if host == "slow.example" and not flags:
            web.closing.wait()
        raise socket.gaierror(socket.EAI_NONAME, "unknown")

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    with pytest.raises(Unreachable, match="no host of that name"):
        http.send("http://gone.example/")
    with pytest.raises(Unreachable, match="timed out"):
        http.send("http://slow.example/", Request(timeout=0.1))


def test_a_refused_connection_is_named(http):
    with socket.socket() as deaf, pytest.raises(Unreachable, match="connection was refused"):
        deaf.bind(("127.0.0.1", 0))
        http.send(f"http://127.0.0.1:{deaf.getsockname()[1]}/", ONCE)


@pytest.mark.parametrize(
    ("start", "reset", "cause"),
    [
        (OK + b"Content-Length: 100\r\n\r\nhalf", False, "cut short"),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n", False, "cut short"),
        (OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(b"words" * 99, mtime=0)[:-9], False, "cut short"),
        (OK + b"Content-Encoding: gzip\r\n\r\nplain words", False, "compression is damaged"),
        (OK + b"Content-Length: 100\r\n\r\nhalf", True, "broke off"),
        (OK + b"Content-Ty", False, "cut short"),
        (b"", False, "broke off"),
        (b"220 mail server ready\r\n", False, "not valid HTTP"),
    ],
)
def test_a_broken_reply_is_never_taken_for_a_whole_one(web, http, start, reset, cause):
    with pytest.raises(Unreachable, match=cause):
        http.send(raw(web, start, reset=reset), ONCE)


def test_any_gzip_body_reads_back(web, http):
    chance = random.Random(1)
    for _ in range(20):
        parts = [chance.randbytes(chance.choice([0, 1, 90_000])) * chance.choice([1, 5]) for _ in range(3)]
        parts.append(bytes(chance.choice([0, 2**20, 2**20 + 1, 3_000_000])))
        body = b"".join(gzip.compress(part, 1) for part in parts) + chance.choice([b"", b"\n"])
        assert http.send(web.page("/", body, headers=GZIP)).body == b"".join(parts)


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_the_size_limit_holds_after_decompression_in_little_memory(web, http, encoding, compress):
    url = web.page("/", compress(bytes(50_000_000), 1), headers={"Content-Encoding": encoding})
    http.send(web.page("/imports", ""))
    tracemalloc.start()
    try:
        with pytest.raises(Unreachable, match="larger than 1 MB; raise max_megabytes"):
            http.send(url, Request(options=HttpOptions(max_megabytes=1)))
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def test_a_reply_announced_as_too_large_is_refused_unread(web, http):
    with pytest.raises(Unreachable, match="larger than 100 MB"):
        http.send(raw(web, OK + b"Content-Length: 100000001\r\n\r\n", b"x"))


def test_the_endless_body_of_a_redirect_is_not_read(web, http):
    web.page("/end", "ok")
    assert http.send(raw(web, b"HTTP/1.1 302 Found\r\nLocation: /end\r\n\r\n", b"x")).body == b"ok"


@pytest.mark.parametrize(
    ("method", "status", "attempts"),
    [("GET", 404, 1), ("GET", 304, 1), ("GET", 500, 2), ("POST", 500, 1), ("POST", 503, 1), ("POST", 429, 2)],
)
def test_a_bad_status_is_retried_only_where_that_is_safe_and_may_help(web, http, method, status, attempts):
    with pytest.raises(Unreachable, match=f"the server answered {status} [A-Z]"):
        http.send(web.page("/", "", status), Request(method, options=HttpOptions(retries=1)))
    assert len(web.requests) == attempts


def test_a_post_that_got_no_answer_is_not_repeated(web, http):
    with pytest.raises(Unreachable, match="broke off"):
        http.send(raw(web, b""), Request("POST", b"data"))
    assert len(web.requests) == 1


def test_case_21_no_thread_asks_a_host_during_its_pause(web, http):
    with pytest.raises(Unreachable, match="429"):
        http.send(in_turn(web, 429, headers={"Retry-After": 1}), ONCE)
    with ThreadPoolExecutor(8) as pool:
        assert {reply.body for reply in pool.map(http.send, [web.page("/other", "ok")] * 8)} == {b"ok"}
    assert min(request.time for request in web.requests[1:]) >= web.requests[0].time + 1


def test_case_21_a_request_is_repeated_after_the_pause(web, http):
    assert http.send(in_turn(web, 429, headers={"Retry-After": 1})).body == b"ok"
    assert web.requests[1].time >= web.requests[0].time + 1


@pytest.mark.parametrize("pause", ["3600", "3600.5", "Fri, 31 Dec 2100 23:59:59 GMT"])
def test_a_pause_beyond_the_time_out_is_not_waited_for(web, http, pause):
    with pytest.raises(Unreachable, match="asks for a pause"):
        http.send(in_turn(web, 503, headers={"Retry-After": pause}))
    assert len(web.requests) == 1


def test_an_unreadable_pause_is_passed_over(web, http):
    assert http.send(in_turn(web, 503, headers={"Retry-After": "soon"})).body == b"ok"


def test_a_host_gets_a_few_requests_at_a_time_and_queueing_uses_up_no_time(web, http):
    full, release = threading.Barrier(PER_HOST + 1), threading.Event()
    slow = web.route("/slow", lambda r: (full.wait(), release.wait(), r.reply("slow")))
    with ThreadPoolExecutor(PER_HOST + 1) as pool:
        for _ in range(PER_HOST):
            pool.submit(http.send, slow)
        full.wait()
        last = pool.submit(http.send, web.page("/quick", "quick"), Request(timeout=2))
        release.wait(2.1)
        arrived = len(web.requests)
        release.set()
        assert (arrived, last.result().body) == (PER_HOST, b"quick")


@pytest.mark.parametrize("answer", ["none", "pause"])
def test_cancelling_ends_every_wait(web, http, cancelled, answer):
    arrived = threading.Event()

    def stall(request):
        if answer == "pause":
            request.reply("", 429, {"Retry-After": 500})
        arrived.set()
        web.closing.wait()

    with ThreadPoolExecutor(PER_HOST + 2) as pool:
        calls = [pool.submit(http.send, web.route("/", stall), Request(timeout=900)) for _ in range(PER_HOST + 2)]
        arrived.wait()
        cancelled.set()
        assert {type(call.exception()) for call in calls} == {Cancelled}


def test_a_compression_that_cannot_be_read_is_not_passed_on_as_the_body(web, http):
    with pytest.raises(Unreachable, match="compress"):
        http.send(web.page("/", b"\xff\xffabc", headers={"Content-Encoding": "br"}))
