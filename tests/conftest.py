"""Fixtures that every folder of tests shares."""

import os
import signal
import socket
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# A shell starts a background job with Ctrl-C ignored, and every command that a test runs would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keep every test's state, caches and trust apart from the user's and from each other's."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("PIPELOOM_HOME", str(folder))
    return folder


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Real feeds and pages are full of real addresses, none of which a test may ask for."""
    resolve, strangers = socket.getaddrinfo, []

    def guarded(host, *rest, **options):
        name = host.decode() if isinstance(host, bytes) else host or "localhost"
        asks_nobody = options.get("flags", 0) & socket.AI_NUMERICHOST
        if not (asks_nobody or name in ("localhost", "::1") or name.startswith("127.")):
            strangers.append(name)
            raise socket.gaierror(socket.EAI_NONAME, name)
        return resolve(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    yield
    assert not strangers


@pytest.fixture
def web():
    """A real HTTP server on loopback."""
    from tests.loopback import Site

    with Site() as site:
        yield site


@pytest.fixture
def write(tmp_path):
    """Write a file into the test's folder and give its path."""

    def write(name, content):
        path = Path(tmp_path, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
