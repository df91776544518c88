"""The modules that work on a whole stream."""

from collections.abc import Callable
from typing import Any

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import shorten
from pipeloom.importing.pipes.addresses import with_scheme
from pipeloom.importing.pipes.conf import Conf
from pipeloom.importing.pipes.names import Names
from pipeloom.importing.pipes.step import Items, Step, as_number, us_date

OPS = {
    "contains": "contains", "doesnotcontain": "not_contains", "matches": "matches", "is": "is", "eq": "is",
    "isnot": "is_not", "greater": "greater", "less": "less", "atleast": "at_least", "atmost": "at_most",
    "after": "after", "before": "before", "truthy": "exists", "falsy": "missing",
}  # fmt: skip
SECONDS = {
    "weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1, "milliseconds": 1e-3,
    "microseconds": 1e-6,
}  # fmt: skip
REPEAT_COUNT = "y:repeatcount"


def filter_(step: Step) -> None:
    conf = step.conf
    keeps = conf.flag("permit", True) & (conf.word("mode") != "block")
    match = "any" if conf.word("combine") == "or" else "all"
    if rules := [rule for row in conf.rows("rule") if (rule := _rule(step, row))]:
        step.add("filter", {"rules": rules, "match": match, "mode": "keep" if keeps else "drop"})


def _rule(step: Step, row: Conf) -> dict[str, Any] | None:
    path, word, value = row.text("field").strip(), row.word("op").replace(" ", ""), step.setting(row.leaf("value"))
    if not path:
        return None
    if not (op := OPS.get(word or "contains")):
        raise PipeloomError(f"a rule has the unknown test {shorten(word)}")
    if op in ("exists", "missing"):
        step.changed("0 and false count as values here: only what is empty is missing")
        return {"field": step.read(path), "op": op}
    if value == "":  # such a rule matched every item
        return {"field": step.read(path), "op": "contains"}
    if op in ("not_contains", "is_not"):
        step.changed(f'an item that lacks "{path}" meets the rule here')
    if op in ("after", "before"):
        return {"field": step.read_whole(path), "op": op, "value": us_date(value)}
    rule = {"field": step.read(path), "op": op, "value": value}
    return rule | ({"match_case": True} if op in ("is", "is_not", "matches") else {})


def sort(step: Step) -> None:
    by = []
    for row in step.conf.rows("key", "rule"):
        row.ignore("type")
        path, descending = row.text("field").strip() or "content" * step.shared.is_riko, row.word("dir") == "desc"
        by += [{"field": step.read_whole(path)} | ({"descending": True} if descending else {})] if path else []
    if any(key["field"] not in step.items.names.dates for key in by):
        step.changed("orders text whatever its case, and numbers and dates by their value")
    if by or step.shared.is_riko:
        step.add("sort", {"by": by or [{"field": step.read("content")}]})


def truncate(step: Step) -> None:
    count = step.number("count")
    if start := step.number("start"):
        step.add("skip", {"count": start, "keep": count})
    elif count is not None:
        step.add("limit", {"count": count})


def tail(step: Step) -> None:
    if (count := step.number("count")) is not None:
        step.add("tail", {"count": count})


def uniq(step: Step) -> None:
    if step.conf.flag("limit"):
        step.changed("remembers every value, not only the latest")
    field = step.read(step.conf.text("field", "uniq_key").strip() or "content")
    every = step.items.node
    step.add("unique", {"fields": [field]})
    if step.is_read_later(REPEAT_COUNT) and every:
        counts = step.node("group", {"by": [field], "totals": [{"op": "count", "name": REPEAT_COUNT}]})
        step.draft.wire(every, counts)
        step.draft.wire(counts, step.add("join", {"fields": [field], "kind": "left"}) + ".other")


def count(step: Step) -> None:
    by = step.conf.text("count_key")
    step.add("count", {"by": step.read(by) if by else None})
    _totalled(step, "count", by)


def sum_(step: Step) -> None:
    by, field = step.conf.text("group_key"), step.read(step.conf.text("sum_key") or "content")
    step.add("group", {"by": [step.read(by)] if by else [], "totals": [{"op": "sum", "field": field, "name": "sum"}]})
    _totalled(step, "sum", by)


def _totalled(step: Step, total: str, by: str) -> None:
    assigned = step.each.to if step.each and step.each.to else total
    step.items = Items(step.items.node, Names.of({"content": total, assigned: total}), is_number=not by)
    if by:
        step.changed(f'each item has the group in "{by}" and its {total} in "{total}"')


def union(step: Step) -> None:
    streams = [each for each in (step.items, *step.others) if each.node]
    step.others = []
    if len(streams) == 1:
        step.items = streams[0]
        return
    names = Names()
    for stream in reversed(streams):
        names = Names(
            names.ours | stream.names.ours, names.inner | stream.names.inner, names.dates | stream.names.dates
        )
    wanted = [path for path in names.ours if step.is_read_later(path) and "." not in path]
    ends = [_renamed_like(step, stream, names, wanted) for stream in streams]
    step.items = Items(step.node("merge" if ends else "items", {}), names)
    for end in ends:
        step.draft.wire(end, step.items.node)


def _renamed_like(step: Step, stream: Items, names: Names, paths: list[str]) -> str:
    """Streams that meet must agree on what the fields that are read later are called."""
    step.items = stream
    pairs = {stream.names.read(path): names.read(path) for path in paths}
    rules = [{"field": old, "to": new} for old, new in pairs.items() if old != new]
    return step.add("rename", {"rules": rules}) if rules else stream.node


def join(step: Step) -> None:
    conf = step.conf
    key, other_key = conf.text("join_key"), conf.text("other_join_key")
    key, other_key = key or other_key, other_key or key
    others, step.others = step.others, []
    settings: dict[str, Any] = {"ignore_case": conf.flag("lower")}
    if key:
        theirs = others[0].names.read(other_key) if others else other_key
        settings |= {"fields": [step.read(key)], "other_fields": [theirs] if theirs != step.read(key) else []}
    else:
        step.changed("with no key, items are matched by the fields that they share, not each with each")
    id = step.add("join", settings)
    step.changed("where both items have a field, both values are kept")
    for other in others:
        step.draft.wire(other.node, f"{id}.other")


def timeout(step: Step) -> None:
    if seconds := sum(step.conf.whole(unit) * length for unit, length in SECONDS.items()):
        step.add("stop_after", {"seconds": as_number(str(seconds))})


def webservice(step: Step) -> None:
    url, path = with_scheme(step.get("url")), step.conf.text("path").strip()
    step.add("build_item", {"fields": [{"name": "item", "value": {"template": "{{ this }}"}}]})
    every = step.valued("pick_value", {"field": "item", "take": "all"})
    step.follow(every.node)
    step.items = Items()
    data = step.valued("write_json", {"fields": {"items": every}})
    step.add("http_request", {"url": url, "method": "POST", "form": {"data": data}})
    step.add("sub_items", {"field": f"json.{path}".rstrip("."), "name": "content"})
    step.changed("the service gets the items with Pipeloom's field names, and must answer in JSON")


def split(step: Step) -> None:
    """Any output may feed several nodes, so this needs none."""
    step.conf.ignore("splits")


OPERATORS: dict[str, Callable[[Step], Any]] = {
    "filter": filter_,
    "sort": sort,
    "truncate": truncate,
    "tail": tail,
    "reverse": lambda step: step.add("reverse"),
    "uniq": uniq,
    "count": count,
    "sum": sum_,
    "union": union,
    "join": join,
    "timeout": timeout,
    "webservice": webservice,
    "split": split,
}
