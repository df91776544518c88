"""The HTTP service: every request of a run goes through it."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING

from pipeloom.engine.addresses import shown
from pipeloom.engine.errors import Unreachable
from pipeloom.engine.services.document import Document
from pipeloom.engine.services.http.failure import Failure
from pipeloom.engine.services.http.recordings import recorded
from pipeloom.engine.services.http.request import PLAIN_GET, Request
from pipeloom.engine.trust.permit import Permit

if TYPE_CHECKING:
    from pipeloom.engine.services.http.transport import Transport

PER_HOST = 6
"""How many requests one host gets at a time; browsers keep to the same."""


class HttpClient:
    def __init__(self, permit: Permit, cancelled: threading.Event) -> None:
        self.permit = permit
        self._cancelled = cancelled
        self._lock = threading.Lock()
        self._transport: Transport | None = None

    def send(self, url: str, request: Request = PLAIN_GET, extra_headers: Mapping[str, str] | None = None) -> Document:
        """The reply, if its status is 2xx (or 304, to a conditional request). Raises Unreachable otherwise."""
        try:
            bundled = recorded(url.strip()) if request.method == "GET" else None
            return bundled or self._started().send(url.strip(), request, extra_headers or {})
        except Failure as failure:
            raise Unreachable(f"{shown(url)}: {failure}", status=failure.status) from None
        except TimeoutError:
            raise Unreachable(f"{shown(url)}: timed out, with no complete answer in {request.timeout:g} s") from None

    def close(self) -> None:
        if self._transport:
            self._transport.close()

    def _started(self) -> Transport:
        with self._lock:
            if self._transport is None:
                from pipeloom.engine.services.http.transport import Transport

                self._transport = Transport(self.permit, self._cancelled, PER_HOST)
            return self._transport
