"""The literal texts that a query looks for, made ready for searching UTF-8."""

import re
from collections.abc import Iterable
from functools import lru_cache

from stringzilla import find  # type: ignore[import-not-found]  # several times as fast as bytes.find

QUOTES = "\"'"


class Marker:
    """One text to find, or several of which the first, and then the longest, counts."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = sorted({text.encode(errors="replace") for text in texts}, key=len, reverse=True)
        self.longest = len(self._texts[0])
        self._any = re.compile(b"|".join(map(re.escape, self._texts))) if len(self._texts) > 1 else None

    def find(self, data: bytes, start: int, is_last: bool) -> tuple[int, int] | None:
        """Where it starts and ends, unless bytes that are still to come could change that."""
        if self._any is None:
            at = find(data, self._texts[0], start)
            return None if at < 0 else (at, at + self.longest)
        match = self._any.search(data, start)
        return match.span() if match and (is_last or match.start() + self.longest <= len(data)) else None

    def first_to_end(self, data: bytes, start: int) -> tuple[int, int] | None:
        """Where it starts and ends, if the text that is complete first counts."""
        spans = [(at, at + len(text)) for text in self._texts if (at := find(data, text, start)) >= 0]
        return min(spans, key=lambda span: span[1], default=None)


@lru_cache(256)
def marker_for(choices: tuple[str, ...], quotes: str, as_written: bool) -> Marker:
    """Finds the choices with each of `quotes` in place of their own quotation marks, and perhaps as they are too."""
    requoted = [re.sub(f"[{QUOTES}]", quote, text) for text in choices for quote in quotes]
    return Marker([*requoted, *(choices if as_written else ())])
