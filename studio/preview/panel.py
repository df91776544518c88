"""The preview panel: the items of the selected node, in the view that suits them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFrame, QSizePolicy, QStackedWidget, QWidget

from pipeloom.engine.checking.step import NO_INPUT
from pipeloom.engine.flow.model import MAIN
from pipeloom.studio.document.document import Document
from pipeloom.studio.look.widgets import button, column, counted, gravest_first, label, row, sentence
from pipeloom.studio.preview.feed_cards import FeedCards
from pipeloom.studio.preview.messages import Slice
from pipeloom.studio.preview.model import ItemModel
from pipeloom.studio.preview.results import Results
from pipeloom.studio.preview.tables import Table, Tree

VIEWS: dict[str, tuple[str, Callable[[ItemModel], QWidget]]] = {
    "Cards": ("layout-list", FeedCards),
    "Table": ("table", Table),
    "Tree": ("list-tree", Tree),
}


class PreviewPanel(QWidget):
    def __init__(self, document: Document, results: Results) -> None:
        super().__init__()
        self._document, self._results = document, results
        self._chosen_view = ""
        self._node: str | None = None
        self.items = ItemModel(results)
        self.heading, self.count = label(kind="heading"), label(kind="muted")
        self.count.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.heading.setMaximumWidth(170)
        self.notice = label(kind="notice", wrap=True)
        self.empty = label(kind="muted", wrap=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.empty.setMargin(24)
        self.ports = QComboBox(accessibleName="Output", sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.ports.activated.connect(self._refresh)
        self.views = {name: make(self.items) for name, (_, make) in VIEWS.items()}
        self.switches = {name: button(icon, name, partial(self._choose, name)) for name, (icon, _) in VIEWS.items()}
        self._stack = QStackedWidget()
        self._stack.addWidget(self.empty)
        for name, view in self.views.items():
            view.setAccessibleName(f"Items as {name.lower()}")
            self._stack.addWidget(view)
            self.switches[name].setCheckable(True)
        bar = row(self.heading, self.count, self.ports, row(*self.switches.values(), spacing=0), spacing=8)
        bar.setStretch(1, 1)
        bar.setContentsMargins(14, 5, 10, 5)
        top = QFrame()
        top.setProperty("kind", "bar")
        top.setLayout(bar)
        self.setLayout(column(top, self.notice, self._stack, spacing=0))
        self.items.modelReset.connect(self._show_view)
        document.selection_changed.connect(self._refresh)
        results.changed.connect(self._refresh)
        self._refresh()

    def _subject(self) -> str | None:
        """With no node selected: a selected wire's source, else the flow's result or the last node that runs."""
        document = self._document
        wired = next((wire.source for wire in document.selected_wires), None)
        last = next((step.id for step in reversed(document.plan.to_run())), None)
        return next(
            (id for id in (document.current, wired, document.plan.result, last) if id in document.flow.nodes), None
        )

    def _refresh(self) -> None:
        results, node = self._results, self._subject()
        self._offer_ports(node)
        port: str = self.ports.currentData() or MAIN
        self.heading.setText(self._document.name_of(node) if node else "Preview")
        output = results.output(node, port) if node else None
        notice, count = "", ""
        if node and output:
            count = counted(output.total, "item") + " in the last run" * results.is_of_run
            self.empty.setText("No items come out here.")
            if node in results.report.cut_off:
                notice = "Partial: the preview read only the start of a source. Run reads all of it."
            elif output.kept < output.total:
                notice = f"Showing the first {output.kept:,}."
        else:
            self.empty.setText(self._why_nothing(node))
            feeds = (wire for wire in self._document.flow.wires if (wire.target, wire.target_port) == (node, MAIN))
            # While a node is being set up, what reaches it is the best guide to its fields.
            if (wire := next(feeds, None)) and (output := results.output(wire.source, wire.source_port)):
                notice = f"{self.empty.text()} Meanwhile, these are the items that come in."
                node, port = wire.source, wire.source_port
        self.count.setText("working…" if results.report.state == "running" else count)
        self.notice.setText(notice)
        self.notice.setVisible(bool(notice))
        self.items.show(Slice(node, "out", port) if node and output else None)

    def _offer_ports(self, node: str | None) -> None:
        step = self._document.plan.steps.get(node or "")
        ports = step.type.output_ports(step.node.settings) if step else ()
        if node != self._node or ports != tuple(map(self.ports.itemData, range(self.ports.count()))):
            self._node = node
            self.ports.clear()
            for port in ports:
                self.ports.addItem(port or "items", port)
        self.ports.setVisible(len(ports) > 1)

    def _why_nothing(self, node: str | None) -> str:
        document, results = self._document, self._results
        if document.awaited:
            return "The preview is paused until you trust this flow."
        if node is None:
            return "Select a node to see its items."
        if document.flow.nodes[node].disabled:
            return "This node is disabled."
        upstream = document.plan.upstream(node)
        for id in (*(id for id in document.flow.nodes if id in upstream), ""):
            problems = gravest_first(results.problems(id))
            is_stuck = id in document.plan.blocked or (id == "" and results.report.state == "failed")
            if problems and (is_stuck or (id and problems[0].severity == "error")):
                if id == node and problems[0].message == NO_INPUT:
                    return "Wire a node into this one to see its items."
                if id and id != node:
                    return f"Waiting for {document.name_of(id)}, which has a problem."
                return sentence(problems[0]) + "." * (not problems[0].message.endswith(("?", ".")))
        return "Nothing ran here." if results.is_fresh else "Working…"

    def _choose(self, name: str) -> None:
        self._chosen_view = name
        self._show_view()

    def _show_view(self) -> None:
        name = self._chosen_view or ("Cards" if self.items.is_feed or not self.items.fields else "Table")
        for each, switch in self.switches.items():
            switch.setChecked(each == name)
        self._stack.setCurrentWidget(self.views[name] if self.items.rowCount() else self.empty)
