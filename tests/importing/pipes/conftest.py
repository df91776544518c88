"""Saved pages and old pipes are full of real addresses, none of which a test may ask for."""

import socket

import pytest


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    resolve, strangers = socket.getaddrinfo, []

    def guarded(host, *rest, **options):
        if host != "127.0.0.1":
            strangers.append(host)
            raise socket.gaierror(host)
        return resolve(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    yield
    assert not strangers
