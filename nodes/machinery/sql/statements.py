"""What can be told from the text of an SQL statement."""

import re
from collections.abc import Collection

from pipeloom.engine import PipeloomError, did_you_mean

INERT = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*(?!M?!).*?\*/""", re.DOTALL)
"""Quoted text and comments, but for those that MariaDB runs."""
PARAMETER = re.compile(r"(?<![:\w\\]):(\w+)(?![:\w])")
READING = frozenset({"select", "with", "values", "table", "show", "describe", "desc", "explain"})
WRITING = re.compile(r"\b(?:into|delete\s+from|update\s+\S+\s+set)\b", re.IGNORECASE)
# Looked for in quoted text too, because servers disagree on where a quote with a backslash in it ends.
WRITING_ANYWHERE = re.compile(
    r"\b(?:out|dump)file\s*(?:['\"#]|/\*|--)|;\s*(?:commit|rollback|end|set)\b", re.IGNORECASE
)


def verb_of(statement: str) -> str:
    found = re.search(r"\w+", INERT.sub(" ", statement))
    return found[0].lower() if found else ""


def check_reads_only(query: str) -> None:
    """The connection is read-only as well. This gives the plainer message, and covers what that still allows."""
    bare = INERT.sub(" ", query).strip().removesuffix(";")
    if verb_of(query) not in READING or WRITING.search(bare) or WRITING_ANYWHERE.search(query):
        raise PipeloomError("must be a statement that only reads, such as SELECT. To write, use Run SQL.", "query")
    if ";" in bare:
        raise PipeloomError("must be one statement", "query")


def bindable(statement: str, given: Collection[str]) -> str:
    """The statement as SQLAlchemy takes it, provided that its parameters are the given ones."""
    escaped = INERT.sub(lambda inert: PARAMETER.sub(r"\\:\1", inert[0]), statement)
    names = list(dict.fromkeys(PARAMETER.findall(escaped)))
    for name in given:
        if name not in names:
            hint = did_you_mean(name, names) or " Write it without quotes."
            raise PipeloomError(f"the statement has no :{name}.{hint}", "parameters")
    for name in names:
        if name not in given:
            raise PipeloomError(f"has no value for :{name}", "parameters")
    return escaped
