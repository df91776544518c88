"""A real `pipeloom serve` on a free loopback port."""

import json
import subprocess
import time
from contextlib import contextmanager

import requests

from tests.flows import command, data_of


class Client(requests.Session):
    """Takes addresses relative to the server's."""

    def __init__(self, url):
        super().__init__()
        self.url, self.trust_env = url, False

    def request(self, method, path, **options):
        return super().request(method, self.url + path, timeout=60, **options)

    def titles(self, path):
        reply = self.get(path)
        assert reply.status_code == 200, reply.text
        return [item["title"] for item in reply.json()]


@contextmanager
def serving(*arguments):
    """Gives a client. After the block, its `log` is what the server wrote to stderr."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command("serve", "--port", 0, *arguments), **pipes) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:"), process.stderr.read()
            with Client(url) as client:
                yield client
        finally:
            process.terminate()
            log = process.communicate()[1]
    client.log = log
    assert "Traceback" not in log, log


def flow_text(keys=None, wires=None, **nodes):
    """The nodes in a chain unless `wires` are given, with more `keys` of the flow."""
    return json.dumps(data_of(wires or [" ".join(nodes)], **nodes) | (keys or {}))


def titled(*titles):
    return "items", {"items": [{"title": title, "link": f"https://a.example/{n}"} for n, title in enumerate(titles)]}


def eventually(check):
    give_up = time.monotonic() + 60
    while not (value := check()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.05)
    return value
