"""Slow work, done where the window need not wait for it."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

T = TypeVar("T")


class _Errand(QObject):
    ended = Signal()

    def __init__(self, owner: QObject, then: Callable[[], object]) -> None:
        super().__init__(owner)
        self._then = then
        self.ended.connect(self._end)

    def _end(self) -> None:
        self.deleteLater()
        self._then()


def in_background(owner: QObject, work: Callable[[], T], then: Callable[[Future[T]], object]) -> None:
    """`then` gets the outcome on the window's thread, unless `owner` is gone by then."""
    outcome: Future[T] = Future()
    errand = _Errand(owner, lambda: then(outcome))

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)
        with suppress(RuntimeError):
            errand.ended.emit()

    Thread(target=run, daemon=True).start()
