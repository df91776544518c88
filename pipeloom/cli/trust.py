"""`pipeloom trust`."""

from contextlib import closing

import click

from pipeloom.cli.flows import find_flow, flow_argument
from pipeloom.cli.reporting import printable
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.services.store import Store
from pipeloom.engine.trust.consent import grant, listed, revoke
from pipeloom.engine.trust.needs import needs_of


@click.command("trust")
@flow_argument
@click.option("--revoke", "revoking", is_flag=True, help="Take the trust back.")
def command(name: str, revoking: bool) -> None:
    """Trust a flow for good, until its code, commands, destinations or secrets change."""
    flow = find_flow(name)
    if not flow.path:
        raise click.UsageError("trust is kept against a file's path: save the flow, or run it with --trust")
    with closing(Store()) as store:
        if revoking:
            revoke(store, flow)
            click.echo(f"{name} is no longer trusted.", err=True)
            return
        needs = needs_of(make_plan(flow).raise_errors(), everything=True)
        grant(store, flow, needs)
    click.echo(printable(f"{name} is trusted" + (f" to:\n{listed(needs)}" if needs else ".")), err=True)
