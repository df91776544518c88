"""Rules that an item meets or does not, as Filter and the control nodes take them."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time
from functools import cache
from typing import Annotated, Any, Literal
from unicodedata import normalize

from pipeloom.engine import Field, Item, PerItem, PipeloomError, Problem, Setting, as_text, shorten
from pipeloom.nodes.machinery.values.comparing import FieldReader, is_blank
from pipeloom.nodes.machinery.values.keys import joinable
from pipeloom.nodes.machinery.values.patterns import Pattern

Op = Literal[
    "contains", "not_contains", "is", "is_not", "starts_with", "ends_with", "matches", "not_matches",
    "greater", "less", "at_least", "at_most", "after", "before", "exists", "missing",
]  # fmt: skip
OPPOSITES = {"not_contains": "contains", "is_not": "is", "not_matches": "matches", "exists": "missing"}
ORDERINGS = {"greater": operator.gt, "less": operator.lt, "at_least": operator.ge, "at_most": operator.le}
MOMENTS = {"after": operator.gt, "before": operator.lt}
WORDS = {
    "not_contains": "does not contain", "not_matches": "does not match", "greater": ">", "less": "<",
    "at_least": "≥", "at_most": "≤", "missing": "is missing",
}  # fmt: skip

OP_NAMES = {
    "not_contains": "does not contain", "matches": "matches pattern", "not_matches": "does not match",
    "greater": "is more than", "less": "is less than", "at_least": "is at least", "at_most": "is at most",
    "after": "is after", "before": "is before", "missing": "is missing",
}  # fmt: skip
SEARCHES = ("contains", "starts_with", "ends_with", "matches")
DATE_SIGN = re.compile(r"\b(?:[12]\d{3}|today|yesterday|tomorrow)\b")
PLAIN = re.compile(r"\d+(?:\.\d+)?")
CODE = re.compile(r"\s*0\d|.*\d[eE:]")
"""00501 is not the number 501, nor is 5E2 or 8:20 the number 500."""

Test = Callable[[Any], Any]
Warn = Callable[[str], object]


def _as_pattern(rule: Mapping[str, Any]) -> str:
    is_pattern = rule["op"] in ("matches", "not_matches")
    return "(?i)" * (not rule["match_case"]) + as_text(rule["value"]) if is_pattern else ""


WANTED = Setting(
    "What to compare it with", only_if=lambda rule: rule["op"] not in ("exists", "missing"), as_pattern=_as_pattern
)


@dataclass(frozen=True)
class Rule:
    field: Annotated[Field, Setting("The field to look at")]
    op: Annotated[Op, Setting("How to compare", label="Test", words=OP_NAMES)] = "contains"
    value: Annotated[PerItem[Any], WANTED] = PerItem.fixed("")  # noqa: RUF009
    match_case: Annotated[bool, Setting("Tell capitals from small letters", advanced=True)] = False

    @property
    def may_be_missing(self) -> bool:
        return self.op in ("exists", "missing")

    def check(self) -> Iterator[Problem]:
        if not self.value.varies:
            try:
                self.tester(FieldReader(decimal_comma=False), warn=lambda _: None)
            except PipeloomError as error:
                if error.setting != "day_first":  # the node's own setting may settle that
                    raise
            if OPPOSITES.get(self.op, self.op) in SEARCHES and self.value.get({}) in ("", None):
                message = "is empty, so the rule treats every item alike"
                yield Problem(message, setting="value", severity="warning", unfinished=True)
            if self.op in ("matches", "not_matches"):
                yield from Pattern(as_text(self.value.get({})), "value").check()

    def tester(self, reader: FieldReader, warn: Warn) -> Callable[[Item], Any]:
        get, op = self.field.get, OPPOSITES.get(self.op, self.op)

        @cache
        def unreadable(kinds: str) -> None:
            warn(f'some values of "{self.field}" cannot be read as {kinds}, and so fail the rule: {self}')

        if self.value.varies:
            wanted = self.value.get
            return lambda item: bool(self._test(op, wanted(item), reader, unreadable)(get(item))) == (op == self.op)
        test = self._test(op, self.value.get({}), reader, unreadable)
        return (lambda item: test(get(item))) if op == self.op else (lambda item: not test(get(item)))

    def _test(self, op: str, wanted: Any, reader: FieldReader, unreadable: Warn) -> Test:
        if op == "missing":
            return is_blank
        if self.value.varies and op != "is" and is_blank(wanted):  # every text would contain it
            return lambda _: False
        if op in ORDERINGS or op in MOMENTS:
            return _ordering(op, wanted, reader, unreadable)
        fold = as_text if self.match_case else _folded
        if isinstance(wanted, list):  # any of them
            tests = [self._test(op, each, reader, unreadable) for each in wanted]
            return lambda value: any(test(value) for test in tests)
        if op == "matches":
            search = Pattern(normalize("NFC", as_text(wanted)), "value", not self.match_case).search
            return _on_parts(lambda value: search(normalize("NFC", as_text(value))))
        text = fold(wanted)
        if op == "contains":
            return lambda value: text in fold(value)
        if op == "starts_with":
            return _on_parts(lambda value: fold(value).lstrip().startswith(text))
        if op == "ends_with":
            return _on_parts(lambda value: fold(value).rstrip().endswith(text))
        return _on_parts(_equality(wanted, fold, reader))

    def __str__(self) -> str:
        return describe({"field": self.field, "op": self.op, "value": "…" if self.value.varies else self.value.get({})})


Rules = Annotated[list[Rule], Setting("What an item is tested for", minimum=1)]
Match = Annotated[
    Literal["all", "any"],
    Setting(
        "How many of the rules an item must meet",
        words={"all": "all of them", "any": "at least one"},
        only_if=lambda settings: len(settings["rules"]) != 1,
    ),
]


def describe(rule: Mapping[str, Any]) -> str:
    """A rule, as a flow writes it, in words."""
    op = rule.get("op", "contains")
    value = "" if op in ("exists", "missing") else rule.get("value", "")
    value = shorten(value, 40) if OPPOSITES.get(op, op) not in (*ORDERINGS, *MOMENTS, "missing") else as_text(value)
    return f"{rule.get('field') or '…'} {WORDS.get(op, op.replace('_', ' '))} {value}".rstrip()


def describe_all(settings: Mapping[str, Any]) -> str:
    return (" or " if settings["match"] == "any" else " and ").join(map(describe, settings["rules"]))


def deciding_rule(
    rules: Sequence[Rule], match: str, warn: Warn, readers: Callable[[], FieldReader] = FieldReader
) -> Callable[[Item], int]:
    """A function that gives the place of the first rule an item fails ("all") or meets ("any"); -1 if none."""
    tests = list(enumerate(rule.tester(readers(), warn) for rule in rules))

    def first_failed(item: Item) -> int:
        for place, test in tests:
            if not test(item):
                return place
        return -1

    def first_met(item: Item) -> int:
        for place, test in tests:
            if test(item):
                return place
        return -1

    return first_failed if match == "all" else first_met


def condition(rules: Sequence[Rule], match: str, warn: Warn) -> Callable[[Item], bool]:
    decide = deciding_rule(rules, match, warn)
    return lambda item: (decide(item) < 0) == (match == "all")


def _folded(value: Any) -> str:
    """Also evens out the apostrophe and the space that publishers print and nobody types, and the dot of İ."""
    text = value if type(value) is str else as_text(value)
    if text.isascii():
        return text.lower()
    return normalize("NFC", text).casefold().replace("’", "'").replace("\xa0", " ").replace("i\u0307", "i")


def _on_parts(test: Test) -> Test:
    """A list, such as `tags`, passes if any of its parts does."""
    return lambda value: any(map(test, value or [None])) if type(value) is list else test(value)


def _equality(wanted: Any, fold: Callable[[Any], str], reader: FieldReader) -> Test:
    text, key = fold(wanted).strip(), joinable(wanted)
    is_number = type(wanted) is float or text.removeprefix("-").replace(".", "", 1).isdecimal()
    is_date = not is_number and DATE_SIGN.search(text) and _spells_date(wanted, reader)

    def equal(value: Any) -> bool:
        if fold(value).strip() == text:
            return True
        if (is_date or isinstance(value, datetime)) and (moment := reader.date(wanted)):
            found = reader.date(value)
            return found is not None and (found == moment if ":" in text else found.date() == moment.date())
        if not is_number:
            return False
        is_plain = type(value) is str and not reader.decimal_comma and PLAIN.fullmatch(value)
        if is_plain or isinstance(wanted, str) or not isinstance(value, str):
            return joinable(value) == key
        if CODE.match(value):
            return False
        try:
            return joinable(reader.number(value)) == key
        except PipeloomError:  # "12,500" is not 3, whichever its decimal mark is
            if any(joinable(FieldReader(decimal_comma=comma).number(value)) == key for comma in (False, True)):
                raise
            return False

    return equal


def _spells_date(wanted: Any, reader: FieldReader) -> bool:
    """One such as 04/03/2026, which could be either of two days, still equals the same text."""
    with suppress(PipeloomError):
        return FieldReader(reader.day_first).date(wanted) is not None
    return False


def _is_day(wanted: Any, moment: datetime) -> bool:
    """Whether a date is written without a time, and so stands for the whole day."""
    return moment.time() == time.min and ":" not in as_text(wanted)


def _ordering(op: str, wanted: Any, reader: FieldReader, unreadable: Warn) -> Test:
    own = FieldReader(reader.day_first, reader.decimal_comma)  # how the rule is typed says nothing of the data
    bound: Any = own.amount(wanted) if op in ORDERINGS else None
    reader.unit = own.unit or reader.unit
    read: Callable[[Any], Any] = reader.amount
    if bound is None:
        bound, read = own.date(wanted), reader.date
    if bound is None:
        kinds = "a number or a date" if op in ORDERINGS else 'a date, such as 2026-03-14 or "2 days ago"'
        raise PipeloomError(f"must be {kinds}, not {shorten(wanted)}", "value")
    if op in ("at_most", "greater") and isinstance(bound, datetime) and _is_day(wanted, bound):
        bound = datetime.combine(bound, time.max, bound.tzinfo)
    compare = ORDERINGS.get(op) or MOMENTS[op]

    def in_order(value: Any) -> Any:
        if (found := read(value)) is not None:
            return compare(found, bound)
        if type(value) is list:
            return any(map(in_order, value))
        if not is_blank(value):
            unreadable("dates" if isinstance(bound, datetime) else "numbers")
        return False

    return in_order
