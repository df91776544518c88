import pytest

from pipeloom import RunFailed
from pipeloom import nodes as n
from tests.flows import template, value_of

ECB = """<?xml version="1.0" encoding="UTF-8"?>
<gesmes:Envelope xmlns:gesmes="http://www.gesmes.org/xml/2002-08-01"
  xmlns="http://www.ecb.int/vocabulary/2002-08-01/eurofxref"><Cube>
<Cube time='2026-03-13'><Cube currency='USD' rate='1.25'/></Cube>
<Cube time='2026-03-12'><Cube currency='USD' rate='9'/></Cube>
</Cube></gesmes:Envelope>"""


@pytest.mark.parametrize(
    ("amount", "settings", "expected"),
    [
        (2.665, {}, "$2.67"),
        (-0.001, {}, "$0.00"),
        ("1234,5", {"currency": "eur", "language": "de"}, "1.234,50\u00a0€"),
        (1234.5, {"currency": "JPY"}, "¥1,235"),
        (1234.5, {"places": 0}, "$1,235"),
        (1234.56789, {"currency": ""}, "1,234.56789"),
    ],
)
def test_formatting(amount, settings, expected):
    assert value_of(n.format_currency(amount, **settings)) == expected


@pytest.mark.parametrize(
    "body",
    [
        ECB,
        '{"base": "EUR", "rates": {"USD": 1.25}}',
        '{"amount": 10, "base": "EUR", "rates": {"USD": 12.5}}',
        '{"base_code": "USD", "conversion_rates": {"USD": 1, "EUR": 0.8}}',
        '{"source": "USD", "quotes": {"USDEUR": 0.8}}',
        '{"data": {"currency": "EUR", "rates": {"USD": "1.25"}}}',
        '{"date": "2026-03-13", "eur": {"usd": 1.25}}',
        '{"EUR": 1, "USD": 1.25}',
    ],
)
def test_rates_are_read_in_the_usual_shapes_and_once(web, body):
    rows = n.items([{"price": "10.10", "code": "usd"}, {"price": 3, "code": "EUR"}] * 20)
    rows |= n.exchange_currency(field="price", currency=template("{{ code }}"), into="EUR", source=web.page("/r", body))
    assert [row["price"] for row in rows] == [8.08, 3] * 20
    assert len(web.requests) == 1


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("<html><p>Sign in", "no exchange rates"),
        ('{"error": "no key"}', "no exchange rates"),
        (ECB, 'no rate for "GBP"'),
    ],
)
def test_a_missing_rate_is_an_error(web, body, message):
    with pytest.raises(RunFailed, match=message):
        list(n.exchange_currency(into="GBP", source=web.page("/r", body)))


def test_an_amount_is_not_relabelled_with_another_currency():
    assert value_of(n.format_currency("5 €", currency="eur")) == "€5.00"
    with pytest.raises(RunFailed, match='"5 €" is not in USD'):
        list(n.format_currency("5 €"))
