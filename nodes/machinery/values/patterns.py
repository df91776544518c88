"""Users' regular expressions: compiled once, and never left to run for ever."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Annotated, Any
from unicodedata import normalize

from pipeloom.engine import Limit, PipeloomError, Problem, Setting, as_text, shorten

REGEX_SECONDS = Limit("REGEX_SECONDS", 5)
REFERENCE = r"\$\$|\$&|\$\{(\w+)\}|\$(\d+)|(?:\\g|\$)<(\w+)>|\\(\d+)|\\[nrt\\$]|\\"
BETWEEN_SLASHES = r"/(.+)/(?:i|g[im]?|ig|gim)"
PROBE_SECONDS, ODD_LETTER = 0.1, "\ufffe"
MOST_REPEATS = 100_000
TOKEN = r"\{0*(\d+)(?:,\d*)?\}|\\.|\[\^?\]?(?:\\.|[^\]\\]|)*+\]|\S"
# An escape, a group's name, a set of letters, and a letter that may have another form.
LETTERS = (
    r"\\g<\w+>|\\.|\(\?(?:P?<|P=|[P&(]>?)\w+|(\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\]|)*+\])|(\w[\u0300-\u036f]+|[^\0-~])"
)
ESCAPES = {"$$": "$", "$&": r"\g<0>", "\\$": "$", "\\": r"\\"}


class Pattern:
    """Errors name `setting`."""

    def __init__(self, text: str, setting: str = "", ignore_case: bool = False) -> None:
        self.text, self.setting, self._ignore_case = text, setting, ignore_case
        self._seconds = REGEX_SECONDS.value
        self.compiled = _compile(text, setting, ignore_case)

    def search(self, text: str) -> Any:
        try:
            return self.compiled.search(text, None, None, None, False, self._seconds)  # `timeout=` would be slower
        except TimeoutError:
            raise self._too_slow() from None

    def find_all(self, text: str) -> Iterator[Any]:
        try:
            yield from self.compiled.finditer(text, timeout=self._seconds)
        except TimeoutError:
            raise self._too_slow() from None

    def replacing(self, replacement: str | Callable[[Any], str], count: int = 0) -> Callable[[str], str]:
        """A function that replaces matches. In a text, `$1`, `${1}`, `\\1` and `${name}` stand for groups."""
        template = re.sub(REFERENCE, self._reference, replacement) if isinstance(replacement, str) else replacement
        substitute = self.compiled.sub
        if not count and self.search(""):  # `.*` must not match again, with nothing, where its last match ended
            line_end = "\n" * bool(self.compiled.flags & re.VERBOSE)
            substitute = _compile(rf"(?:{self.text}{line_end})(?!\G(?!\A))", self.setting, self._ignore_case).sub

        def replace(text: str) -> str:
            try:
                return substitute(template, text, count, None, None, None, self._seconds)  # type: ignore[no-any-return]
            except TimeoutError:
                raise self._too_slow() from None

        return replace

    def check(self) -> Iterator[Problem]:
        if self.text and self.search("") and self.search(ODD_LETTER):
            message = f"{shorten(self.text)} also matches nothing at all, so it matches everything"
            yield Problem(message, setting=self.setting, severity="warning")
        if inner := re.fullmatch(BETWEEN_SLASHES, self.text):
            message = f"{shorten(self.text)} looks for the slashes too. If that is not meant, write {shorten(inner[1])}"
            yield Problem(message, setting=self.setting, severity="warning")

    def _reference(self, match: re.Match[str]) -> str:
        if not match.lastindex:
            return ESCAPES.get(match[0], match[0])
        group = match[match.lastindex]
        if not (int(group) <= self.compiled.groups if group.isdecimal() else group in self.compiled.groupindex):
            message = f"the pattern has no group {group}. Write ${{1}}0 for group 1 and a zero, $$ for a dollar sign."
            raise PipeloomError(message, "with")
        return rf"\g<{group}>"

    def _too_slow(self) -> PipeloomError:
        return REGEX_SECONDS.refusal(f"the pattern {shorten(self.text)} took over {{}} s on one text: simplify it")


def _unrolled_size(text: str) -> int:
    """The compiler writes out each `{n}`, and no time limit stops it."""
    sizes, last = [0], 0
    for token in re.finditer(TOKEN, text, re.DOTALL):
        if token[1]:
            extra = last * max(int(token[1][:9]) - 1, 0)
            sizes[-1] += extra
            last += extra
        elif token[0] == "(":
            sizes.append(0)
        else:
            last = sizes.pop() if token[0] == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
    return sum(sizes)


def _in_every_form(text: str) -> str:
    """Makes "é" match an "e" with a separate accent too. Normalising what is searched would change all of it."""

    def either(token: re.Match[str]) -> str:
        letters = [token[2]] if token[2] else token[1] if token[1] and token[1][1] != "^" else ()
        others = {normalize(form, each) for each in letters for form in ("NFC", "NFD")} - {*letters}
        longest_first = sorted(map(re.escape, others), key=len, reverse=True)
        return f"(?:{'|'.join([*longest_first, token[0]])})" if others else token[0]

    return text if text.isascii() else re.sub(LETTERS, either, text)


def as_pattern(setting: str) -> Callable[[Mapping[str, Any]], str]:
    """A `Setting.as_pattern` for a text that has the switch `regex`, and perhaps `ignore_case`, beside it."""

    def pattern(beside: Mapping[str, Any]) -> str:
        text = as_text(beside[setting])
        return "(?i)" * bool(beside.get("ignore_case")) + (text if beside["regex"] else re.escape(text))

    return pattern


Find = Annotated[str, Setting("The text or pattern to look for", as_pattern=as_pattern("find"))]
IsRegex = Annotated[bool, Setting("Look for a pattern, not for the exact text", label="Regular expression")]


@lru_cache(maxsize=512)
def _compile(text: str, setting: str, ignore_case: bool) -> Any:
    import regex

    if _unrolled_size(text) > len(text) + MOST_REPEATS:
        raise PipeloomError(f"{shorten(text)} asks for over {MOST_REPEATS:,} repeats in all: use + or *", setting)
    try:
        compiled = regex.compile(_in_every_form(text), regex.IGNORECASE if ignore_case else 0)
        # Checks try patterns on these texts, and the studio's window waits for checks.
        for probe in ("", ODD_LETTER):
            compiled.search(probe, timeout=PROBE_SECONDS, concurrent=False)
        return compiled
    except (TimeoutError, MemoryError):
        raise PipeloomError(f"{shorten(text)} runs away even on a text of one letter: simplify it", setting) from None
    except (regex.error, RecursionError, OverflowError) as error:
        raise PipeloomError(f"{shorten(text)} is not a valid pattern: {error}", setting) from None
