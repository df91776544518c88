"""A pipe's inputs, and the modules that nothing here can do."""

from dataclasses import replace
from typing import Any

from pipeloom.engine.flow.model import unused_id
from pipeloom.importing.pipes.conf import Conf, plain
from pipeloom.importing.pipes.module import Module, Wired, as_number, us_date

INPUTS = {
    "input": "text", "textinput": "text", "urlinput": "text", "locationinput": "text", "privateinput": "text",
    "privatestring": "text", "numberinput": "number", "dateinput": "date",
}  # fmt: skip
RIKO_KINDS = {
    "int": "number",
    "float": "number",
    "decimal": "number",
    "bool": "flag",
    "date": "date",
    "datetime": "date",
}

GEOCODING = "Use Look Up Country, or ask a geocoding service with Fetch JSON."
CHANNEL = "Wire the two ends together, or use Queue Flow."
ADVICE = {
    "yql": ("YQL", "Use Fetch JSON, Read XML or Fetch Page on the data itself, and then Filter."),
    "geotag": ("Location Extractor", GEOCODING),
    "locationbuilder": ("Location Builder", GEOCODING),
    "udf": ("riko's udf", "Put the function in a Python node."),
    "aggregate": ("riko's aggregate", "Put the function in a Python Stream node."),
    "send": ("riko's send", CHANNEL),
    "receive": ("riko's receive", CHANNEL),
}
UNKNOWN = "If it asked a web service, use Fetch Feed, Fetch JSON or HTTP Request; otherwise a Python node."


def user_input(module: Module) -> None:
    conf = module.conf
    conf.ignore("position", "test", "name")
    kind = RIKO_KINDS.get(conf.word("type"), INPUTS[module.type])
    wanted = conf.text("input_key").strip() or conf.text("name").strip() or module.type
    taken = {node.settings.get("name", id) for id, node in module.draft.nodes.items() if node.type == "input"}
    name, prompt = unused_id(wanted, taken), conf.text("prompt").strip().rstrip(":")
    if name != wanted:
        module.changed(f'another input is called "{wanted}", so this one is "{name}"')
    default: Any = conf.text("default")
    tried = conf.text("debug")
    if conf.flag("private_default") | module.type.startswith("private"):
        if default or module.type == "privatestring":
            conf.ignore("value", "text", "string")
            default = None
            module.lost(f"its private value is not copied: give it with -i {name}=..., or keep it as a secret")
    elif not default and tried:
        default = tried
        module.changed("has no default, so its debug value is used")
    if kind != "text":
        default = as_number(default) if kind == "number" else us_date(default)
        default = None if default == "" else default
    settings = {"kind": kind, "default": default, "label": prompt * (prompt != name)}
    id = module.node("input", settings, name=name, label=settings["label"])
    if id != name:
        node = module.draft.nodes[id]
        module.draft.nodes[id] = replace(node, settings={"name": name, **node.settings})
    module.value = Wired(id, module.draft)


def stand_in(module: Module, written: Any, terminals: list[str], was: str = "", advice: str = "") -> None:
    """A placeholder with the module's settings, and all that was wired to it."""
    known, usual = ADVICE.get(module.type, (f"the module {module.type}", UNKNOWN))
    kept = {key: plain(value) for key, value in written.items() if key not in ("id", "type") and value}
    id = module.draft.placeholder(
        was or known, advice or usual, kept.get("conf") if len(kept) == 1 else kept, name=module.type
    )
    module.added.append(id)
    module.follow(id)
    for other in module.others:
        module.draft.wire(other.node, id)
    for terminal, value in {"input": module.value, **{each: module.wired(each) for each in terminals}}.items():
        if isinstance(value, Wired):
            module.draft.wire(value.node, f"{id}.values.{terminal}")
    module.value, module.others, module.conf = None, [], Conf(None)
