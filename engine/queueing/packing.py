"""A flow with its sub-flows and data files, as plain data that can go to another machine."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pipeloom.engine.checking.plan import Plan
from pipeloom.engine.declaring.shapes import Role
from pipeloom.engine.flow.file import SUFFIX, flow_from_data, flow_to_data
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.queueing.given import CHANGING, located
from pipeloom.engine.trust.needs import Survey
from pipeloom.engine.trust.permit import is_within

MOST_BYTES = 5_000_000
Packed = dict[str, Any]


def pack(plan: Plan) -> Packed:
    """Each sub-flow keeps its own path, since its relative paths start there."""
    inner = [[id, setting, pack(sub)] for id, step in plan.steps.items() for setting, sub in step.sub_plans.items()]
    path = plan.flow.path or plan.flow.folder / f"unsaved{SUFFIX}"
    ends = list(plan.flow.ends or ())
    return {"data": flow_to_data(replace(plan.flow, layout={})), "path": str(path), "ends": ends, "inner": inner}


def unpack(packed: Packed, place: Callable[[str], Path] = Path) -> Flow:
    """`place` says where each of the flow's files counts as being."""
    flow = flow_from_data(packed["data"])
    nodes = dict(flow.nodes)
    for id, setting, inner in packed["inner"]:
        nodes[id] = replace(nodes[id], settings=_with(nodes[id].settings, setting.split("."), unpack(inner, place)))
    return replace(flow, nodes=nodes, path=place(packed["path"]), ends=tuple(packed["ends"]) or None)


def data_files(plan: Plan, inputs: Mapping[str, Any]) -> tuple[dict[str, bytes], list[str]]:
    """The sources that the inputs name, and those that the flow names in its own folder; then those that do not fit."""
    files, left, room = {}, [], MOST_BYTES
    changed = [path for paths in located(plan, inputs, *CHANGING).values() for path in paths]  # a copy would be lost
    given = [path for paths in located(plan, inputs, Role.SOURCE).values() for path in paths]
    own = [path for path in _sources(plan, inputs) if is_within(path, plan.flow.folder)]
    for path in dict.fromkeys([*given, *own]):
        if path in changed or not os.path.isfile(path):
            continue
        if os.path.getsize(path) > room:
            left.append(path)
        else:
            files[path] = Path(path).read_bytes()
            room -= len(files[path])
    return files, left


def below(root: str, path: str) -> Path:
    """The place of a path from another machine in a scratch folder. No spelling leads out of that."""
    parts = os.path.normpath("/" + path.replace("\\", "/").replace(":", "")).split(os.sep)
    return Path(root, *parts)


def _sources(plan: Plan, inputs: Mapping[str, Any]) -> Iterator[str]:
    for step in plan.to_run():
        yield from Survey(plan, plan.flow.folder, inputs).paths(step)
        for sub_plan in step.sub_plans.values():
            yield from _sources(sub_plan, {})


def _with(settings: Any, path: list[str], flow: Flow) -> Any:
    if not path:
        return flow
    if isinstance(settings, list):
        return [_with(row, path[1:], flow) if str(place) == path[0] else row for place, row in enumerate(settings)]
    return {**settings, path[0]: _with(settings.get(path[0], {}), path[1:], flow)}
