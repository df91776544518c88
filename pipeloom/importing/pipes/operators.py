"""The modules that work on a whole stream."""

import re
from collections.abc import Callable
from typing import Any

from pipeloom.engine import PipeloomError, shorten
from pipeloom.importing.patterns import respelt
from pipeloom.importing.pipes.addresses import with_scheme
from pipeloom.importing.pipes.conf import Conf, as_number, us_date
from pipeloom.importing.pipes.module import Items, Module, switched_on
from pipeloom.importing.pipes.names import Names
from pipeloom.importing.values import computed, field_rows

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
AMOUNT = r"-?(0|[1-9]\d{0,8})(\.\d{1,4})?"  # is compared as a number, so that 1.5 is "1.50" too


def filter_(module: Module) -> None:
    conf = module.conf
    permits, blocks = conf.flag("permit", True), conf.word("mode") == "block"
    match = "any" if conf.word("combine") == "or" else "all"
    if rules := [rule for row in conf.rows("rule") if (rule := _rule(module, row))]:
        module.add("filter", {"rules": rules, "match": match, "mode": "keep" if permits and not blocks else "drop"})


def _rule(module: Module, row: Conf) -> dict[str, Any] | None:
    path, word, value = row.text("field").strip(), row.word("op").replace(" ", ""), module.setting(row.leaf("value"))
    if not path:
        return None
    if not (op := OPS.get(word or "contains")):
        raise PipeloomError(f"a rule has the unknown test {shorten(word)}")
    if op in ("exists", "missing"):
        module.note("0 and false count as values here: only what is empty is missing")
        return {"field": module.read(path), "op": op}
    if value == "":  # such a rule matched every item
        return {"field": module.read(path), "op": "contains"}
    if op in ("not_contains", "is_not"):
        module.note(f'an item that lacks "{path}" meets the rule here')
    if op in ("after", "before"):
        return {"field": module.read_whole(path), "op": op, "value": us_date(value)}
    if op in ("is", "is_not") and re.fullmatch(AMOUNT, str(value)):
        value = as_number(value)
    if op == "matches" and isinstance(value, str):
        value = respelt(value)
    field = module.read_text(path) if op in ("contains", "not_contains", "matches") else module.read(path)
    rule = {"field": field, "op": op, "value": value}
    return rule | switched_on(match_case=op in ("is", "is_not", "matches"))


def sort(module: Module) -> None:
    by, unnamed = [], "content" if module.shared.is_riko else ""
    for row in module.conf.rows("key", "rule"):
        row.ignore("type")
        path, descending = row.text("field").strip() or unnamed, row.word("dir") == "desc"
        if path:
            by.append({"field": module.read_whole(path)} | switched_on(descending=descending))
    if any(key["field"] not in module.items.names.dates for key in by):
        module.note("orders text whatever its case, and numbers and dates by their value")
    if by or module.shared.is_riko:
        module.add("sort", {"by": by or [{"field": module.read("content")}]})


def truncate(module: Module) -> None:
    count = module.number("count")
    if start := module.number("start"):
        module.add("skip", {"count": start})
    if count is not None:
        module.add("limit", {"count": count})


def tail(module: Module) -> None:
    if (count := module.number("count")) is not None:
        module.add("tail", {"count": count})


def uniq(module: Module) -> None:
    if module.conf.flag("limit"):
        module.note("remembers every value, not only the latest")
    field = module.read(module.conf.text("field", "uniq_key").strip() or "content")
    every = module.items.node
    module.add("unique", {"fields": [field]})
    if module.is_read_later(REPEAT_COUNT) and every:
        counts = module.node("group", {"by": [field], "totals": [{"op": "count", "name": REPEAT_COUNT}]})
        module.draft.wire(every, counts)
        module.draft.wire(counts, module.add("join", {"fields": [field], "kind": "left"}) + ".other")


def count(module: Module) -> None:
    by = module.conf.text("count_key")
    module.add("count", {"by": module.read(by) if by else None})
    _totalled(module, "count", by)


def sum_(module: Module) -> None:
    by, field = module.conf.text("group_key"), module.read(module.conf.text("sum_key") or "content")
    totals = [{"op": "sum", "field": field, "name": "sum"}]
    module.add("group", {"by": [module.read(by)] if by else [], "totals": totals})
    _totalled(module, "sum", by)


def _totalled(module: Module, total: str, by: str) -> None:
    assigned = module.each.to if module.each and module.each.to else total
    module.items = Items(module.items.node, Names.of({"content": total, assigned: total}), is_number=not by)
    if by:
        module.note(f'each item has the group in "{by}" and its {total} in "{total}"')


def union(module: Module) -> None:
    streams = [each for each in (module.items, *module.others) if each.node]
    module.others = []
    if len(streams) == 1:
        module.items = streams[0]
        return
    names = Names.of_all([stream.names for stream in streams])
    wanted = [path for path in names.ours if module.is_read_later(path) and "." not in path]
    ends = [_renamed_like(module, stream, names, wanted) for stream in streams]
    module.items = Items(module.draft.merged(ends), names)
    module.added.append(module.items.node)


def _renamed_like(module: Module, stream: Items, names: Names, paths: list[str]) -> str:
    """Streams that meet must agree on what the fields that are read later are called."""
    module.items = stream
    pairs = {stream.names.read(path): names.read(path) for path in paths}
    rules = [{"field": old, "to": new} for old, new in pairs.items() if old != new]
    return module.add("rename", {"rules": rules}) if rules else stream.node


def join(module: Module) -> None:
    conf = module.conf
    key, other_key = conf.text("join_key"), conf.text("other_join_key")
    key, other_key = key or other_key, other_key or key
    others, module.others = module.others, []
    settings: dict[str, Any] = {"ignore_case": conf.flag("lower")}
    if key:
        theirs = others[0].names.read(other_key) if others else other_key
        settings |= {"fields": [module.read(key)], "other_fields": [theirs] if theirs != module.read(key) else []}
    else:
        module.note("with no key, items are matched by the fields that they share, not each with each")
    id = module.add("join", settings)
    module.note("where both items have a field, both values are kept")
    for other in others:
        module.draft.wire(other.node, f"{id}.other")


def timeout(module: Module) -> None:
    if seconds := sum(module.conf.whole(unit) * length for unit, length in SECONDS.items()):
        module.add("stop_after", {"seconds": as_number(str(seconds))})


def webservice(module: Module) -> None:
    url, path = with_scheme(module.get("url")), module.conf.text("path").strip()
    module.add("build_item", field_rows({"item": computed("this")}))
    every = module.valued("pick_value", {"field": "item", "take": "all"})
    module.follow(every.node)
    module.items = Items()
    data = module.valued("write_json", {"fields": {"items": every}})
    module.add("http_request", {"url": url, "method": "POST", "form": {"data": data}})
    module.add("sub_items", {"field": f"json.{path}".rstrip("."), "name": "content"})
    module.note("the service gets the items with Pipeloom's field names, and must answer in JSON")


OPERATORS: dict[str, Callable[[Module], Any]] = {
    "filter": filter_,
    "sort": sort,
    "truncate": truncate,
    "tail": tail,
    "reverse": lambda module: module.add("reverse"),
    "uniq": uniq,
    "count": count,
    "sum": sum_,
    "union": union,
    "join": join,
    "timeout": timeout,
    "webservice": webservice,
    "split": lambda module: module.conf.ignore("splits"),  # any output may feed several nodes
}
