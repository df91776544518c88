"""Numbers in templates, which often arrive as text, since every cell of a CSV file does."""

import operator
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal
from math import isfinite
from typing import Any

from jinja2 import Environment, Undefined, pass_environment
from jinja2.filters import do_round, make_attrgetter

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.templates.spelling import misuse

NUMERAL = re.compile(r"\s*-?\d{1,300}(?:\.\d{1,300})?\s*")
AMOUNT = r"(?!\d{4}\.\d\d\.)[-+$€£¥]{0,2}\d(?:[\d,.]| \d{3}(?!\d)){0,30} ?[%€]?"
DRESSED = re.compile(rf"{AMOUNT}|\d\d?[-/]\d\d?[-/]\d{{2,4}}")
"""An amount, or a date that does not start with its year: the alphabet gives neither its order. A code is neither."""
ORDERINGS = {"gt": operator.gt, "gteq": operator.ge, "lt": operator.lt, "lteq": operator.le}
HALVES_UP = Context(prec=MAX_PREC, rounding=ROUND_HALF_UP)


def is_numeral(value: Any) -> bool:
    return isinstance(value, str) and NUMERAL.fullmatch(value) is not None


def as_number(numeral: str) -> float:
    return float(numeral) if "." in numeral else int(numeral)


def _number_in(value: Any) -> Decimal | None:
    is_number = type(value) in (int, float, Decimal) and value == value
    return Decimal(str(value)) if is_number or is_numeral(value) else None


def _is_empty(value: Any) -> bool:
    return value is None or value == "" or isinstance(value, Undefined)


def compared(op: str, left: Any, right: Any) -> bool:
    """As in Filter, "10" is 10 and comes after "9", and an empty field is neither more nor less than a value."""
    is_left_text, is_right_text = isinstance(left, str), isinstance(right, str)
    # Two texts are equal only if they are spelt alike, for "007" and "7" may be different codes.
    is_by_value = (is_left_text or is_right_text) if op in ORDERINGS else is_left_text != is_right_text
    if is_by_value and None not in (numbers := (_number_in(left), _number_in(right))):
        left, right = numbers
    elif is_left_text and isinstance(right, date):
        right, left = _as_dates(right, left)
    elif is_right_text and isinstance(left, date):
        left, right = _as_dates(left, right)
    elif op in ORDERINGS:
        _refuse_dressed([left, right])
    if op not in ORDERINGS:
        return bool(left == right) == (op == "eq")
    try:
        return not (_is_empty(left) or _is_empty(right)) and ORDERINGS[op](left, right)
    except TypeError as error:
        raise misuse(error, left, right) from None


def _as_dates(moment: date, text: str) -> tuple[Any, Any]:
    """Both as days, unless both have a time; or unchanged, if the text is not ISO 8601."""
    with suppress(ValueError):
        other = datetime.fromisoformat(text)
        if ":" in text and isinstance(moment, datetime):
            return moment.replace(tzinfo=moment.tzinfo or UTC), other.replace(tzinfo=other.tzinfo or UTC)
        return date(moment.year, moment.month, moment.day), other.date()
    return moment, text


def _refuse_dressed(values: list[Any]) -> None:
    if len(values) > 1 and all(isinstance(value, str) and DRESSED.fullmatch(value) for value in values):
        message = f'"{values[0]}" and "{values[1]}" would be ordered as text: put a Convert node before this one'
        raise PipeloomError(message)


def is_among(value: Any, parts: Any) -> bool:
    """`in`, by which "5" is in [5] just as it equals 5."""
    if value in parts:
        return True
    if type(parts) not in (list, tuple):
        return False
    return as_number(value) in parts if is_numeral(value) else type(value) in (int, float) and str(value) in parts


def by_value(order: Callable[..., Any]) -> Callable[..., Any]:
    """The filter `sort`, `min` or `max`, which then takes "10" for more than "9", and puts empty values last."""

    @pass_environment
    def ordered(environment: Environment, parts: Iterable[Any], *args: Any, **kwargs: Any) -> Any:
        parts, get = list(parts), make_attrgetter(environment, kwargs.get("attribute"))
        values = [value for value in map(get, parts) if not _is_empty(value)]
        numbers = list(map(_number_in, values))
        if len(args) > 1 or not numbers or None in numbers:
            _refuse_dressed(values)
            return order(environment, parts, *args, **kwargs)
        filled = (part for part in parts if not _is_empty(get(part)))
        result = order(environment, zip(numbers, filled, strict=True), *args, **kwargs | {"attribute": 0})
        if type(result) is not list:
            return result[1]
        return [part for _, part in result] + [part for part in parts if _is_empty(get(part))]

    return ordered


def rounded(value: Any, precision: int = 0, method: Any = "common") -> Any:
    """Halves go upwards, as in Calculate. Jinja's own makes 2 of 2.5."""
    if _is_empty(value):
        return None
    value = float(value) if is_numeral(value) or type(value) is Decimal else value
    if method != "common" or type(value) is not float or not isfinite(value):
        return do_round(value, precision, method)
    return float(HALVES_UP.quantize(Decimal(repr(value)), Decimal(1).scaleb(-precision)))
