"""`pipeloom worker`."""

import signal
from contextlib import closing
from typing import Any

import click

from pipeloom.cli.flows import queue_option
from pipeloom.cli.reporting import Log, log_options
from pipeloom.engine.queueing.labels import tidy_labels
from pipeloom.engine.services.store import open_store
from pipeloom.service.worker import Worker


@click.command("worker")
@queue_option
@click.option("--label", "labels", metavar="LABEL", multiple=True, help="Also take the jobs that ask for this label.")
@click.option("--until-empty", is_flag=True, help="End when no job is due.")
@click.option("--trust", is_flag=True, help="Allow all that the jobs' submitters allowed.")
@log_options
def command(queue: str | None, labels: tuple[str, ...], until_empty: bool, trust: bool, **logging: Any) -> None:
    """Run the jobs in the queue, one at a time.

    Ctrl-C ends it after the present job. A second one stops that job and puts it back.
    """
    with closing(open_store(queue)) as store:
        worker = Worker(store, tidy_labels(labels), trust, Log(**logging).problem)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: worker.stop())
        worker.work(until_empty)
