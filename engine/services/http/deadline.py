"""The time that one request has left, enforced even on a read that is blocked or fed a byte at a time."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from pipeloom.engine.errors import Cancelled

if TYPE_CHECKING:
    import socket

GLANCE = 0.05
"""Seconds between two looks at the clock and at `cancelled`, for waits that neither can interrupt."""


class Deadline:
    def __init__(self, seconds: float, cancelled: threading.Event) -> None:
        self._end = time.monotonic() + min(seconds, 1e6)  # sockets refuse an endless time-out
        self._cancelled = cancelled
        self._socket: socket.socket | None = None
        self._lock = threading.Lock()

    def left(self) -> float:
        """The seconds left; raises TimeoutError when there are none, or Cancelled."""
        if self._cancelled.is_set():
            raise Cancelled
        if (seconds := self._end - time.monotonic()) <= 0:
            raise TimeoutError
        return seconds

    def extend(self, seconds: float) -> None:
        self._end += seconds

    def sleep(self, seconds: float) -> None:
        if self._cancelled.wait(seconds):
            raise Cancelled

    def guard(self, connection: socket.socket | None) -> None:
        """Name the socket that is in use now."""
        import socket

        # A handle of our own stays valid while TLS takes the socket over, and after urllib3 has closed it.
        own = socket.socket(fileno=socket.dup(connection.fileno())) if connection else None
        with self._lock:
            previous, self._socket = self._socket, own
        if previous:
            previous.close()

    def enforce(self) -> None:
        """If time is up, wake the thread that waits on the socket. To that thread it looks like a hang-up."""
        if self._cancelled.is_set() or time.monotonic() >= self._end:
            import socket

            with self._lock, suppress(OSError):
                if self._socket:
                    self._socket.shutdown(socket.SHUT_RDWR)


class Watchdog:
    """One thread that enforces every deadline, and lives only while there are some."""

    def __init__(self) -> None:
        self._deadlines: set[Deadline] = set()
        self._lock = threading.Lock()
        self._awake = False

    @contextmanager
    def watching(self, deadline: Deadline) -> Iterator[None]:
        with self._lock:
            self._deadlines.add(deadline)
            was_awake, self._awake = self._awake, True
        try:
            if not was_awake:
                threading.Thread(target=self._patrol, name="pipeloom-deadlines", daemon=True).start()
            yield
        finally:
            deadline.guard(None)
            with self._lock:
                self._deadlines.discard(deadline)

    def _patrol(self) -> None:
        while True:
            time.sleep(GLANCE)
            with self._lock:
                deadlines = list(self._deadlines)
                if not deadlines:
                    self._awake = False
                    return
            for deadline in deadlines:
                deadline.enforce()
