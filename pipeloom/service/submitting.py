"""Queues a run of a flow."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pipeloom.engine.declaring.shapes import Role
from pipeloom.engine.errors import InvalidFlow, Problem
from pipeloom.engine.flow.file import name_of
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.queueing.given import CHANGING, located
from pipeloom.engine.queueing.job import Job
from pipeloom.engine.queueing.labels import tidy_labels
from pipeloom.engine.queueing.packing import MOST_BYTES, data_files, pack
from pipeloom.engine.queueing.queue import Queue
from pipeloom.engine.running.run import Run, log_problem
from pipeloom.engine.services.store import Store, open_store
from pipeloom.service.outlets import gives_new_items_only_as_result

TOO_LARGE = (
    f"{{}} does not go along, as a job holds up to {MOST_BYTES // 1_000_000} MB of files. "
    "Only a worker that has it in the same place, and trusts the flow, can read it"
)


def submit(
    flow: Flow,
    inputs: Mapping[str, Any] | None = None,
    queue_url: str | None = None,
    *,
    labels: Iterable[str] = (),
    at: datetime | None = None,
    retries: int = 0,
    node: str | None = None,
    trust: bool = False,
    publishes: bool = False,
    store: Store | None = None,
    on_problem: Callable[[Problem], None] = log_problem,
) -> str:
    """Gives the job's id. The flow, its inputs and its trust are checked here as for a `Run`, with the same errors.

    A `store` takes the place of `queue_url`, and stays open.
    """
    inputs = {name: os.fspath(value) if isinstance(value, Path) else value for name, value in (inputs or {}).items()}
    opened = nullcontext(store) if store else closing(open_store(queue_url))
    with opened as store, closing(Queue(store.tables)) as queue:
        run = Run(flow, inputs=inputs, node=node, trust=trust, store=store)
        if not publishes and gives_new_items_only_as_result(run.plan):
            fault = (
                "a job's result is not kept, so the items of Only New would be lost: have the flow write or send them"
            )
            raise InvalidFlow(Problem(fault))
        files, left = data_files(run.plan, inputs)
        for path in left if store.is_shared else ():
            on_problem(Problem(TOO_LARGE.format(path), severity="warning"))
        job = Job(
            name_of(flow) or flow.id,
            pack(run.plan),
            store.key_of(flow),
            inputs,
            named=list(inputs),
            paths=located(run.plan, inputs, Role.SOURCE, *CHANGING),
            files=files,
            node=node,
            trusted=run.permit.trusted,
            labels=tidy_labels(labels),
            due=(at or datetime.now()).astimezone(UTC),
            retries=retries,
            publishes=publishes,
        )
        queue.put(job)
    return job.id
