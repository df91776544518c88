"""Reads the date in a line such as "Posted on 3 March 2026 by the news desk"."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import cache

from pipeloom.nodes.machinery.values.dates import MONTH_ABROAD, AmbiguousDate, parse_date, without_end

LONGEST_LINE = 120
HALF_OF_DAY = r" ?[ap]\.?m\b\.?"
TIME = rf"\d\d?(?::\d\d(?::\d\d(?:\.\d+)?)?(?:{HALF_OF_DAY})?|{HALF_OF_DAY})"
ZONE = r"Z|[+-]\d\d:?\d\d| [+-]\d{4}\b| (?:UTC|GMT)(?:[+-]\d\d?(?::?\d\d)?)?\b| (?-i:[A-Z]{2,3}T|[ECMP]T)\b"
CLOCK = rf"(?:(?:T|,? (?:at |[|-] )?){TIME}(?:{ZONE})?)?"
SHORT_DASHED = r"(?<![\d-])\d\d?-\d\d?-\d\d(?![\d-])"
"""Its year may come first, too."""
YEARLESS = rf"\d\d?(?:st|nd|rd|th|\.)? {MONTH_ABROAD}\.?|{MONTH_ABROAD}\.? \d\d?(?:st|nd|rd|th)?"
ABSOLUTE = (
    rf"(?<![\d.])(?:\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{{4}}|\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d"
    rf"|{SHORT_DASHED}|\d\d?\. \d\d?\. \d{{4}}"
    rf"|\d\d?(?:st|nd|rd|th|er|\.)?[ -](?:de |of )?{MONTH_ABROAD}[.,]?[ -](?:de )?\d{{4}}"
    rf"|\b{MONTH_ABROAD}\.? \d\d?(?:st|nd|rd|th)?,? \d{{4}}"
    rf"|\d{{4}} ?[年년] ?\d\d? ?[月월] ?\d\d? ?[日일])(?!\d){CLOCK}"
)
RELATIVE = re.compile(
    r"\b(?:\d+|an?) ?(?:sec|min|hour|hr|day|week|month|year|[mhdw])\w* ago\b|^(?:yesterday|today|just now)$"
    r"|\bvor \d+ (?:Min|Stund|Tag|Woch)\w+|\b(?:il y a|hace) \d+ (?:min|h|jour|día|sema)\w*",
    re.IGNORECASE,
)
POSTED = re.compile(r"\b(?:posted|published|submitted|written)\b|^by ", re.IGNORECASE)
SENTENCE = re.compile(r"(?:[^\s|·•]+ ){7,}\w+[.!?…]+")
VERSION = re.compile(r"\d\.\d+\.\d|\bv\d", re.IGNORECASE)


def is_date(text: str) -> bool:
    """Whether a short line holds what looks like a date."""
    return len(text) <= LONGEST_LINE and bool(_absolute().search(text) or RELATIVE.search(text))


def is_just_date(text: str) -> bool:
    """Whether a line is a date and no headline, as "2.1.0 - 2026-03-04" is in a changelog."""
    return len(text) < 30 and is_date(text) and not VERSION.search(_absolute().sub("", text))


def only_mentions_date(text: str) -> bool:
    """Whether it is a sentence such as "The works start on 3 June 2027 and will last a month.", and no byline."""
    date = _absolute().search(text) or RELATIVE.search(text)
    words_before = len(text[: date.start()].split()) if date else 0
    return words_before > 3 and bool(SENTENCE.fullmatch(text)) and not POSTED.search(text)


def may_be_date(text: str, is_marked: bool) -> bool:
    """Whether it is "3 March" or, where the page marks it as a time, "04/03" or "4.3.26"."""
    if is_marked and re.fullmatch(r"\d\d?[./]\d\d?[./]?\d{0,2}", text):
        return True
    return len(text) < 20 and bool(re.fullmatch(YEARLESS, text, re.IGNORECASE))


def is_relative(text: str) -> bool:
    """Whether it names another moment each time that it is read."""
    return bool(RELATIVE.search(text)) and not _absolute().search(text)


def date_in(text: str, day_first: bool | None) -> datetime | None:
    if day_first is None and re.search(SHORT_DASHED, text):
        raise AmbiguousDate(f'"{text}" could have the day, the month or the year first.')
    text = without_end(text)
    if moment := parse_date(text, day_first=day_first):
        return moment
    part = _absolute().search(text) or RELATIVE.search(text)
    return parse_date(part[0], day_first=day_first) if part else None


def orders_shown(texts: Iterable[str]) -> set[bool]:
    """Whether the day comes first, in those of these dates that can be read in only one way."""
    orders = set()
    for text in texts:
        numbers = re.search(r"(?<![\d/-])(\d\d?)[/-](\d\d?)[/-]\d\d", text)
        if numbers and (first := int(numbers[1])) != (second := int(numbers[2])):
            with suppress(AmbiguousDate):
                if date_in(text, None):
                    orders.add(first > second)
    return orders


@cache
def _absolute() -> re.Pattern[str]:
    """Compiled on first use, since a listing with no dates never needs it."""
    return re.compile(ABSOLUTE, re.IGNORECASE)
