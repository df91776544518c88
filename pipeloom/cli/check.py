"""`pipeloom check`."""

import sys

import click

from pipeloom.cli.flows import find_flow, flow_argument
from pipeloom.cli.reporting import USAGE, Log, printable
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.errors import InvalidFlow
from pipeloom.engine.trust.consent import listed, unmet
from pipeloom.engine.trust.needs import needs_of


@click.command("check")
@flow_argument
def command(name: str) -> None:
    """Report every problem of a flow without running it."""
    try:
        plan = make_plan(find_flow(name))
        problems = plan.problems
    except InvalidFlow as error:
        problems = list(error.problems)
    for problem in problems:
        Log().problem(problem)
    if any(problem.severity == "error" for problem in problems):
        sys.exit(USAGE)
    click.echo(f"{name}: no errors", err=True)
    if needs := unmet(needs_of(plan), None):
        click.echo(printable(f"With your trust it will:\n{listed(needs)}"), err=True)
