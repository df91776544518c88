"""`pipeloom trust`."""

from contextlib import closing

import click

from pipeloom.cli.flows import find_flow, flow_argument
from pipeloom.cli.reporting import printable
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.services.store import Store
from pipeloom.engine.trust.consent import grant, listed, revoke
from pipeloom.engine.trust.needs import needs_of
from pipeloom.service.serving.catalogue import plan_to_serve


@click.command("trust")
@flow_argument
@click.option("--revoke", "revoking", is_flag=True, help="Take the trust back.")
def command(name: str, revoking: bool) -> None:
    """Trust a flow for good.

    It asks again when its code, commands, destinations or secrets change.
    """
    flow = find_flow(name)
    if not flow.path:
        raise click.UsageError("trust is kept against a file's path: save the flow, or run it with --trust")
    if not revoking:
        return trust_for_good(name, flow)
    with closing(Store()) as store:
        revoke(store, flow)
    click.echo(f"{name} is no longer trusted.", err=True)


def trust_for_good(name: str, flow: Flow) -> None:
    needs = needs_of(plan_to_serve(flow).raise_errors(), everything=True)
    with closing(Store()) as store:
        grant(store, flow, needs)
    click.echo(printable(f"{name} is trusted" + (f" to:\n{listed(needs)}" if needs else ".")), err=True)
