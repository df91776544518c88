"""`pipeloom run`."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import partial
from typing import Any, get_args

import click

from pipeloom.cli.flows import asking_for_trust, find_flow, flow_argument, inputs_option, queue_option, trust_option
from pipeloom.cli.repeating import every_option, refuse_to_overwrite_new_items, repeat
from pipeloom.cli.reporting import FAILED, PARTIAL, USAGE, Log, log_options
from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.errors import InvalidFlow, PipeloomError, Problem, TrustNeeded, problem_of
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.running.run import WORKERS, Run
from pipeloom.engine.services.store import open_store
from pipeloom.engine.state.history import PastRun
from pipeloom.engine.trust.consent import lend
from pipeloom.engine.trust.needs import needs_of
from pipeloom.nodes.machinery.writing.formats import Format, format_for, write

EXIT_CODES = {"done": 0, "failed": FAILED, "partial": PARTIAL}


@click.command("run")
@flow_argument
@inputs_option
@click.option(
    "-f",
    "--format",
    "format_",
    type=click.Choice(get_args(Format), case_sensitive=False),
    help="By default the extension of -o; else table on a terminal and jsonl in a pipe.",
)
@click.option("-o", "--output", type=click.Path(dir_okay=False), help="Write the result to this file.")
@click.option("--node", metavar="ID", help="Give this node's items as the result.")
@click.option(
    "--workers",
    metavar="N",
    type=click.IntRange(1, 1000),
    default=WORKERS,
    show_default=True,
    help="Threads in the pool.",
)
@click.option("--dry-run", is_flag=True, help="Write, send and remember nothing; say what would be done.")
@queue_option
@every_option
@trust_option
@log_options
def command(
    name: str,
    inputs: dict[str, Any],
    format_: Format | None,
    output: str | None,
    node: str | None,
    workers: int,
    dry_run: bool,
    queue: str | None,
    every: float | None,
    trust: bool,
    **logging: Any,
) -> None:
    """Run a flow and print its result.

    FLOW is a flow file, a Python file that defines `flow`, - for standard input, or the name of an example.

    The exit code is 0 if it is done, 1 if it failed, 2 if nothing ran, and 3 if only some sources or items failed.
    """
    # Items hold no cycles, so the usual frequent collections, and the last one at exit, find nothing to free.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    log = Log(**logging)
    output = None if output == "-" else output
    chosen = format_ or _usual_format(output)
    if chosen == "xlsx" and not output and sys.stdout.isatty():
        raise click.UsageError("an Excel file cannot be shown on a terminal: add -o FILE")

    def prepare(flow: Flow, trusted: bool) -> Run:
        run = Run(
            flow,
            inputs=inputs,
            node=node,
            trust=trusted,
            workers=workers,
            dry_run=dry_run,
            store=store,
            on_problem=log.problem,
            timed=log.shows("debug"),
        )
        if output and not run.plan.result:
            raise InvalidFlow(Problem(f"the flow has no output to write to {output}: add one, or use --node"))
        if output and _is_a_file_of(run, output):
            raise InvalidFlow(Problem(f"the result would replace the flow's own file {output}: give -o another name"))
        if every and output:
            refuse_to_overwrite_new_items(run.plan, output)
        return run

    try:
        store = click.get_current_context().with_resource(closing(open_store(queue)))
        flow = find_flow(name)
        first = asking_for_trust(partial(prepare, flow), flow, node, trust)
    except (InvalidFlow, TrustNeeded) as error:
        _refuse(error, log)
        sys.exit(USAGE)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # ends as cleanly as Ctrl-C
    if not every:
        sys.exit(EXIT_CODES[_perform(first, chosen, output, log, dry_run).outcome])
    if trust:
        lend(store, flow, needs_of(first.plan))
    stays_trusted, ready = trust and not flow.path, [first]

    def once() -> tuple[Flow, PastRun]:
        """The file is read again, so that an edit counts from the next run."""
        nonlocal flow
        try:
            if not ready and flow.path:
                flow = find_flow(name)
            run = ready.pop() if ready else prepare(flow, stays_trusted)
        except PipeloomError as error:
            return flow, PastRun("").finished("failed", _refuse(error, log))
        ended = _perform(run, chosen, output, log, dry_run)
        return flow, PastRun("", outcome="stopped") if dry_run else ended  # nobody is told how a dry run went

    repeat(every, once, store, log, stays_trusted)


def _is_a_file_of(run: Run, path: str) -> bool:
    files = (plan.flow.path for plan in run.plan.nested() if plan.flow.path)
    return os.path.realpath(path) in map(os.path.realpath, files)


def _refuse(error: PipeloomError, log: Log) -> Sequence[Problem]:
    problems = error.problems if isinstance(error, InvalidFlow) else [Problem(str(error))]
    for problem in problems:
        log.problem(problem)
    return problems


def _usual_format(output: str | None) -> Format:
    try:
        return format_for(output) if output else "table" if sys.stdout.isatty() else "jsonl"
    except PipeloomError as error:
        raise click.UsageError(f"{error} Choose one with -f.") from None


def _perform(run: Run, format_: Format, output: str | None, log: Log, dry_run: bool) -> PastRun:
    """Run to the end and write the result."""
    try:
        with _stdout_reserved(run), _progress(run, output), run as items:
            if output and dry_run:
                log.problem(Problem(f"would write {sum(1 for _ in items):,} items to {output}", severity="note"))
            elif run.plan.result:
                with run.create(os.path.abspath(output)) if output else nullcontext(sys.stdout.buffer) as out:
                    write(format_, items, out, run.about)
                    out.flush()
    except BrokenPipeError:
        raise
    except (PipeloomError, OSError) as error:
        log.problem(problem_of(error))
        if run.committed:
            log.problem(Problem(f"already finished: {', '.join(run.committed)}", severity="warning"))
        return PastRun("").finished("failed", [problem_of(error), *run.problems])
    finally:
        for id, stats in run.stats.items():
            figures = f"{stats.received:,} in, {stats.given:,} out, {stats.failed:,} failed, {stats.seconds:.3f} s"
            log.write("debug", f"{id}: {figures}", {"node": id})
    return PastRun("").finished("partial" if run.partial else "done", run.problems)


@contextmanager
def _stdout_reserved(run: Run) -> Iterator[None]:
    """Programs and C libraries that a flow's code calls write to descriptor 1, so that leads to stderr meanwhile."""
    usual = sys.__stdout__
    if not usual or usual is not sys.stdout or not any(step.may & May.CODE for step in run.plan.all_to_run()):
        yield
        return
    usual.flush()
    with open(os.dup(1), "w", encoding=usual.encoding, errors=usual.errors) as reserved:
        os.dup2(2, 1)
        sys.stdout = sys.__stdout__ = reserved  # type: ignore[misc]
        try:
            yield
        finally:
            sys.stdout = sys.__stdout__ = usual  # type: ignore[misc]
            os.dup2(reserved.fileno(), 1)


def _progress(run: Run, output: str | None) -> AbstractContextManager[Any]:
    if not sys.stderr.isatty():
        return nullcontext()
    from pipeloom.cli.progress import showing_progress

    return showing_progress(run, until_first_item=not output and sys.stdout.isatty())
