"""Draws the Loop that runs a task's children once for each record."""

import re
from collections.abc import Callable
from typing import Any

from pipeloom.engine import as_text
from pipeloom.importing.bingdog.reading import Tasks
from pipeloom.importing.bingdog.tasks import WorkflowTask
from pipeloom.importing.bingdog.variables import TaskVariables
from pipeloom.importing.chain import Chain, Miswritten
from pipeloom.importing.values import Held, computed, field_rows

TABLE_HANDLERS = ("CsvReaderTaskHandler", "XlsReaderTaskHandler")
RECORD_HANDLERS = (*TABLE_HANDLERS, "JsonListTaskHandler")


def for_each_record(
    task: WorkflowTask, handler: str, family: Tasks, follow: Callable[[Chain, TaskVariables], None]
) -> None:
    """`family` is the task and all below it, and `follow` draws one round."""
    chain, name = task.chain, as_text(task.children.get("unit_param_key")) or "record"
    record = Held(chain.new_field(name), "row" if handler in TABLE_HANDLERS else "any")
    table = _table(task, handler) if handler in TABLE_HANDLERS else {}
    records = None if table else chain.held(task.variable("content", "list"), "records")
    live, inner = task.variables.live(), task.variables.for_round()
    inner.own[name] = record

    def rows(chain: Chain) -> str:
        chain.begin("read_table", table)
        chain.add("skip", {"count": 1}, label="Skip the header")
        chain.add("build_item", field_rows({record.field: computed("this")}), name=name, label=f"Row as {name}")
        return record.field

    def each_round(body: Chain) -> bool:
        follow(body, inner)
        if body.has_written and _may_read_what_it_writes([each for id, each in family.items() if id != task.id]):
            task.note(
                "a record may not see what an earlier one wrote to a file, which takes effect when the Loop ends. "
                "If it must, run the flow once for each record."
            )
        return inner.container != task.variables.container

    def rounds(chain: Chain) -> None:
        if records or live:
            chain.spread(records or Held(chain.gather("rows", rows)), record.field, live)
        else:
            rows(chain)
        threads = as_text(task.children.get("threading_size") or task.written.get("threading_size"))
        flow = chain.sub_flow(task.id, each_round, f"For each {name}")
        settings = {"flow": flow, "one_at_a_time": threads in ("", "0", "1"), "on_error": "skip"}
        chain.add("loop", settings, name=task.id, label=task.label)

    task.wait(reads_item=not table)
    if live or records or chain.draft.within or any(each.get("container") for each in family.values()):
        results = chain.gather(task.id, rounds)
        chain.wrote()
        _hand_back(task, inner, results)
    else:
        rounds(chain)
        chain.wrote(ends_item=True)


def _table(task: WorkflowTask, handler: str) -> dict[str, Any]:
    settings = {"source": task.path("source_file"), "header_row": 0, "skip_totals": False}
    if handler == "CsvReaderTaskHandler":
        return {**settings, "separator": ","}
    if task.has("sheet_name"):
        return {**settings, "sheet": task.filled_in("sheet_name")}
    if not re.fullmatch(r"[0-9]{1,9}", index := task.text("sheet_index", "0")):
        raise Miswritten('Its "sheet_index" must be a number')
    return {**settings, "sheet": str(int(index) + 1)}


def _may_read_what_it_writes(tasks: list[dict[str, Any]]) -> bool:
    """A command may read any file, and a name that holds a variable may be any name."""
    read, written = (
        {as_text(each[key]).rpartition("/")[2] for each in tasks if each.get(key)}
        for key in ("source_file", "dist_file")
    )
    may_meet = any(one == other or "$" in one + other for one in read for other in written)
    return may_meet or (bool(written) and any(each.get("statement") for each in tasks))


def _hand_back(task: WorkflowTask, inner: TaskVariables, results: str) -> None:
    """What the last round left in the container."""
    outer = task.variables
    changed = {key: value for key, value in inner.container.items() if outer.container.get(key) != value}
    if changed.keys() & outer.container or any(inner.maps[map] != entries for map, entries in outer.maps.items()):
        task.chain.draft.lost(
            f"{task.id}: a round does not see what earlier rounds put in the container or a map. Use Group."
        )
    for key, value in changed.items():
        if isinstance(value, Held):
            value = Held(task.chain.store(key, computed(f"({results} | last).{value.field}")), value.kind)
        outer.container[key] = value
