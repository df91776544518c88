"""What every target needs to know of the flow that is exported, and what it gives back."""

import os
import re
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pipeloom import resources
from pipeloom.engine.addresses import Given, Named, locate
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.errors import InvalidFlow, Problem, did_you_mean
from pipeloom.engine.flow.file import name_of
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.queueing.given import parts_of
from pipeloom.engine.services.secrets import variable_for
from pipeloom.engine.services.store import Store
from pipeloom.engine.state.state import CARRIED
from pipeloom.engine.trust.consent import granted, unmet
from pipeloom.engine.trust.needs import needs_of

USUAL_SCHEDULE = "0 * * * *"


@dataclass(frozen=True)
class Terms:
    """The user's choices."""

    place: Path | None = None
    """A folder, or the main file's path. With none, the main file is only shown."""
    trusted: bool = False
    schedule: str = ""
    inputs: Mapping[str, str | list[str]] = field(default_factory=dict)
    format: str = ""
    source: str = ""
    """Where pip gets Pipeloom. With none, the installed one comes along."""
    is_folder: bool = False
    """Whether `place` is a folder even if its name has an extension."""


class Package(NamedTuple):
    """What an export makes."""

    files: dict[Path, bytes]
    """The main file first."""
    notes: list[str]
    """What the user has to do or know."""


def refuse(message: str) -> InvalidFlow:
    return InvalidFlow(Problem(message))


def filled(template: str, **values: str) -> str:
    """A file of resources/exports, with each %{name} replaced. The caller quotes the values."""
    text = Path(resources.__path__[0], "exports", template).read_text(encoding="utf-8")
    return re.sub(r"%\{(\w+)\}", lambda found: values[found[1]], text)


def slug_of(flow: Flow) -> str:
    """A name that is safe in every target, and in a URL."""
    from anyascii import anyascii

    name = name_of(Flow(path=flow.path)) or flow.name
    return re.sub(r"[^a-z0-9]+", "-", anyascii(name).lower())[:60].strip("-") or "flow"


class ExportedFlow:
    def __init__(self, flow: Flow, terms: Terms) -> None:
        self.flow, self.terms = flow, terms
        self.plan = make_plan(flow).raise_errors()
        self.notes = [str(problem) for problem in self.plan.problems]
        self.steps = [step for plan in self.plan.nested() for step in plan.to_run()]
        for name in terms.inputs:
            if name not in self.plan.inputs:
                raise refuse(f'the flow has no input "{name}".{did_you_mean(name, self.plan.inputs)}')

    def may(self, ability: May) -> bool:
        return any(step.may & ability for step in self.steps)

    @cached_property
    def slug(self) -> str:
        return slug_of(self.flow)

    @property
    def title(self) -> str:
        return "".join(each if each.isprintable() else " " for each in name_of(self.flow)).strip() or self.slug

    @property
    def variables(self) -> list[str]:
        """The environment variables that hold its secrets."""
        return sorted({variable_for(name) for step in self.steps for name, _ in step.template_keys("secrets")})

    @cached_property
    def is_trusted(self) -> bool:
        """Whether the user has agreed to all that it does."""
        if self.terms.trusted or self.flow.built_in_python:
            return True
        with closing(Store()) as store:
            grants = granted(store, self.flow)
        return grants is not None and not unmet(needs_of(self.plan), grants)

    @property
    def lacks_trust(self) -> bool:
        return not self.is_trusted and bool(unmet(needs_of(self.plan), None))

    @property
    def carried(self) -> Flow:
        """The flow with an id that names its state, wherever the copy is put."""
        with closing(Store()) as store:
            return replace(self.flow, id=CARRIED + store.key_of(self.flow))

    @property
    def scheduled(self) -> Flow:
        if not (schedule := self.terms.schedule or self.flow.schedule):
            self.notes.append("The flow has no schedule, so it runs every hour.")
        if self.flow.notify:
            self.notes.append("Only `pipeloom serve` sends the flow's message about failures.")
        return replace(self.flow, schedule=schedule or USUAL_SCHEDULE)

    @property
    def result_format(self) -> str:
        """Empty for a flow that delivers its items itself, unless the user chose one."""
        if not self.plan.result:
            return ""
        if self.may(May.EFFECTS):
            return self.terms.format
        if self.plan.gives_only_new:
            raise refuse(
                "each run would replace the result with only its new items, so a reader could miss some: "
                "put Keep Last after Only New, or have the flow write or send them"
            )
        return self.terms.format or ("rss" if any("feed" in step.type.name for step in self.steps) else "json")

    def run_arguments(self, path: str, *, trust: bool) -> list[str]:
        """For a run with nobody there to answer."""
        for name, step in self.plan.inputs.items():
            if step.id in self.plan.needed and step.settings.get("default") is None and name not in self.terms.inputs:
                raise refuse(f'the input "{name}" has no default: give it one, or export with -i {name}=...')
        if self.plan.has_several_outputs:
            raise refuse("the flow has several outputs: disable all but one")
        return ["run", path, *self.input_arguments, *["--trust"] * trust]

    @property
    def input_arguments(self) -> list[str]:
        lists = {name: value if isinstance(value, list) else [value] for name, value in self.terms.inputs.items()}
        return [f"--input={name}={value}" for name, values in lists.items() for value in values]

    @cached_property
    def typed_here(self) -> dict[str, str]:
        """The inputs that are paths from the current folder only: where each leads from the flow's, and from here."""
        texts = (part for name, value in self.terms.inputs.items() for part in parts_of(self.plan, name, value))
        places = ((locate(Named(text), self.flow.folder), locate(Given(text), self.flow.folder)) for text in texts)
        return {beside: here for beside, here in places if beside != here}

    def places(self, main: str) -> tuple[Path, Path]:
        """The export's folder and its main file, whose usual path in the folder is `main`."""
        place, usual = Path(os.path.abspath(self.terms.place or "")), Path(main)
        if self.terms.is_folder or place.is_dir() or not (place.suffix or place.name == usual.name):
            return place, place / usual
        is_in_its_folder = place.parent.parts[-len(usual.parent.parts) :] == usual.parent.parts
        return place.parents[len(usual.parent.parts) if is_in_its_folder else 0], place
