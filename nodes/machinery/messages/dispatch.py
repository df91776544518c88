"""Sends batches so that each item gets its own outcome, and one that is refused does not hold up the others."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Generic, TypeVar

import msgspec

from pipeloom.engine import Context, Document, Item, PipeloomError, Unreachable, asks_for_password, shorten

T = TypeVar("T")
REFUSALS = frozenset({400, 413, 415, 422, 552, 554})
"""The HTTP and SMTP statuses that blame what was sent."""
MOST_SILENCES = 3


def require_accepted(reply: Document, sent: bytes) -> None:
    """Some services, Slack's API among them, refuse with the status 200. Others only repeat what they were sent."""
    if "html" in reply.content_type and asks_for_password(reply.body) and sent not in reply.body:
        raise PipeloomError("the server answered with a login page, so nothing was delivered")
    if b"false" in reply.body:
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            said = msgspec.json.decode(reply.body, type=dict)
            if any(said.get(key) is False and f'"{key}"'.encode() not in sent for key in ("ok", "success")):
                raise PipeloomError(f"the server did not take it: {shorten(said.get('error') or said)}")


class Dispatch(Generic[T]):
    """`prepare` gives an item's destination and its part of what is sent. `send` sends parts to one destination."""

    def __init__(
        self, ctx: Context, prepare: Callable[[Item], tuple[str, T]], send: Callable[[str, Sequence[T]], object]
    ) -> None:
        self._ctx, self._prepare, self._send = ctx, prepare, send
        self._silences: Counter[str] = Counter()

    def __call__(self, batch: list[Item]) -> Iterator[Exception | None]:
        prepared: list[tuple[str, T] | Exception] = []
        for item in batch:
            try:
                prepared.append(self._prepare(item))
            except Exception as error:
                prepared.append(error)
        ready = (each for each in prepared if not isinstance(each, Exception))
        outcomes = (
            outcome
            for place, group in groupby(ready, lambda each: each[0])
            for outcome in self._sent(place, [part for _, part in group])
        )
        return (each if isinstance(each, Exception) else next(outcomes) for each in prepared)

    def _sent(self, place: str, parts: list[T]) -> Iterator[Exception | None]:
        error = self._attempt(place, parts)
        if not (isinstance(error, Unreachable) and error.status in REFUSALS):
            yield from [error] * len(parts)
        elif len(parts) == 1:
            yield PipeloomError(str(error))  # the receiver did answer
        else:
            yield from self._sent(place, parts[: len(parts) // 2])
            yield from self._sent(place, parts[len(parts) // 2 :])

    def _attempt(self, place: str, parts: list[T]) -> Exception | None:
        self._ctx.sleep()
        if self._silences[place] >= MOST_SILENCES:
            return Unreachable(f"not sent, as the last {MOST_SILENCES} attempts got no answer")
        try:
            self._send(place, parts)
        except PipeloomError as error:
            is_silence = isinstance(error, Unreachable) and error.status is None
            self._silences[place] = self._silences[place] + 1 if is_silence else 0
            return error
        del self._silences[place]
        return None
