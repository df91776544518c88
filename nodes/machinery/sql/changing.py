"""The one transaction that all of a run's changes to a database share."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import islice
from threading import RLock

from sqlalchemy import Connection, Table, exc, text

from pipeloom.engine import Context, Item, PipeloomError, Spool, Stream
from pipeloom.nodes.machinery.sql import undoing
from pipeloom.nodes.machinery.sql.connecting import MYSQL, connect, explained, is_file, stored, without_password
from pipeloom.nodes.machinery.sql.statements import bindable, verb_of

BATCH = 1000
TRANSACTION_VERBS = frozenset({"begin", "start", "commit", "end", "rollback", "savepoint", "release"})
NOT_ALONE = (
    "this database cannot undo a statement such as CREATE, DROP or TRUNCATE, so that cannot share a transaction with "
    "another change. Put an `after` wire between the two nodes or, to empty a table, use DELETE"
)


class Transaction:
    def __init__(self, database: str, ctx: Context) -> None:
        self.label = without_password(database)
        self._has_changes = False
        self._postponed: Callable[[Connection], None] | None = None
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
            if self._postponed:
                raise PipeloomError(NOT_ALONE)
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
            self._has_changes = True
            yield connection
            if connection.dialect.name in MYSQL and undoing.has_lasting_changes(connection):
                self._ctx.warn(f"a trigger, view or procedure wrote to {undoing.LASTING}. That stays if the run fails")

    def postpone(self, change: Callable[[Connection], None]) -> None:
        """Make a change that cannot be undone only when the transaction is committed."""
        if self._has_changes:
            raise PipeloomError(NOT_ALONE)
        self._postponed = change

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
                if self._postponed:
                    self._postponed(self._connection)
                self._connection.commit()
                self._close(self._connection)

    def abort(self) -> None:
        with self._lock:
            if connection := self._connection:
                with suppress(exc.SQLAlchemyError, OSError):
                    connection.rollback()
                    for table in self._new_tables:
                        if not connection.execute(table.select().limit(1)).first():  # another run may use it
                            table.drop(connection)
                    if self._is_new_file and not os.path.getsize(self._database):
                        connection.invalidate()
                        os.remove(self._database)
                self._close(connection)

    def _close(self, connection: Connection) -> None:
        with suppress(exc.SQLAlchemyError):
            connection.close()
        self._connection, self._new_tables, self._has_changes, self._postponed = None, [], False, None


def transaction_on(database: str, ctx: Context) -> Transaction:
    name = os.path.realpath(database) if is_file(database) else database
    transaction = ctx.shared(("transaction", name), lambda: nullcontext(Transaction(name, ctx)))
    ctx.on_success(transaction)
    return transaction


def batches(waiting: Spool, ctx: Context) -> Iterator[list[Item]]:
    while batch := list(islice(waiting, BATCH)):
        ctx.sleep()
        yield batch


def execute(database: str, statement: str, rows: Stream, ctx: Context) -> None:
    """Run a statement once for each row of parameters."""
    if verb_of(statement) in TRANSACTION_VERBS:
        raise PipeloomError("must not begin or end a transaction: the run is one", "statement")
    waiting = Spool()  # what feeds it may be reading the same database
    for row in rows:
        waiting.add(row)

    def run(connection: Connection) -> None:
        for batch in batches(waiting, ctx):
            values = [{name: stored(value, connection.dialect.name) for name, value in row.items()} for row in batch]
            prepared = text(bindable(statement, batch[0]))
            if values[0]:
                connection.execute(prepared, values)
            else:  # a list of empty rows would run it only once
                for _ in values:
                    connection.execute(prepared)

    transaction = transaction_on(database, ctx)
    with transaction.connection() as connection:
        if connection.dialect.name in MYSQL:
            if undoing.commits_by_itself(statement):
                transaction.postpone(run)
                return
            undoing.require_undoable(connection, undoing.names_changed_by(statement), "statement")
        with transaction.step():
            run(connection)
