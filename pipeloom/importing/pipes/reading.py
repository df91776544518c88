"""Finds the modules and wires in an export, and tells Yahoo's dialect from riko's."""

import re
from contextlib import suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from math import isfinite
from typing import Any, NamedTuple

from pipeloom.engine import PipeloomError, as_text, shorten
from pipeloom.importing.original import Original, parse_json
from pipeloom.importing.pipes.conf import entries

INPUT = "_INPUT"
YAHOO_KEYS = {"MODE", "KEY", "to-str", "globalmatch", "assign_part", "col_mode"}
YAHOO_TYPES = {"textinput", "numberinput", "urlinput", "dateinput", "stringtokenizer", "createrss", "strregex"}
RIKO_KEYS = {"rule", "url", "assign", "emit", "PERMIT", "copy", "uniq_key", "start", "end", "delimiter", "singlematch"}
RIKO_TYPES = {"input", "tokenizer", "forever", "fetchtext", "fetchtable", "float", "bool", "int"}


class PipeWire(NamedTuple):
    source: str
    target: str
    terminal: str


@dataclass(frozen=True)
class Pipe:
    modules: dict[str, dict[str, Any]]
    """By id, each after those that feed it."""
    wires: list[PipeWire]
    """A link into a loop's embedded module has the loop as its target."""
    loose: list[PipeWire]
    """Links that name no module."""
    places: dict[str, tuple[float, float]]
    is_riko: bool
    name: str
    description: str


def is_pipe(original: Original) -> bool:
    data = _unwrapped(original.json)
    return "modules" in data or "working" in data


def is_riko(original: Original) -> bool:
    data = _unwrapped(original.json)
    return "modules" in data and _speaks_riko(data)


def read_pipe(data: Any) -> Pipe:
    about = definition = _unwrapped(data)
    if "working" in about:
        definition = parse_json(about["working"]) if isinstance(about["working"], str) else about["working"]
    if not isinstance(definition, dict) or not isinstance(listed := definition.get("modules"), list) or not listed:
        raise PipeloomError('the pipe has no list of "modules"')
    modules = _modules(listed)
    wires = _wires(definition, modules)
    is_whole = {wire: wire.source in modules and wire.target in modules for wire in wires}
    wires = [wire for wire, whole in is_whole.items() if whole]
    return Pipe(
        {id: modules[id] for id in _in_order(modules, wires)},
        wires,
        [wire for wire, whole in is_whole.items() if not whole],
        _places(definition.get("layout")),
        "working" not in about and _speaks_riko(definition),
        as_text(about.get("name")),
        as_text(about.get("description")),
    )


def _unwrapped(data: Any) -> dict[str, Any]:
    for key in ("query", "results", "json", "PIPE"):
        data = data.get(key, data) if isinstance(data, dict) else data
    return data if isinstance(data, dict) else {}


def _is_dag(definition: dict[str, Any]) -> bool:
    listed = definition.get("wires")
    return isinstance(listed[0], list) if listed and isinstance(listed, list) else "layout" not in definition


def _speaks_riko(definition: dict[str, Any]) -> bool:
    """The dialects share most of their words, so those that only one has decide."""
    found = list(entries(definition["modules"]))
    keys, types = {key for key, _ in found}, {value for key, value in found if key == "type" and isinstance(value, str)}
    if keys & YAHOO_KEYS or types & YAHOO_TYPES:
        return False
    return bool(keys & RIKO_KEYS or types & RIKO_TYPES) or _is_dag(definition)


def _modules(listed: list[Any]) -> dict[str, dict[str, Any]]:
    modules: dict[str, dict[str, Any]] = {}
    for number, written in enumerate(listed, 1):
        if not isinstance(written, dict) or not isinstance(written.get("type"), str) or not written["type"].strip():
            raise PipeloomError(f'module {number} has no "type"')
        if modules.setdefault(id := as_text(written.get("id")) or f"sw-{number}", written) is not written:
            raise PipeloomError(f"two modules have the id {shorten(id)}")
    return modules


def _wires(definition: dict[str, Any], modules: dict[str, dict[str, Any]]) -> list[PipeWire]:
    """For a DAG, this also adds the output module that it leaves unsaid."""
    listed = definition.get("wires") or []
    if not isinstance(listed, list):
        listed = [listed]
    wires = [_wire(written, number) for number, written in enumerate(listed, 1)]
    if not _is_dag(definition):
        hosts = {as_text(inner): id for id in modules for key, inner in entries(modules[id]) if key == "id"}
        hosts |= {id: id for id in modules}
        return [wire._replace(target=hosts.get(wire.target, wire.target)) for wire in wires]
    wires = wires or [PipeWire(*pair, INPUT) for pair in pairwise(modules)]
    if all(written["type"] != "output" for written in modules.values()):
        feeding = {wire.source for wire in wires}
        wires += [PipeWire(id, "_OUTPUT", INPUT) for id in modules if id not in feeding]
        modules["_OUTPUT"] = {"type": "output"}
    return wires


def _wire(written: Any, number: int) -> PipeWire:
    match written:
        case [str(source), str(target)]:
            return PipeWire(source, target, INPUT)
        case {"src": {"moduleid": source}, "tgt": {"moduleid": target, "id": terminal}}:
            return PipeWire(as_text(source), as_text(target), as_text(terminal))
    raise PipeloomError(f"wire {number} does not name its two ends: {shorten(written)}")


def _in_order(modules: dict[str, Any], wires: list[PipeWire]) -> list[str]:
    feeders: dict[str, list[str]] = {id: [] for id in modules}
    for wire in wires:
        feeders[wire.target].append(wire.source)
    try:
        return list(TopologicalSorter(feeders).static_order())
    except CycleError as error:
        raise PipeloomError(f"the wires run in a circle: {' -> '.join(error.args[1])}") from None


def _places(layout: Any) -> dict[str, tuple[float, float]]:
    places = {}
    for entry in layout if isinstance(layout, list) else ():
        with suppress(TypeError, ValueError, KeyError, OverflowError):
            x, y = map(float, entry["xy"])
            if isfinite(x + y):
                places[as_text(entry["id"])] = x, y
    return places


def terminal_order(wire: PipeWire) -> tuple[bool, int]:
    """`_INPUT`, `_OTHER`, `_OTHER2`, `_OTHER10`: the order in which a union reads."""
    return wire.terminal != INPUT, int(re.sub(r"\D", "", wire.terminal)[:9] or 0)
