"""A flow as a Python script, and the two functions that such a script calls."""

import json
import keyword
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pipeloom.engine.checking.plan import Plan
from pipeloom.engine.checking.step import Step
from pipeloom.engine.flow.file import TEXT_KEYS, flow_to_data
from pipeloom.engine.flow.model import Flow, Wire
from pipeloom.exporting.exported import ExportedFlow, Package, filled
from pipeloom.exporting.luggage import luggage_of

LINE_WIDTH = 110


def assemble(
    nodes: Mapping[str, Flow],
    wires: Iterable[tuple[str, str]],
    file: str | None = None,
    folder: str = "",
    trust: bool = False,
    **about: Any,
) -> Flow:
    """A flow of single nodes under chosen ids. Relative paths start beside `file`, or in `folder` there.

    Without `trust`, it needs trust as a flow file does.
    """
    made = {id: node for id, single in nodes.items() for node in single.nodes.values()}
    made = made if trust else {id: replace(node, declared=None) for id, node in made.items()}
    joined = tuple(Wire.between(*ends) for ends in wires)
    path = Path(file).absolute() if file else None
    return Flow(made, joined, path=path and path.parent / folder / path.name, **about)


def main(file: str, arguments: Sequence[str] = ()) -> None:
    """Do what `pipeloom run FILE` does, with the script's own arguments."""
    from pipeloom.cli.main import main as command_line

    command_line(["run", *arguments, *sys.argv[1:], "--", file], prog_name="pipeloom")


class _Invocation(NamedTuple):
    function: str
    keywords: Mapping[str, Any]


class _Verbatim(str):
    """Code, not text."""


def to_python(exported: ExportedFlow) -> Package:
    folder, script = exported.places(f"{exported.slug.replace('-', '_')}_flow.py")
    place: dict[str, str] = {"file": _Verbatim("__file__")}
    files = {}
    if exported.terms.place:
        luggage = luggage_of(exported)
        inside = (folder / f"{exported.slug}-files") if luggage.folder.parts else folder
        files = {inside / name: body for name, body in luggage.files.items()}
        if luggage.folder.parts:  # some files are above the flow's folder, and must not land above the export's
            place["folder"] = (inside / luggage.folder).relative_to(folder).as_posix()
            files.setdefault(inside / luggage.folder / ".keep", b"")
    elif exported.flow.path:
        place["file"] = str(exported.flow.path)
    flow = exported.carried
    about = {key: text for key in TEXT_KEYS if (text := getattr(flow, key))}
    call = _assembly(exported.plan, {**about, **place, "trust": exported.is_trusted})
    if exported.variables:
        exported.notes.append(f"It takes its secrets from the keyring, or from: {', '.join(exported.variables)}")
    if exported.lacks_trust:
        exported.notes.append("You have not trusted the flow, so the script asks for trust too.")
    text = filled(
        "script.py.txt",
        title=exported.title.replace("\\", "\\\\").replace('"', '\\"'),
        secrets=f"\nSecrets come from the keyring, or from: {', '.join(exported.variables)}"
        if exported.variables
        else "",
        flow=_code(call),
        arguments=f", {_code(exported.input_arguments)}" if exported.terms.inputs else "",
    )
    return Package({script: text.encode(), **files}, exported.notes)


def _assembly(plan: Plan, more: Mapping[str, Any]) -> _Invocation:
    written = flow_to_data(plan.flow)["nodes"]
    nodes = {id: _call(plan.steps[id], written[id].get("settings", {})) for id in written if id in plan.steps}
    wires = [wire.ends for wire in plan.flow.wires if wire.source in nodes and wire.target in nodes]
    return _Invocation("assemble", {"nodes": nodes, "wires": wires, **more})


def _call(step: Step, settings: Mapping[str, Any]) -> _Invocation:
    inline = {name: plan for name, plan in step.sub_plans.items() if isinstance(settings.get(name), dict)}
    known = {name: value for name, value in settings.items() if name in step.type.shape.parts}
    keywords = known | {name: _assembly(plan, {}) for name, plan in inline.items()}
    return _Invocation(
        f"n.{_python_name(step.type.name)}", {_python_name(name): value for name, value in keywords.items()}
    )


def _python_name(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def _code(value: Any, depth: int = 0, taken: int = 0) -> str:
    """On one line if it fits, and otherwise with a line for each part."""
    if isinstance(value, _Verbatim):
        return value
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False) if value.isprintable() else repr(str(value))
    if isinstance(value, _Invocation):
        start, end, parts = f"{value.function}(", ")", [(f"{name}=", part) for name, part in value.keywords.items()]
    elif isinstance(value, dict):
        start, end, parts = "{", "}", [(f"{_code(key)}: ", part) for key, part in value.items()]
    elif isinstance(value, list | tuple):
        start, end = ("[", "]") if isinstance(value, list) else ("(", ")")
        parts = [("", part) for part in value]
    else:
        return f'float("{value}")' if isinstance(value, float) and not math.isfinite(value) else repr(value)
    texts = [lead + _code(part, depth + 1, len(lead)) for lead, part in parts]
    line = start + ", ".join(texts) + end
    if depth and "\n" not in line and 4 * depth + taken + len(line) <= LINE_WIDTH:
        return line
    indent = "\n" + "    " * depth
    return start + "".join(f"{indent}    {text}," for text in texts) + indent + end
