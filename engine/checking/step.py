"""One node of a plan, with its wires sorted by what they feed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from pipeloom.engine.declaring.node_type import May, NodeType
from pipeloom.engine.declaring.shapes import Use
from pipeloom.engine.errors import Problem, did_you_mean
from pipeloom.engine.flow.model import AFTER, MAIN, Node, Wire
from pipeloom.engine.templates.template import Template

if TYPE_CHECKING:
    from pipeloom.engine.checking.plan import Plan

NO_INPUT = "nothing is wired into it"


class Step(Struct, eq=False, dict=True):
    id: str
    node: Node
    type: NodeType
    feeds: dict[str, list[Wire]] = {}
    """Wires that bring items, by input."""
    wired: dict[str, Wire] = {}
    """Wires that bring a value, by the path of the setting."""
    after: list[Wire] = []
    takes_outer_items: bool = False
    """Whether it gets the items that are handed to the flow as a whole."""
    settings: Mapping[str, Any] = {}
    """The prepared settings whose values are known before the run."""
    uses: list[Use] = []
    sub_plans: dict[str, Plan] = {}
    may: May = May.NOTHING
    """What it may do, its sub-flows included."""

    @property
    def gets_items(self) -> bool:
        return MAIN in self.feeds or self.takes_outer_items

    @property
    def gives_value(self) -> bool:
        return self.type.kind == "value" and (self.type.reduces or not self.gets_items)

    @cached_property
    def is_root(self) -> bool:
        """Whether it runs to its end, whatever happens downstream."""
        return self.type.kind == "sink" or bool(self.may & May.EFFECTS)

    @cached_property
    def uses_network(self) -> bool:
        return bool(self.may & (May.FETCH | May.SEND))

    @property
    def wires(self) -> list[Wire]:
        return [*(wire for wires in self.feeds.values() for wire in wires), *self.wired.values(), *self.after]

    def template_keys(self, variable: str) -> Iterator[tuple[str, str]]:
        """Each key of `inputs` or `secrets` that a template reads, with the setting's path."""
        for use in self.uses:
            if isinstance(use.value, Template):
                yield from ((key, use.path) for key in sorted(use.value.keys[variable]))

    def connect(self, wire: Wire, source: Step | None) -> Problem | None:
        """Take in a wire, or say why it is wrong. With no `source`, which is then unknown, its port decides."""
        port = wire.target_port
        if source and wire.source_port not in (ports := source.type.output_ports(source.node.settings)):
            hint = ' Set its on_error to "route".' if wire.source_port == "failed" else ""
            hint = hint or did_you_mean(wire.source_port, filter(None, ports))
            return Problem(f'has no output "{wire.source_port}".{hint}', source.id)
        is_value = source.gives_value if source else port not in self.type.inputs
        if port == AFTER:
            self.after.append(wire)
            return None
        if port in self.type.inputs and not is_value:
            self.feeds.setdefault(port, []).append(wire)
            return None
        if port == MAIN and not self.type.inputs:
            return Problem(f'takes no input, but "{wire.source}" is wired into it', self.id)
        main_setting = self.type.main_setting
        if port in self.type.inputs and not (port == MAIN and main_setting):
            message = f'takes items, but "{wire.source}" gives a single value: wire it to a setting instead'
            return Problem(message, self.id)
        path = port or main_setting
        if not self.type.shape.at(path):
            return Problem(self._no_such_port(path), self.id)
        if not is_value:
            message = f'takes a single value, but "{wire.source}" gives items: put a Pick Value node between them'
            return Problem(message, self.id, path)
        if path in self.wired:
            return Problem(f'takes one wire, but has "{self.wired[path].source}" and "{wire.source}"', self.id, path)
        self.wired[path] = wire
        return None

    def _no_such_port(self, path: str) -> str:
        known, _, name = path.rpartition(".")
        while known and not self.type.shape.at(known):
            known, _, name = known.rpartition(".")
        holder = self.type.shape.at(known) if known else None
        names = holder.parts if holder else [*self.type.shape.parts, *self.type.inputs[1:], AFTER]
        return f'has no input or setting "{path}".{did_you_mean(name, names)}'
