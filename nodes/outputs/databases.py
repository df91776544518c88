"""Nodes that read and write databases."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pipeloom.engine import (
    NO_VALUES,
    OUTPUTS,
    SOURCES,
    Code,
    Context,
    Database,
    Field,
    May,
    PerItem,
    Setting,
    Stream,
    node,
)
from pipeloom.nodes.machinery.sql.statements import bindable, check_reads_only

Address = Annotated[
    Database, Setting("An SQLite file, or a URL such as mariadb://user:{{ secrets.DB }}@host/name", example="shop.db")
]
PARAMETERS = Setting("The value of each :name in the statement")


def _check_query(settings: Mapping[str, Any]) -> None:
    if "query" in settings:
        check_reads_only(settings["query"])
        if "parameters" in settings:
            bindable(settings["query"], settings["parameters"])


@node.source(
    group=SOURCES,
    summary="{query}",
    icon="database",
    keywords="select query sqlite mysql mariadb postgres database",
    may=May.READ | May.SECRETS,
    check=_check_query,
)
def read_sql(
    *,
    database: Address,
    query: Annotated[Code, Setting("One statement that reads", multiline=True, fixed=True, example="SELECT * FROM t")],
    parameters: Annotated[Mapping[str, Any], PARAMETERS] = NO_VALUES,
    ctx: Context,
) -> Stream:
    """One item for each row of a query. It cannot change the database.

    Values go in as parameters, never as SQL. A list fills `IN :name`.

    >>> _ = list(n.items([{"town": "Ayr", "boats": 9}, {"town": "Oban", "boats": 40}]) | n.write_sql("p.db", "ports"))
    >>> list(n.read_sql("p.db", "SELECT town FROM ports WHERE boats > :least", {"least": 10}))
    [{'town': 'Oban'}]
    """
    from pipeloom.nodes.machinery.sql.reading import rows_of

    return rows_of(database, query, parameters, ctx)


@node.sink(
    group=OUTPUTS,
    summary=lambda settings: f"{settings['table']} in " + re.sub(r"//.*@", "//", settings["database"]),
    icon="database",
    keywords="insert upsert load table sqlite mysql mariadb postgres database",
    may=May.WRITE | May.SECRETS,
)
def write_sql(
    items: Stream,
    *,
    database: Address,
    table: Annotated[Code, Setting("The table's name", fixed=True, example="prices")],
    key: Annotated[Sequence[str], Setting("Columns that identify a row: one that is there already is updated")] = (),
    columns: Annotated[Mapping[str, Field], Setting("The field for each column; if empty, all fields")] = NO_VALUES,
    create: Annotated[bool, Setting("Make the table if it is not there")] = True,
    ctx: Context,
) -> None:
    """Insert each item as a row, or with a `key` update the row that has it. All rows are stored, or none.

    A field with no column is an error. Objects are stored as JSON, and dates with a zone in UTC.

    >>> for boats in (9, 12):
    ...     _ = list(n.items([{"town": "Ayr", "boats": boats}]) | n.write_sql("p.db", "ports", key=["town"]))
    >>> list(n.read_sql("p.db", "SELECT * FROM ports"))
    [{'town': 'Ayr', 'boats': 12}]
    """
    from pipeloom.nodes.machinery.sql.loading import load

    if columns:
        items = ({name: field.get(item) for name, field in columns.items()} for item in items)
    load(items, database, table, key, create, ctx)


@node.sink(
    group=OUTPUTS,
    summary="{statement}",
    icon="database-zap",
    keywords="execute update delete create statement sqlite mysql mariadb postgres database",
    may=May.WRITE | May.SECRETS,
    stands_alone=True,
)
def run_sql(
    items: Stream,
    *,
    database: Address,
    statement: Annotated[Code, Setting("One statement that changes the database", multiline=True, fixed=True)],
    parameters: Annotated[Mapping[str, PerItem[Any]], PARAMETERS] = NO_VALUES,
    ctx: Context,
) -> None:
    """Run a statement for each item, or once if nothing is wired in. It takes effect only if the run succeeds.

    >>> ports = n.items([{"town": "Ayr"}, {"town": "Oban"}]) | n.write_sql("p.db", "ports") | n.limit(1)
    >>> _ = list(ports | n.run_sql("p.db", "DELETE FROM ports WHERE town = :t", {"t": {"template": "{{ town }}"}}))
    >>> list(n.read_sql("p.db", "SELECT * FROM ports"))
    [{'town': 'Oban'}]
    """
    from pipeloom.nodes.machinery.sql.changing import execute

    rows = (
        {name: value.get(item) for name, value in parameters.items()} for item in (items if ctx.gets_items else [{}])
    )
    execute(database, statement, rows, ctx)
