"""`pipeloom submit`."""

from datetime import datetime
from typing import Any

import click

from pipeloom.cli.flows import asking_for_trust, find_flow, flow_argument, inputs_option, queue_option, trust_option
from pipeloom.service.submitting import submit


def _moment(ctx: click.Context, param: click.Parameter, text: str | None) -> datetime | None:
    try:
        return datetime.fromisoformat(text) if text is not None else None
    except ValueError:
        raise click.BadParameter(f'"{text}" is not a date and time such as "2027-03-01 09:00"') from None


@click.command("submit")
@flow_argument
@inputs_option
@queue_option
@click.option("--label", "labels", metavar="LABEL", multiple=True, help="Only a worker with this label takes the job.")
@click.option(
    "--at",
    callback=_moment,
    metavar="TIME",
    help='Not before this time, such as "2027-03-01 09:00": local, unless it has an offset.',
)
@click.option(
    "--retries", metavar="N", type=click.IntRange(0, 100), default=0, help="How often to try again if the run fails."
)
@click.option("--node", metavar="ID", help="Run up to this node.")
@trust_option
def command(name: str, inputs: dict[str, Any], queue: str | None, trust: bool, **options: Any) -> None:
    """Queue a run for `pipeloom worker`, and print the job's id."""
    flow = find_flow(name)

    def queue_it(trusted: bool) -> str:
        return submit(flow, inputs, queue, trust=trusted, **options)

    click.echo(asking_for_trust(queue_it, flow, options["node"], trust))
