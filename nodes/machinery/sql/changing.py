"""The one transaction that all of a run's changes to a database share."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import islice
from threading import RLock
from typing import TypeVar

from sqlalchemy import Connection, Table, exc, text

from pipeloom.engine import Context, PipeloomError, Spool, Stream
from pipeloom.nodes.machinery.sql.connecting import MYSQL, connect, explained, is_file, shown, stored
from pipeloom.nodes.machinery.sql.statements import bindable, verb_of

T = TypeVar("T")
BATCH = 1000
ROW_VERBS = frozenset({"insert", "update", "delete", "replace", "with", "call", "select"})
TRANSACTION_VERBS = frozenset({"begin", "start", "commit", "end", "rollback", "savepoint", "release"})


class Transaction:
    def __init__(self, database: str, ctx: Context) -> None:
        self.label = shown(database)
        self.has_changes = False
        self._database, self._ctx = database, ctx
        self._lock = RLock()
        self._connection: Connection | None = None
        self._new_tables: list[Table] = []
        self._is_new_file = False

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """One node at a time."""
        with self._lock, explained(self._ctx):
            self._ctx.sleep()
            if self._connection is None:
                self._is_new_file = is_file(self._database) and not os.path.exists(self._database)
                if self._is_new_file:
                    os.makedirs(os.path.dirname(self._database), exist_ok=True)
                self._connection = connect(self._database, self._ctx, writes=True)
            yield self._connection

    @contextmanager
    def step(self) -> Iterator[Connection]:
        """A block that fails leaves nothing behind, even if the run goes on."""
        with self.connection() as connection, connection.begin_nested():
            self.has_changes = True
            yield connection

    def create(self, table: Table) -> None:
        with self.connection() as connection:
            if connection.dialect.name not in MYSQL:
                table.create(connection)
                return
            with connection.engine.begin() as aside:  # there, CREATE TABLE commits whatever came before it
                table.create(aside)
            self._new_tables.append(table)

    def commit(self) -> None:
        with self._lock, explained(self._ctx):
            if self._connection:
                self._connection.commit()
                self._forget()

    def abort(self) -> None:
        with self._lock:
            if self._connection:
                with suppress(exc.SQLAlchemyError, OSError):
                    self._connection.rollback()
                    for table in self._new_tables:
                        if not self._connection.execute(table.select().limit(1)).first():  # another run may use it
                            table.drop(self._connection)
                    if self._is_new_file and not os.path.getsize(self._database):
                        self._connection.invalidate()
                        os.remove(self._database)
                self._forget()

    def _forget(self) -> None:
        assert self._connection
        with suppress(exc.SQLAlchemyError):
            self._connection.close()
        self._connection, self._new_tables, self.has_changes = None, [], False


def transaction_on(database: str, ctx: Context) -> Transaction:
    name = os.path.realpath(database) if is_file(database) else database
    transaction = ctx.shared(("transaction", name), lambda: nullcontext(Transaction(name, ctx)))
    ctx.on_success(transaction)
    return transaction


def batches(rows: Iterable[T], ctx: Context) -> Iterator[list[T]]:
    stream = iter(rows)
    while batch := list(islice(stream, BATCH)):
        ctx.sleep()
        yield batch


def execute(database: str, statement: str, rows: Stream, ctx: Context) -> None:
    """Run a statement once for each row of parameters."""
    verb = verb_of(statement)
    if verb in TRANSACTION_VERBS:
        raise PipeloomError("must not begin or end a transaction: the run is one", "statement")
    waiting = Spool()  # what feeds it may be reading the same database
    for row in rows:
        waiting.add(row)
    transaction = transaction_on(database, ctx)
    with transaction.connection() as connection:
        dialect = connection.dialect.name
        commits = dialect in MYSQL and verb not in ROW_VERBS
        if commits and transaction.has_changes:
            advice = "Have it run first, or put an `after` wire before it."
            raise PipeloomError(f"{verb.upper()} would commit the run's earlier changes. {advice}", "statement")
        with nullcontext() if commits else transaction.step():
            for batch in batches(waiting, ctx):
                values = [{name: stored(value, dialect) for name, value in row.items()} for row in batch]
                for together in [values] if values[0] else values:
                    connection.execute(text(bindable(statement, batch[0])), together)
