"""One module while it is turned into nodes."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from pipeloom.engine import LOOKS_LIKE_HTML, as_text, shorten
from pipeloom.engine.templates.template import NOT_FIELDS, PER_RUN
from pipeloom.importing.draft import Draft, Wired
from pipeloom.importing.pipes.conf import Conf, Leaf, as_number
from pipeloom.importing.pipes.names import DATE_PARTS, ITSELF, LACKING, Names
from pipeloom.importing.values import Held, joined
from pipeloom.nodes.machinery.text.markup import unescape

ESCAPED_TAG = re.compile(r"&lt;/?[a-z]", re.IGNORECASE)


@dataclass
class Items:
    """A stream, as far as it is drawn."""

    node: str = ""
    """Empty if nothing gives items."""
    names: Names = field(default_factory=Names)
    is_number: bool = False
    """Whether it is one item that the pipe knows as a single number, its `content`."""


class Each(NamedTuple):
    """How a module is applied to each item."""

    field: str = ""
    """What it works on."""
    to: str = ""
    """Where its results are stored; if empty, they replace the item."""
    take: str = "all"


@dataclass
class Shared:
    """What all the modules of a pipe have in common."""

    is_riko: bool
    renamed: dict[str, str] = field(default_factory=dict)
    """The fields that the pipe names and that are called otherwise here."""
    located: set[str] = field(default_factory=set)
    """The inputs whose default has been rewritten as an address."""


@dataclass
class Module:
    """Nodes are added in a chain: each gets `items`, and is then what gives `items`."""

    draft: Draft
    shared: Shared
    conf: Conf
    type: str
    wired: Callable[[str], Any] = lambda _: None
    """The value that is wired to a terminal."""
    is_read_later: Callable[[str], bool] = lambda _: False
    """Whether a module further down names a field."""
    items: Items = field(default_factory=Items)
    others: list[Items] = field(default_factory=list)
    """The streams into a union or a join beside `items`."""
    value: Any = None
    """The single value that comes in and, in the end, goes out: a constant or `Wired`."""
    each: Each | None = None
    added: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)
    """These and the notes go into the report once the module's last node is known."""

    def add(self, type: str, settings: dict[str, Any] | None = None, names: Names | None = None) -> str:
        """Add a node that gives items. `names` are theirs, if they are new ones."""
        return self.follow(self.node(type, settings or {}), names)

    def follow(self, id: str, names: Names | None = None) -> str:
        if self.items.node:
            self.draft.wire(self.items.node, id)
        self.items = Items(id, names or self.items.names)
        return id

    def node(self, type: str, settings: dict[str, Any], name: str = "", label: str = "") -> str:
        """Add a node outside the chain."""
        self.added.append(id := self.draft.add(type, settings, name=name, label=label))
        return id

    def valued(self, type: str, settings: dict[str, Any]) -> Wired:
        return Wired(self.node(type, settings), self.draft)

    def setting(self, leaf: Leaf) -> Any:
        """A constant, `Wired` or `Held`."""
        if not leaf.terminal:
            return self.reference(leaf.subkey) if leaf.subkey else _literal(leaf.value)
        value = self.wired(leaf.terminal)
        if value is None or leaf.subkey in ("", "content", "value"):
            return "" if value is None else value
        if leaf.subkey in DATE_PARTS:
            return self.valued("format_date", {"date": value, **DATE_PARTS[leaf.subkey]})
        return self.valued("extract_json", {"data": value, "path": leaf.subkey})

    def get(self, *keys: str) -> Any:
        return self.setting(self.conf.leaf(*keys))

    def number(self, *keys: str, default: float | None = None) -> Any:
        return default if (value := self.get(*keys)) == "" else as_number(value)

    def markup(self, leaf: Leaf) -> Any:
        """Like `setting`, for text in which an export may have escaped the tags."""
        text = self.setting(leaf)
        if self.shared.is_riko or not isinstance(text, str) or "<" in text or not ESCAPED_TAG.search(text):
            return text
        self.note(f"{shorten(text)} is taken for HTML that the export escaped")
        return unescape(text)

    def read(self, path: str) -> str:
        """Our name for a field. For a part of a date, this adds the node that makes it."""
        ours = self.items.names.read(path.strip())
        whole, _, part = ours.rpartition(".")
        if whole in self.items.names.dates and part in DATE_PARTS:
            ours = self.items.names.ours[path] = f"{whole}_{part}"
            self.add("format_date", {"field": whole, "to": ours, **DATE_PARTS[part]})
        elif ours in LACKING:
            self.lost(f'a feed item has no "{path}" here: work it out with Set Fields')
        elif whole and part in ITSELF:
            self.note(f'"{ours}" is missing if "{whole}" is plain text: then leave out ".{part}"')
        return self._noted(path, ours)

    def read_whole(self, path: str) -> str:
        """For ordering, where a date does as well as its seconds."""
        whole = path.strip().removesuffix(".utime")
        return self.read(whole if self.items.names.read(whole) in self.items.names.dates else path)

    def read_text(self, path: str, *, in_place: bool = False) -> str:
        """For reading as text, where a feed's date is spelled as in RSS."""
        if not self.items.names.dates.get(ours := self.read(path)):
            return ours
        to = self.write(path) if in_place else f"{ours}_text"
        self.add("format_date", {"field": ours, "to": to, "style": "rfc822"})
        self.note(f'as text, "{path}" is in UTC, whatever its zone and spelling were')
        return to

    def write(self, path: str, names: Names | None = None) -> str:
        return self._noted(path, (names or self.items.names).write(path.strip()))

    def reference(self, path: str) -> Held:
        ours = self.read_text(path)
        is_word = re.fullmatch(r"[^\W\d][\w:]*(\.[\w:]+)*", ours) and ours.split(".")[0] not in (*NOT_FIELDS, *PER_RUN)
        return Held(ours if is_word else f"this[{json.dumps(ours, ensure_ascii=False)}]")

    def _noted(self, path: str, ours: str) -> str:
        if ours != path.strip():
            self.shared.renamed[path.strip()] = ours
        return ours

    def note(self, message: str) -> None:
        self.notes.append(message)

    def lost(self, message: str) -> None:
        self.losses.append(message)

    def inside(self, draft: Draft) -> "Module":
        """The same module in a sub-flow that gets this one's items, one at a time."""
        items = Items(draft.add("incoming"), self.items.names.copy())
        return replace(self, draft=draft, items=items, added=[])


def template_of(parts: list[Any]) -> Any:
    """The parts as one setting; None if one is wired, or if a template of them would need escapes."""
    literal = "".join(part for part in parts if isinstance(part, str))
    if any(isinstance(part, Wired) for part in parts) or re.search("[{}]", literal) or LOOKS_LIKE_HTML.search(literal):
        return None
    return joined(*(part if isinstance(part, Held) else as_text(part) for part in parts))


def switched_on(**switches: bool) -> dict[str, Any]:
    """For a row of a setting, which leaves out the switches that are off."""
    return {name: True for name, is_on in switches.items() if is_on}


def _literal(value: Any) -> Any:
    """An object could be mistaken for a template, so it becomes text."""
    return value if isinstance(value, int | float) else as_text(value)
