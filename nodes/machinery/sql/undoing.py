"""Tells which changes MariaDB and MySQL cannot roll back."""

import re
from collections.abc import Collection

from sqlalchemy import Connection, bindparam, text

from pipeloom.engine import PipeloomError
from pipeloom.nodes.machinery.sql.statements import INERT, verb_of

UNDOABLE_VERBS = ("insert", "update", "delete", "replace", "load", "with", "call", "select", "set", "do", "use")
TEMPORARY = re.compile(r"\s*(?:create(?:\s+or\s+replace)?|drop)\s+temporary\b", re.IGNORECASE)
AFTER_TARGET = re.compile(r"\(|\b(?:select|set|values?|where|using)\b", re.IGNORECASE)
LASTING = "a table that cannot undo changes"
NOT_ROLLED_BACK = 1196
LASTING_TABLES = text(
    "SELECT table_name, engine FROM information_schema.tables JOIN information_schema.engines USING (engine) "
    "WHERE transactions <> 'YES' AND table_name IN :names AND (table_schema = DATABASE() OR table_schema IN :names)"
).bindparams(bindparam("names", expanding=True))


def commits_by_itself(statement: str) -> bool:
    return verb_of(statement) not in UNDOABLE_VERBS and not TEMPORARY.match(_bare(statement))


def names_changed_by(statement: str) -> list[str]:
    """The words among which the changed table's name is. Tables that are only read come later."""
    target = AFTER_TARGET.split(_bare(statement))[0]
    return [quoted or plain for quoted, plain in re.findall(r"`([^`]+)`|([\w$]+)", target)]


def require_undoable(connection: Connection, names: Collection[str], setting: str) -> None:
    if found := connection.execute(LASTING_TABLES, {"names": list(names)}).first():
        table, engine = found
        raise PipeloomError(
            f'"{table}" is {LASTING} ({engine}), so a failed run would leave it half written. '
            f"Convert it once: ALTER TABLE `{table}` ENGINE=InnoDB",
            setting,
        )


def has_lasting_changes(connection: Connection) -> bool:
    """The server says so at any rollback, even one of nothing."""
    connection.begin_nested().rollback()
    return any(code == NOT_ROLLED_BACK for _, code, _ in connection.exec_driver_sql("SHOW WARNINGS").all())


def _bare(statement: str) -> str:
    """Without comments and quoted text, but with quoted names."""
    return INERT.sub(lambda inert: inert[0] if inert[0].startswith("`") else " ", statement)
