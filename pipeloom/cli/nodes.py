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
    chosen = [each for each in library if name in (None, each.name)]
    for problem in library.problems:
        Log().problem(problem)
    if name and not chosen:
        raise click.UsageError(f'there is no node "{name}".{_advice_for(name)}')
    described = list(map(describe, chosen))
    if markdown:
        click.echo(reference_page(described), nl=False)
    elif as_json or schema:
        click.echo(json.dumps(flow_schema() if schema else described, indent=2))
    else:
        click.echo(_explained(described[0]) if name else _listed(described))


def _advice_for(word: str) -> str:
    if related := [each.name for each in library if word.lower() in (*each.name.split("_"), *each.keywords.split())]:
        return f" Related ones are: {', '.join(related)}."
    return did_you_mean(word, (each.name for each in library)) or " `pipeloom nodes` lists them."


def _explained(node: dict[str, Any]) -> str:
    page = click.HelpFormatter(max_width=120)
    page.write_text(f"{node['type']}: {node['help']}")
    rows = []
    for setting in node["settings"]:
        facts = "; ".join(filter(None, (setting["takes"], default_of(setting))))
        rows.append((setting["name"], f"{setting['help']} [{facts}]"))
    with page.section("Settings"):
        page.write_dl(rows or [("none", "")])
    if node["example"]:
        with page.section("Example, after `from pipeloom import nodes as n`"):
            page.write("".join(f"  {line}\n" for line in node["example"].splitlines()))
    return page.getvalue().strip("\n")


def _listed(described: list[dict[str, Any]]) -> str:
    page = click.HelpFormatter(max_width=120)
    for group, members in groupby(described, lambda each: each["group"]):
        with page.section(group):
            page.write_dl([(each["type"], " ".join(each["help"].partition("\n\n")[0].split())) for each in members])
    return page.getvalue().strip("\n")
