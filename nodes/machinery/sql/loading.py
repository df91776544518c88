"""Loads items into a table, which is made to fit them if it is not there."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from itertools import groupby
from math import isfinite
from secrets import token_hex
from types import NoneType
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql, postgresql, sqlite
from sqlalchemy.types import NullType, TypeEngine

from pipeloom.engine import Context, Item, PipeloomError, Spool, Stream, as_text, did_you_mean, shorten
from pipeloom.nodes.machinery.sql.changing import batches, transaction_on
from pipeloom.nodes.machinery.sql.connecting import MYSQL, PLAIN, stored
from pipeloom.nodes.machinery.sql.undoing import require_undoable
from pipeloom.nodes.machinery.text.json_writing import encode

LONGEST_MYSQL_KEY = 760
YEAR_NOT_FIRST = re.compile(r"\s*\d\d?[-./ ]\d")
FRACTION = re.compile(r"\s*[-+]?\d*\.\d*[1-9]\d*(?:e-\d+)?\s*|-?\de-\d+", re.IGNORECASE)
TIME_OF_DAY = re.compile(r"[ T](?=\d\d?:)[0:.]*[1-9]")
LONG_NUMBER = re.compile(r"\s*[-+]?(?=[\d.]{16})\d*+\.?\d*(?:[eE][-+]?\d{1,3})?\s*")


class LongInt:
    """Stands among a field's types for a whole number that a float would round."""


class LongDecimal:
    """The same for a decimal."""


TYPES: list[tuple[set[type], TypeEngine[Any]]] = [
    ({bool}, sa.Boolean()),
    ({int, LongInt}, sa.BigInteger()),
    ({int, float}, sa.Double()),
    ({int, LongInt, Decimal}, sa.Numeric(65, 20)),
    ({int, LongInt, Decimal, LongDecimal}, sa.Numeric(65, 20).with_variant(sa.Text(), "sqlite")),
    ({int, float, Decimal}, sa.Double()),
    ({date}, sa.Date()),
    ({date, datetime}, sa.DateTime(timezone=True).with_variant(mysql.DATETIME(fsp=6), *MYSQL)),
    ({bytes}, sa.LargeBinary().with_variant(mysql.LONGBLOB(), *MYSQL)),
]


def load(items: Stream, database: str, name: str, key: Sequence[str], create: bool, ctx: Context) -> None:
    # The items wait on disk: the last may add a column, and the table is not locked while sources are slow.
    waiting = Spool()
    kinds: defaultdict[str, set[type]] = defaultdict(set)
    for number, item in enumerate(items, 1):
        if not item:
            raise PipeloomError(f"item {number} has no fields to store")
        for field, value in item.items():
            kind = type(value)
            if kind is int and value.bit_length() > 53:
                kind = str if value.bit_length() > 63 else LongInt
            elif kind is Decimal and _float_rounds(value):
                kind = LongDecimal
            elif kind is str and not value:  # a workbook's empty cell must not make its numbers text
                kind = NoneType
            kinds[field].add(kind)
        waiting.add(item)
    if not kinds:
        return
    transaction = transaction_on(database, ctx)
    with transaction.connection() as connection:
        if not sa.inspect(connection).has_table(name):
            if not create:
                known = did_you_mean(name, sa.inspect(connection).get_table_names())
                raise PipeloomError(f'there is no table "{name}", and `create` is off.{known}', "table")
            transaction.create(_new_table(name, kinds, key, connection.dialect))
        if connection.dialect.name in MYSQL:
            require_undoable(connection, [name], "table")
        target = Target(connection, name, list(kinds), key)
        with transaction.step():
            for batch in batches(waiting, ctx):
                for fields, alike in groupby(batch, tuple):
                    statement, rows = target.statement(fields), target.rows(fields, alike)
                    # In a batch, PyMySQL leaves a "%" in the UPDATE clause doubled.
                    singly = key and connection.dialect.name in MYSQL and any("%" in field for field in fields)
                    for together in rows if singly else [rows]:
                        connection.execute(statement, together)


def _new_table(name: str, kinds: Mapping[str, set[type]], key: Sequence[str], dialect: sa.Dialect) -> sa.Table:
    keys = _columns_for(key, list(kinds), 'no item has the field "{}".', "key").values()
    # Any other collation would take "a" and "a " for one key, and most "A" and "á" too.
    collation = "utf8mb4_nopad_bin" if getattr(dialect, "is_mariadb", False) else "utf8mb4_0900_bin"
    short = mysql.VARCHAR(LONGEST_MYSQL_KEY // max(len(key), 1), collation=collation)
    columns = []
    for field, found in kinds.items():
        seen = found - {NoneType}
        text = sa.Text().with_variant(short if field in keys else mysql.LONGTEXT(), *MYSQL)
        kind = next((kind for fitting, kind in TYPES if seen and seen <= fitting), text)
        columns.append(sa.Column(field, kind, primary_key=field in keys, autoincrement=False, quote=True))
    return sa.Table(name, sa.MetaData(), *columns, quote=True, mysql_charset="utf8mb4", mariadb_charset="utf8mb4")


def _columns_for(fields: Sequence[str], columns: Sequence[str], message: str, setting: str) -> dict[str, str]:
    """As in SQL, case does not matter."""
    spellings = {name.casefold(): name for name in columns} | {name: name for name in columns}
    found: dict[str, str] = {}
    for field in fields:
        column = spellings.get(field) or spellings.get(as_text(field).casefold())
        if column is None:
            raise PipeloomError(message.format(field) + did_you_mean(as_text(field), columns), setting)
        if column in found.values():
            raise PipeloomError(f'two fields are for the column "{column}": rename or drop one', setting)
        found[field] = column
    return found


class Target:
    """A table as it is, and how items go into it. Values are sent untyped, so that the database judges them."""

    def __init__(self, connection: sa.Connection, name: str, fields: Sequence[str], key: Sequence[str]) -> None:
        inspector, self._dialect = sa.inspect(connection), connection.dialect.name
        types = {_reflected(column["name"], inspector): column["type"] for column in inspector.get_columns(name)}
        lacking = 'the table has no column for the field "{}": add one, drop the field, or choose in `columns`.'
        names = _columns_for(fields, list(types), lacking, "table")
        keys = set(_columns_for(key, list(names.values()), 'no item has the field "{}".', "key").values())
        if keys and keys not in _unique_keys(inspector, name):
            message = f"the table has no primary key or unique index on exactly {', '.join(key)}: add one"
            raise PipeloomError(message, "key")
        # Numbered keys, because a driver's placeholders cannot hold every character that a column's name can.
        mark = token_hex(4)  # a name that spelt one of them would be taken for its placeholder
        self._columns = {
            field: sa.Column(column, NullType(), key=f"c{mark}_{place}", quote=True)
            for place, (field, column) in enumerate(names.items())
        }
        self._table = sa.Table(name, sa.MetaData(), *self._columns.values(), quote=True)
        self._key = [field for field, column in names.items() if column in keys]
        self._types = {field: types[column] for field, column in names.items()}

    def rows(self, fields: Sequence[str], items: Iterable[Item]) -> list[dict[str, Any]]:
        """For items that all have just these fields, in this order. Most columns of them need no work on each cell."""
        columns = dict(zip(fields, zip(*map(dict.values, items), strict=True), strict=True))
        for field in self._key:
            if any(value in (None, "") for value in columns.get(field, [None])):
                raise PipeloomError(f'an item has no "{field}", so its row cannot be told from others', "key")
        names = [self._columns[field].key for field in fields]
        cells = (self._cells(field, values) for field, values in columns.items())
        return [dict(zip(names, row, strict=True)) for row in zip(*cells, strict=True)]

    def statement(self, fields: Sequence[str]) -> sa.Insert:
        """A column that the item lacks keeps its value, or in a new row gets its default."""
        dialect = self._dialect
        if not self._key:
            return self._table.insert()
        updated = [field for field in fields if field not in self._key] or fields
        changed = [self._columns[field].key for field in updated]
        if dialect in MYSQL:
            # SQLAlchemy's own `inserted` escapes a "%" in a name twice.
            new = {name: sa.func.VALUES(sa.column(self._table.c[name].name)) for name in changed}
            return mysql.insert(self._table).on_duplicate_key_update(new)
        if dialect not in ("sqlite", "postgresql"):
            raise PipeloomError(f"cannot update rows in {dialect}: use Run SQL", "key")
        upsert = sqlite.insert(self._table) if dialect == "sqlite" else postgresql.insert(self._table)
        return upsert.on_conflict_do_update(
            index_elements=[self._columns[field] for field in self._key],
            set_={name: upsert.excluded[name] for name in changed},
        )

    def _cells(self, field: str, values: Sequence[Any]) -> Sequence[Any]:
        kind = self._types[field]
        if isinstance(kind, sa.JSON):
            return [value if value is None or type(value) is str else encode(value).decode() for value in values]
        if not isinstance(kind, sa.String | NullType) and "" in values:  # a table's empty cell is no number
            values = [None if value == "" else value for value in values]
        types = set(map(type, values))
        if float in types and isinstance(kind, sa.String):  # SQLite would write only 15 of its digits
            values = [repr(value) if type(value) is float and isfinite(value) else value for value in values]
        if self._dialect != "sqlite" and isinstance(kind, sa.Date | sa.DateTime):
            return [stored(_moment(field, value, kind), self._dialect) for value in values]
        sent = values if types <= PLAIN else [stored(value, self._dialect) for value in values]
        if isinstance(kind, sa.Float):
            if types & {int, Decimal}:
                _refuse_rounded(field, (each for each in values if type(each) in (int, Decimal)), _float_rounds)
        elif self._dialect == "sqlite":
            if isinstance(kind, sa.Integer | sa.Numeric) and str in map(type, sent):
                _refuse_rounded(field, (each for each in sent if type(each) is str and len(each) > 15), _sqlite_rounds)
        elif isinstance(kind, sa.Integer) and not types <= {int, bool, NoneType}:
            _refuse_rounded(field, map(str, values), FRACTION.fullmatch, "DECIMAL")
        return sent


def _refuse_rounded(field: str, values: Iterable[Any], is_rounded: Callable[[Any], Any], better: str = "TEXT") -> None:
    for value in filter(is_rounded, values):
        raise PipeloomError(f'the column for "{field}" would round {shorten(value)}: use a {better} column', "table")


def _sqlite_rounds(text: str) -> bool:
    """It turns a number into a float, unless that is whole and fits 64 bits."""
    return _float_rounds(text) and not (text.strip().lstrip("+-").isdecimal() and -(2**63) <= Decimal(text) < 2**63)


def _float_rounds(number: int | Decimal | str) -> bool:
    """Many programs export a float with 17 digits, as 0.10000000000000001, and that loses nothing."""
    text = str(number)
    if len(text) <= 15 or not LONG_NUMBER.fullmatch(text):
        return False
    return Decimal(text) not in (Decimal(repr(float(text))), Decimal(f"{float(text):.17g}"))


def _moment(field: str, value: Any, kind: TypeEngine[Any]) -> Any:
    """MariaDB takes 04/03/26 for a day in 2004, and refuses ISO 8601 with a zone."""
    if type(value) is str:
        if YEAR_NOT_FIRST.match(value):
            raise PipeloomError(f'the database could misread {shorten(value)} in "{field}": use Parse Date on it')
        with suppress(ValueError):
            value = datetime.fromisoformat(value)
    if isinstance(kind, sa.DateTime):
        return value
    if TIME_OF_DAY.search(str(value)):
        advice = "make it a DATETIME column, or give only the day with Format Date"
        raise PipeloomError(f'the column for "{field}" would drop the time of {value}: {advice}', "table")
    return value.date() if isinstance(value, datetime) else value


def _unique_keys(inspector: sa.Inspector, table: str) -> list[set[str | None]]:
    groups: list[Any] = [
        inspector.get_pk_constraint(table)["constrained_columns"],
        *(each["column_names"] for each in inspector.get_unique_constraints(table)),
        *(each["column_names"] for each in inspector.get_indexes(table) if each["unique"]),
    ]
    return [{name and _reflected(name, inspector) for name in group} for group in groups]


def _reflected(name: str, inspector: sa.Inspector) -> str:
    """SQLAlchemy reads MySQL's names out of SQL, and leaves their backticks doubled."""
    return name.replace("``", "`") if inspector.dialect.name in MYSQL else name
