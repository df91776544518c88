"""Services with a permit for the tests' own loopback servers, and no proxy from the environment."""

import os
import threading

import pytest

from pipeloom.engine.services.http.client import HttpClient
from pipeloom.engine.services.store import Store
from pipeloom.engine.trust.permit import Permit
from tests.loopback import Site


@pytest.fixture(autouse=True)
def no_system_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def cancelled():
    return threading.Event()


@pytest.fixture
def make_http(tmp_path, cancelled):
    made = []

    def make(*hosts, trusted=True):
        made.append(HttpClient(Permit(trusted=trusted, folder=tmp_path, hosts=frozenset(hosts)), cancelled))
        return made[-1]

    yield make
    for http in made:
        http.close()


@pytest.fixture
def http(make_http):
    return make_http("127.0.0.1", "localhost")


@pytest.fixture
def other():
    """A second server."""
    with Site() as site:
        yield site


@pytest.fixture
def store():
    store = Store()
    yield store
    store.close()
