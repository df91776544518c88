"""Finds the captures of queries in UTF-8 that arrives in chunks of any size."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from operator import itemgetter

from pipeloom.engine import PipeloomError, shorten
from pipeloom.nodes.machinery.plucking.markers import QUOTES, Marker
from pipeloom.nodes.machinery.plucking.query import MAX_MEGABYTES, Query, name_problems, names_of
from pipeloom.nodes.machinery.text.markup import unescape
from pipeloom.nodes.machinery.text.telling import Tell

TAG = re.compile(r"""<!--.*?(?:-->|\Z)|<[/!?]?[a-zA-Z](?:=\s*+"[^"<]*+"|=\s*+'[^'<]*+'|[^<>]|)*+>""", re.DOTALL)
ESCAPE = re.compile(r"\\u00(3c|3e|26)")


def captures(
    chunks: Iterable[bytes], queries: Sequence[Query], warn: Tell, lost: Tell, max_megabytes: float = MAX_MEGABYTES
) -> Iterator[tuple[str, str]]:
    """Each capture after its query's name, in the order in which they end. Reads no further than the queries need.

    `warn` hears of a capture that is never closed, and `lost` of one that is longer than `max_megabytes`.
    """
    scanners = _scanners(queries, warn, lost, max_megabytes)
    found: list[tuple[int, int, str, str]] = []
    for chunk in chain(filter(None, chunks), [b""]):
        for place, scanner in enumerate(scanners):
            if not scanner.done:
                found += [(end, place, name, text) for end, name, text in scanner.feed(chunk, is_end=not chunk)]
        # A scanner that is still telling alternatives apart may yet give a capture that ends before these.
        settled = min((scanner.reached for scanner in scanners if not scanner.done), default=None)
        found.sort()
        yield from ((name, text) for end, _, name, text in found if settled is None or end <= settled)
        if settled is None:
            return
        found = [capture for capture in found if capture[0] > settled]


def captures_in(
    data: bytes, queries: Sequence[Query], warn: Tell, lost: Tell, max_megabytes: float
) -> list[tuple[str, str]]:
    """As `captures`, for an input that is all there."""
    found = []
    for scanner in _scanners(queries, warn, lost, max_megabytes):
        found += scanner.feed(data, is_end=True)
    found.sort(key=itemgetter(0))
    return [(name, text) for _, name, text in found]


def _scanners(queries: Sequence[Query], warn: Tell, lost: Tell, max_megabytes: float) -> list["Scanner"]:
    if len(queries) > 1:  # a template may give two the same name, which no check before the run can see
        for problem in name_problems(queries):
            raise PipeloomError(problem.message, problem.setting)
    return [Scanner(query.name or str(place), query, warn, lost, max_megabytes) for place, query in enumerate(queries)]


def gathered(found: Iterable[tuple[str, str]], queries: Sequence[Query]) -> dict[str, list[str]]:
    lists: dict[str, list[str]] = {name: [] for name in names_of(queries)}
    for name, text in found:
        lists[name].append(text)
    return lists


def as_result(lists: dict[str, list[str]]) -> dict[str, str | list[str]]:
    """As pluck gives it: "" for no capture, a text for one, and a list for several."""
    return {name: texts if len(texts) > 1 else "".join(texts) for name, texts in lists.items()}


class Scanner:
    """Runs one query. Between chunks it holds only the open capture and what may be the start of a marker."""

    def __init__(self, name: str, query: Query, warn: Tell, lost: Tell, max_megabytes: float) -> None:
        self._name, self._query, self._warn, self._lost = name, query, warn, lost
        self._most = round(max_megabytes * 1e6)
        self._activators, self._deactivator, self._finisher = query.markers
        self.done = False
        self.reached = 0
        """How many bytes of the input it has dealt with."""
        self._tail = b""
        self._offset = 0  # of the tail, in the input
        self._finish_from = 0
        self._stage = self._count = self._length = 0
        self._open = bytearray()

    def feed(self, chunk: bytes, is_end: bool) -> list[tuple[int, str, str]]:
        """Where each capture that this chunk completes ends, with the query's name and the text."""
        data, at = self._tail + chunk, self.reached - self._offset
        found: list[tuple[int, str, str]] = []
        finished_by = 0
        if self._finisher and self._count:
            data, finished_by = self._up_to_finisher(data, self._finisher)
        while True:
            is_last = is_end or finished_by > 0
            is_open = self._stage == len(self._activators)
            marker = self._deactivator if is_open else self._activators[self._stage]
            if not (span := marker.find(data, at, is_last)):
                break
            if not is_open:
                self._activate(data, span)
            elif (text := self._close(data[at : span[0]])) is not None:
                found.append((self._offset + span[1], self._name, text))
                self._count += 1
                if self._count == self._query.limit:
                    self.done = True
                    return found
                if self._finisher and self._count == 1:
                    # From the deactivator's last byte, so that the "<" which ends a capture may begin "</ul>".
                    self._finish_from = self._offset + span[1] - 1
                    data, finished_by = self._up_to_finisher(data, self._finisher)
            at = span[1]
        self.done = is_last
        if not is_last:
            self._wait(data, at, max(at, len(data) - marker.longest + 1), is_open)
        elif is_open:
            self._give_up(data[at:], finished_by)
        return found

    def _wait(self, data: bytes, at: int, stop: int, is_open: bool) -> None:
        """Keep what the next chunk needs. No marker starts between `at` and `stop`."""
        if is_open:
            self._length += stop - at
            if self._length <= self._most:
                self._open += data[at:stop]
        keep = min(stop, self._finish_from - self._offset) if self._finisher and self._count else stop
        self.reached, self._tail, self._offset = self._offset + stop, data[keep:], self._offset + keep

    def _give_up(self, rest: bytes, finisher_length: int) -> None:
        """The search ends within a capture. Only white space and the finisher are no loss."""
        raw = self._open + rest
        if self._length > self._most or raw[: max(0, len(raw) - finisher_length)].strip():
            self._warn(f'"{self._name}": no {shorten(self._query.deactivator)} closes the last capture, so it is lost')

    def _up_to_finisher(self, data: bytes, finisher: Marker) -> tuple[bytes, int]:
        """The data to search, and the length of the finisher that ends it; 0 if none does."""
        start = self._finish_from - self._offset
        self._finish_from = self._offset + max(start, len(data) - finisher.longest + 1)
        span = finisher.first_to_end(data, start)
        return (data[: span[1]], span[1] - span[0]) if span else (data, 0)

    def _activate(self, data: bytes, span: tuple[int, int]) -> None:
        self._stage += 1
        if self._query.quotes and self._stage == len(self._activators):
            quote = next((chr(byte) for byte in reversed(data[span[0] : span[1]]) if chr(byte) in QUOTES), "")
            self._deactivator = self._query.marker(self._query.deactivator, quote)

    def _close(self, rest: bytes) -> str | None:
        """The open capture, which `rest` completes, as text; None if it is left out."""
        query, raw, length = self._query, self._open + rest, self._length + len(rest)
        self._stage, self._open, self._length = query.permanent, bytearray(), 0
        if length > self._most:
            if not 0 < query.maximum <= self._most:
                size = f"{length:,} bytes, more than the limit of {self._most / 1e6:g} MB"
                self._lost(f'"{self._name}": a capture is left out, as it has {size}. Raise `max_megabytes` to keep it')
            return None
        try:
            text = raw.decode()
        except UnicodeDecodeError:
            sample = shorten(raw[:200].decode(errors="replace"))
            raise PipeloomError(f"the capture {sample} is not in utf-8. Name the right encoding", "encoding") from None
        if query.sanitize:
            text = ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
            text = TAG.sub("", unescape(text))
        text = text.strip()
        return None if 0 < query.maximum <= len(text.encode()) else text
