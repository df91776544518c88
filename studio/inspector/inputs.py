"""The flow's inputs as a form. Its values are for the preview and for Run; they do not change the flow."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit, QWidget

from pipeloom.engine.checking.step import Step
from pipeloom.engine.declaring.shapes import Setting, Shape
from pipeloom.engine.fields import ABSENT, as_text
from pipeloom.studio.document.settings import label_of
from pipeloom.studio.inspector.binding import Binding
from pipeloom.studio.inspector.boxes.editors import editor_for
from pipeloom.studio.look.problems import show_problems
from pipeloom.studio.look.widgets import column, label
from pipeloom.studio.preview.results import ADDRESS_PAUSE_MS

EXAMPLES = {"number": "A number", "date": "A date, such as 14 March 2026", "list": "Values with commas between"}


class InputsForm(QWidget):
    def __init__(self, binding: Binding, inputs: Mapping[str, Step]) -> None:
        super().__init__()
        self._results = binding.results
        self._typed: dict[str, Any] = {}
        # An input may be an address, which should not be fetched letter by letter.
        self._pause = QTimer(self, singleShot=True, interval=ADDRESS_PAUSE_MS)
        self._pause.timeout.connect(self._give)
        binding.closing.connect(self._give)
        self._notes = {}
        layout = column(spacing=10)
        for name, step in inputs.items():
            kind, default = step.settings.get("kind", "text"), step.settings.get("default")
            title = step.settings.get("label") or label_of(name, Shape("text"))
            about = Setting(example=as_text(default) or EXAMPLES.get(kind, ""))
            shape = Shape(kind if kind in ("flag", "any") else "text", about)
            value = self._results.inputs.get(name, default if kind == "flag" else None)
            box = editor_for(shape, value, title, partial(self._change, name))
            binding.register(f"inputs:{name}", box, title)
            if isinstance(box, QLineEdit):
                box.editingFinished.connect(self._give)
            self._notes[step.id] = note = label(wrap=True)
            heading = [] if kind == "flag" else [label(title)]  # a check box has its own
            layout.addLayout(column(*heading, box, note, spacing=4))
        self.setLayout(layout)
        self._results.changed.connect(self._show_problems)
        self._show_problems()

    def _change(self, name: str, value: Any) -> None:
        self._typed[name] = value
        self._pause.start()
        if isinstance(value, bool):
            self._give()

    def _give(self) -> None:
        if self._typed:
            values, self._typed = {**self._results.inputs, **self._typed}, {}
            self._results.set_inputs({name: value for name, value in values.items() if value is not ABSENT})

    def _show_problems(self) -> None:
        for id, note in self._notes.items():
            show_problems(note, self._results.problems(id), boxed=False)
