"""The tabs for the sides of a node: what came in, went out, was dropped and was changed."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QTabBar

from pipeloom.engine.flow.model import MAIN
from pipeloom.studio.look.widgets import menu_text
from pipeloom.studio.preview.child import listing
from pipeloom.studio.preview.messages import Side, Slice
from pipeloom.studio.preview.results import Results

HELP = {
    "in": "The items that come into the node",
    "out": "The items that leave the node",
    "dropped": "The items that the node dropped, and why",
    "changed": "What the node changed",
}


class Sides(QTabBar):
    chosen = Signal()

    def __init__(self, results: Results) -> None:
        super().__init__(drawBase=False, expanding=False, elideMode=Qt.TextElideMode.ElideNone)
        self._results = results
        self.slice = Slice("")
        self.has_input = False
        self._slices: list[Slice] = []
        self._counts: dict[str, int] = {}
        self._asked: tuple[str, object] = "", None
        self.setProperty("kind", "sides")
        self.setAccessibleName("Which items")
        self.currentChanged.connect(self._choose)
        self.tabBarClicked.connect(self._choose)

    def offer(self, node: str) -> None:
        results, document = self._results, self._results.document
        if node != self.slice.node:
            self.slice = Slice(node)
        if node != self._asked[0]:
            self._counts, self._asked = {}, (node, None)
        if node and results.is_fresh and self._asked[1] is not results.report and not document.awaited:
            self._asked = node, results.report
            take = partial(self._take, node)
            results.ask(listing.counts, node, then=take, failed=lambda _: results.is_fresh and take({}))
        self._fill()

    def _take(self, node: str, counts: dict[str, int]) -> None:
        if node == self.slice.node:
            self._counts = counts
            self._fill()

    def _fill(self) -> None:
        results, node = self._results, self.slice.node
        plan, tabs = results.document.plan, dict[Slice, tuple[str, int | None]]()
        step = plan.steps.get(node)
        counts = [results.wire_count(wire) for wire in step.feeds.get(MAIN, ())] if step else []
        self.has_input = any(count is not None for count in counts) or bool(step and step.takes_outer_items)
        if self.has_input:
            tabs[Slice(node, "in")] = "In", sum(filter(None, counts)) if counts else len(results.handed.items)
        wired = {wire.source_port for wire in plan.flow.wires if wire.source == node}
        for port in step.type.output_ports(step.node.settings) if step else (MAIN,):
            output = results.output(node, port)
            # What leaves by a side output with no wire is listed as dropped.
            if port in (MAIN, self.slice.port) or port in wired:
                tabs[Slice(node, "out", port)] = port.capitalize() or "Out", output.total if output else None
        sides: tuple[Side, ...] = ("dropped", "changed")
        for side in sides:
            if self._counts.get(side) or self.slice.side == side:
                tabs[Slice(node, side)] = side.capitalize(), self._counts.get(side) if results.keeps_all(node) else None
        self._show(tabs)

    def _show(self, tabs: dict[Slice, tuple[str, int | None]]) -> None:
        self._slices = list(tabs)
        if self.slice not in tabs:
            self.slice = Slice(self.slice.node)
        self.blockSignals(True)
        while self.count() < len(tabs):
            self.addTab("")
        while self.count() > len(tabs):
            self.removeTab(0)
        for index, (slice, (name, count)) in enumerate(tabs.items()):
            self.setTabText(index, menu_text(name if count is None else f"{name} {count:,}"))
            self.setTabToolTip(index, HELP[slice.side])
        self.setCurrentIndex(self._slices.index(self.slice))
        self.blockSignals(False)

    def _choose(self, index: int) -> None:
        if index >= 0:
            self.slice = self._slices[index]
            self.chosen.emit()
