"""Shares one node's stream among its readers, so that a fork never blocks."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pipeloom.engine.flow.model import MAIN
from pipeloom.engine.items import Item
from pipeloom.engine.spool import Spool


class Routed(NamedTuple):
    """An item on its way to an output other than the main one."""

    port: str
    item: Item


class Outlet:
    """With one reader it hands over the stream itself. With more, whichever is ahead fills the others' spools."""

    def __init__(self, stream: Iterator[Any], forked: bool) -> None:
        self._stream = stream
        self._forked = forked
        self._spools: dict[str, list[Spool]] = {}
        self.readers = 0
        self.error: Exception | None = None
        """What ended the stream. Every reader gets it, not only the one that was ahead."""

    def open(self, port: str) -> "Reader":
        self.readers += 1
        if not self._forked:
            return Reader(self, self._stream, port, None)
        spool = Spool()
        self._spools.setdefault(port, []).append(spool)
        return Reader(self, self._read(spool), port, spool)

    def release(self, reader: "Reader") -> None:
        self.readers -= 1
        if reader.spool is not None:
            self._spools[reader.port].remove(reader.spool)
            reader.spool.close()

    def advance(self) -> bool:
        """Move one item on to the readers; False at the end."""
        given = next(self._stream, None)
        if given is None:
            if self.error:
                raise self.error
            return False
        port, item = given if type(given) is Routed else (MAIN, given)
        for spool in self._spools.get(port, ()):
            spool.add(item)
        return True

    def drain(self) -> None:
        while self.advance():
            pass

    def _read(self, spool: Spool) -> Iterator[Item]:
        while True:
            if (item := spool.take()) is not None:
                yield item
            elif not self.advance():
                return


class Reader(NamedTuple):
    outlet: Outlet
    items: Iterator[Item]
    port: str
    spool: Spool | None


def on_fresh_stack(stream: Iterator[Any]) -> Iterator[Any]:
    """The same stream, pulled by another thread, because Python limits how deeply generators may nest."""
    from queue import SimpleQueue
    from threading import Thread

    asked: SimpleQueue[bool] = SimpleQueue()
    answers: SimpleQueue[Any] = SimpleQueue()

    def serve() -> None:
        try:
            while asked.get():
                answers.put(next(stream, None))
        except BaseException as error:
            answers.put(error)

    Thread(target=serve, name="pipeloom-relay", daemon=True).start()
    try:
        while True:
            asked.put(True)
            if (answer := answers.get()) is None:
                return
            if isinstance(answer, BaseException):
                raise answer
            yield answer
    finally:
        asked.put(False)
