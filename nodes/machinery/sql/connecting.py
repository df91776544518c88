"""Opens a database to read it or to write it, and words its errors."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url
from sqlalchemy.pool import QueuePool

from pipeloom.engine import Context, PipeloomError, Unreachable, pip_advice
from pipeloom.nodes.machinery.writing.columns import cell

DRIVERS = {"mysql": "mysql+pymysql", "mariadb": "mariadb+pymysql", "postgres": "postgresql"}
MYSQL = ("mysql", "mariadb")
WAIT_SECONDS = 30
PLAIN = frozenset({str, float, bool, bytes, type(None)})


def is_file(database: str) -> bool:
    return "://" not in database


def without_password(database: str) -> str:
    return database if is_file(database) else _url(database).set(query={}).render_as_string()


def connect(database: str, ctx: Context, *, writes: bool) -> Connection:
    engine = ctx.shared(("engine", database, writes), lambda: _engine(database, writes, ctx))
    try:
        return engine.connect()
    except exc.DBAPIError as error:
        raise Unreachable(f"{without_password(database)}: {_cause(error)}", "database") from None


@contextmanager
def explained(ctx: Context) -> Iterator[None]:
    """SQLAlchemy's own messages repeat the statement and its values."""
    try:
        yield
    except (exc.SQLAlchemyError, OverflowError) as error:
        ctx.sleep()  # a stopped run interrupts SQLite
        if _is_interruption(error):  # so does Ctrl-C, whose exception the driver swallows
            raise KeyboardInterrupt from None
        raise PipeloomError(f"the database says: {_cause(error)}") from None


def stored(value: Any, dialect: str) -> Any:
    """A value as the driver takes it."""
    if type(value) in PLAIN:
        return value
    value = cell(value)
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None if dialect in MYSQL else UTC)
    if dialect != "sqlite":
        return value
    if isinstance(value, date | time):
        return value.isoformat()
    return str(value) if isinstance(value, Decimal) or (type(value) is int and value.bit_length() > 63) else value


def _is_interruption(error: BaseException | None) -> bool:
    code = getattr(error, "sqlite_errorcode", None)
    return error is not None and (code == sqlite3.SQLITE_INTERRUPT or _is_interruption(error.__context__))


def _cause(error: Exception) -> str:
    cause = getattr(error, "orig", None) or error
    return " ".join(str(cause.args[-1] if cause.args else cause).split())


def _url(database: str) -> URL:
    try:
        url = make_url(database)
    except (exc.ArgumentError, ValueError):
        raise PipeloomError("must be a file, or a URL such as mariadb://user@host/name", "database") from None
    if url.get_backend_name() == "sqlite":
        raise PipeloomError("an SQLite database is given by its path, such as shop.db", "database")
    if "@" in (url.host or ""):
        raise PipeloomError('write the password as {{ secrets.NAME }}, or its "@" as %40', "database")
    return url.set(drivername=DRIVERS.get(url.drivername, url.drivername))


@contextmanager
def _engine(database: str, writes: bool, ctx: Context) -> Iterator[Engine]:
    engine = _sqlite(Path(database), writes, ctx) if is_file(database) else _server(_url(database), writes)
    yield engine
    engine.dispose()


def _sqlite(path: Path, writes: bool, ctx: Context) -> Engine:
    def authorize(action: int, file: str | None, *_: object) -> int:
        """ATTACH reaches another file. Only a statement that writes may, and only one that its own text names."""
        is_allowed = action != sqlite3.SQLITE_ATTACH or (writes and file is not None)
        return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY

    def open_file() -> sqlite3.Connection:
        if not (writes or path.is_file()):
            raise Unreachable(f"{path}: there is no such file", "database")
        address = f"{path.as_uri()}?mode={'rwc' if writes else 'ro'}"
        connection = sqlite3.connect(
            address, timeout=WAIT_SECONDS, uri=True, isolation_level=None, check_same_thread=False
        )
        connection.set_progress_handler(ctx.sleep, 100_000)
        connection.set_authorizer(authorize)
        connection.execute("PRAGMA foreign_keys = ON")
        return connection

    engine = create_engine("sqlite://", creator=open_file, poolclass=QueuePool, max_overflow=-1)
    if writes:  # the driver by itself would commit a CREATE TABLE at once
        event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
    return engine


def _server(url: URL, writes: bool) -> Engine:
    try:
        engine = create_engine(url, max_overflow=-1)
    except exc.NoSuchModuleError:
        raise PipeloomError(f'"{url.drivername}" is not a known kind of database', "database") from None
    except ImportError as error:
        raise PipeloomError(f"this database needs a driver. {pip_advice(str(error.name))}", "database") from None
    if engine.dialect.name in MYSQL:
        # A lenient server would cut long text short, and store 0 for what is no number.
        strict = "SET sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES')"
        statement = strict if writes else "SET SESSION TRANSACTION READ ONLY"
        event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(statement))
    elif engine.dialect.name == "postgresql" and not writes:
        event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("SET TRANSACTION READ ONLY"))
    return engine
