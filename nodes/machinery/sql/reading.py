"""Streams the rows of a query."""

from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from sqlalchemy import BindParameter, Connection, CursorResult, bindparam, exc, text

from pipeloom.engine import Context, PipeloomError, Stream
from pipeloom.nodes.machinery.sql.connecting import MYSQL, connect, explained, is_file, stored, without_password
from pipeloom.nodes.machinery.sql.statements import bindable

BATCH = 500


def rows_of(database: str, query: str, parameters: Mapping[str, Any], ctx: Context) -> Stream:
    if is_file(database):
        ctx.check_read(database)
    else:
        ctx.require_trust(f"Reaching the database {without_password(database)}")
    with explained(ctx), connect(database, ctx, writes=False) as connection:
        dialect = connection.dialect.name
        bound: Iterator[BindParameter[Any]] = (
            bindparam(name, [stored(part, dialect) for part in value], expanding=True)
            if isinstance(value, list)
            else bindparam(name, stored(value, dialect))
            for name, value in parameters.items()
        )
        statement = text(bindable(query, parameters)).bindparams(*bound)
        with connection.execute(statement, execution_options={"stream_results": True}) as result:
            names = list(map(str, result.keys()))
            has_more = True
            try:
                for name in names:
                    if names.count(name) > 1:
                        raise PipeloomError(f'gives two columns named "{name}": rename one with AS', "query")
                while has_more:
                    rows = result.fetchmany(BATCH)
                    has_more = len(rows) == BATCH
                    yield from [dict(zip(names, row, strict=True)) for row in rows]
            finally:
                if has_more and dialect in MYSQL:
                    _interrupt(connection, result)


def _interrupt(connection: Connection, result: CursorResult[Any]) -> None:
    """MySQL sends every row whether or not it is wanted, and its drivers read them all before they close."""
    with suppress(exc.SQLAlchemyError):
        thread = connection.connection.thread_id()
        with connection.engine.connect() as other:
            other.exec_driver_sql(f"KILL QUERY {int(thread)}")
        deque(result, 0)
