"""`pipeloom check`."""

import sys

import click

from pipeloom.cli.completing import flow_names
from pipeloom.cli.flows import find_flow
from pipeloom.cli.reporting import USAGE, Log, printable
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.errors import InvalidFlow
from pipeloom.engine.trust.consent import listed, unmet
from pipeloom.engine.trust.needs import needs_of


@click.command("check")
@click.argument("names", metavar="FLOW...", nargs=-1, required=True, type=click.Path(), shell_complete=flow_names)
def command(names: tuple[str, ...]) -> None:
    """Report every problem of a flow without running it."""
    faulty = [name for name in names if not _is_sound(name)]
    if faulty and len(names) > 1:
        click.echo(printable(f"Errors are in: {', '.join(faulty)}"), err=True)
    sys.exit(USAGE if faulty else 0)


def _is_sound(name: str) -> bool:
    try:
        plan = make_plan(find_flow(name))
        problems = plan.problems
    except InvalidFlow as error:
        problems = list(error.problems)
    for problem in problems:
        Log().problem(problem)
    if any(problem.severity == "error" for problem in problems):
        return False
    click.echo(f"{name}: no errors", err=True)
    if needs := unmet(needs_of(plan), None):
        click.echo(printable(f"With your trust it will:\n{listed(needs)}"), err=True)
    return True
