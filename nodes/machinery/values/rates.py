"""Reads exchange rates from JSON or from the European Central Bank's XML."""

from contextlib import suppress
from decimal import Decimal
from typing import Any

from pipeloom.engine import Document, PipeloomError
from pipeloom.nodes.machinery.text.json_reading import json_value
from pipeloom.nodes.machinery.text.telling import naming
from pipeloom.nodes.machinery.values.numbers import parse_number

TABLES = ("rates", "conversion_rates", "quotes", "data")
BASES = ("base", "base_code", "source", "base_currency")


def read_rates(document: Document) -> dict[str, Decimal]:
    """How much of each currency buys the same."""
    text = document.text().strip()
    with naming(document.address):
        table, base = _from_xml(text) if text.startswith("<") else _from_json(json_value(text))
        rates = {}
        for name, written in table.items():
            rate = parse_number(written.get("value", written.get("rate")) if isinstance(written, dict) else written)
            code = name.upper().removeprefix(base) if len(name) == 6 else name.upper()
            if rate and rate > 0 and len(code) == 3:
                rates[code] = Decimal(str(rate))
        if not rates:
            message = 'this holds no exchange rates. Use JSON like {"base": "EUR", "rates": {"USD": 1.1}}, or ECB XML.'
            raise PipeloomError(message, "source")
    return {base: Decimal(1), **rates} if base else rates


def _from_xml(text: str) -> tuple[dict[str, Any], str]:
    from lxml.etree import XMLSyntaxError

    from pipeloom.nodes.machinery.text.xml_parsing import parse

    with suppress(XMLSyntaxError):
        if days := [cube for cube in parse(text.encode()).iter("{*}Cube") if cube.get("time")]:
            latest = max(days, key=lambda day: day.get("time", ""))
            return {cube.get("currency", ""): cube.get("rate") for cube in latest}, "EUR"
    return {}, ""


def _from_json(data: Any) -> tuple[dict[str, Any], str]:
    if not isinstance(data, dict):
        return {}, ""
    base = next((data[name].upper() for name in BASES if isinstance(data.get(name), str)), "")
    tables = [name for name, part in data.items() if isinstance(part, dict)]
    if name := next((name for name in TABLES if name in tables), None):
        inner = data[name]
        if "rates" in inner:
            return _from_json({"base": inner.get("currency"), **inner})
        # "amount" is how much of the base the rates are for.
        return {**inner, base: data.get("amount", 1)} if inner and base else inner, base
    if len(tables) == 1 and len(tables[0]) == 3:  # {"date": ..., "eur": {"usd": 1.1}}
        return data[tables[0]], tables[0].upper()
    return data, base
