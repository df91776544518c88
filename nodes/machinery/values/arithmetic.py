"""Numbers as decimals, so that 0.1 + 0.2 is 0.3."""

from collections.abc import Callable
from decimal import ROUND_FLOOR, ROUND_HALF_UP, Context, Decimal, DecimalException
from typing import Any

from pipeloom.engine import PipeloomError, shorten
from pipeloom.nodes.machinery.values.comparing import FieldReader

EXACT = Context(prec=60, Emax=300, rounding=ROUND_HALF_UP)
OPERATIONS: dict[str, Callable[[Decimal, Decimal], Decimal]] = {
    "add": EXACT.add,
    "subtract": EXACT.subtract,
    "multiply": EXACT.multiply,
    "divide": EXACT.divide,
    "floor_divide": lambda a, b: EXACT.divide(a, b).to_integral_value(ROUND_FLOOR),
    # As in a spreadsheet, the remainder has the divisor's sign.
    "modulo": lambda a, b: EXACT.remainder(EXACT.add(EXACT.remainder(a, b), b), b),
    "power": lambda a, b: EXACT.power(a, b) if a or b > 0 else EXACT.divide(1, int(not b)),
    "mean": lambda a, b: EXACT.divide(EXACT.add(a, b), 2),
    "min": min,
    "max": max,
}


def decimal_in(value: Any, reader: FieldReader, setting: str = "") -> Decimal:
    if (number := reader.number(value)) is None:
        raise PipeloomError(f"{shorten(value)} is not a number. Filter such values out, or replace them.", setting)
    return Decimal(number if type(number) is int else repr(number))


def rounded(number: Decimal, places: int | None) -> Decimal:
    if places is None or number.adjusted() + places >= EXACT.prec:
        return number
    return EXACT.quantize(number, Decimal(1).scaleb(-places))


def plain(number: Decimal, places: int | None = None) -> float:
    """The number as items hold it: a whole one as an integer."""
    number = rounded(number, places)
    return int(number) if number == number.to_integral_value() else float(number)


def worked_out(left: Decimal, op: str, right: Decimal) -> Decimal:
    try:
        return OPERATIONS[op](left, right)
    except DecimalException:
        cause = "has no result, or too large a one" if left and right else "divides by zero"
        raise PipeloomError(f"{left} {op} {right} {cause}", "other") from None
