"""The record of past runs."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Literal

from msgspec import Struct, field, structs

from pipeloom.engine.errors import Problem
from pipeloom.engine.state.tables import Tables, new_id, one

RUNS = "runs "
RUNS_PER_FLOW, FLOWS, PROBLEMS, LONGEST_MESSAGE = 500, 200, 20, 1000
Outcome = Literal["running", "done", "partial", "failed", "stopped", "killed"]


class PastRun(Struct, frozen=True):
    """Inputs and items are left out, as they may hold tokens."""

    flow: str
    """The flow's name."""
    path: str = ""
    job: str = ""
    id: str = field(default_factory=new_id)
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    ended: datetime | None = None
    outcome: Outcome = "running"
    items: int = 0
    """How many the result had or, in a flow without one, the last node."""
    counts: Mapping[str, Mapping[str, int]] = {}
    """For each node: received, given and failed."""
    problems: Sequence[Problem] = ()
    """The gravest first."""

    def as_data(self) -> dict[str, Any]:
        times = {"started": self.started.isoformat(), "ended": self.ended and self.ended.isoformat()}
        return structs.asdict(self) | times | {"problems": list(map(vars, self.problems))}

    def finished(self, outcome: Outcome, problems: Sequence[Problem], **figures: Any) -> "PastRun":
        gravest = sorted(problems, key=lambda each: ("error", "partial", "warning", "note").index(each.severity))
        short = [
            replace(each, message=each.message[:LONGEST_MESSAGE], item=each.item[:LONGEST_MESSAGE])
            for each in gravest[:PROBLEMS]
        ]
        return structs.replace(self, ended=datetime.now(UTC), outcome=outcome, problems=short, **figures)


def record(tables: Tables, flow_key: str, run: PastRun, presence: str = "") -> None:
    """Add a run or replace it. One that is running counts as killed when its `presence` is gone."""
    table, key = RUNS + flow_key, run.id.encode()
    others = [other for other in tables.keys(table) if other != key]
    value = json.dumps(run.as_data() | {"presence": presence}).encode()
    tables.put(table, {key: value}, remove=others[: 1 - RUNS_PER_FLOW])
    if not others and len(flows := tables.sizes(RUNS)) > FLOWS:
        for idle in sorted(flows, key=lambda name: tables.keys(name)[-1:])[: -FLOWS * 9 // 10]:
            tables.drop(idle)


def past_runs(tables: Tables, flow_key: str | None, limit: int) -> list[PastRun]:
    """The latest first."""
    names = [RUNS + flow_key] if flow_key else tables.sizes(RUNS)
    latest = sorted(((key, name) for name in names for key in tables.keys(name)), reverse=True)[:limit]
    return [run for key, name in latest if (run := _read(tables, name, key))]


def _read(tables: Tables, table: str, key: bytes) -> PastRun | None:
    if not (value := one(tables, table, key)):
        return None
    data = json.loads(value)
    if (presence := data.pop("presence")) and not tables.is_present(presence):
        if one(tables, table, key) != value:  # it ended just now
            return _read(tables, table, key)
        data["outcome"] = "killed"
    times = {name: datetime.fromisoformat(data[name]) for name in ("started", "ended") if data[name]}
    return PastRun(**data | times | {"problems": [Problem(**each) for each in data["problems"]]})
