"""Reads a pluck configuration, which is TOML, as the settings of the pluck node."""

import tomllib
from dataclasses import fields
from typing import Any

import msgspec

from pipeloom.engine import PipeloomError, did_you_mean
from pipeloom.nodes.machinery.plucking.query import Query
from pipeloom.nodes.machinery.text.decoding import decoded

KEYS = [field.name for field in fields(Query)]


def read_config(content: bytes) -> dict[str, Any]:
    """`{"queries": [...]}`, as a flow file writes it. The caller adds `source` or `field`."""
    try:
        config = _lowered(tomllib.loads("".join(decoded([content], "", lambda _: None))))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise PipeloomError(f"this is not valid TOML: {error}") from None
    tables = config.pop("pluck", None)
    if not (tables and isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
        raise PipeloomError("there is no query: start each with the line [[pluck]]")
    for key in config:
        raise PipeloomError(f'"{key}" is not part of any [[pluck]] table')
    return {"queries": [_checked(_lowered(table), number) for number, table in enumerate(tables, 1)]}


def _lowered(table: dict[str, Any]) -> dict[str, Any]:
    """pluck takes keys in any case."""
    return {key.lower(): value for key, value in table.items()}


def _checked(table: dict[str, Any], number: int) -> dict[str, Any]:
    place = f"[[pluck]] number {number}"
    for key in table:
        if key not in KEYS:
            raise PipeloomError(f'{place}: there is no key "{key}".{did_you_mean(key, KEYS)}')
    try:
        query = msgspec.convert(table, Query)
    except msgspec.ValidationError as error:
        raise PipeloomError(f"{place}: {error}") from None
    for problem in query.check():
        raise PipeloomError(f"{place}: {problem}")
    return table
