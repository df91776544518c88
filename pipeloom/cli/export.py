"""`pipeloom export`."""

import sys
from pathlib import Path
from typing import Any, get_args

import click

from pipeloom.cli.flows import find_flow, flow_argument, inputs_option
from pipeloom.cli.reporting import printable
from pipeloom.cli.trust import trust_for_good
from pipeloom.exporting.exported import Terms
from pipeloom.exporting.targets import RUN_THE_FILE, TARGETS, export, write_export
from pipeloom.nodes.machinery.writing.formats import Format


@click.command("export")
@flow_argument
@click.option(
    "--to", "target", required=True, type=click.Choice(list(TARGETS), case_sensitive=False), help="What to make."
)
@click.option(
    "-o", "--output", type=click.Path(), help="A folder, or the main file's path. Without it, that file is printed."
)
@inputs_option
@click.option("--schedule", metavar="CRON", default="", help="When to run, in place of the flow's own schedule.")
@click.option(
    "-f",
    "--format",
    "format_",
    type=click.Choice(get_args(Format), case_sensitive=False),
    help="Of a scheduled run's result; by default rss for feeds, else json.",
)
@click.option(
    "--install", metavar="SOURCE", default="", help="Where pip gets Pipeloom. By default this copy comes along."
)
@click.option("--trust", is_flag=True, help="Let the export do all that the flow does as it stands now.")
@click.option("--force", is_flag=True, help="Replace files that are in the way.")
def command(
    name: str,
    target: str,
    output: str | None,
    inputs: dict[str, Any],
    schedule: str,
    format_: Format | None,
    install: str,
    trust: bool,
    force: bool,
) -> None:
    """Make the files that run a flow elsewhere or on a schedule.

    They are a Python script, a cron line, systemd units, a GitHub workflow or a Dockerfile.
    """
    place = Path(output) if output and output != "-" else None
    flow = find_flow(name)
    made = export(flow, target, Terms(place, trust, schedule, inputs, format_ or "", install))
    notes = made.notes
    if place:
        if flow.path and flow.path.resolve() in map(Path.resolve, made.files):
            raise click.UsageError(f"the export would replace the flow's own file {output}: give -o another name")
        write_export(made, replace=force)
        notes = [*(f"Wrote {path}" for path in made.files), *notes]
    elif target == "systemd":
        sys.stdout.buffer.write(b"\n".join(f"# {path.name}\n".encode() + body for path, body in made.files.items()))
    else:
        main, *others = made.files.values()
        sys.stdout.buffer.write(main)
        if others:
            notes = [f"It needs {len(others)} more files beside it. Add -o FOLDER to write them all."]
    if trust and target in RUN_THE_FILE:
        trust_for_good(name, flow)
    for note in notes:
        click.echo(printable(note), err=True)
