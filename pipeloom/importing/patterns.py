"""Respells Perl's and Java's regular expressions as ours."""

import re

ESCAPE = re.compile(r"\\Q(.*?)(?:\\E|\Z)|\\x\{([0-9a-fA-F]{1,6})\}|\\.", re.DOTALL)
ENDS = {r"\z": r"\Z", r"\Z": r"(?=\n?\Z)"}
EVERYTHING = re.compile(r"(\(\?\w+\))?\(?\.\*\)?\$?")
ONLY_ONCE = "a pattern such as .* is replaced once, and not again at the empty end of the text"


def respelt(pattern: str) -> str:
    return ESCAPE.sub(_respelt_escape, pattern)


def _respelt_escape(escape: re.Match[str]) -> str:
    quoted, code = escape.groups()
    if quoted is not None:
        return re.escape(quoted)
    return rf"\U{code:0>8}" if code else ENDS.get(escape[0], escape[0])
