"""Connections for requests, opened only to addresses that were checked, and cut when their time is up.

This module loads requests, so it is imported on first use.
"""

import os
import socket
import ssl
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from requests import PreparedRequest
from requests.adapters import HTTPAdapter
from requests.utils import DEFAULT_CA_BUNDLE_PATH
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.util import create_urllib3_context

from pipeloom.engine.addresses import is_private
from pipeloom.engine.services.http.deadline import GLANCE, Deadline
from pipeloom.engine.services.http.failure import Failure

KEPT_HOSTS = 64
"""How many hosts keep idle connections. With a few each, that stays below the usual limit on open files."""


@dataclass
class Attempt:
    """What the connection, which urllib3 makes out of our sight, must know of the request that it serves."""

    deadline: Deadline
    on_private: Callable[[str], None]
    """Told the name of a private host before it is contacted; raises to refuse."""
    before_sending: Callable[[], None]
    sent: bool = False


ATTEMPT: ContextVar[Attempt] = ContextVar("attempt")


def resolve(host: str, port: int | None, deadline: Deadline) -> list[Any]:
    """What getaddrinfo gives. It has no time-out, so a name is looked up on a thread that can be left behind."""
    with suppress(socket.gaierror):
        return socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)
    found: Future[list[Any]] = Future()

    def look_up() -> None:
        try:
            found.set_result(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        except OSError as error:
            found.set_exception(error)

    threading.Thread(target=look_up, name="pipeloom-dns", daemon=True).start()
    while not wait([found], GLANCE).done:
        deadline.left()
    return found.result()


def any_private(addresses: list[Any]) -> bool:
    return any(is_private(address[0]) for *_, address in addresses)


class _Connection(HTTPConnection):
    def _new_conn(self) -> socket.socket:
        attempt = ATTEMPT.get()
        host = self._dns_host.strip("[]")
        # The addresses that are checked are the ones connected to: a second look-up could give others.
        addresses = resolve(host, self.port, attempt.deadline)
        if any_private(addresses):
            attempt.on_private(host)
        while len(addresses) > 1:
            with suppress(OSError):
                # An address that swallows packets must leave time for the others.
                return _connect(addresses.pop(0), attempt.deadline, share=0.25)
        return _connect(addresses[0], attempt.deadline, share=1)

    def request(self, *args: Any, **kwargs: Any) -> None:
        attempt = ATTEMPT.get()
        if self.sock is None:
            self.connect()
        else:
            attempt.deadline.guard(self.sock)
        attempt.before_sending()
        attempt.sent = True
        super().request(*args, **kwargs)


def _connect(found: Any, deadline: Deadline, share: float) -> socket.socket:
    family, kind, protocol, _, address = found
    connection = socket.socket(family, kind, protocol)
    try:
        deadline.guard(connection)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.settimeout(deadline.left() * share)
        connection.connect(address)
        connection.settimeout(deadline.left())
    except BaseException:
        connection.close()
        raise
    return connection


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecurePool(HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


POOLS = {"http": _Pool, "https": _SecurePool}


class Adapter(HTTPAdapter):
    def __init__(self, per_host: int) -> None:
        super().__init__(pool_connections=KEPT_HOSTS, pool_maxsize=per_host)
        self.poolmanager.pool_classes_by_scheme = POOLS
        self._lock = threading.Lock()
        self._tls: ssl.SSLContext | None = None

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        if proxy.startswith("https:"):
            options["proxy_ssl_context"] = self._tls_context()
        with self._lock:
            manager = super().proxy_manager_for(proxy, **options)
            manager.pool_classes_by_scheme = POOLS
        return manager

    def build_connection_pool_key_attributes(self, request: PreparedRequest, verify: Any, cert: Any = None) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        return host, {**pool, "ssl_context": self._tls_context()} if host["scheme"] == "https" else pool

    def cert_verify(self, conn: Any, url: str, verify: Any, cert: Any) -> None:
        """The shared TLS context verifies. Left to itself, requests reads the CA bundle for every connection."""

    def _tls_context(self) -> ssl.SSLContext:
        with self._lock:
            if self._tls is None:
                chosen = map(os.environ.get, ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"))
                bundle = next(filter(None, chosen), DEFAULT_CA_BUNDLE_PATH)
                context = create_urllib3_context()
                try:
                    context.load_verify_locations(*((None, bundle) if os.path.isdir(bundle) else (bundle, None)))
                except OSError as error:
                    raise Failure(f"the CA bundle {bundle} cannot be read ({error.strerror})") from error
                self._tls = context
            return self._tls
