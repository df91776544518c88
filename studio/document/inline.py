"""A sub-flow that is written inside a setting, as a document whose edits are edits of the flow around it."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal

from pipeloom.engine.errors import InvalidFlow
from pipeloom.engine.flow.file import flow_from_data
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.trust.needs import Need
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.document.layout.places import placed
from pipeloom.studio.document.settings import as_setting, set_setting
from pipeloom.studio.document.trust import Trust

BLANK = {"nodes": {"incoming": {"type": "incoming"}, "output": {"type": "output"}}, "wires": [["incoming", "output"]]}


def sub_flow_settings(document: FlowDocument, id: str) -> list[str]:
    """The names of a node's settings that take a flow, those that are set first."""
    step = document.plan.steps.get(id)
    names = [name for name, part in step.type.shape.parts.items() if part.kind == "flow"] if step else []
    return sorted(names, key=lambda name: not document.flow.nodes[id].settings.get(name))


class _OuterTrust(Trust):
    """A sub-flow may do just what the flow around it may."""

    def __init__(self, outer: FlowDocument, id: str, inner: FlowDocument) -> None:
        self._outer, self._id, self._inner = outer, id, inner

    @property
    def pasted(self) -> frozenset[str]:
        return frozenset(self._inner.flow.nodes if self._id in self._outer.trust.pasted else ())

    def distrust(self, ids: Iterable[str]) -> None:
        self._outer.trust.distrust(self._id for _ in ids)

    def awaited(self, flow: Flow) -> list[Need]:
        return self._outer.awaited

    def covers(self, flow: Flow) -> bool:
        return self._outer.trust.covers(self._outer.flow)

    def is_self_made(self, flow: Flow) -> bool:
        return self._outer.trust.is_self_made(self._outer.flow)


class InlineDocument(FlowDocument):
    """Raises InvalidFlow if the setting holds no flow."""

    gone = Signal()
    """The node or its sub-flow is no more, as after an undo."""

    def __init__(self, outer: FlowDocument, id: str, setting: str) -> None:
        self.outer, self._id, self._setting = outer, id, setting
        self._title, self._last = outer.name_of(id), self._written()
        self._edited: Flow | None = None
        super().__init__(replace(flow_from_data(self._last), path=outer.flow.path))
        self.history, self.trust = outer.history, _OuterTrust(outer, id, self)
        self.take_items()
        outer.changed.connect(self._follow)
        outer.logic_changed.connect(self._follow_trust)
        outer.saved.connect(self.saved)

    @property
    def title(self) -> str:
        return self.flow.name or (self._title if self._setting == "flow" else f"{self._title}: {self._setting}")

    def edit(self, text: str, flow: Flow, **how: Any) -> None:
        if flow is self.flow or repr(flow) == repr(self.flow):
            return
        if how.get("merge") is not None:
            how["merge"] = self._id, self._setting, how["merge"]
        self._edited = flow
        self.outer.edit(text, set_setting(self.outer.flow, self._id, (self._setting,), as_setting(flow)), **how)
        self._edited = None

    def accept_trust(self) -> None:
        self.outer.accept_trust()

    def save(self, path: Path) -> None:
        self.outer.save(path)

    def _written(self) -> Any:
        node = self.outer.flow.nodes.get(self._id)
        return node and node.settings.get(self._setting)

    def _follow(self) -> None:
        written, path = self._written(), self.outer.flow.path
        if written is self._last and path == self.flow.path:
            return
        self._last = written
        try:
            flow = self._edited or (placed(flow_from_data(written), {}) if isinstance(written, dict) else None)
        except InvalidFlow:
            flow = None
        if flow is None:
            self.gone.emit()
        else:
            self._show(replace(flow, path=path), self.outer.is_half_typed)

    def _follow_trust(self) -> None:
        if self.awaited != self.outer.awaited:
            self.recheck()
