"""`pipeloom run --every`: the same run again and again."""

import math
import os
import re
import time
from collections.abc import Callable
from typing import NoReturn

import click

from pipeloom.cli.reporting import Log
from pipeloom.engine.checking.plan import Plan
from pipeloom.engine.errors import InvalidFlow, PipeloomError, Problem, problem_of
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.services.store import Store
from pipeloom.engine.state.history import PastRun

UNITS = {"seconds": 1, "secs": 1, "minutes": 60, "mins": 60, "hours": 3600, "hrs": 3600, "days": 86_400}
PART = r"\s*(\d*\.?\d+)\s*([a-z]+)\s*"


def _length_of(unit: str) -> float:
    """Any start of a unit's name will do. Not a number if it is none."""
    return next((length for name, length in UNITS.items() if name.startswith(unit)), math.nan)


def _seconds(ctx: click.Context, param: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    total = 0.0
    if re.fullmatch(f"(?:{PART})+", text.lower()):
        total = sum(float(number) * _length_of(unit) for number, unit in re.findall(PART, text.lower()))
    if not total > 0:
        raise click.BadParameter(f'"{text}" is not a length of time such as 30s, 10m, 1h30m or 2d')
    return total


every_option = click.option(
    "--every", metavar="TIME", callback=_seconds, help="Run again at this interval, such as 10m, until stopped."
)


def refuse_to_overwrite_new_items(plan: Plan, output: str) -> None:
    from pipeloom.service.outlets import gives_new_items_only_as_result

    is_replaced = os.path.isfile(output) or not os.path.exists(output)  # unlike a pipe or a device
    if is_replaced and gives_new_items_only_as_result(plan):
        fault = f"each run would replace {output} with only its new items, so a reader could miss some"
        raise InvalidFlow(Problem(f"{fault}: put Keep Last after Only New, or have the flow write or send them"))


def repeat(seconds: float, once: Callable[[], tuple[Flow, PastRun]], store: Store, log: Log, trusted: bool) -> NoReturn:
    """The interval is from start to start. A run that takes longer is followed by one at once, and never by a burst."""
    from pipeloom.service.alerts import note_outcome

    while True:
        started = time.time()
        flow, ended = once()
        try:
            note_outcome(store, flow, ended, trusted or flow.built_in_python)
        except PipeloomError as error:
            log.problem(problem_of(error))
        # By the wall clock and in short steps, as a sleep does not count the time that a laptop was closed.
        while 0 <= (passed := time.time() - started) < seconds:
            time.sleep(min(seconds - passed, 5))
