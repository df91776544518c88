"""Looks up languages and currencies by their codes."""

from functools import lru_cache

from babel import Locale, UnknownLocaleError
from babel.numbers import is_currency

from pipeloom.engine import PipeloomError
from pipeloom.engine.fields import shorten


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
