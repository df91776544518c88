"""`pipeloom nodes`."""

import json
from itertools import groupby
from typing import Any

import click

from pipeloom.cli.completing import node_types
from pipeloom.cli.reporting import Log
from pipeloom.engine.declaring.library import library
from pipeloom.engine.errors import did_you_mean
from pipeloom.reference.nodes import default_of, describe, reference_page
from pipeloom.reference.schema import flow_schema


@click.command("nodes")
@click.argument("name", metavar="[TYPE]", required=False, shell_complete=node_types)
@click.option("--json", "as_json", is_flag=True, help="Print a list of objects.")
@click.option("--markdown", is_flag=True, help="Print the reference page, plug-ins included.")
@click.option("--schema", is_flag=True, help="Print the JSON Schema of flow files, plug-ins included.")
def command(name: str | None, as_json: bool, markdown: bool, schema: bool) -> None:
    """List the node types, or explain one."""
    described = [describe(each) for each in library if name in (None, each.name)]
    for problem in library.problems:
        Log().problem(problem)
    if name and not described:
        raise click.UsageError(f'there is no node "{name}".{did_you_mean(name, (each.name for each in library))}')
    if markdown:
        click.echo(reference_page(described), nl=False)
    elif as_json or schema:
        click.echo(json.dumps(flow_schema() if schema else described, indent=2))
    else:
        click.echo(_as_help(described, in_full=bool(name)))


def _as_help(described: list[dict[str, Any]], in_full: bool) -> str:
    page = click.HelpFormatter(max_width=120)
    if in_full:
        node = described[0]
        page.write_text(f"{node['type']}: {node['help']}")
        with page.section("Settings"):
            rows = [(each["name"], each["help"], each["takes"], default_of(each)) for each in node["settings"]]
            page.write_dl(
                [(row[0], f"{row[1]} [{'; '.join(filter(None, row[2:]))}]") for row in rows] or [("none", "")]
            )
        with page.section("Example, after `from pipeloom import nodes as n`"):
            page.write("".join(f"  {line}\n" for line in node["example"].splitlines()))
    for group, members in groupby([] if in_full else described, lambda each: each["group"]):
        with page.section(group):
            page.write_dl([(each["type"], " ".join(each["help"].partition("\n\n")[0].split())) for each in members])
    return page.getvalue().strip("\n")
