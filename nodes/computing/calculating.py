"""Nodes that do arithmetic and change a value's type."""

from functools import partial
from typing import Annotated, Any, Literal

from pipeloom.engine import VALUES, Context, Setting, as_flag, as_text, node
from pipeloom.nodes.machinery.values import arithmetic
from pipeloom.nodes.machinery.values.comparing import DayFirst, DecimalComma, FieldReader, Places, is_blank


@node.value(
    group=VALUES,
    summary="{op} {other}",
    icon="calculator",
    keywords="simplemath math arithmetic add subtract multiply divide round",
)
def calculate(
    number: Annotated[Any, Setting("The number to start from")],
    *,
    op: Annotated[
        Literal["add", "subtract", "multiply", "divide", "floor_divide", "modulo", "power", "mean", "min", "max"],
        Setting(
            "What to do with the two numbers",
            label="Operation",
            words={"floor_divide": "divide, rounding down", "modulo": "remainder", "mean": "average"},
        ),
    ] = "add",
    other: Annotated[Any, Setting("The second number", label="Other number")] = 0,
    places: Places = None,
    decimal_comma: DecimalComma = None,
    ctx: Context,
) -> float | None:
    """Work out a sum, a product or the like of two numbers, in decimals: 0.1 and 0.2 make 0.3.

    Numbers may be written as text, such as "$1,200.50" or "12,5". If either is empty, the result is missing. As on a
    pocket calculator, 200 times "10%" is 20, and 200 plus "10%" is 220.

    >>> list(n.items([{"price": "$1.10"}]) | n.calculate(field="price", op="multiply", other=3, to="total"))
    [{'price': '$1.10', 'total': 3.3}]
    """
    if is_blank(number) or is_blank(other):
        return None
    reader = partial(FieldReader, None, decimal_comma)
    left = arithmetic.decimal_in(number, ctx.once(("number", decimal_comma), reader), "number")
    right = arithmetic.decimal_in(other, ctx.once(("other", decimal_comma), reader), "other")
    if isinstance(number, str) and isinstance(other, str):
        both = reader()
        both.note_currency(number)
        both.note_currency(other)
    if _is_percentage(other) and not _is_percentage(number):
        right = (right * left if op in ("add", "subtract") else right).scaleb(-2)
    return arithmetic.plain(arithmetic.worked_out(left, op, right), places)


def _is_percentage(value: Any) -> bool:
    return isinstance(value, str) and "%" in value


@node.value(group=VALUES, summary="to {type}", icon="arrow-right-left", keywords="typecast cast parse number int float")
def convert(
    value: Annotated[Any, Setting("The value to convert")],
    *,
    type: Annotated[
        Literal["number", "integer", "text", "boolean", "date", "list"],
        Setting("What to make of it; integer drops the fraction", label="Convert to", words={"boolean": "yes or no"}),
    ] = "number",
    places: Places = None,
    decimal_comma: DecimalComma = None,
    day_first: DayFirst = None,
    ctx: Context,
) -> Any:
    """Change a value's type. An empty value becomes a missing one, and one that cannot be read is an error.

    >>> list(n.items([{"price": "1.234,50 €"}]) | n.convert(field="price"))
    [{'price': 1234.5}]
    """
    if type == "text":
        return as_text(value)
    if type == "list":
        return value if isinstance(value, list) else [] if is_blank(value) else [value]
    if is_blank(value):
        return None
    if type == "boolean":
        return bool(value) if isinstance(value, int | float) else as_flag(value)
    reader = ctx.once((day_first, decimal_comma), partial(FieldReader, day_first, decimal_comma))
    if type == "date":
        return reader.required_date(value, "value")
    number = arithmetic.decimal_in(int(value) if isinstance(value, bool) else value, reader, "value")
    return int(arithmetic.rounded(number, places)) if type == "integer" else arithmetic.plain(number, places)
