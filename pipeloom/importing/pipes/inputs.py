"""The modules that ask the user for a value."""

from typing import Any

from pipeloom.engine.flow.model import unused_id
from pipeloom.importing.draft import Wired
from pipeloom.importing.pipes.conf import as_number, us_date
from pipeloom.importing.pipes.module import Module

INPUTS = {
    "input": "text", "textinput": "text", "urlinput": "text", "locationinput": "text", "privateinput": "text",
    "privatestring": "text", "numberinput": "number", "dateinput": "date",
}  # fmt: skip
RIKO_KINDS = {
    "int": "number", "float": "number", "decimal": "number", "bool": "flag", "date": "date", "datetime": "date",
}  # fmt: skip


def user_input(module: Module) -> None:
    conf = module.conf
    conf.ignore("position", "test", "name")
    kind = RIKO_KINDS.get(conf.word("type"), INPUTS[module.type])
    wanted = conf.text("input_key").strip() or conf.text("name").strip() or module.type
    taken = {node.settings.get("name", id) for id, node in module.draft.nodes.items() if node.type == "input"}
    name, prompt = unused_id(wanted, taken), conf.text("prompt").strip().rstrip(":")
    if name != wanted:
        module.note(f'another input is called "{wanted}", so this one is "{name}"')
    default: Any = conf.text("default")
    tried = conf.text("debug")
    if conf.flag("private_default") or module.type.startswith("private"):
        if default or module.type == "privatestring":
            conf.ignore("value", "text", "string")
            default = None
            module.lost(f"its private value is not copied: give it with -i {name}=..., or keep it as a secret")
    elif not default and tried:
        default = tried
        module.note("has no default, so its debug value is used")
    if kind != "text":
        default = as_number(default) if kind == "number" else us_date(default)
        default = None if default == "" else default
    label = "" if prompt == name else prompt
    # An input with no name has that of its node.
    own_name = {} if module.draft.id_for(name, "input") == name else {"name": name}
    id = module.node("input", {**own_name, "kind": kind, "default": default, "label": label}, name=name, label=label)
    module.value = Wired(id, module.draft)
