"""Politeness to one host: a few requests at a time, and none while it has asked for a pause."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pipeloom.engine.services.http.deadline import GLANCE, Deadline
from pipeloom.engine.services.http.failure import Failure


class Host:
    def __init__(self, slots: int) -> None:
        self._slots = threading.Semaphore(slots)
        self._lock = threading.Lock()
        self._paused_until = 0.0
        self._next_start = 0.0

    def pause(self, seconds: float) -> None:
        with self._lock:
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def keep_gap(self, seconds: float, deadline: Deadline) -> None:
        with self._lock:
            now = time.monotonic()
            wait = max(0.0, self._next_start - now)
            self._next_start = now + wait + seconds
        deadline.extend(wait)
        deadline.sleep(wait)

    @contextmanager
    def turn(self, deadline: Deadline) -> Iterator[None]:
        # Time in our own queue is not the server's fault: counting it would fail the tail of a long list of URLs.
        queued = time.monotonic()
        while True:
            admitted = self._slots.acquire(timeout=GLANCE)
            now = time.monotonic()
            deadline.extend(now - queued)
            queued = now
            if admitted:
                break
            deadline.left()
        try:
            self.sit_out_pause(deadline)
            yield
        finally:
            self._slots.release()

    def sit_out_pause(self, deadline: Deadline) -> None:
        while (wait := self._paused_until - time.monotonic()) > 0:
            if wait >= deadline.left():
                raise Failure(f"the server is busy and asks for a pause of {math.ceil(wait)} s, beyond the time-out")
            deadline.sleep(wait)
