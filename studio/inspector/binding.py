"""Ties the boxes of a form to one node: their edits go to the document, and problems come back to them."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLabel, QLineEdit, QPlainTextEdit, QWidget

from pipeloom.engine.declaring.shapes import Role, Shape
from pipeloom.engine.errors import Problem
from pipeloom.engine.flow.model import Flow, Wire
from pipeloom.studio.document.document import Document
from pipeloom.studio.document.settings import Address, dotted, set_setting
from pipeloom.studio.look.widgets import label, restyle, show_problems


class Binding(QObject):
    reshaped = Signal(str)
    """An edit needs a new form. Names the setting that should then have the focus."""

    def __init__(self, document: Document, id: str, parent: QObject) -> None:
        super().__init__(parent)
        self.document, self.id = document, id
        self.boxes: dict[str, QWidget] = {}
        self._notes: dict[str, QLabel] = {}
        self.is_editing = False
        """Whether the change that the document is announcing came from this form."""

    @property
    def wires(self) -> dict[str, Wire]:
        return {wire.target_port: wire for wire in self.document.flow.wires if wire.target == self.id}

    def register(self, path: str, box: QWidget, name: str) -> None:
        self.boxes[path] = box
        box.setObjectName(path)
        box.setAccessibleName(name)
        box.installEventFilter(self)

    def note(self, address: Address) -> QLabel:
        """The label for the problems of this setting and, unless they have their own, of its parts."""
        note = self._notes[dotted(address)] = label(wrap=True)
        note.hide()
        return note

    def setter(self, address: Address, shape: Shape) -> "partial[None]":
        return partial(self._set, address, shape)

    def _set(self, address: Address, shape: Shape, value: Any) -> None:
        is_typing = isinstance(self.boxes.get(dotted(address)), QLineEdit | QPlainTextEdit)
        name = next(key for key in reversed(address) if isinstance(key, str))
        self.edit(
            f"Change {name}",
            set_setting(self.document.flow, self.id, address, value),
            merge=(self.id, address) if is_typing else None,
            half_typed=is_typing and shape.role is Role.SOURCE,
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

    def show_problems(self, problems: Iterable[Problem]) -> list[Problem]:
        """Gives back those that belong to no setting in sight."""
        found: dict[str, list[Problem]] = {path: [] for path in ("", *self._notes)}
        for problem in problems:
            path = problem.setting if problem.node == self.id else ""
            while path not in found:
                path = path.rpartition(".")[0]
            found[path].append(problem)
        for path, note in self._notes.items():
            show_problems(
                note, found[path], boxed=False, with_setting=any(each.setting != path for each in found[path])
            )
        wrong = {each.setting for some in found.values() for each in some if each.severity == "error"}
        for path, box in self.boxes.items():
            if box.property("in_error") != (path in wrong):
                box.setProperty("in_error", path in wrong)
                restyle(box, "invalid", path in wrong)
        return found[""]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A box's own undo would fight the document's, so those keys are left to the window."""
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        return event.matches(QKeySequence.StandardKey.Undo) or event.matches(QKeySequence.StandardKey.Redo)
