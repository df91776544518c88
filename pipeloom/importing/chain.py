"""Draws a program's steps as nodes in a row. Its variables are the fields of the item that passes through them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pipeloom.engine import PipeloomError
from pipeloom.engine.flow.model import Flow, unused_id
from pipeloom.engine.templates.template import NOT_FIELDS, PER_RUN
from pipeloom.importing.draft import Draft, Wired
from pipeloom.importing.values import Held, Value, field_rows

JINJA_WORDS = ("and", "or", "not", "if", "else", "in", "is", "for", "loop", "self", "dict", "range", "namespace")
MOST_STEPS = 5000
UNASKED = "?"
"""Starts the field of an input while the inputs are still being found."""


class NotCarried(Exception):
    """A step that becomes a placeholder. Its text is the advice."""


class Miswritten(NotCarried):
    """One that the old tool would not have run either."""

    def __init__(self, fault: str) -> None:
        super().__init__(f"{fault}. Mend it, and import the file again.")


@dataclass
class Program:
    """What the chains of a flow and of its sub-flows share."""

    fields: set[str] = field(default_factory=lambda: {*NOT_FIELDS, *PER_RUN, *JINJA_WORDS})
    wanted: dict[str, str] = field(default_factory=dict)
    """The kind of each name that nothing sets."""
    inputs: dict[str, Held] = field(default_factory=dict)


@dataclass
class Chain:
    draft: Draft
    program: Program = field(default_factory=Program)
    last: str = ""
    """The id of the node that the next one is wired to."""
    has_written: bool = False
    """Whether it wrote a file that nothing has waited for yet."""
    _awaited: str = ""

    def count_step(self) -> None:
        if next(self.draft.tally) > MOST_STEPS:
            raise PipeloomError("has too many steps to import: split it into smaller files")

    def new_field(self, name: str) -> str:
        """No field is set twice, so an inner step cannot spoil an outer variable."""
        word = re.sub(r"[^A-Za-z0-9_]+", "_", name).strip("_")[:40] or "value"
        made = unused_id(f"_{word}" if word[0].isdecimal() else word, self.program.fields)
        self.program.fields.add(made)
        return made

    def input(self, name: str, kind: str = "any") -> Held:
        """The value of a name that nothing sets."""
        if self.program.wanted.get(name, "any") == "any":
            self.program.wanted[name] = kind
        return self.program.inputs.get(name, Held(UNASKED + name))

    def ask(self, rehearse: Callable[["Chain"], object]) -> dict[str, Value]:
        """Start with an item that holds the inputs. `rehearse` finds them, by drawing a flow that is thrown away."""
        rehearse(rehearsal := Chain(replace(self.draft.inner(), report=[])))
        values = {}
        for name, kind in rehearsal.program.wanted.items():
            self.program.inputs[name] = Held(to := self.new_field(name))
            id = self.draft.add("input", {"name": to, "kind": kind, "label": name}, name=name)
            values[to] = Wired(id, self.draft)
        if values:
            self.begin("build_item", field_rows(values), name="inputs", label="Start")
        if values and not self.draft.within:
            self.note(f"what the file reads but never sets is an input: {', '.join(self.program.inputs)}.")
        return dict(self.program.inputs)

    def begin(self, type: str, settings: dict[str, Any], *, name: str = "", label: str = "") -> None:
        """Add a node that can do without items."""
        self._join(self.draft.add(type, settings, name=name, label=label))

    def add(self, type: str, settings: dict[str, Any], *, name: str = "", label: str = "") -> None:
        self._start()
        self.begin(type, settings, name=name, label=label)

    def placeholder(self, was: str, advice: str, kept: Any = None) -> None:
        self._join(self.draft.placeholder(was, advice, kept))

    def note(self, message: str) -> None:
        self.draft.note(message, self.last)

    def put(self, values: Mapping[str, Any], label: str = "") -> None:
        self.begin("set_fields" if self.last else "build_item", field_rows(values), name=label, label=label)

    def store(self, name: str, value: Any, label: str = "") -> str:
        """Put a value or a template in a new field, and give that."""
        self.put({(to := self.new_field(name)): value}, label)
        return to

    def held(self, value: Value, name: str) -> Held:
        """The value in a field, for a node that takes nothing else."""
        return value if isinstance(value, Held) else Held(self.store(name, value))

    def spread(self, values: Held, name: str, keep: list[str]) -> None:
        """Go on with an item for each element."""
        self.add("sub_items", {"field": values.field, "keep": keep, "name": name, "whole": True}, label=f"Each {name}")

    def sub_flow(self, owner: str, draw: Callable[["Chain"], object], name: str = "") -> Flow:
        """A flow that is handed the item. `owner` names the node that will hold it, and `draw` says if it gives any."""
        inner = Chain(self.draft.inner(self.draft.id_for(owner), name), self.program)
        inner.begin("incoming", {})
        inner.finish(gives=bool(draw(inner)))
        return inner.draft.flow()

    def gather(self, name: str, draw: Callable[["Chain"], str | None], take: str = "all", title: str = "") -> str:
        """Run nodes that make new items in a Loop, so that the item lives on.

        `draw` gives the field to pick from their results, and this gives the field where those are stored.
        """
        to, pick = self.new_field(name), None

        def drawn(inner: Chain) -> str | None:
            nonlocal pick
            pick = draw(inner)
            return pick

        flow = self.sub_flow(to, drawn, title)
        self.add("loop", {"flow": flow, "to": to, "take": take, "pick": pick}, name=to)
        return to

    def gather_from(self, type: str, settings: dict[str, Any], pick: str, name: str, take: str = "all") -> str:
        """As `gather`, for one node."""

        def draw(inner: Chain) -> str:
            inner.add(type, settings)
            return pick

        return self.gather(name, draw, take)

    def load(self, type: str, settings: dict[str, Any], pick: str, name: str, *, keeps_item: bool) -> Held:
        """The text that a source gives in the field `pick` of its one item."""
        if keeps_item:
            return Held(self.gather_from(type, settings, pick, name, "first"), "text")
        self.begin(type, settings)
        self.program.fields.add(pick)
        return Held(pick, "text")

    def wrote(self, *, ends_item: bool = False) -> None:
        self.has_written = True
        if ends_item:
            self._awaited, self.last = self.last, ""

    def wait(self, *, passing: bool) -> None:
        """Have the next node see the files that were written. Unless `passing`, it needs no item."""
        if self._awaited and passing:
            self._start()
        if self.has_written and self.last:
            self._awaited = self.last
            if not (passing or self.draft.within):
                self.last = ""
        self.has_written = False

    def finish(self, *, gives: bool) -> None:
        self.last, self._awaited = self.last or self._awaited, ""
        if gives or not self.last or self.draft.nodes[self.last].type not in ("write_file", "queue_flow", "shell"):
            self.add("output", {})

    def _start(self) -> None:
        if not self.last:
            self.begin("items", {"items": [{}]}, name="start", label="Start")

    def _join(self, id: str) -> None:
        self.count_step()
        if self._awaited:
            self.draft.wire(self._awaited, f"{id}.after")
        if self.last:
            self.draft.wire(self.last, id)
        self._awaited, self.last = "", id
