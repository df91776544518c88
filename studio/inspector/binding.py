"""Ties the boxes of a form to one node: their edits go to the document."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from pipeloom.engine.checking.step import Step
from pipeloom.engine.declaring.shapes import Role, Shape
from pipeloom.engine.flow.model import Flow, Wire
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.document.settings import Address, dotted, set_setting
from pipeloom.studio.inspector.remarks import Remark
from pipeloom.studio.preview.results import Results


class Binding(QObject):
    reshaped = Signal(str)
    """An edit needs a new form. Names the setting that should then have the focus."""

    sub_flow_wanted = Signal(str, str)
    closing = Signal()
    """The form is about to be replaced."""

    def __init__(self, document: FlowDocument, results: Results, parent: QObject) -> None:
        super().__init__(parent)
        self.document, self.results, self.id = document, results, document.current or ""
        self.boxes: dict[str, QWidget] = {}
        self.shapes: dict[Address, Shape] = {}
        """Of each setting that has a box."""
        self.remarks: dict[str, Remark] = {}
        self.is_editing = False
        """Whether the change that the document is announcing came from this form."""
        self.typed_address = ""
        """The setting in which an address was last typed."""

    @property
    def step(self) -> Step | None:
        return self.document.plan.steps.get(self.id)

    @property
    def wires(self) -> dict[str, Wire]:
        """By setting. A value wired into the main input sets the node's subject."""
        wires = {wire.target_port: wire for wire in self.document.flow.wires if wire.target == self.id}
        return wires | (self.step.wired if self.step else {})

    @property
    def arriving(self) -> Mapping[str, list[str]]:
        return self.results.arriving(self.id)

    def register(self, path: str, box: QWidget, name: str) -> None:
        self.boxes[path] = box
        box.setObjectName(path)
        box = box.focusProxy() or box
        box.setAccessibleName(name)
        box.installEventFilter(self)

    def remark(self, address: Address) -> Remark:
        """The place for what is said of this setting and, unless they have their own, of its parts."""
        remark = self.remarks[dotted(address)] = Remark(dotted(address))
        return remark

    def setter(self, address: Address, shape: Shape) -> "partial[None]":
        return partial(self._set, address, shape)

    def _set(self, address: Address, shape: Shape, value: Any) -> None:
        box = self.boxes[dotted(address)]
        is_typing = isinstance(box.focusProxy() or box, QLineEdit | QPlainTextEdit)
        name = next(key for key in reversed(address) if isinstance(key, str))
        is_address = is_typing and shape.role in (Role.SOURCE, Role.ENDPOINT, Role.DATABASE)
        if is_address:
            self.typed_address = dotted(address)
        self.edit(
            f"Change {name}",
            set_setting(self.document.flow, self.id, address, value),
            merge=(self.id, address) if is_typing else None,
            half_typed=is_address,
        )

    def edit(self, text: str, flow: Flow, **how: Any) -> None:
        """An edit that the form already shows."""
        self.is_editing = True
        try:
            self.document.edit(text, flow, **how)
        finally:
            self.is_editing = False

    def reshape(self, text: str, flow: Flow, focus: Address = ()) -> None:
        self.edit(text, flow)
        self.reshaped.emit(dotted(focus))

    def put(self, text: str, address: Address, value: Any) -> None:
        """Set a setting from outside its box."""
        self.reshape(text, set_setting(self.document.flow, self.id, address, value), address)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A box's own undo would fight the document's, so those keys are left to the window."""
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        return event.matches(QKeySequence.StandardKey.Undo) or event.matches(QKeySequence.StandardKey.Redo)
