"""What the commands that take a flow share: finding it, its inputs, and asking for trust."""

import sys
from collections.abc import Callable
from contextlib import closing, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import click

from pipeloom.api import load
from pipeloom.cli.completing import flow_names
from pipeloom.cli.reporting import printable
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.errors import InvalidFlow, Problem, TrustNeeded, explain
from pipeloom.engine.flow.file import parse_flow
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.services.store import Store
from pipeloom.engine.trust.consent import grant, granted, listed, unmet
from pipeloom.engine.trust.needs import needs_of

T = TypeVar("T")

flow_argument = click.argument("name", metavar="FLOW", type=click.Path(), shell_complete=flow_names)
trust_option = click.option("--trust", is_flag=True, help="Allow all that the flow does, this once.")
queue_option = click.option(
    "--queue",
    metavar="URL",
    envvar="PIPELOOM_QUEUE",
    help="A Redis that holds the queue, state and history for many machines; or set PIPELOOM_QUEUE.",
)


def _split_inputs(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str | list[str]]:
    given: dict[str, list[str]] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f'"{pair}" is not NAME=VALUE')
        given.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in given.items()}


inputs_option = click.option(
    "-i", "--input", "inputs", metavar="NAME=VALUE", multiple=True, callback=_split_inputs, help="Set an input."
)


def find_flow(name: str) -> Flow:
    """A flow file, a Python file that defines `flow`, "-" for standard input, or an example's name."""
    if name == "-":
        return parse_flow(sys.stdin.buffer.read())
    if not name.endswith(".py"):
        return load(name)
    from runpy import run_path

    path = Path(name).absolute()
    sys.path.insert(0, str(path.parent))
    try:
        with redirect_stdout(sys.stderr):  # standard output is for the items
            flow = run_path(name).get("flow")
    except Exception as error:
        raise InvalidFlow(Problem(f"{name}: {explain(error)}")) from None
    if not isinstance(flow, Flow):
        raise InvalidFlow(Problem(f"{name} does not define `flow`, as in: flow = n.fetch_feed([...]) | n.limit()"))
    return replace(flow, path=flow.path or path)


def asking_for_trust(start: Callable[[bool], T], flow: Flow, node: str | None, trusted: bool) -> T:
    """`start` is told whether the flow is trusted. If it needs that, a terminal's user is asked, and a yes lasts."""
    try:
        return start(trusted)
    except TrustNeeded:
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            raise
        needs = needs_of(make_plan(flow, node))
        with closing(Store()) as store:
            click.echo(printable(f"This flow wants to:\n{listed(unmet(needs, granted(store, flow)))}"), err=True)
            if not click.confirm("Trust it?", err=True):
                raise
            grant(store, flow, needs)
    return start(True)
