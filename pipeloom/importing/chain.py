"""Draws a program's steps as nodes in a row. Its variables are the fields of the item that passes through them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Literal

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import as_text
from pipeloom.engine.flow.file import flow_to_data
from pipeloom.engine.flow.model import unused_id
from pipeloom.engine.templates.escaping import LOOKS_LIKE_HTML
from pipeloom.engine.templates.template import NOT_FIELDS, PER_RUN, template_in
from pipeloom.importing.draft import Draft

JINJA_WORDS = ("and", "or", "not", "if", "else", "in", "is", "for", "loop", "self", "dict", "range")
MOST_NODES = 5000
HeldKind = Literal["any", "text", "list", "flag", "row"]


@dataclass(frozen=True)
class Constant:
    value: Any


@dataclass(frozen=True)
class Held:
    """A value that is known only in a run."""

    field: str
    kind: HeldKind = "any"
    may_lack: bool = False
    """Whether an empty text or list is a missing field."""
    elements: HeldKind = "any"
    as_url: str = ""
    """A template around the field, if the value is an address that only the next node reads."""

    @property
    def root(self) -> str:
        return self.field.partition(".")[0]


Value = Constant | Held


def expression(value: Value) -> str:
    """In Jinja."""
    if isinstance(value, Constant):
        return _literal(value.value)
    return f"({value.field} or {'[]' if value.kind == 'list' else _literal('')})" if value.may_lack else value.field


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_literal(key)}: {_literal(part)}" for key, part in value.items()) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    text = "none" if value is None else json.dumps(value, ensure_ascii=False)
    return text.replace("{", r"\x7b").replace("}", r"\x7d")


def computed(source: str) -> dict[str, str]:
    return {"template": f"{{{{ {source} }}}}"}


def setting(value: Value) -> Any:
    if isinstance(value, Constant) and template_in(value.value) is None:
        return value.value
    return {"template": value.as_url} if isinstance(value, Held) and value.as_url else computed(expression(value))


def joined(pieces: Iterable[Value]) -> Any:
    """A setting that is the pieces' texts, one after another."""
    parts: list[str | Held] = [""]
    for piece in pieces:
        if isinstance(piece, Held):
            parts += [piece, ""]
        else:
            parts[-1] = f"{parts[-1]}{as_text(piece.value)}"
    if len(parts) == 1:
        return parts[0]
    safe = " | safe" * bool(LOOKS_LIKE_HTML.search("".join(part for part in parts if isinstance(part, str))))
    texts = (f"{{{{ {each.field}{safe} }}}}" if isinstance(each, Held) else inert(each) for each in parts)
    return {"template": "".join(texts)}


def inert(text: str) -> str:
    """A text as part of a template."""
    return re.sub(r"\{(?=[{%#]|\Z)|\r", lambda match: f"{{{{ {_literal(match[0])} }}}}", text)


def roots(values: Iterable[Value]) -> list[str]:
    return list(dict.fromkeys(value.root for value in values if isinstance(value, Held)))


class NotCarried(Exception):
    """A step that becomes a placeholder. Its text is the advice."""


@dataclass
class Program:
    """What all the chains of one import share."""

    fields: set[str] = field(default_factory=lambda: {*NOT_FIELDS, *PER_RUN, *JINJA_WORDS})
    finished: set[str] = field(default_factory=set)
    """The fields whose text has no variable left to fill in."""
    counter: Iterator[int] = field(default_factory=count)

    def grow(self) -> None:
        if next(self.counter) > MOST_NODES:
            raise PipeloomError("has too many steps to import: split it into smaller files")


@dataclass
class Chain:
    draft: Draft
    program: Program = field(default_factory=Program)
    last: str = ""
    """The id of the node that the next one is wired to."""
    _has_written: bool = False
    _awaited: str = ""

    @property
    def has_written(self) -> bool:
        """Whether it wrote a file that nothing has waited for yet."""
        return self._has_written

    def wrote(self, *, ends_item: bool = False) -> None:
        self._has_written = True
        if ends_item:
            self._awaited, self.last = self.last, ""

    def wait(self, *, passing: bool) -> None:
        """Have the next node see the files that were written. Unless `passing`, it needs no item."""
        if self._awaited and passing:
            self._start()
        if self._has_written and self.last:
            self._awaited = self.last
            self.last = self.last if passing or self.draft.within else ""
        self._has_written = False

    def new_field(self, name: str) -> str:
        """No field is set twice, so an inner step cannot spoil an outer variable."""
        word = re.sub(r"[^A-Za-z0-9_]+", "_", name).strip("_")[:40] or "value"
        made = unused_id(f"_{word}" if word[0].isdecimal() else word, self.program.fields)
        self.program.fields.add(made)
        return made

    def begin(self, type: str, settings: dict[str, Any], *, name: str = "", label: str = "") -> str:
        """Add a node that can do without items."""
        self.program.grow()
        return self._join(self.draft.add(type, settings, name=name, label=label))

    def add(self, type: str, settings: dict[str, Any], *, name: str = "", label: str = "") -> str:
        self._start()
        return self.begin(type, settings, name=name, label=label)

    def placeholder(self, was: str, advice: str, kept: Any) -> None:
        self.program.grow()
        self._join(self.draft.placeholder(was, advice, kept))

    def changed(self, message: str) -> None:
        self.draft.changed(self.last, message)

    def put(self, values: Mapping[str, Any], label: str = "") -> None:
        fields = [{"name": name, "value": value} for name, value in values.items()]
        self.begin("set_fields" if self.last else "build_item", {"fields": fields}, name=label, label=label)

    def held(self, value: Value, name: str) -> Held:
        """The value in a field, for a node that takes nothing else."""
        if isinstance(value, Held):
            return value
        self.put({(made := self.new_field(name)): setting(value)})
        return Held(made)

    def ask(self, kinds: Mapping[str, str]) -> dict[str, Value]:
        """Start with an item that holds the flow's inputs."""
        values = {name: Held(self.new_field(name)) for name in kinds}
        ids = [
            self.draft.add("input", {"name": each.field, "kind": kinds[name], "label": name}, name=name)
            for name, each in values.items()
        ]
        if ids:
            self.begin(
                "build_item",
                {"fields": [{"name": each.field} for each in values.values()]},
                name="inputs",
                label="Start",
            )
        for place, id in enumerate(ids):
            self.draft.wire(id, f"{self.last}.fields.{place}.value")
        return dict(values)

    def sub_flow(self, owner: str, draw: Callable[["Chain"], object], name: str = "") -> dict[str, Any]:
        """A flow that is handed the item. `owner` names the node that will hold it, and `draw` says if it gives any."""
        inner = Chain(self.draft.inner(self.draft.id_for(owner)), self.program)
        inner.draft.name = name
        inner.begin("incoming", {})
        inner.finish(gives=bool(draw(inner)))
        return flow_to_data(inner.draft.flow())

    def finish(self, *, gives: bool) -> None:
        self.last, self._awaited = self.last or self._awaited, ""
        if gives or not self.last or self.draft.nodes[self.last].type not in ("write_file", "queue_flow", "shell"):
            self.add("output", {})

    def gather(self, name: str, draw: Callable[["Chain"], str | None], take: str = "all", title: str = "") -> str:
        """Run nodes that make new items in a Loop, so that the item lives on.

        `draw` gives the field to pick from their results, and this gives the field where those are stored.
        """
        to, settings = self.new_field(name), dict[str, Any](take=take)

        def drawn(inner: Chain) -> str | None:
            settings["pick"] = pick = draw(inner)
            return pick

        flow = self.sub_flow(to, drawn, title)
        self.add("loop", {"flow": flow, "to": to, **settings}, name=to)
        return to

    def load(self, type: str, settings: dict[str, Any], pick: str, name: str, *, keeps_item: bool) -> Held:
        """The text that a source gives in the field `pick` of its one item."""
        if keeps_item:
            return Held(self.gather(name, lambda inner: inner.add(type, settings) and pick, "first"), "text")
        self.begin(type, settings)
        self.program.fields.add(pick)
        return Held(pick, "text")

    def spread(self, values: Held, name: str, keep: list[str]) -> None:
        self.add("sub_items", {"field": values.field, "keep": keep, "name": name, "whole": True}, label=f"Each {name}")

    def afresh(self, draft: Draft) -> "Chain":
        """A chain whose fields are its own, but which counts towards the same limit."""
        return Chain(draft, Program(counter=self.program.counter))

    def rehearsal(self) -> "Chain":
        """For a first pass, which only finds the names that nothing sets."""
        return self.afresh(Draft(self.draft.origin, self.draft.folder))

    def _start(self) -> None:
        if not self.last:
            self.begin("items", {"items": [{}]}, name="start", label="Start")

    def _join(self, id: str) -> str:
        if self._awaited:
            self.draft.wire(self._awaited, f"{id}.after")
        self._awaited, self.last = "", self.draft.wire(self.last, id) if self.last else id
        return id
