"""Numbers in templates, which often arrive as text, since every cell of a CSV file does."""

import operator
import re
from collections.abc import Callable, Iterable
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal
from math import isfinite
from typing import Any

from jinja2 import Environment, Undefined, pass_environment
from jinja2.filters import do_round, make_attrgetter

NUMERAL = re.compile(r"\s*-?\d{1,300}(?:\.\d{1,300})?\s*")
ORDERINGS = {"gt": operator.gt, "gteq": operator.ge, "lt": operator.lt, "lteq": operator.le}
HALVES_UP = Context(prec=MAX_PREC, rounding=ROUND_HALF_UP)


def is_numeral(value: Any) -> bool:
    return isinstance(value, str) and NUMERAL.fullmatch(value) is not None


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
    if op not in ORDERINGS:
        return bool(left == right) == (op == "eq")
    return not (_is_empty(left) or _is_empty(right)) and ORDERINGS[op](left, right)


def by_value(order: Callable[..., Any]) -> Callable[..., Any]:
    """The filter `sort`, `min` or `max`, which then takes "10" for more than "9"."""

    @pass_environment
    def ordered(environment: Environment, parts: Iterable[Any], *args: Any, **kwargs: Any) -> Any:
        parts = list(parts)
        numbers = list(map(_number_in, map(make_attrgetter(environment, kwargs.get("attribute")), parts)))
        if len(args) > 1 or not parts or None in numbers:
            return order(environment, parts, *args, **kwargs)
        result = order(environment, zip(numbers, parts, strict=True), *args, **kwargs | {"attribute": 0})
        return [part for _, part in result] if type(result) is list else result[1]

    return ordered


def rounded(value: Any, precision: int = 0, method: Any = "common") -> Any:
    """Halves go upwards, as in Calculate. Jinja's own makes 2 of 2.5."""
    if _is_empty(value):
        return None
    value = float(value) if is_numeral(value) else value
    if method != "common" or type(value) is not float or not isfinite(value):
        return do_round(value, precision, method)
    return float(HALVES_UP.quantize(Decimal(repr(value)), Decimal(1).scaleb(-precision)))
