"""One rule for replacing within a text, as every node that replaces takes it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated
from unicodedata import normalize

from pipeloom.engine import PipeloomError, Problem, Setting
from pipeloom.nodes.machinery.values.patterns import Find, IsRegex, Pattern

IgnoreCase = Annotated[bool, Setting("Match capitals and small letters alike", advanced=True)]
FirstOnly = Annotated[bool, Setting("Replace only the first match", advanced=True)]


@dataclass(frozen=True)
class TextReplacement:
    find: Find
    with_: Annotated[str, Setting("What to put there", label="Replace with")] = ""
    regex: IsRegex = False
    ignore_case: IgnoreCase = False
    first_only: FirstOnly = False

    def check(self) -> Iterator[Problem]:
        if not self.find:
            raise PipeloomError("is empty", "find")
        self.replacing()
        # `\s*` and `.*` match nothing at all too, but on purpose.
        if self.regex and (self.find.startswith(("|", "/")) or self.find.endswith("|") or "||" in self.find):
            yield from Pattern(self.find, "find").check()

    @cached_property
    def replace(self) -> Callable[[str], str]:
        return self.replacing()

    def replacing(self, as_data: bool = False) -> Callable[[str], str]:
        """With `as_data`, a "$1" in the new text is only text."""
        old, new = self.find, self.with_
        if not (self.regex or self.ignore_case) and normalize("NFC", old) == normalize("NFD", old):
            count = 1 if self.first_only else -1
            return lambda text: text.replace(old, new, count)
        from regex import escape

        pattern = Pattern(old if self.regex else escape(old), "find", self.ignore_case)
        return pattern.replacing(new if self.regex and not as_data else lambda _: new, int(self.first_only))
