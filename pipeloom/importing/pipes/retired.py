"""The modules that no node can do, which become placeholders."""

from typing import Any

from pipeloom.importing.draft import Wired
from pipeloom.importing.pipes.conf import Conf, plain
from pipeloom.importing.pipes.module import Module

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


def stand_in(module: Module, written: Any, terminals: list[str], was: str = "", advice: str = "") -> None:
    """A placeholder with the module's settings, and all that was wired to it."""
    known, usual = ADVICE.get(module.type, (f"the module {module.type}", UNKNOWN))
    kept = {key: plain(value) for key, value in written.items() if key not in ("id", "type") and value}
    settings = kept["conf"] if kept.keys() == {"conf"} else kept
    id = module.draft.placeholder(was or known, advice or usual, settings, name=module.type)
    module.added.append(id)
    module.follow(id)
    for other in module.others:
        module.draft.wire(other.node, id)
    for terminal, value in {"input": module.value, **{each: module.wired(each) for each in terminals}}.items():
        if isinstance(value, Wired):
            module.draft.wire(value.node, f"{id}.values.{terminal}")
    module.value, module.others, module.conf = None, [], Conf(None)
