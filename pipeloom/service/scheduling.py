"""Telling when a flow's schedule has come due: once, across restarts and machines."""

import json
from datetime import datetime, timedelta

from pipeloom.engine.flow.model import Flow
from pipeloom.engine.flow.schedule import next_time
from pipeloom.engine.state.tables import Tables, one

MARKS = "schedules"
CLOCK_ERROR = timedelta(hours=1)


def take_due(tables: Tables, flow_key: str, flow: Flow, now: datetime) -> bool:
    """Whether the caller is to run the flow now. However many times have passed since it last was, that is one run.

    A schedule that is new or changed counts from `now`.
    """
    key, line = flow_key.encode(), [flow.schedule, flow.timezone]
    mark = one(tables, MARKS, key)
    if not (mark or flow.schedule):
        return False
    is_due = False
    if mark and json.loads(mark)["line"] == line:
        last = datetime.fromisoformat(json.loads(mark)["last"])
        is_due = next_time(flow, last) <= now
        # A mark from a clock that was far ahead would hold the schedule up until that time comes.
        if not is_due and last - now < CLOCK_ERROR:
            return False
    new = json.dumps({"line": line, "last": now.isoformat()}).encode() if flow.schedule else None
    return tables.swap(MARKS, key, mark, new) and is_due
