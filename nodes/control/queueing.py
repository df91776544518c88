"""The node that hands work to the queue."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from pipeloom.engine import (
    CONTROL,
    NO_VALUES,
    AnyField,
    Context,
    Item,
    May,
    PerItem,
    PipeloomError,
    Problem,
    Setting,
    SubFlow,
    node,
    shorten,
    tidy_labels,
)
from pipeloom.nodes.control.looping import ItemInputs, flow_name
from pipeloom.nodes.machinery.values.comparing import FieldReader, is_missing

NOW, AT_ONCE = PerItem[Any].fixed(None), PerItem.fixed(0.0)


def _check_labels(settings: Mapping[str, Any]) -> Iterator[Problem]:
    try:
        tidy_labels(settings.get("labels", ()))
    except PipeloomError as error:
        yield Problem(str(error), setting="labels")


@node.each(
    group=CONTROL,
    summary=lambda settings: flow_name(settings["flow"]) or "this flow",
    icon="list-start",
    keywords="job worker submit schedule later delay defer crawl distribute ADD_JOB PLAN",
    may=May.QUEUE,
    parallel=lambda settings: False,
    check=_check_labels,
)
def queue_flow(
    *,
    flow: Annotated[SubFlow | None, Setting("What a worker runs for each item; if empty, this whole flow")] = None,
    inputs: ItemInputs = NO_VALUES,
    at: Annotated[
        PerItem[Any], Setting("Not before this time, in UTC unless it names a zone", example="2027-03-01 09:00+01:00")
    ] = NOW,
    delay: Annotated[PerItem[float], Setting("Seconds to wait from then", minimum=0, maximum=1e9)] = AT_ONCE,
    labels: Annotated[Sequence[str], Setting("Only a worker with all these labels takes the job")] = (),
    retries: Annotated[int, Setting("How often to try again if the run fails", minimum=0, maximum=100)] = 0,
    to: Annotated[AnyField | None, Setting("The field that gets the job's id", label="Store in")] = None,
    ctx: Context,
) -> Callable[[Item], Item]:
    """Queue a run of another flow for each item, now or later, and pass the item on. `pipeloom worker` runs them.

    The other flow gets the item as in a Loop. Nothing comes back, so it should write or send its result.

    >>> note = n.incoming() | n.write_file("later.json")
    >>> [sorted(item) for item in n.items([{"page": 1}]) | n.queue_flow(note, delay=600, to="job")]
    [['job', 'page']]
    """
    dates = FieldReader()

    def queue(item: Item) -> Item:
        when = at.get(item)
        start = datetime.now(UTC) if is_missing(when) else dates.date(when)
        if start is None:
            raise PipeloomError(f"must be a date and time, not {shorten(when)}", "at")
        values = {name: value.get(item) for name, value in inputs.items()}
        due = start + timedelta(seconds=delay.get(item))
        id = ctx.queue(flow, item, values, due=due, labels=labels, retries=retries)
        return to.set(item, id) if to else item

    return queue
