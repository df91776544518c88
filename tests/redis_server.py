"""A real Redis in a scratch folder, reached by a socket there. Import the fixtures that a test module needs."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import redis

from pipeloom.engine.services.store import open_store


def until(condition, seconds=60):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, "waited in vain"
        time.sleep(0.01)
    return result


def _answers(socket):
    """The socket's file is there a moment before the server listens on it."""
    try:
        with redis.Redis(unix_socket_path=str(socket), retry=None) as client:
            return client.ping()
    except redis.ConnectionError:
        return False


@contextmanager
def running_redis(folder):
    if not (program := shutil.which("redis-server") or shutil.which("valkey-server")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("redis-server is not installed")
    socket = Path(folder, "socket")
    options = ["--port", "0", "--unixsocket", socket, "--save", "", "--appendonly", "yes", "--dir", folder]
    with subprocess.Popen([program, *options], stdout=subprocess.DEVNULL) as server:
        try:
            until(lambda: _answers(socket))
            yield f"unix://{socket}?lease=3"
        finally:
            server.terminate()


@pytest.fixture
def redis_folder():
    # A socket's path has to be short.
    with tempfile.TemporaryDirectory() as folder:
        yield folder


@pytest.fixture
def redis_url(redis_folder):
    with running_redis(redis_folder) as url:
        yield url


@pytest.fixture(params=["sqlite", "redis"])
def url(request):
    """What `--queue` takes, for each kind of store."""
    return request.getfixturevalue("redis_url") if request.param == "redis" else ""


@pytest.fixture
def store(url):
    with closing(open_store(url)) as store:
        yield store
