"""`pipeloom token`."""

from contextlib import closing

import click

from pipeloom.api import load
from pipeloom.cli.flows import flow_argument, queue_option
from pipeloom.engine.services.store import open_store
from pipeloom.service.serving.access import post_token


@click.command("token")
@flow_argument
@click.option("--renew", is_flag=True, help="Make a new token. The old one stops working at once.")
@queue_option
def command(name: str, renew: bool, queue: str | None) -> None:
    """Print the token with which a POST to `pipeloom serve` runs a flow."""
    flow = load(name)
    with closing(open_store(queue)) as store:
        click.echo(post_token(store.tables, store.key_of(flow), renew))
