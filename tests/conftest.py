"""Fixtures that every folder of tests shares."""

import os
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keep every test's state, caches and trust apart from the user's and from each other's."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("PIPELOOM_HOME", str(folder))
    return folder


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
