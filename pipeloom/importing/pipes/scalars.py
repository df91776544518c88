"""The modules that make one value of another, whether it is wired in or a field of each item."""

import re
from collections.abc import Callable
from typing import Any

from pipeloom.engine import PipeloomError, as_text, shorten
from pipeloom.engine.declaring.library import library
from pipeloom.engine.flow.model import MAIN
from pipeloom.importing.draft import Wired
from pipeloom.importing.pipes.addresses import with_scheme
from pipeloom.importing.pipes.conf import Conf, as_number, us_date
from pipeloom.importing.pipes.module import Each, Module, switched_on, template_of
from pipeloom.importing.pipes.names import Names, plain_names
from pipeloom.importing.pipes.rewriting import marked_and_filled, pattern_rule
from pipeloom.importing.values import Held, field_rows

ValueNode = tuple[str, dict[str, Any]]
"""A value node's type and settings. Unless they set it, its subject is the result of the call before."""

FIRST, LAST = ("1", "first"), ("2", "last")
CASES = {"capitalize": "sentence", "lower": "lower", "upper": "upper", "swapcase": "swap", "title": "title"}
TRIMS = {"strip": "both", "lstrip": "start", "rstrip": "end"}
CASTS = {
    "text": "text", "int": "integer", "float": "number", "decimal": "number", "bool": "boolean", "date": "date",
    "datetime": "date",
}  # fmt: skip


def apply(module: Module, calls: list[ValueNode]) -> None:
    if module.each:
        _apply_to_items(module, module.each, calls)
        return
    for type, settings in calls:
        if (subject := _open_subject(type, settings)) and module.value is not None:
            settings = {MAIN if isinstance(module.value, Wired) else subject: module.value} | settings
        module.value = module.valued(type, settings)


def _apply_to_items(module: Module, each: Each, calls: list[ValueNode]) -> None:
    calls, field = calls or [("convert", {"type": "text"})], ""
    if _open_subject(*calls[0]):
        read = module.read if calls[0][0] in ("parse_date", "format_date") else module.read_text
        field = read(each.field or ("date" if module.type == "dateformat" else "content"))
    to = module.write(each.to) if each.to else "content"
    for type, settings in calls:
        if type == "build_text" and (template := template_of(settings["parts"])) is not None:
            module.add("set_fields", field_rows({to: template}))
        else:
            module.add(type, settings | ({"field": field} if field else {}) | ({"to": to} if to != field else {}))
        field = to
    is_list = type == "key_terms"
    if not each.to and is_list:
        module.add("sub_items", {"field": to, "name": to}, Names())
    elif not each.to:
        module.add("select_fields", {"fields": [to]}, Names())
    elif is_list:
        module.items.names.ours |= {f"{each.to}.{index}.content": f"{to}.{index}" for index in range(10)}
    else:
        module.items.names.ours |= plain_names({each.to: to})
    if type == "parse_date":
        module.items.names.dates[to] = False


def _open_subject(type: str, settings: dict[str, Any]) -> str | None:
    """The setting that the node works on, unless it is given already."""
    node_type = library.get(type)
    assert node_type
    return None if node_type.subject in settings else node_type.subject


def strconcat(module: Module) -> list[ValueNode]:
    return [("build_text", {"parts": [module.markup(leaf) for leaf in module.conf.leaves("part")]})]


def urlbuilder(module: Module) -> list[ValueNode]:
    conf = module.conf
    if conf.text("ext"):
        module.note("asks the address itself, where riko read a saved copy named after it")
    base, port = module.get("base"), conf.whole("port")
    path: list[Any] = []
    for part in map(module.setting, conf.leaves("path")):
        path += filter(None, part.split("/")) if isinstance(part, str) else [part]
    rows = [(module.setting(row.leaf("key")), module.setting(row.leaf("value"))) for row in conf.rows("param")]
    query = [{"name": name, "value": value} for name, value in rows if name != ""]
    if not (path or query or port or module.each):
        module.value = base
        return []
    base = with_scheme(base)
    if port and isinstance(base, str):
        base = re.sub(r"^(\w+://[^/?#:]*)(:\d*)?", rf"\1:{port}", base)
    elif port:
        module.lost(f"the port {port} is left out: put it in the address")
    if any(isinstance(part, Wired | Held) for part in path):
        module.note("a slash in a segment that is not typed in is encoded")
    return [("build_url", {"base": base, "path": path, "query": query})]


def simplemath(module: Module) -> list[ValueNode]:
    op = module.conf.word("op") or "add"
    return [("calculate", {"op": "floor_divide" if op == "floor" else op, "other": module.number("other", default=0)})]


def datebuilder(module: Module) -> list[ValueNode]:
    given = {} if module.conf.leaf("date").is_blank else {"text": us_date(module.get("date"))}
    return [("parse_date", given | {"day_first": False})]


def dateformat(module: Module) -> list[ValueNode]:
    format = module.get("format") or "%m/%d/%Y %H:%M:%S"
    return [("format_date", {"format": format, "zone": module.get("timezone"), "day_first": False})]


def strregex(module: Module) -> list[ValueNode]:
    rules = [rule for row in module.conf.rows("rule") if (rule := pattern_rule(module, row))]
    if module.each:
        rules = [each for rule in rules for each in marked_and_filled(module, rule)]
    return [("replace_text", {"rules": rules})] if rules else []


def strreplace(module: Module) -> list[ValueNode]:
    rules = []
    for row in module.conf.rows("rule"):
        which, find, new = row.word("param"), module.setting(row.leaf("find")), module.markup(row.leaf("replace"))
        if not find:
            continue
        rule = {"find": find, "with": new}
        if which in LAST and isinstance(find, str) and isinstance(new, str):
            new = new.replace("\\", "\\\\").replace("$", "$$")
            rule = {"find": "(?r)" + re.escape(find), "with": new, "regex": True}
        elif which in LAST:
            module.lost("replaces the first match, not the last, since its texts are not typed in")
        rules.append(rule | switched_on(first_only=which in FIRST + LAST))
    return [("replace_text", {"rules": rules})] if rules else []


def substr(module: Module) -> list[ValueNode]:
    start, length = module.number("from", "start", default=0), module.number("length")
    return [("substring", {"start": start, "length": length or None})]


def termextraction(module: Module) -> list[ValueNode]:
    module.conf.ignore("mode", "listize")
    module.note("finds the terms itself, offline, as a list of texts; they will differ from those of Yahoo's service")
    return [("key_terms", {"count": 1} if module.each and module.each.take == "first" else {})]


def strfind(module: Module) -> list[ValueNode]:
    calls: list[ValueNode] = []
    for row in module.conf.rows("rule"):
        take = row.word("location") or "before"
        settings = {"find": module.setting(row.leaf("find")), "regex": module.type == "refind"}
        settings |= {"take": "match" if take == "at" else take, "which": row.word("param") or "first"}
        calls.append(("find_text", settings))
    module.note("with no match, the result is missing")
    return calls


def strtransform(module: Module) -> list[ValueNode]:
    return [_transform(row) for row in module.conf.rows("rule")]


def _transform(row: Conf) -> ValueNode:
    name, given = row.word("transform"), row.leaf("args").value
    arguments = given if isinstance(given, list) else as_text(given).split(",")
    first, second, *_ = map(as_text, [*arguments, "", ""])
    if name in CASES:
        return "tidy_text", {"case": CASES[name], "trim": "none"}
    if name in TRIMS:
        return "tidy_text", {"trim": TRIMS[name], "characters": first if isinstance(given, list) else as_text(given)}
    if name == "zfill":
        return "tidy_text", {"trim": "none", "zeros": as_number(first)}
    if name == "replace":
        return "replace_text", {"rules": [{"find": first, "with": second}]}
    if name in ("count", "find"):
        return "find_text", {"find": first, "take": "count" if name == "count" else "position"}
    raise PipeloomError(f"a rule has the unknown transform {shorten(name)}")


def typecast(module: Module) -> list[ValueNode]:
    if not (type := CASTS.get(wanted := module.conf.word("type") or "text")) and wanted != "pass":
        module.lost(f"there is no type {shorten(wanted)}, so the value stays text")
    return [("convert", {"type": type or "text"} | ({"day_first": False} if type == "date" else {}))]


def hash_(module: Module) -> list[ValueNode]:
    module.note("the numbers differ from riko's")
    return [("hash_text", {"length": 8, "as_number": True})]


def urlparse(module: Module) -> list[ValueNode]:
    module.conf.ignore("parse_key")
    module.note("gives one object with the scheme, host, path and so on, not an item for each part")
    return [("parse_url", {})]


def exchangerate(module: Module) -> list[ValueNode]:
    module.conf.ignore("url", "param", "memoize", "encoding")
    module.note("takes its rates from the European Central Bank")
    currency = module.reference(module.each.field or "content") if module.each else module.value
    settings = {"amount": 1, "currency": currency, "into": module.get("currency") or "USD"}
    return [("exchange_currency", settings | {"places": module.number("precision", default=6)})]


def geolocate(module: Module) -> list[ValueNode]:
    by = module.conf.word("type")
    if by not in ("currency", "coordinates"):
        by = "name"
        module.lost("only the name of a country is looked up, not a street or an IP address")
    module.note("gives the country, under other field names")
    return [("look_up_country", {"by": by})]


VALUES: dict[str, Callable[[Module], list[ValueNode]]] = {
    "strconcat": strconcat,
    "urlbuilder": urlbuilder,
    "simplemath": simplemath,
    "datebuilder": datebuilder,
    "dateformat": dateformat,
    "strregex": strregex,
    "strreplace": strreplace,
    "substr": substr,
    "termextraction": termextraction,
    "termextractor": termextraction,
    "strfind": strfind,
    "refind": strfind,
    "strtransform": strtransform,
    "typecast": typecast,
    "hash": hash_,
    "urlparse": urlparse,
    "exchangerate": exchangerate,
    "geolocate": geolocate,
    "slugify": lambda module: [("slug", {"separator": module.get("separator") or "-"})],
    "currencyformat": lambda module: [("format_currency", {"currency": module.get("currency") or "USD"})],
}
