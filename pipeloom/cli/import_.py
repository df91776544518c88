"""`pipeloom import`."""

import sys
from pathlib import Path

import click

from pipeloom.cli.reporting import PARTIAL, printable
from pipeloom.engine.errors import InvalidFlow, PipeloomError, Problem
from pipeloom.importing import import_file


@click.command("import")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("-o", "--output", metavar="FLOW", required=True, type=click.Path(dir_okay=False, path_type=Path),
              help="The flow file to write.")  # fmt: skip
@click.option("--start", metavar="TASK", help="The task that a bingdog workflow starts at.")
@click.option("--force", is_flag=True, help="Replace a file that is in the way.")
def command(file: Path, output: Path, start: str | None, force: bool) -> None:
    """Convert another tool's file into a flow.

    FILE is from Yahoo! Pipes, riko, legs, bingdog or pluck, or is OPML. Nothing is run or fetched. If something cannot
    be carried over, it is named and the exit code is 3.
    """
    if file.exists() and output.exists() and output.samefile(file):
        raise click.UsageError("the flow would replace the file that it is made from: give -o another name")
    try:
        imported = import_file(file, output.parent, start)
    except PipeloomError as error:
        raise InvalidFlow(Problem(str(error))) from None
    if output.is_file() and not force:
        raise InvalidFlow(
            Problem(f"nothing was written, as it would replace {output}. Add --force, or give -o another name")
        )
    imported.flow.save(output)
    for problem in imported.report:
        click.echo(printable(f"{'note' if problem.severity == 'note' else 'to do'}: {problem}"), err=True)
    click.echo(printable(f"Wrote {output} from {file.name} ({imported.format})."), err=True)
    if not imported.is_complete:
        sys.exit(PARTIAL)
