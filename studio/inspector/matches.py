"""Lights up what a pattern matches in sample values, within a time too short to notice."""

from collections.abc import Sequence
from html import escape
from time import monotonic

from pipeloom.engine.errors import PipeloomError
from pipeloom.nodes.machinery.values.patterns import Pattern
from pipeloom.studio.look.theme import theme

SECONDS = 0.02
LINES = 3
LEAD, WIDTH = 18, 56
MOST_SPANS = 30

Spans = list[tuple[int, int]]


def lit_samples(pattern: str, samples: Sequence[str]) -> str:
    """HTML for a label, in which the samples are escaped. Empty for a wrong pattern, which the checks report."""
    try:
        found = _spans(pattern, samples)
    except PipeloomError:
        return ""
    except TimeoutError:
        return "This pattern is too slow to try as you type."
    hits = [(text, spans) for text, spans in zip(samples, found, strict=True) if spans]
    if len(samples) == 1:
        verdict = "Matches" if hits else "No match"
    else:
        verdict = f"Matches {len(hits) or 'none'} of {len(samples)} sample values"
    lines = [_line(text, spans) for text, spans in (hits or [(text, []) for text in samples])[:LINES]]
    return "<br>".join([verdict, *lines])


def _spans(pattern: str, samples: Sequence[str]) -> list[Spans]:
    compiled = Pattern(pattern).compiled
    deadline = monotonic() + SECONDS
    found = []
    for text in samples:
        if (left := deadline - monotonic()) <= 0:
            raise TimeoutError
        matches = compiled.finditer(text, timeout=left, concurrent=False)
        found.append(sorted(match.span() for _, match in zip(range(MOST_SPANS), matches, strict=False)))
    return found


def _line(text: str, spans: Spans) -> str:
    """The stretch of a text around its first match."""
    place = start = max(0, spans[0][0] - LEAD) if spans and spans[0][1] > WIDTH else 0
    end, pieces = start + WIDTH, []
    for first, last in spans:
        if place <= first < end:
            lit = escape(text[first : min(last, end)])
            pieces += [escape(text[place:first]), f'<span style="background: {theme["match"].name()}">{lit}</span>']
            place = min(last, end)
    line = "…" * (start > 0) + "".join(pieces) + escape(text[place:end]) + "…" * (end < len(text))
    return f'<span style="color: {theme["text"].name()}">{line}</span>'
