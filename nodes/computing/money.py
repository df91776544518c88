"""Nodes that write amounts of money, and change them into another currency."""

from decimal import Decimal
from functools import partial
from typing import Annotated, Any

from pipeloom.engine import (
    PLAIN_HTTP,
    VALUES,
    Context,
    Http,
    May,
    PipeloomError,
    Request,
    Setting,
    Source,
    Timeout,
    did_you_mean,
    node,
)
from pipeloom.nodes.machinery.values.arithmetic import EXACT, decimal_in, plain
from pipeloom.nodes.machinery.values.comparing import DecimalComma, FieldReader, Places, is_blank, is_other_currency

ECB_RATES = "https://www.ecb.europa.eu/stats/eurofxref/eurofxref-daily.xml"


def _number_of(amount: Any, currency: str, decimal_comma: bool | None, ctx: Context) -> Decimal:
    number = decimal_in(amount, ctx.once(decimal_comma, partial(FieldReader, None, decimal_comma)), "amount")
    if is_other_currency(amount, currency.strip().upper()):
        raise PipeloomError(f'"{amount}" is not in {currency}. Name its currency.', "currency")
    return number


@node.value(group=VALUES, summary="{currency}", icon="banknote", keywords="currencyformat money price number thousands")
def format_currency(
    amount: Annotated[Any, Setting("The amount")],
    *,
    currency: Annotated[str, Setting("Its currency's code; if empty, a plain number is written")] = "USD",
    language: Annotated[str, Setting("Whose way of writing numbers to follow", example="de-CH")] = "en",
    places: Annotated[
        int | None, Setting("As usual for the currency if empty", label="Decimal places", minimum=0, maximum=20)
    ] = None,
    decimal_comma: DecimalComma = None,
    ctx: Context,
) -> str | None:
    """Write an amount of money, or any number, as people do in a language. Halves are rounded upwards.

    >>> list(n.format_currency(1234.5, currency="GBP"))
    [{'value': '£1,234.50'}]
    """
    from pipeloom.nodes.machinery.values.locales import amount_writer

    if is_blank(amount):
        return None
    return amount_writer(language, currency, places)(_number_of(amount, currency, decimal_comma, ctx))


@node.value(
    group=VALUES,
    summary="{currency} → {into}",
    icon="coins",
    keywords="exchangerate exchange rate forex money convert",
    may=May.LOAD,
    parallel=lambda settings: not isinstance(settings["source"], str),  # one source is read only once
)
def exchange_currency(
    amount: Annotated[Any, Setting("The amount; 1 gives the rate")] = 1,
    *,
    currency: Annotated[str, Setting("The code of the currency that it is in")] = "EUR",
    into: Annotated[str, Setting("The code of the currency to change it into")] = "USD",
    places: Places = 6,
    source: Annotated[
        Source,
        Setting("A URL or file of rates, in JSON or the European Central Bank's XML", label="Rates", advanced=True),
    ] = ECB_RATES,
    decimal_comma: DecimalComma = None,
    timeout: Timeout = 30.0,
    http: Http = PLAIN_HTTP,
    ctx: Context,
) -> float | None:
    """Change an amount into another currency. The rates are read once a run, by default from the European Central Bank.

    >>> _ = Path("rates.json").write_text('{"base": "EUR", "rates": {"USD": 1.25, "GBP": 0.8}}')
    >>> list(n.exchange_currency(10, currency="USD", into="GBP", source="rates.json"))
    [{'value': 6.4}]
    """
    from pipeloom.nodes.machinery.values.rates import read_rates

    if is_blank(amount):
        return None
    rates = ctx.once(
        source, lambda: ctx.load(source, read_rates, Request(timeout=timeout, options=http), fallback=True)
    )
    number = _number_of(amount, currency, decimal_comma, ctx)
    currency, into = currency.strip().upper(), into.strip().upper()
    for setting, code in (("currency", currency), ("into", into)):
        if code not in rates:
            raise PipeloomError(f'the source has no rate for "{code}".{did_you_mean(code, rates)}', setting)
    return plain(EXACT.divide(EXACT.multiply(number, rates[into]), rates[currency]), places)
