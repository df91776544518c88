"""Listening: waitress, set up for many readers."""

import logging
import socket
from typing import Any
from wsgiref.types import WSGIApplication

from waitress.channel import HTTPChannel
from waitress.server import BaseWSGIServer, create_server
from waitress.task import ErrorTask, WSGITask

from pipeloom.engine.errors import InvalidFlow, PipeloomError, Problem
from pipeloom.engine.limits import Limit
from pipeloom.service.serving.caching import READERS_WAITING
from pipeloom.service.serving.launching import POSTS_AT_ONCE
from pipeloom.service.serving.site import SAFETY_HEADERS

# Some threads are always free for what is cached, however many wait for slow flows.
THREADS = READERS_WAITING + POSTS_AT_ONCE + 8
LONGEST_HEAD = 32_768
MOST_UNSENT = 1_000_000
CLIENT_SECONDS = Limit("CLIENT_SECONDS", 30)


class _Refusal(ErrorTask):
    """A reply that waitress makes itself, as to a body that is too large."""

    def execute(self) -> None:
        self.response_headers = [*self.response_headers, *SAFETY_HEADERS]
        super().execute()


class _Answering(WSGITask):
    def service(self) -> None:
        """For a client that asks ahead and does not read, waitress would hold the thread until it does. The client's
        other requests are dropped instead, and HTTP has it ask those again."""
        super().service()
        if len(self.channel.requests) > 1 and self.channel.total_outbufs_len > MOST_UNSENT:
            self.close_on_finish = True


class _Channel(HTTPChannel):
    """One connection. Waitress gives it up when it is not being served and its `last_activity` is too long ago."""

    task_class, error_task_class = _Answering, _Refusal
    _request_began = 0.0

    def received(self, data: bytes) -> bool:
        """Only a request's first bytes count as activity, or a client could drip the rest for ever."""
        self.last_activity = self._request_began = self._request_began or self.last_activity
        return super().received(data)

    def service(self) -> None:
        self._request_began = 0.0
        super().service()

    def writable(self) -> bool:
        """Waitress would put off closing until it can write, which is never if the client does not read."""
        if self.will_close:
            self.handle_close()
            return False
        return super().writable()


def address_for(host: str) -> str:
    """The one address to listen on. Of a name's several, IPv4 is the one that every client tries."""
    try:
        found = socket.getaddrinfo(host or None, 0, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
    except (OSError, UnicodeError):
        raise InvalidFlow(Problem(f'"{host}" is not an address of this machine. Try 127.0.0.1.')) from None
    return str(min(found, key=lambda each: each[0] != socket.AF_INET)[4][0])


def listen(site: WSGIApplication, address: str, port: int, largest_body: int) -> tuple[BaseWSGIServer, str]:
    """The server, which answers once it is `run`, and its URL."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise PipeloomError(f"cannot listen on {address}, port {port}: {cause}. Try another --port.") from None
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server: Any = create_server(
        site,
        sockets=[listener],
        threads=THREADS,
        ident="Pipeloom",
        connection_limit=500,
        cleanup_interval=1,
        asyncore_use_poll=True,
        max_request_header_size=LONGEST_HEAD,
        max_request_body_size=largest_body + 1,
    )
    server.channel_class = _Channel
    server.adj.channel_timeout = CLIENT_SECONDS.value  # as an argument, it would be cut to a whole number
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return server, f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
