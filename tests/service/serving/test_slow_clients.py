"""No client keeps a connection to `pipeloom serve` by being slow."""

import socket
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.serving import eventually, flow_text, serving, titled

POST = b"POST /news HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100000\r\n"
DRIPS = [
    (b"GET /news.rss HTTP/1.1\r\nHost: localhost\r\nX-More: ", b"a"),
    (POST + b"\r\n", b" "),
    (POST + b"Expect: 100-continue\r\n\r\n", b" "),
    (b"", b"\r\n\r\n"),
]


@pytest.fixture(autouse=True)
def short_limit(monkeypatch):
    monkeypatch.setenv("PIPELOOM_CLIENT_SECONDS", "1")


@contextmanager
def connected(server, start):
    with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=60) as connection:
        connection.sendall(start)
        yield connection


def is_closed(connection, drop):
    try:
        connection.sendall(drop)
    except ConnectionError:
        return True
    return False


@pytest.mark.parametrize(("start", "drop"), DRIPS, ids=["head", "body", "awaited body", "blank lines"])
def test_a_request_that_drips_loses_its_connection(write, tmp_path, start, drop):
    write("news.flow.json", flow_text(news=titled("a"), out="output"))
    with serving(tmp_path) as server, connected(server, start) as connection:
        eventually(lambda: is_closed(connection, drop))
        assert server.titles("news.json") == ["a"]


def test_a_client_that_does_not_take_its_reply_loses_its_connection(write, tmp_path):
    write("news.flow.json", flow_text(news=titled("a" * 12_000_000), out="output"))
    request = b"GET /news.json HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with serving(tmp_path) as server, connected(server, request) as connection:
        eventually(lambda: is_closed(connection, b"\r\n"))


def test_neither_a_slow_run_nor_earlier_requests_count_against_a_client(write, tmp_path, web):
    slow = web.route("/", lambda request: (time.sleep(2.5), request.reply('[{"title": "a"}]')))
    write("slow.flow.json", flow_text(news=("fetch_json", {"source": slow}), out="output"))
    with serving(tmp_path, "--trust") as server, closing(HTTPConnection(urlsplit(server.url).netloc)) as connection:
        for _ in range(30):
            connection.request("GET", "/slow.json")
            assert b'"a"' in connection.getresponse().read()
            time.sleep(0.05)


def test_a_client_that_asks_ahead_and_takes_no_reply_loses_its_connection(write, tmp_path):
    write("news.flow.json", flow_text(news=titled("a" * 1_000_000), out="output"))
    request = b"GET /news.json HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with serving(tmp_path) as server, connected(server, request * 100) as connection:
        eventually(lambda: is_closed(connection, b"\r\n"))


def test_a_client_that_asks_ahead_and_reads_gets_every_reply(write, tmp_path):
    write("news.flow.json", flow_text(news=titled("a"), out="output"))
    head = b"GET /news.json HTTP/1.1\r\nHost: localhost\r\n"
    asked = (head + b"\r\n") * 99 + head + b"Connection: close\r\n\r\n"
    with serving(tmp_path) as server, connected(server, asked) as connection, connection.makefile("rb") as replies:
        assert replies.read().count(b"HTTP/1.1 200 OK") == 100
