"""Turns a job into a run, with no more rights than this machine's operator gave."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pipeloom.engine.addresses import Given, marked
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.errors import InvalidFlow, Problem, TrustNeeded
from pipeloom.engine.flow.file import load_flow
from pipeloom.engine.queueing.given import as_input
from pipeloom.engine.queueing.job import Job
from pipeloom.engine.queueing.packing import below, pack, unpack
from pipeloom.engine.running.run import Run, Ticket
from pipeloom.engine.services.store import Store
from pipeloom.engine.trust.permit import HOW_TO_TRUST

HOW_TO_TRUST_JOBS = "Start the worker with --trust, or trust the flow on the worker's machine with `pipeloom trust`."
REREAD = re.compile(r"[,\n]|\s$")
"""What a list input cuts a path at, or trims from it. The rest could name a file of the worker's own."""


@contextmanager
def run_of(job: Job, store: Store, trusting: bool, on_problem: Callable[[Problem], None]) -> Iterator[Run]:
    """A job that is not believed runs in a scratch folder with the files that it brought, and its inputs count as a
    stranger's text, but for those that name such files."""
    path = Path(job.flow["path"])
    # Whoever can write to this machine's own queue can also grant trust, which is kept in the same file.
    is_believed = trusting or not store.is_shared
    trusted = trusting and job.trusted
    ticket = Ticket(job.id, str(path), job.flow_key, job.inputs, frozenset(job.hosts if is_believed else ()))
    named = job.named if is_believed else ()
    inputs = {name: marked(value, Given) if name in named else value for name, value in job.inputs.items()}
    places = {name: paths for name, paths in job.paths.items() if name in named}
    with TemporaryDirectory(prefix="pipeloom-job-") as scratch:
        if trusted or (is_believed and path.parent.is_dir()):
            flow = unpack(job.flow)
        else:
            flow = unpack(job.flow) if _is_trusted_here(job, store) else unpack(job.flow, partial(below, scratch))
            places |= _set_out(job, scratch)
        if places:
            plan = make_plan(flow)
            inputs |= {name: marked(as_input(plan, name, paths), Given) for name, paths in places.items()}
        try:
            run = Run(
                flow,
                inputs=inputs,
                items=job.items,
                node=job.node,
                trust=trusted,
                visitor=True,
                store=store,
                ticket=ticket,
                on_problem=on_problem,
            )
        except TrustNeeded as error:
            raise TrustNeeded(str(error).replace(HOW_TO_TRUST, HOW_TO_TRUST_JOBS)) from None
        yield run


def _set_out(job: Job, scratch: str) -> dict[str, list[str]]:
    """Write the files that the job brought. Gives the inputs that name them, with the paths of these copies."""

    def copy(path: str, name: str) -> str:
        place = below(scratch, name)
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_bytes(job.files[path])
        return str(place)

    for path in job.files:
        copy(path, path)
    brought = {name: paths for name, paths in job.paths.items() if all(path in job.files for path in paths)}
    return {name: [copy(path, REREAD.sub("_", path)) for path in paths] for name, paths in brought.items()}


def _is_trusted_here(job: Job, store: Store) -> bool:
    """The path is only the job's claim, so the file there must be the very flow that the job carries."""
    path = Path(job.flow["path"])
    try:
        if store.grants(str(path.resolve())) is None:
            return False
        return pack(make_plan(load_flow(path), takes_items=job.items is not None)) == job.flow
    except InvalidFlow:
        return False
