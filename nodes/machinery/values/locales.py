"""Looks up languages and currencies by their codes, and writes amounts in them."""

from collections.abc import Callable
from copy import copy
from decimal import Decimal, localcontext
from functools import lru_cache

from babel import Locale, UnknownLocaleError
from babel.numbers import get_currency_precision, get_currency_symbol, is_currency

from pipeloom.engine import PipeloomError, shorten
from pipeloom.nodes.machinery.values.arithmetic import EXACT, rounded


@lru_cache
def locale_named(language: str, setting: str = "language") -> Locale:
    try:
        return Locale.parse(language.strip().replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        message = f"there is no language {shorten(language)}. Write a code such as en, de or pt-BR."
        raise PipeloomError(message, setting) from None


@lru_cache
def currency_code(text: str, setting: str) -> str:
    if not is_currency(code := text.strip().upper()):
        raise PipeloomError(f"there is no currency {shorten(text)}. Write a code such as USD or EUR.", setting)
    return code


@lru_cache
def amount_writer(language: str, currency: str, places: int | None) -> Callable[[Decimal], str]:
    """With no currency, it writes a plain number."""
    locale, code = locale_named(language), currency_code(currency, "currency") if currency else None
    places = get_currency_precision(code) if code and places is None else places
    pattern = copy(locale.currency_formats["standard"] if code else locale.decimal_formats[None])
    pattern.frac_prec = (0, 20) if places is None else (places, places)
    # Told the currency, Babel would look up its symbol and its name anew for each amount.
    symbol = get_currency_symbol(code, locale) if code else ""

    def write(amount: Decimal) -> str:
        with localcontext(EXACT):
            return str(pattern.apply(rounded(amount, places) or 0, locale)).replace("¤", symbol)

    return write
