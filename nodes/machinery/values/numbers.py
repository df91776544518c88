"""Reads a number however it is written, and never guesses one."""

import re
from math import isfinite
from numbers import Number
from typing import Any

from pipeloom.engine import PipeloomError

CURRENCY = (
    r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽¢₺₴₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD|NZD|CNY|INR|BRL|SEK|NOK|DKK|PLN|CZK|kr\.?|zł|Kč|円|元)"
)
DRESSED = re.compile(rf"([-+−(]?)\s*{CURRENCY}?\s*([-−]?)(\d[\d.,'’\s]*|[.,]\d+)\s*(?:{CURRENCY}|%)?(\)?)")
DURATION = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)")
ISO_DURATION = re.compile(r"PT(?=\d)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?")
GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?:,\d\d)*,\d{3}|([,.'’\s])\d{3}(?:\1\d{3})*)")
NARROW = str.maketrans(
    {0xFF01 + place: 0x21 + place for place in range(94)}
    | {0xFFE0: "¢", 0xFFE1: "£", 0xFFE5: "¥", 0xFFE6: "₩", 0x2013: "-"}
)
"""Full-width forms and the dash only: Unicode's own normalising would also make 102 of 10²."""


class AmbiguousNumber(PipeloomError):
    """A number such as 1,234, read with no word on whether the comma is the decimal mark."""


def parse_number(value: Any, decimal_comma: bool | None = None) -> float | None:
    """The number in `1234.5`, `1.234,5`, `$1,234.50`, `12 %`, `12.25-` or `45:00` (seconds); None if there is none.

    A lone point is a decimal point unless `decimal_comma` is set.
    """
    if not isinstance(value, str):
        if isinstance(value, bool) or not isinstance(value, Number):
            return None
        return value if isinstance(value, int) else _finite(float(value))  # type: ignore[arg-type]
    if not value.isascii():
        value = value.translate(NARROW)
    if not (decimal_comma and "." in value) and "_" not in value:
        try:
            return int(value) if value.lstrip("-").isdecimal() else _finite(float(value))
        except ValueError:
            pass
    text = value.strip()
    if len(text) > 60:
        return None
    if match := DURATION.fullmatch(text) or ISO_DURATION.fullmatch(text):
        seconds = int(match[1] or 0) * 3600 + int(match[2] or 0) * 60 + float(match[3] or 0)
        return int(seconds) if seconds.is_integer() else seconds
    if text.endswith(("-", "−")):  # as ledgers write it
        text = "-" + text[:-1].rstrip()
    if not (match := DRESSED.fullmatch(text)) or (match[1] == "(") != bool(match[4]):
        return None
    if match[2] and match[1] in ("-", "−"):
        return None
    if decimal_comma is None and text.lstrip("-+( ")[0] in "$£¥₹₩":  # written so, these group with commas
        decimal_comma = False
    number = _from_digits(match[3].strip(), decimal_comma)
    return number and (-number if match[2] or match[1] not in "+" else number)


def _finite(number: float) -> float | None:
    return number if isfinite(number) else None


def _from_digits(digits: str, decimal_comma: bool | None) -> float | None:
    mark = max(",.", key=digits.rfind)
    if GROUPED.fullmatch(digits) and digits.count(mark) == 1 and digits[:-4].isdecimal():  # 1,234 or 1.234
        if decimal_comma is None and mark == ",":
            raise AmbiguousNumber(f'in "{digits}" the comma could mark thousands or decimals. Say which.')
        is_decimal = (mark == ",") == bool(decimal_comma)
    else:
        is_decimal = digits.count(mark) == 1
    whole, _, fraction = digits.rpartition(mark) if is_decimal else (digits, "", "")
    if not (not whole or whole.isdecimal() or GROUPED.fullmatch(whole)) or (is_decimal and not fraction.isdecimal()):
        return None
    whole = "".join(filter(str.isdecimal, whole))
    return float(f"{whole}.{fraction}") if is_decimal else int(whole)
