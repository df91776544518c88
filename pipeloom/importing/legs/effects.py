"""The actions that check, log, write files and run JavaScript."""

from textwrap import indent
from typing import Any

from pipeloom.engine import as_text
from pipeloom.importing.chain import Chain
from pipeloom.importing.legs.calling import ActionCall, LegsAction, fixed, plain
from pipeloom.importing.values import Held, Value, computed, joined

MAP_REDUCE = """// The job's map and reduce
const job = (() => {
%s
  return {map, reduce};
})();
let collection;

function map(item, emit, items) {
  job.map(item.value, collection ??= items.map(each => each.value), {emit});
}

function reduce(key, values) {
  return [String(key), job.reduce(key, values)];
}
"""


def verify_values(call: ActionCall, keys: Value) -> None:
    held = [each for each in call.keyed(keys).values() if isinstance(each, Held) and not each.may_lack]
    if held:
        call.chain.add("assert", {"rules": [{"field": each.field, "op": "exists"} for each in held]})
        call.chain.note("an empty value counts as missing too.")


def echo(call: ActionCall, value: Value) -> Value:
    call.chain.add("log", {"message": joined(value)})
    return value


def debug(call: ActionCall) -> None:
    call.chain.add("log", {})


def as_json(call: ActionCall, keys: Value) -> Held:
    fields = call.keyed(keys)
    if not fields:
        return call.compute("{}", "text")
    call.chain.add("write_json", {"fields": fields, "to": (to := call.chain.new_field(call.step.yields or "json"))})
    call.chain.note("values of every kind are written, where legs left out all but texts, whole numbers and lists.")
    return Held(to, "text")


def _append(call: ActionCall, path: Value, settings: dict[str, Any]) -> None:
    where = path if isinstance(path, Held) else call.chain.draft.address(as_text(path.value))
    call.chain.add("write_file", {"path": where, "format": "text", "append": True, **settings})
    if isinstance(path, Held):
        call.chain.note("a path that comes from data may name a file but not a folder: write the folder before it.")


def _as_lines(value: Held) -> str:
    name = value.field
    text, lines = f"{{{{ {name} }}}}", f"{{% for line in {name} %}}{{{{ line }}}}\n{{% endfor %}}"
    either = f"{{% if {name} is sequence and {name} is not string %}}{lines}{{% else %}}{text}{{% endif %}}"
    return {"list": lines, "any": either}.get(value.kind, text)


def to_file(call: ActionCall, keys: Value, path: Value) -> None:
    values = call.keyed(keys).values()
    text = "".join(_as_lines(call.chain.held(each, "text")) for each in values)
    _append(call, path, {"text": {"template": text}, "exact": True})
    call.chain.note("values are written in their order, where legs wrote them backwards.")


def to_file_as_json(call: ActionCall, keys: Value, path: Value) -> None:
    _append(call, path, {"text": as_json(call, keys)})
    call.chain.note("each object gets a line of its own, where legs ran them together.")


def execute(call: ActionCall, value: Value, js: Value) -> Value:
    code = fixed(js, "JavaScript", str)
    field, to = plain(call.chain, value, "argument"), call.chain.new_field(call.name)
    path = "".join(f"[{part}]" if part.isdecimal() else f".{part}" for part in field.split("."))
    code = f"// The job's executor\n{code}\n\nfunction transform(item) {{\n  return executor(item{path});\n}}\n"
    call.chain.add("javascript", {"code": code, "to": to}, name=to)
    return Held(to)


def map_reduce(call: ActionCall, list: Value, map_js: Value, reduce_js: Value) -> Value:
    code = MAP_REDUCE % indent("\n".join(fixed(each, "JavaScript", str) for each in (map_js, reduce_js)), "  ")
    elements = call.listed(list)

    def draw(inner: Chain) -> str:
        inner.spread(elements, "value", [])
        inner.add("map_reduce", {"code": code})
        return "value"

    pairs = call.chain.gather("pairs", draw)
    call.chain.note("reduce gets the values in their order, where legs gave them backwards.")
    return call.compute(computed(f"dict({pairs})"))


ACTIONS: dict[str, LegsAction] = {
    "VERIFY_VALUES": verify_values,
    "ECHO": echo,
    "DEBUG": debug,
    "AS_JSON": as_json,
    "TO_FILE": to_file,
    "TO_FILE_AS_JSON": to_file_as_json,
    "EXECUTE": execute,
    "MAP_REDUCE": map_reduce,
}
