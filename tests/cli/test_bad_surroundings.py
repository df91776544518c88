"""Whatever the network or the disk does, the run ends, and the old output and state stand."""

import json
import os
import socket
import ssl
import struct
import sys

import pytest
import trustme

from tests.flows import pipeloom_command, rss, text_of
from tests.loopback import Site

WHOLE = rss("a", "b").encode()
START = b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n" + WHOLE[:-16]


def stall(request):
    request.handler.server.closing.wait()


def drip(request):
    request.handler.wfile.write(START)
    while not request.handler.server.closing.wait(0.05):
        request.handler.wfile.write(b" ")


def reset(request):
    request.handler.wfile.write(START)
    request.handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    request.handler.connection.close()
    request.handler.close_connection = True


def replying(*reply):
    return lambda request: request.reply(*reply)


class Watch:
    """A flow of a source and Only New, which has written the item "a" to its file."""

    def __init__(self, web, folder, type="read_xml"):
        self.web, self.type, self.flow, self.out = web, type, folder / "a.flow.json", folder / "out" / "new.jsonl"
        self.url = web.page("/feed", rss("a"))
        assert self.run().returncode == 0 and self.titles == ["a"]

    def run(self, url=None, timeout=30, **options):
        url = url or self.url
        source = {"sources": [url]} if self.type == "fetch_feed" else {"source": url, "path": "item"}
        read = (self.type, {**source, "timeout": timeout, "http": {"retries": 0}})
        self.flow.write_text(text_of(["read new"], read=read, new="only_new"))
        return pipeloom_command("run", self.flow, "--trust", "-o", self.out, **options)

    @property
    def titles(self):
        return [json.loads(line)["title"] for line in self.out.read_text().splitlines()]

    def stands_after(self, done, cause):
        assert done.returncode == 1 and cause in done.stderr
        assert (self.titles, os.listdir(self.out.parent)) == (["a"], [self.out.name])

    def catches_up(self):
        self.web.page("/feed", WHOLE, headers={"Content-Type": "image/png; charset=utf-16"})
        assert self.run().returncode == 0 and self.titles == ["b"]


def test_a_bad_network_changes_nothing(web, tmp_path):
    watch = Watch(web, tmp_path)
    for answer, cause in [
        (stall, "timed out"),
        (drip, "timed out"),
        (reset, "broke off"),
        (replying("", 302, {"Location": "/feed"}), "redirect"),
        (replying("", 304), "304"),
        (replying(WHOLE, 404), "404"),
        (replying("", 429, {"Retry-After": 3600}), "429"),
        (replying(WHOLE, 500), "500"),
        (replying("<html><p>Log in to use this network"), "item"),
        (replying(""), "empty"),
    ]:
        url = web.route("/feed", answer) + "?unseen" * (cause == "304")
        watch.stands_after(watch.run(url, timeout=0.5 if cause == "timed out" else 30), cause)
    context, secure = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Site()
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    with secure:
        watch.stands_after(watch.run(secure.page("/", WHOLE).replace("http", "https")), "certificate is not valid")
    watch.catches_up()


def test_a_feed_that_fails_gives_nothing_twice_and_loses_nothing(web, tmp_path):
    watch = Watch(web, tmp_path, "fetch_feed")
    web.route("/feed", reset)
    done = watch.run()
    assert (done.returncode, watch.titles) == (3, []) and "broke off" in done.stderr
    watch.catches_up()


@pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's limits on a process")
def test_a_full_disk_or_a_read_only_folder_changes_nothing(web, tmp_path):
    import ctypes
    import resource

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    def bound_by_permissions():
        ctypes.CDLL(None).prctl(24, 1)  # PR_CAPBSET_DROP of CAP_DAC_OVERRIDE, by which root writes anywhere

    watch = Watch(web, tmp_path)
    web.page("/feed", rss("a", "b", "c" * 600_000))
    watch.stands_after(watch.run(preexec_fn=little_room), "Cannot write")
    done = pipeloom_command("run", watch.flow, "--trust", "-f", "jsonl", "-o", "/dev/full")
    watch.stands_after(done, "No space left")
    watch.out.parent.chmod(0o555)
    watch.stands_after(watch.run(preexec_fn=bound_by_permissions), "Permission denied")
    watch.out.parent.chmod(0o755)
    watch.catches_up()


@pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's limits on a process")
def test_a_disk_with_room_for_the_output_but_not_the_state_loses_nothing(write, tmp_path):
    import resource

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, 900_000))

    def run(*options, **surroundings):
        return pipeloom_command("run", flow, *options, **surroundings)

    write("rows.txt", "".join(f"{number}\n" for number in range(20_000)))
    flow = write("a.flow.json", text_of(["rows new"], rows=("read_lines", {"source": "rows.txt"}), new="only_new"))
    assert run(preexec_fn=little_room).returncode == 1
    done = run("-o", tmp_path / "out.jsonl", preexec_fn=little_room)
    assert done.returncode == 3 and "will come again" in done.stderr
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == len(run().items) == 20_000
