"""Telling when a flow's schedule has come due: once, across restarts and machines."""

import json
from datetime import datetime, timedelta

from pipeloom.engine.flow.model import Flow
from pipeloom.engine.flow.schedule import next_time
from pipeloom.engine.services.store import Store
from pipeloom.engine.state.tables import Tables, one

MARKS, COMMON_ZONE = "schedules", "time zone"
CLOCK_ERROR = timedelta(hours=1)


def timing_of(store: Store, flow: Flow) -> Flow:
    """The flow's schedule and zone alone. Servers that share a store read a schedule with no zone in that of the first
    of them, or it would come due once in each of theirs."""
    zone = flow.timezone
    if flow.schedule and store.is_shared and not zone:
        from tzlocal import get_localzone_name

        zone = store.tables.add(COMMON_ZONE, {b"": (get_localzone_name() or "UTC").encode()})[b""].decode()
    return Flow(schedule=flow.schedule, timezone=zone)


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
