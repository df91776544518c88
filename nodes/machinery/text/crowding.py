"""Finds a tag with more attributes than any real one has, before a parser spends the square of their number on it."""

import re
from functools import cache
from typing import Any

from pipeloom.engine import PipeloomError

MOST = 1000
SHORTEST = 2 * MOST
"""No crowded tag has fewer bytes."""
CROWDED = f"a tag has more than {MOST:,} attributes"
ALL_BUT_MARKS = bytes(code for code in range(256) if code not in b"<=")
IN_XML = rb"""<[^\s<>]++(?:\s++[^\s<>=]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+')){%d}""" % (MOST + 1)
ATTRIBUTE = r"""[\s/]*+[^\s/>][^\s/>=]*+(?>\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+)|)"""
TAG_REST = rf"(?:{ATTRIBUTE}|){{0,{MOST}}}+[\s/]*+(?:>|\Z)"
# In these, as in a comment, "a<b" opens no tag.
VERBATIM = "|".join(
    rf"(?i:{name})(?=[\s>]){TAG_REST}(?:[^<]++|<(?!/(?i:{name}))|)*+" for name in ("script", "style", "textarea", "xmp")
)
UNCROWDED = rf"(?:[^<]*+<(?:{VERBATIM}|/?[a-zA-Z][^\s/>]*+{TAG_REST}|!--.*?(?:-->|\Z)|(?!/?[a-zA-Z]))|)*+[^<]*+"


def refuse_crowded_xml(body: bytes) -> None:
    # No "<" stands within a tag, so counting rules out nearly every document at a fraction of the pattern's cost.
    if b"=" * MOST in body.translate(None, ALL_BUT_MARKS) and re.search(IN_XML, body):
        raise PipeloomError(CROWDED)


def refuse_crowded_html(body: bytes) -> None:
    if not _has_only_short_tags(body) and uncrowded_length(body) < len(body):
        raise PipeloomError(CROWDED)


def _has_only_short_tags(html: bytes) -> bool:
    """Whether every stretch long enough for a crowded tag has a ">" outside quotes. It looks at only a few bytes."""
    start = html.find(b"<")
    while 0 <= start < len(html) - SHORTEST:
        end = html.rfind(b">", start, start + SHORTEST)
        if end < 0:
            return False
        for quote in b"\"'":
            last = html.rfind(quote, start, end)
            if last > 0 and html[start:last].rstrip().endswith(b"="):  # it may open a value that holds the ">"
                return False
        start = html.find(b"<", end)
    return True


def uncrowded_length(html: str | bytes) -> int:
    """How much of the HTML comes before the first such tag."""
    return int(_uncrowded(isinstance(html, str)).match(html).end())


@cache
def _uncrowded(for_text: bool) -> Any:
    return re.compile(UNCROWDED if for_text else UNCROWDED.encode(), re.ASCII | re.DOTALL)
