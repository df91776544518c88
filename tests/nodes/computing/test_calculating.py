import pytest

from pipeloom import RunFailed
from pipeloom import nodes as n
from tests.flows import template, value_of


@pytest.mark.parametrize(
    ("number", "op", "other", "expected"),
    [
        (0.1, "add", 0.2, 0.3),
        ("$1,200.10", "subtract", "0,1", 1200),
        ("19.99", "multiply", 3, 59.97),
        (1, "divide", 8, 0.125),
        (-7, "floor_divide", 2, -4),
        (-7, "modulo", 3, 2),
        (9, "power", 0.5, 3),
        (0, "power", 0, 1),
        (1, "mean", 2, 1.5),
        ("10", "min", "9", 9),
        ("", "add", 1, None),
    ],
)
def test_arithmetic(number, op, other, expected):
    assert value_of(n.calculate(number, op=op, other=other)) == expected


@pytest.mark.parametrize(
    ("flow", "message"),
    [
        (n.calculate(1, op="divide", other=0), "divides by zero"),
        (n.calculate(0, op="power", other=-1), "divides by zero"),
        (n.calculate(9, op="power", other=10**9), "too large"),
        (n.calculate("ten"), '"ten" is not a number'),
        (n.convert("1,234"), "thousands or decimals"),
        (n.convert("perhaps", type="boolean"), "true or false"),
        (n.convert("soon", type="date"), "not a date"),
        (n.items([{"x": "1.234"}, {"x": "12,5"}]) | n.convert(field="x"), "may be misread"),
    ],
)
def test_nothing_is_guessed(flow, message):
    with pytest.raises(RunFailed, match=message):
        list(flow)


def test_conversions():
    assert value_of(n.convert("2.675", places=2)) == 2.68
    assert value_of(n.convert("-2.9", type="integer")) == -2
    assert value_of(n.convert("No", type="boolean")) is False
    assert value_of(n.convert("1,234", decimal_comma=True)) == 1.234


def test_a_column_settles_its_own_decimal_mark():
    rows = n.items([{"x": "12,5", "y": "0.5"}, {"x": "1.234", "y": "1,000"}])
    assert [row["x"] for row in rows | n.calculate(field="x", other=template("{{ y }}"))] == [13, 2234]


@pytest.mark.parametrize(
    ("number", "op", "expected"), [(200, "multiply", 20), (200, "add", 220), (200, "subtract", 180), ("5%", "add", 15)]
)
def test_a_percentage_is_a_share_of_the_first_number(number, op, expected):
    assert value_of(n.calculate(number, op=op, other="10%")) == expected


def test_two_currencies_are_not_added():
    assert value_of(n.calculate("$5", other="$3")) == 8
    with pytest.raises(RunFailed, match="one currency"):
        list(n.calculate("$5", other="€3"))


def test_a_flag_may_be_a_single_letter():
    assert [item["value"] for text in "YnN" for item in n.convert(text, type="boolean")] == [True, False, False]
