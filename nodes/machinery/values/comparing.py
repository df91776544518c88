"""Reads the numbers and dates of one field, by the conventions that its values show, so that they can be compared."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, tzinfo
from functools import cache
from typing import Annotated, Any

from pipeloom.engine import PipeloomError, Setting, shorten

DayFirst = Annotated[
    bool | None, Setting("Whether 04/03/26 is 4 March, where the data does not show it", advanced=True)
]
DecimalComma = Annotated[
    bool | None, Setting("Whether 1,234 is a little more than one, where the data does not show it", advanced=True)
]
Places = Annotated[
    int | None, Setting("Round to this many, halves upwards", label="Decimal places", minimum=-20, maximum=20)
]

SIGNS = {
    "comma": r"[\d.'\s]+,(?:\d\d?|\d{4,})|(?:0|\d{4,}),\d+|\d+\.\d{3}[.,][\d.,]+",
    "point": r"[\d,'\s]+\.(?:\d\d?|\d{4,})|(?:0|\d{4,})\.\d+|\d+,\d{3}[.,][\d.,]+",
    "either": r"[1-9]\d{0,2}\.\d{3}",
    "whole": r"[1-9]\d*",
}
"""What a number shows of its decimal mark. Whoever writes three decimals in 1.234 would write them in 999 too."""
UNIT = r"(?i:[mk]?g|t|lbs?|oz|[mck]?m|mi|ft|[mc]?l|[kmgt]i?b|ms|s|min|h|[km]?wh?|km/h|mph|px|m[²³]|°[cf]?)"
MEASURE = rf"(.*\d)(?:([kKM]|\s?(?i:bn|[mb]illion))|\s?({UNIT}|[bBkK]))"
SCALES = {"k": 10**3, "m": 10**6, "million": 10**6, "b": 10**9, "bn": 10**9, "billion": 10**9}
MONEY = re.compile(r"[$€£¥₹₩₽₺₴₪]|(?<![A-Za-z])[A-Z]{3}(?![A-Za-z])")
MONEY_SIGNS = {"EUR": "€", "GBP": "£", "JPY": "¥", "CNY": "¥", "INR": "₹"}
MONEY_SIGNS |= dict.fromkeys(("USD", "CAD", "AUD", "NZD", "BRL"), "$")
DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?![\d.])")


@cache
def _parsers() -> tuple[Callable[..., datetime | None], Callable[..., float | None]]:
    """Imported on first use, and only once, as a rule that compares two fields makes a reader for each item."""
    from pipeloom.nodes.machinery.values.dates import parse_date
    from pipeloom.nodes.machinery.values.numbers import parse_number

    return parse_date, parse_number


@cache
def shows(sign: str) -> Callable[[str], Any]:
    return re.compile(rf"(?:[A-Z]{{3}})?[^\w.,]*(?:{SIGNS[sign]})(?:\W*|\s*[A-Z]{{3}})").fullmatch


class Doubtful(str):
    """A cell such as 1.234 from a table that was probably saved where a point marks thousands."""

    __slots__ = ()


class FieldReader:
    """In a field that holds 25/03/26, the date 04/03/26 is 4 March; beside 12,5 the number 1.234 is over a thousand.

    What no value so far has settled, or two have settled differently, is an error that names the setting.
    """

    def __init__(self, day_first: bool | None = None, decimal_comma: bool | None = None) -> None:
        self._parse_date, self._parse_number = _parsers()
        self.day_first, self.decimal_comma = day_first, decimal_comma
        self._is_mark_given = decimal_comma is not None
        self._signs: dict[str, str] = {}
        self._orders = {} if day_first is None else {day_first: "the setting"}
        self._is_year_last = day_first is not None
        self._date_before = (0, 0, 0)
        self._year_doubt = self._read_as_decimal = self.unit = self.currency = ""

    def study(self, values: Iterable[Any]) -> None:
        """Look at values before reading them, so that a later one can settle an earlier one."""
        for value in values:
            if isinstance(value, str) and len(value) < 40 and not value[:1].isalpha():
                self._study_number(value)
                self._study_date(value)

    def number(self, value: Any) -> float | None:
        if type(value) is int:
            return value
        # Most values can show nothing new, and are spared the study.
        if isinstance(value, str) and (
            "," in value or value.count(".") > 1
            if self.decimal_comma is False
            else not (value.isdecimal() and "whole" in self._signs)
        ):
            self._study_number(value)
            if self.decimal_comma is None and (doubt := self._doubt_about(value)):
                raise PipeloomError(f"{doubt}. Say which the decimal mark is.", "decimal_comma")
            if self.decimal_comma and self._read_as_decimal:
                message = f'"{value}" has a decimal comma, so the earlier "{self._read_as_decimal}" may be misread.'
                raise PipeloomError(f"{message} Say which the decimal mark is.", "decimal_comma")
        try:
            return self._parse_number(value, self.decimal_comma)
        except PipeloomError as error:
            raise PipeloomError(str(error), "decimal_comma") from None

    def _doubt_about(self, text: str) -> str:
        signs = self._signs
        if text[-4:-3] == ".":
            self._read_as_decimal = text
        if "comma" in signs:
            doubt = f'"{signs["comma"]}" has a decimal comma, but "{signs["point"]}" has a decimal point'
        elif "either" in signs and "whole" in signs:
            doubt = f'beside "{signs["whole"]}", the point in "{signs["either"]}" could mark thousands'
        elif type(text) is Doubtful:
            doubt = f'in a table with ; between its cells, the point in "{text}" could mark thousands'
        else:
            return ""
        return "" if self._parse_number(text, False) is None else doubt

    def amount(self, value: Any) -> float | None:
        """A number to compare, which may be "1.2k" or have a unit, so long as all have the same one."""
        if (number := self.number(value)) is not None:
            self.note_currency(value)
            return number
        if not isinstance(value, str) or len(value) > 40:
            return None
        if not (parts := re.fullmatch(MEASURE, value.strip())) or (number := self.number(parts[1])) is None:
            return None
        suffix = (parts[2] or parts[3]).strip().lower()
        if parts[2] or (suffix in SCALES and MONEY.search(parts[1])):  # "5m" is a length, but "$5m" is not
            self.note_currency(parts[1])
            return round(number * SCALES[suffix], 6)
        if suffix in ("b", "k"):  # such as the flat 12B
            return None
        self.unit = self.unit or parts[3]
        if self.unit.lower() != parts[3].lower():
            raise PipeloomError(f'"{value}" cannot be compared with amounts in {self.unit}. Give them all one unit.')
        return number

    def note_currency(self, amount: Any) -> None:
        """Refuses an amount that is written in another currency than the earlier ones."""
        if not isinstance(amount, str) or (amount[-1].isdecimal() and amount[0].isdecimal()):
            return
        if (self.currency and self.currency in amount) or not (found := MONEY.search(amount)):
            return
        self.currency = self.currency or found[0]
        if is_other_currency(amount, self.currency):
            raise PipeloomError(f'"{amount}" does not go with amounts in {self.currency}. Give them all one currency.')

    def date(self, value: Any, languages: Sequence[str] = (), zone: tzinfo = UTC) -> datetime | None:
        """One that names no zone is in `zone`."""
        if isinstance(value, str) and self._study_date(value):
            if self._year_doubt:
                raise PipeloomError(self._year_doubt, "day_first")
            if len(self._orders) > 1 and "." not in value[:3]:
                message = f"{self._orders[True]} has the day first, but {self._orders[False]} has the month first."
                raise PipeloomError(f"{message} Write all the dates one way.", "day_first")
        try:
            return self._parse_date(value, day_first=self.day_first, languages=languages, zone=zone)
        except PipeloomError as error:
            raise PipeloomError(str(error), "day_first") from None

    def required_date(self, value: Any, setting: str) -> datetime:
        if (moment := self.date(value)) is None:
            raise PipeloomError(f"{shorten(value)} is not a date. Parse Date reads other formats.", setting)
        return moment

    def _study_number(self, text: str) -> None:
        if self._is_mark_given or len(text) >= 40:
            return
        signs = self._signs
        if "," in text or text.count(".") > ("point" in signs):
            for sign in ("comma", "point", "either"):
                if sign not in signs and shows(sign)(text):
                    signs[sign] = text
                    self.decimal_comma = None if ("comma" in signs) == ("point" in signs) else "comma" in signs
        elif self.decimal_comma is None and "whole" not in signs and shows("whole")(text):
            signs["whole"] = text

    def _study_date(self, text: str) -> bool:
        """Whether it starts with a day and a month, in either order."""
        if not (match := DAY_AND_MONTH.match(text)):
            return False
        one, other = int(match[1]), int(match[3])
        if not self._is_year_last and len(match[3]) == 2:  # where the year is first, the month has two digits
            self._study_year(text, one, other, int(match[4]))
        if match[2] != "." and (is_day := one > 12) != (other > 12):
            self._orders.setdefault(is_day, f'"{text}"')
        self.day_first = True in self._orders if len(self._orders) == 1 and not self._year_doubt else None
        return True

    def _study_year(self, text: str, first: int, month: int, last: int) -> None:
        """26/03/22 and 26/03/23 are as likely two days in a row as one day of two years."""
        from pipeloom.nodes.machinery.values.dates import looks_year_first, may_be_year_first, year_in_doubt

        before, self._date_before = self._date_before, (first, month, last)
        if not may_be_year_first(first, month, last):
            self._is_year_last, self._year_doubt = True, ""
        elif looks_year_first(first, month, last) or (before[:2] == (first, month) and before[2] != last):
            self._year_doubt = self._year_doubt or year_in_doubt(text)


def is_other_currency(amount: Any, currency: str) -> bool:
    """Whether the sign or code in an amount's text surely belongs to another currency than this sign or code."""
    if not (currency and isinstance(amount, str) and (found := MONEY.search(amount))):
        return False
    if len(found[0]) == len(currency):
        return found[0] != currency
    sign, code = sorted((found[0], currency), key=len)
    return MONEY_SIGNS.get(code, sign) != sign


def is_missing(value: Any) -> bool:
    return (
        value is None
        or (isinstance(value, str | list | dict) and not value)
        or (type(value) is float and value != value)
    )


def is_blank(value: Any) -> bool:
    """Whether a value is missing or only white space."""
    return not value.strip() if type(value) is str else is_missing(value)
