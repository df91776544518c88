"""Finds the captures of queries in UTF-8 that arrives in chunks of any size."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from html import unescape
from itertools import chain

from stringzilla import find  # type: ignore[import-not-found]  # several times as fast as bytes.find

from pipeloom.engine import PipeloomError, shorten
from pipeloom.nodes.machinery.plucking.query import MAX_MEGABYTES, Query, name_problems, names_of

TAG = re.compile(r"""<!--.*?(?:-->|\Z)|<[/!?]?[a-zA-Z](?:=\s*+"[^"<]*+"|=\s*+'[^'<]*+'|[^<>])*+>""", re.DOTALL)
ESCAPE = re.compile(r"\\u00(3c|3e|26)")
QUOTES = "\"'"

Report = Callable[[str], None]


def captures(
    chunks: Iterable[bytes], queries: Sequence[Query], warn: Report, lost: Report, max_megabytes: float = MAX_MEGABYTES
) -> Iterator[tuple[str, str]]:
    """Each capture after its query's name, in the order in which they end. Reads no further than the queries need.

    `warn` hears of a capture that is never closed, and `lost` of one that is longer than `max_megabytes`.
    """
    for problem in name_problems(queries):
        raise PipeloomError(problem.message, problem.setting)
    scanners = [Scanner(*pair, warn, lost, max_megabytes) for pair in zip(names_of(queries), queries, strict=True)]
    found: list[tuple[int, int, str, str]] = []
    for chunk in chain(filter(None, chunks), [b""]):
        for place, scanner in enumerate(scanners):
            if not scanner.done:
                found += [(end, place, scanner.name, text) for end, text in scanner.feed(chunk)]
        # A scanner that is still telling alternatives apart may yet give a capture that ends before these.
        settled = min((scanner.reached for scanner in scanners if not scanner.done), default=None)
        found.sort()
        yield from ((name, text) for end, _, name, text in found if settled is None or end <= settled)
        if settled is None:
            return
        found = [capture for capture in found if capture[0] > settled]


def gathered(found: Iterable[tuple[str, str]], queries: Sequence[Query]) -> dict[str, list[str]]:
    lists: dict[str, list[str]] = {name: [] for name in names_of(queries)}
    for name, text in found:
        lists[name].append(text)
    return lists


def as_result(lists: dict[str, list[str]]) -> dict[str, str | list[str]]:
    """As pluck gives it: "" for no capture, a text for one, and a list for several."""
    return {name: texts if len(texts) > 1 else "".join(texts) for name, texts in lists.items()}


class Marker:
    """One text to find, or several of which the first, and then the longest, counts."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = sorted({text.encode(errors="replace") for text in texts}, key=len, reverse=True)
        self.longest = len(self.texts[0])
        self._any = re.compile(b"|".join(map(re.escape, self.texts))) if len(self.texts) > 1 else None

    def find(self, data: bytes, start: int, is_last: bool) -> tuple[int, int] | None:
        """Where it starts and ends, unless bytes that are still to come could change that."""
        if self._any is None:
            at = find(data, self.texts[0], start)
            return None if at < 0 else (at, at + self.longest)
        match = self._any.search(data, start)
        return match.span() if match and (is_last or match.start() + self.longest <= len(data)) else None


@lru_cache(256)
def _marker(choices: tuple[str, ...], quotes: str, as_written: bool) -> Marker:
    requoted = [re.sub(f"[{QUOTES}]", quote, text) for text in choices for quote in quotes]
    return Marker([*requoted, *(choices if as_written else ())])


class Scanner:
    """Runs one query. Between chunks it holds only the open capture and what may be the start of a marker."""

    def __init__(self, name: str, query: Query, warn: Report, lost: Report, max_megabytes: float) -> None:
        self.name, self._query, self._warn, self._lost = name, query, warn, lost
        self._most = round(max_megabytes * 1e6)
        self._activators = [self._marker(text) for text in query.activators]
        self._deactivator = self._marker(query.deactivator)
        self._finisher = self._marker(query.finisher) if query.finisher else None
        self.done = False
        self.reached = 0
        """How many bytes of the input it has dealt with."""
        self._tail = b""
        self._offset = 0  # of the tail, in the input
        self._finish_from = 0
        self._stage = self._count = self._length = 0
        self._open = bytearray()

    def feed(self, chunk: bytes) -> Iterator[tuple[int, str]]:
        """The captures that this chunk completes, each after where it ends. An empty chunk ends the input."""
        data, at = self._tail + chunk, self.reached - self._offset
        data, is_finished = self._up_to_finisher(data)
        while True:
            is_last = is_finished or not chunk
            is_open = self._stage == len(self._activators)
            marker = self._deactivator if is_open else self._activators[self._stage]
            span = marker.find(data, at, is_last)
            stop = span[0] if span else max(at, len(data) - marker.longest + 1)
            if is_open:
                self._hold(data[at:stop])
            if not span:
                break
            at = span[1]
            if not is_open:
                self._activate(data[stop:at])
            elif (text := self._close()) is not None:
                yield self._offset + at, text
                self._count += 1
                if self._count == self._query.limit:
                    self.done = True
                    return
                if self._count == 1:
                    # From the deactivator's last byte, so that the "<" which ends a capture may begin "</ul>".
                    self._finish_from = self._offset + at - 1
                    data, is_finished = self._up_to_finisher(data)
        self.done = is_last
        if is_open and not (chunk or is_finished) and self._query.permanent < self._stage:
            self._warn(f'"{self.name}": no {shorten(self._query.deactivator)} closes the last capture, so it is lost')
        keep = min(stop, self._finish_from - self._offset) if self._finisher and self._count else stop
        self.reached, self._tail, self._offset = self._offset + stop, data[keep:], self._offset + keep

    def _marker(self, text: str, quote: str = "") -> Marker:
        quotes = quote or (QUOTES if self._query.quotes else "")
        return _marker(tuple(self._query.choices(text)), quotes, not quote)

    def _up_to_finisher(self, data: bytes) -> tuple[bytes, bool]:
        if not (self._finisher and self._count):
            return data, False
        start = self._finish_from - self._offset
        self._finish_from = self._offset + max(start, len(data) - self._finisher.longest + 1)
        ends = [at + len(text) for text in self._finisher.texts if (at := find(data, text, start)) >= 0]
        return (data[: min(ends)], True) if ends else (data, False)

    def _activate(self, matched: bytes) -> None:
        self._stage += 1
        if self._query.quotes and self._stage == len(self._activators):
            quote = next((chr(byte) for byte in reversed(matched) if chr(byte) in QUOTES), "")
            self._deactivator = self._marker(self._query.deactivator, quote)

    def _hold(self, part: bytes) -> None:
        self._length += len(part)
        if self._length <= self._most:
            self._open += part

    def _close(self) -> str | None:
        """The open capture as text; None if it is left out."""
        query, raw, length = self._query, self._open, self._length
        self._stage, self._open, self._length = query.permanent, bytearray(), 0
        if length > self._most:
            if not 0 < query.maximum <= self._most:
                size = f"{length:,} bytes, more than the limit of {self._most / 1e6:g} MB"
                self._lost(f'"{self.name}": a capture is left out, as it has {size}. Raise `max_megabytes` to keep it')
            return None
        try:
            text = raw.decode()
        except UnicodeDecodeError:
            sample = shorten(raw[:200].decode(errors="replace"))
            raise PipeloomError(f"the capture {sample} is not in utf-8. Name the right encoding", "encoding") from None
        if query.sanitize:
            text = TAG.sub("", unescape(ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)))
        text = text.strip()
        return None if 0 < query.maximum <= len(text.encode()) else text
