"""`pipeloom runs`."""

import json
from contextlib import closing
from typing import Any

import click

from pipeloom.cli.completing import flow_names
from pipeloom.cli.flows import find_flow, queue_option
from pipeloom.cli.reporting import columns
from pipeloom.engine.queueing.queue import Queue
from pipeloom.engine.services.store import open_store
from pipeloom.engine.state.history import PastRun


@click.command("runs")
@click.argument("name", metavar="[FLOW]", type=click.Path(), required=False, shell_complete=flow_names)
@click.option(
    "--limit", metavar="N", type=click.IntRange(1), help="How many to list; by default 20, or 1,000 with --json."
)
@click.option("--waiting", is_flag=True, help="List the jobs in the queue instead.")
@click.option("--cancel", metavar="JOB", help="Take a waiting job out of the queue.")
@click.option("--json", "as_json", is_flag=True, help="Print a list of objects, with each node's counts.")
@queue_option
def command(
    name: str | None, limit: int | None, waiting: bool, cancel: str | None, as_json: bool, queue: str | None
) -> None:
    """List the latest runs, of one flow or of all."""
    flow, limit = find_flow(name) if name else None, limit or (1000 if as_json else 20)
    with closing(open_store(queue)) as store:
        if cancel:
            _cancel(Queue(store.tables), cancel)
            return
        if waiting:
            rows = _jobs(Queue(store.tables), store.key_of(flow) if flow else None, limit)
        else:
            rows = list(map(PastRun.as_data if as_json else _row, store.history(flow, limit)))
    if rows or as_json:
        click.echo(json.dumps(rows, indent=2) if as_json else columns(rows))
    else:
        click.echo("No job waits." if waiting else "No runs yet.", err=True)


def _row(run: PastRun) -> dict[str, Any]:
    troubles = (str(problem) for problem in run.problems if problem.severity != "note")
    return {
        "started": f"{run.started.astimezone():%Y-%m-%d %H:%M:%S}",
        "flow": run.flow,
        "outcome": run.outcome,
        "seconds": f"{(run.ended - run.started).total_seconds():.1f}" if run.ended else "",
        "items": f"{run.items:,}" if run.ended else "",
        "problem": next(troubles, ""),
    }


def _jobs(queue: Queue, flow_key: str | None, limit: int) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for job in filter(None, map(queue.job, queue.ids())):
        if len(rows) == limit:
            break
        if flow_key in (None, job.flow_key):
            state, due = "running" if queue.is_running(job.id) else "waiting", job.due.astimezone()
            times = {"due": due.isoformat(timespec="seconds"), "failures": job.failures}
            rows.append({"job": job.id, "flow": job.name, "state": state, **times, "labels": ",".join(job.labels)})
    return rows


def _cancel(queue: Queue, id: str) -> None:
    with queue.running(id) as was_free:
        if not (was_free and id in queue.ids()):
            raise click.UsageError(f'no job "{id}" is waiting: see `pipeloom runs --waiting`')
        queue.remove(id)
