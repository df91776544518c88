"""Loading and running flows from Python."""

import os
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pipeloom.engine.addresses import is_url, without_passwords
from pipeloom.engine.errors import InvalidFlow, Problem, nearest
from pipeloom.engine.flow.file import SUFFIX, load_flow
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.items import Item, Stream
from pipeloom.engine.running.run import WORKERS, Run, log_problem
from pipeloom.engine.spool import Spool
from pipeloom.examples import examples

NEVER_READ = "nothing was written or sent, as the flow's items were never read: write list(pipeloom.run(...))"


def load(name: str | os.PathLike[str]) -> Flow:
    """The flow in a file, or the bundled example of that name."""
    return load_flow(locate(name))


def locate(name: str | os.PathLike[str]) -> Path:
    path = Path(name)
    for candidate in (path, Path(f"{path}{SUFFIX}"), examples().get(str(name))):
        if candidate and candidate.exists() and not candidate.is_dir():
            return candidate
    raise InvalidFlow(Problem(f"{without_passwords(str(name))}: {_why_not_found(str(name))}"))


def _why_not_found(name: str) -> str:
    if is_url(name):
        return "a flow is read from a file. To read this address, put it in a flow's node, such as fetch_feed."
    if os.path.isdir(name):
        return f"is a folder. Name a flow in it, as NAME{SUFFIX}."
    match = nearest(name, [*map(str, Path(name).parent.glob("*.json")), *examples()])
    advice = f'Did you mean "{match}"?' if match else f"The examples are: {', '.join(examples())}."
    return f"there is no such flow file or example. {advice}"


def run(
    flow: Flow | str | os.PathLike[str],
    inputs: Mapping[str, Any] | None = None,
    *,
    items: Stream | None = None,
    node: str | None = None,
    trust: bool = False,
    dry_run: bool = False,
    workers: int = WORKERS,
) -> Iterator[Item]:
    """The items of a flow's result. The run goes on as they are read, and its files are written when they end.

    A flow that gives no items, or ends in a sink such as Write File, has run when this returns.
    A flow built in Python is trusted; one from a file needs `trust=True` or `pipeloom trust`, like any other.
    A source or item that fails without stopping the run is logged as a warning to the logger "pipeloom".
    """
    flow = flow if isinstance(flow, Flow) else load(flow)
    running = Run(flow, inputs=inputs, items=items, node=node, trust=trust, dry_run=dry_run, workers=workers)
    plan = running.plan
    if not plan.result or plan.steps[plan.result].type.kind == "sink":
        passed_on = Spool()
        for item in running:
            passed_on.add(item)
        return iter(passed_on)
    return _expecting_a_reader(running) if plan.has_effects else iter(running)


def _expecting_a_reader(running: Run) -> Iterator[Item]:
    def read() -> Iterator[Item]:
        warning.detach()
        yield from running

    items = read()
    warning = weakref.finalize(items, log_problem, Problem(NEVER_READ, severity="warning"))
    return items
