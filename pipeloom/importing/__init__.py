"""Turns other tools' files into ordinary flows. Importing reads files: it runs nothing and fetches nothing."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pipeloom.engine import PipeloomError, Problem
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.flow.file import SUFFIX, dump_flow, parse_flow
from pipeloom.engine.flow.model import Flow
from pipeloom.importing.draft import Draft
from pipeloom.importing.formats import format_of
from pipeloom.importing.original import Original, read_original


class Imported(NamedTuple):
    flow: Flow
    """Not saved yet, and not trusted. Its `path` is where it would be in the folder asked for."""
    report: list[Problem]
    """What could not be carried over (severity "partial"), then each change of meaning ("note")."""
    format: str

    @property
    def is_complete(self) -> bool:
        return all(problem.severity == "note" for problem in self.report)


def import_file(path: Path, folder: Path, start: str | None = None) -> Imported:
    """The flow's relative paths start at `folder`. `start` names the first task, where a format has such a thing."""
    try:
        return _converted(read_original(path, start), folder.resolve())
    except RecursionError:
        raise PipeloomError(f"{path.name}: is nested too deeply") from None
    except PipeloomError as error:
        error.args = (f"{path.name}: {error}",)  # the studio asks for a start task by the error's class
        raise


def format_name(path: Path) -> str:
    """Empty for a file that is in none of the formats, such as a flow."""
    try:
        return format_of(read_original(path)).name if path.is_file() else ""
    except (PipeloomError, RecursionError):
        return ""


def _converted(original: Original, folder: Path) -> Imported:
    format = format_of(original)
    draft = Draft(original.path.parent, folder, name=original.path.stem)
    format.convert(original, draft)
    # Through its text, so that the result is exactly what opening the saved file gives.
    flow = replace(parse_flow(dump_flow(draft.flow())), path=folder / (original.path.stem + SUFFIX))
    faults = [replace(each, severity="partial") for each in make_plan(flow).errors if not _is_told(each, draft.report)]
    report = sorted(dict.fromkeys(draft.report + faults), key=lambda problem: problem.severity == "note")
    return Imported(flow, report, format.name)


def _is_told(error: Problem, report: list[Problem]) -> bool:
    """A placeholder fails the flow's checks in the words that the report has for it."""
    return any(each.severity == "partial" and error.message.endswith(each.message) for each in report)
