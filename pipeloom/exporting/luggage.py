"""The files that go along with a flow: sub-flows and data, each in the same place beside it as before."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from glob import glob
from pathlib import Path
from typing import Any, NamedTuple

from pipeloom.engine.checking.plan import Plan, make_plan
from pipeloom.engine.checking.step import Step
from pipeloom.engine.declaring.shapes import Role
from pipeloom.engine.fields import Field
from pipeloom.engine.queueing.given import located
from pipeloom.engine.trust.needs import Survey
from pipeloom.engine.trust.permit import is_within
from pipeloom.exporting.exported import ExportedFlow, refuse

MOST_MEGABYTES = 100


class Luggage(NamedTuple):
    folder: Path
    """Where the flow goes among the files: not at their top if some are in a folder above its own."""
    files: dict[Path, bytes]


def luggage_of(exported: ExportedFlow) -> Luggage:
    home, inputs = Path(os.path.abspath(exported.flow.folder)), exported.terms.inputs
    given = {path for paths in located(exported.plan, inputs, Role.SOURCE).values() for path in paths}
    found: dict[Path, Path] = {}  # by the place at which the copy of the flow will look for it
    for path, is_relative in dict([*_named(exported.plan, {}), *_named(exported.plan, inputs)]).items():
        source = exported.typed_here.get(path, path)
        if not is_relative:
            exported.notes.append(f"{path} does not come along, as the flow names it by its full path.")
        elif not (files := list(_files_at(source))):
            exported.notes.append(f"{path} does not come along, as there is no such file.")
        else:
            for file in files:
                if exported.is_trusted or source in given or is_within(str(file), home):
                    found[file if source == path else Path(path, file.relative_to(source))] = file
                else:
                    exported.notes.append(
                        f"{file} does not come along, as it is outside the folder of a flow that is not trusted."
                    )
    if sum(file.stat().st_size for file in found.values()) > MOST_MEGABYTES * 1_000_000:
        raise refuse(f"the flow's files are over {MOST_MEGABYTES} MB. Name the large ones by URL or by a full path")
    top = os.path.commonpath([home, *found])
    return Luggage(home.relative_to(top), {place.relative_to(top): file.read_bytes() for place, file in found.items()})


def _named(plan: Plan, arguments: Mapping[str, Any]) -> Iterator[tuple[str, bool]]:
    """Each path that the flow reads, and whether it is relative, which shows in that it moves with the flow."""
    moved = make_plan(replace(plan.flow, path=plan.flow.folder / "elsewhere" / "flow"), takes_items=True)
    for step in plan.to_run():
        staying = set(_paths(moved, moved.steps[step.id], arguments))
        yield from ((path, path not in staying) for path in _paths(plan, step, arguments) if path != "-")
        given = {use.path.rpartition(".")[2]: use.value for use in step.uses if use.shape.role is Role.ARGUMENT}
        for setting, sub_plan in step.sub_plans.items():
            if isinstance(written := Field(setting).get(dict(step.node.settings)), str | Path):
                yield os.path.abspath(plan.flow.folder / written), not os.path.isabs(written)
            yield from _named(sub_plan, given)


def _paths(plan: Plan, step: Step, arguments: Mapping[str, Any]) -> Iterator[str]:
    yield from Survey(plan, plan.flow.folder, arguments).paths(step)
    for _, shape, value, _ in step.uses:
        if shape.role is Role.DATABASE and isinstance(value, str) and "://" not in value:
            yield value


def _files_at(path: str) -> Iterator[Path]:
    """A file, those in a folder, or those that match a pattern. As in List Files, hidden ones are left out."""
    if os.path.isfile(path):
        yield Path(path)
    elif "\0" not in path:
        folder = next(each for each in (Path(path), *Path(path).parents) if each.exists())
        pattern = os.path.relpath(path, folder) if folder != Path(path) else "*"
        yield from (
            folder / name for name in glob(pattern, root_dir=folder, recursive=True) if (folder / name).is_file()
        )
