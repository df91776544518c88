"""Makes calls that nothing can interrupt on a thread of their own, so that the caller can still be stopped."""

import threading
import weakref
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any

POLL_SECONDS = 0.1


class Standby:
    """For one caller at a time. A hand-over costs a fraction of the pool's, which counts when each item makes one."""

    def __init__(self, pause: Callable[[], None]) -> None:
        """`pause` raises when the run is stopped. The call is then left to end by itself."""
        self._pause = pause
        self._calls: SimpleQueue[Any] = SimpleQueue()
        self._outcomes: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=_serve, args=(self._calls, self._outcomes), name="pipeloom-code", daemon=True).start()
        weakref.finalize(self, self._calls.put, None).atexit = False

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        self._calls.put((function, arguments))
        while True:
            try:
                result, error = self._outcomes.get(timeout=POLL_SECONDS)
            except Empty:
                self._pause()
            else:
                if error:
                    raise error
                return result


def _serve(calls: SimpleQueue[Any], outcomes: SimpleQueue[Any]) -> None:
    for function, arguments in iter(calls.get, None):
        try:
            outcomes.put((function(*arguments), None))
        except Exception as error:
            outcomes.put((None, error))
