"""The preview panel: the items on each side of the selected node, and the flow's problems."""

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QSizePolicy, QWidget

from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.fields import shorten
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.document.settings import labelled
from pipeloom.studio.look.icons import icon
from pipeloom.studio.look.problems import gravest_first, sentence, show_problems
from pipeloom.studio.look.widgets import aside, button, column, counted, holding, label, row, tooltip
from pipeloom.studio.preview.following import FollowBar
from pipeloom.studio.preview.messages import Slice
from pipeloom.studio.preview.problem_list import ProblemList
from pipeloom.studio.preview.results import PAUSED, Results
from pipeloom.studio.preview.sides import Sides
from pipeloom.studio.preview.views.model import ItemModel
from pipeloom.studio.preview.views.stack import ItemViews

NONE = {
    "in": "No items come in.",
    "out": "No items come out here.",
    "dropped": "No item is dropped.",
    "changed": "No item is changed.",
}


def _duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "< 1 ms"


class PreviewPanel(QWidget):
    def __init__(self, document: FlowDocument, results: Results) -> None:
        super().__init__()
        self._document, self._results = document, results
        self.items = ItemModel(results)
        self.stack = ItemViews(self.items)
        self.views, self.switches, self.empty = self.stack.views, self.stack.switches, self.stack.empty
        self.heading, self.time = label(kind="heading"), aside()
        self.heading.setMaximumWidth(150)
        self.time.setToolTip(tooltip("The node's own time, without waiting for its inputs"))
        self.sides, self.following, self.problems = Sides(results), FollowBar(results), ProblemList(results)
        self.notice = label(kind="notice", wrap=True)
        self.notes = label(wrap=True)
        self.notes.setContentsMargins(14, 6, 10, 6)
        self.search = QLineEdit(placeholderText="Search these items", clearButtonEnabled=True, accessibleName="Search")
        self.search.installEventFilter(self)
        self.anywhere = button("route", "Find in the whole flow", self._find_anywhere, "link")
        self.anywhere.setToolTip(tooltip("Follow the item that has this text, wherever it is (Enter)"))
        self.finder = button("search", "Search", lambda: self._open_search(self.finder.isChecked()))
        self.refresher = button("refresh-cw", "Refresh: read the sources again", results.refresh)
        self.more = button("ellipsis-vertical", "Follow, copy or save", self._show_menu)
        self.problem_switch = button("triangle-alert", "Problems", self._refresh)
        self.step = button("play", "Run this step", lambda: results.step_wanted.emit(self.sides.slice.node), "link")
        self.step.setToolTip(tooltip("Really do what this node does, and nothing else that has effects"))
        self.would = label(kind="muted", wrap=True)
        self._searching = holding(row(self.search, self.anywhere, margin=6))
        self._effect = holding(row(self.would, self.step))
        self._lay_out()
        for switch in self.switches.values():
            switch.clicked.connect(self._show_items)
        self.sides.chosen.connect(self._show_items)
        self.search.textChanged.connect(self._show_items)
        self.search.returnPressed.connect(self._find_anywhere)
        self.following.end_wanted.connect(self._go_to)
        self.stack.menu.follow_wanted.connect(self.following.follow)
        self.stack.menu.said.connect(self._say)
        document.selection_changed.connect(self._refresh)
        results.changed.connect(self._refresh)
        self._refresh()

    def find_item(self) -> None:
        self._open_search(True)

    def show_problems(self) -> None:
        self.problem_switch.setChecked(True)
        self._refresh()
        if self.problems.count():
            self.problems.setCurrentRow(0)
            self.problems.setFocus()
        else:
            self._say("The flow has no problems.")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() == Qt.Key.Key_Escape:
            self._open_search(False)
            self.following.end()
            return True
        return False

    def _lay_out(self) -> None:
        upper = row(self.heading, self.time, row(*self.switches.values(), spacing=0), self.more, spacing=8)
        upper.setStretch(1, 1)
        upper.setContentsMargins(14, 5, 8, 0)
        lower = row(self.sides, None, self.problem_switch, self.finder, self.refresher, spacing=0)
        lower.setContentsMargins(6, 0, 8, 1)
        top = QFrame()
        top.setProperty("kind", "bar")
        top.setLayout(column(upper, lower, spacing=0))
        self._effect.setContentsMargins(14, 4, 10, 4)
        self.would.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self._searching.hide()
        self.finder.setCheckable(True)
        self.problem_switch.setCheckable(True)
        self.problem_switch.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        parts = (top, self._searching, self.following, self.notice, self._effect, self.notes, self.stack, self.problems)
        self.setLayout(layout := column(*parts, spacing=0))
        layout.setStretchFactor(self.stack, 1)
        layout.setStretchFactor(self.problems, 1)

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
        self.sides.offer(node or "")
        self.heading.setText(self._document.name_of(node) if node else "Preview")
        stats = results.report.stats.get(node or "") if node and results.output(node) else None
        time = _duration(stats.seconds) if stats else ""
        if time and results.is_of_run:
            time += " in the last run"
        self.time.setText("working…" if results.report.state == "running" else time)
        slice, notice = self._shown(node)
        self.items.show(slice._replace(search=self.search.text()) if slice else None)
        self._say(notice)
        self._offer_step(node)
        self._offer_problems()
        self._show_notes(node)

    def _shown(self, node: str | None) -> tuple[Slice | None, str]:
        """Which items to show, and what to say above them."""
        results, slice, search = self._results, self.sides.slice, self.search.text()
        self.empty.setText(f"No item here has {shorten(search)}." if search.strip() else NONE[slice.side])
        if node and (results.output(node, slice.port) or slice.side != "out"):
            if node in results.report.cut_off:
                return slice, "Partial: the preview read only the first items. Run reads all that are needed."
            return slice, "" if results.keeps_all(node) else "Only the first items of each node can be looked at."
        self.empty.setText(why := self._why_nothing(node))
        if self.sides.has_input:  # while a node is being set up, what reaches it is the best guide to its fields
            return slice._replace(side="in", port=""), f"{why} Meanwhile, these are the items that come in."
        return None, ""

    def _show_notes(self, node: str | None) -> None:
        """Not in the inspector, where one that comes up would push away the box that is being typed in."""
        problems = self._results.problems(node) if node and not self.problem_switch.isChecked() else []
        notes = (each for each in problems if each.severity == "note" and not each.routine)
        show_problems(self.notes, (labelled(self._document.flow, each) for each in notes), boxed=False)

    def _offer_step(self, node: str | None) -> None:
        results, document = self._results, self._document
        step = document.plan.steps.get(node or "")
        can_act = bool(step and step.may & May.EFFECTS and results.output(step.id) and not document.takes_items)
        self._effect.setVisible(can_act)
        self.step.setEnabled(not results.run.is_busy)
        if results.is_of_run:
            self.would.setText("The items are those of the last run.")
        else:
            would = [sentence(each)[:200] for each in results.problems(node or "") if each.routine]
            self.would.setText("\n".join(["The preview does not do this step.", *would[:1]]))

    def _offer_problems(self) -> None:
        problems, notes = self.problems.refresh()
        count, switch = problems or notes, self.problem_switch
        amounts = {"problem": problems, "note": notes}
        words = " and ".join(counted(amount, noun) for noun, amount in amounts.items() if amount)
        switch.setVisible(bool(count))
        switch.setChecked(switch.isChecked() and bool(count))
        switch.setText(f"{count:,} ")
        switch.setAccessibleName(words)
        switch.setToolTip(tooltip(f"List the flow's {words}"))
        switch.setIcon(self.problems.item(0).icon() if count else icon("triangle-alert"))
        self.problems.setVisible(switch.isChecked())
        self.stack.setVisible(not switch.isChecked())
        if switch.isChecked():
            self._say("")

    def _why_nothing(self, node: str | None) -> str:
        document, results = self._document, self._results
        if document.awaited:
            return PAUSED
        if node is None:
            return "Select a node to see its items."
        if document.flow.nodes[node].disabled:
            return "This node is disabled."
        upstream = document.plan.upstream(node)
        for id in (*(id for id in document.flow.nodes if id in upstream), ""):
            problems = gravest_first(results.problems(id))
            is_stuck = id in document.plan.blocked or (id == "" and results.report.state == "failed")
            if problems and (is_stuck or (id and problems[0].severity == "error")):
                why = sentence(labelled(document.flow, problems[0]))[:400]
                why += "" if why.endswith(("?", ".")) else "."
                return f"Waiting for {document.name_of(id)}. {why}" if id not in ("", node) else why
        return "Nothing ran here." if results.is_fresh else "Working…"

    def _say(self, text: str) -> None:
        self.notice.setText(text)
        self.notice.setVisible(bool(text))

    def _show_items(self) -> None:
        self.problem_switch.setChecked(False)
        self._refresh()

    def _show_menu(self) -> None:
        self.stack.show_menu(self.more.mapToGlobal(QPoint(0, self.more.height())))

    def _open_search(self, is_open: bool) -> None:
        self.finder.setChecked(is_open)
        self._searching.setVisible(is_open)
        if is_open:
            self.search.setFocus()
            self.search.selectAll()
        else:
            self.stack.currentWidget().setFocus()
            self.search.clear()

    def _find_anywhere(self) -> None:
        self.following.search(self.search.text())

    def _go_to(self, slice: Slice) -> None:
        self._document.select([slice.node])
        self.sides.slice = slice
        self._show_items()
