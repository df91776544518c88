"""Finds a country by its name, its code, its currency or a point in it, from installed data."""

import re
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from anyascii import anyascii
from babel.numbers import get_currency_name, get_currency_symbol, get_territory_currencies

from pipeloom.engine import Item, PipeloomError, as_text, did_you_mean, shorten
from pipeloom.nodes.machinery.values.locales import currency_code, locale_named

DEGREES = r"([-+]?\d+(?:[.,]\d+)?)\s*°?\s*"
POINT = re.compile(rf"\(?{DEGREES}([NS]?)\s*[,;\s]\s*{DEGREES}([EW]?)\)?", re.IGNORECASE)


def by_name(name: str, language: str) -> Item:
    names = _names(language)
    if not (code := names.get(_plain(name))):
        hint = did_you_mean(name, locale_named(language).territories.values())
        raise PipeloomError(f"there is no country {shorten(name)}.{hint}", "place")
    return _described(code, language)


@lru_cache(512)
def by_currency(text: str, language: str) -> Item:
    """A code starts with that of the country that issues it. One that several share, as EUR, has no single country."""
    currency = currency_code(text, "place")
    users = [code for code in _facts() if currency in get_territory_currencies(code)]
    home = currency[:2] if currency[:2] in users else users[0] if len(users) == 1 else None
    return _described(home, language) | _money(currency, language) | {"countries": users}


def by_point(point: Any, language: str) -> Item:
    from tzfpy import get_tz

    if isinstance(point, dict):
        named = {str(name).lower()[:3]: part for name, part in point.items()}
        point = [named.get("lat"), named.get("lon", named.get("lng"))]
    text = as_text(point).strip().replace("−", "-")
    match = POINT.fullmatch(text)
    lat, lon = (_degrees(*match.group(1, 2)), _degrees(*match.group(3, 4))) if match else (91, 0)
    if abs(lat) > 90 or abs(lon) > 180:
        raise PipeloomError(f'{shorten(text)} is no latitude and longitude, such as "48.86, 2.35"', "place")
    zone = get_tz(lon, lat)
    return _described(_countries_by_zone().get(zone), language) | {"lat": lat, "lon": lon, "zone": zone}


def _degrees(digits: str, side: str) -> float:
    number = float(digits.replace(",", "."))
    return -abs(number) if side.upper() in ("S", "W") else number


@cache
def _described(code: str | None, language: str) -> Item:
    facts = _facts().get(code or "", {})
    lat, lon = facts.get("latlng") or (None, None)
    return {
        "country": locale_named(language).territories.get(code),
        "code": code,
        "code3": facts.get("ISO", {}).get("alpha3"),
        "capital": facts.get("capital") or None,
        "region": facts.get("region") or None,
        "lat": lat,
        "lon": lon,
        **_money(next(iter(get_territory_currencies(code)), None) if code else None, language),
    }


def _money(currency: str | None, language: str) -> Item:
    locale = locale_named(language)
    return {
        "currency": currency,
        "currency_name": currency and get_currency_name(currency, locale=locale),
        "currency_symbol": currency and get_currency_symbol(currency, locale),
    }


@cache
def _countries_by_zone() -> dict[str, str]:
    lines = files("tzdata").joinpath("zoneinfo/zone.tab").read_text("utf-8").splitlines()
    return {row[2]: row[0] for line in lines if not line.startswith("#") and (row := line.split("\t"))}


@cache
def _facts() -> dict[str, dict[str, Any]]:
    from countryinfo import all_countries

    facts: dict[str, dict[str, Any]] = {code: {} for code in sorted({*_countries_by_zone().values(), "XK"})}
    # Wales is listed under the United Kingdom's code: the fuller record must win.
    records: list[Any] = [country.info() for country in all_countries()]
    for record in sorted(records, key=lambda record: (bool(record.get("latlng")), len(record))):
        if (code := record.get("ISO", {}).get("alpha2")) in facts:
            facts[code] = record
    return facts


@cache
def _names(language: str) -> dict[str, str]:
    names = {}
    for code, facts in _facts().items():
        for name in (*facts.get("altSpellings", ()), facts.get("nativeName"), facts.get("name")):
            names[_plain(as_text(name))] = code
    for code, facts in _facts().items():
        official = [locale_named(each).territories.get(code) for each in ("en", language)]
        names |= {_plain(as_text(name)): code for name in (*official, *facts.get("ISO", {}).values(), code)}
    names.pop("", None)
    return names


def _plain(name: str) -> str:
    """A slash stays, or "n/a" would be Namibia."""
    return re.sub(r"^the |[^\w/]", "", anyascii(name).strip().lower().replace("&", "and"))
