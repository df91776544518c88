"""Short ways to write a pipe, and to import and run it."""

import json

import pipeloom
from pipeloom.importing import import_file


def wrapped(value):
    """Settings as an export holds them, with each literal in a leaf."""
    if isinstance(value, list):
        return list(map(wrapped, value))
    if not isinstance(value, dict):
        return {"type": "text", "value": value}
    if value.keys() & {"terminal", "subkey"}:
        return {"type": "text", **value}
    return {key: wrapped(part) for key, part in value.items()}


def module(kind, /, **conf):
    return {"type": kind, "conf": {key.removesuffix("_"): wrapped(value) for key, value in conf.items()}}


def item(**fields):
    return module("itembuilder", attrs=[{"key": key, "value": value} for key, value in fields.items()])


def loop(embedded, on="", to="", part="all"):
    options = {"with": on, "mode": "assign" if to else "EMIT", "assign_to": to, "assign_part": part, "emit_part": part}
    embed = {"type": "module", "value": {"id": "embedded", **embedded}}
    return {"type": "loop", "conf": wrapped(options) | {"embed": embed}}


def pipe(*chain, wires=(), **others):
    """The chain's modules are m0, m1... and end in the output. A wire is "source target terminal"."""
    modules = {f"m{index}": each for index, each in enumerate([*chain, module("output")])}
    links = [f"m{index} m{index + 1} _INPUT" for index in range(len(chain))]
    return {
        "layout": [],
        "modules": [{"id": id, **each} for id, each in (modules | others).items()],
        "wires": [
            {"src": {"moduleid": source, "id": "_OUTPUT"}, "tgt": {"moduleid": target, "id": terminal}}
            for source, target, terminal in map(str.split, [*links, *wires])
        ],
    }


def imported(write, data):
    path = write("old.json", json.dumps(data))
    return import_file(path, path.parent)


def run(write, data, **inputs):
    result = imported(write, data)
    assert result.is_complete, result.report
    return list(pipeloom.run(result.flow, inputs, trust=True))


def types(result):
    return [node.type for node in result.flow.nodes.values()]
