"""The bar above a sub-flow that was stepped into: the way back, and the item that it is previewed on."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QSpinBox

from pipeloom.engine.flow.model import MAIN
from pipeloom.studio.look.widgets import aside, button, counted, holding, label, menu_text, row
from pipeloom.studio.preview.messages import Handed
from pipeloom.studio.preview.showing import headline

if TYPE_CHECKING:
    from pipeloom.studio.window.workspace import Workspace


class SubFlowBar(QFrame):
    back_wanted = Signal()

    def __init__(self, inner: Workspace) -> None:
        super().__init__(inner)
        self._inner = inner
        self.outer: Workspace | None = None
        self.place = ("", "")
        """The outer flow's node and setting."""
        self._given, self._total = "", 0
        self.setProperty("kind", "bar")
        self.back = button("arrow-left", "Back", self.back_wanted.emit, "link")
        self.number = QSpinBox(minimum=1, keyboardTracking=False, accessibleName="The item to preview on")
        self.number.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.earlier = button("chevron-left", "Preview on the item before", self.number.stepDown)
        self.later = button("chevron-right", "Preview on the next item", self.number.stepUp)
        self.about = aside()
        self._chooser = holding(row(label("Item", "muted"), self.earlier, self.number, self.later, spacing=2))
        layout = row(self.back, self._chooser, self.about, spacing=10)
        layout.setContentsMargins(8, 4, 8, 4)
        layout.setStretch(layout.count() - 1, 1)
        self.setLayout(layout)
        self.number.valueChanged.connect(self._ask)
        self.hide()

    def enter(self, outer: Workspace, id: str, setting: str) -> None:
        self.leave()
        self.outer, self.place = outer, (id, setting)
        self._inner.document.take_items()
        self.back.setText(menu_text(f"Back to {outer.document.title}"))
        step = outer.document.plan.steps.get(id)
        self._chooser.setVisible(bool(step and step.type.works_per_item))
        outer.results.changed.connect(self._ask)
        self.show()
        self._ask()

    def leave(self) -> None:
        """The last item stays in the preview."""
        if self.outer:
            self.outer.results.changed.disconnect(self._ask)
        self.outer = None
        self.hide()

    def _ask(self) -> None:
        outer, id = self.outer, self.place[0]
        if not outer or not outer.results.is_fresh or id not in outer.document.flow.nodes:
            return
        wires = (wire for wire in outer.document.flow.wires if (wire.target, wire.target_port) == (id, MAIN))
        outputs = [outer.results.output(wire.source, wire.source_port) for wire in wires]
        self._total = sum(each.kept for each in outputs if each)
        if self._total:  # none may arrive for a moment, in the middle of an edit
            self.number.setMaximum(self._total)
        self.earlier.setEnabled(self.number.value() > 1)
        self.later.setEnabled(self.number.value() < self._total)
        outer.results.request_incoming(id, self.number.value() - 1, self._take)

    def _take(self, handed: Handed) -> None:
        items = handed.items
        if not self.outer:
            return
        if self._chooser.isHidden():
            self.about.setText(f"Previewed on the {counted(len(items), 'item')} that the node gets")
        elif items:
            self.about.setText(f"of {self._total:,}:  {headline(items[0])}")
        else:
            self.about.setText("No item arrives")
        if self._given != (given := repr(handed)):
            self._given = given
            self._inner.results.set_incoming(handed)
