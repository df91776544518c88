"""The panel below the canvas: a flow's past runs, and what it remembers between them."""

from contextlib import closing

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QStackedWidget, QTabBar, QTreeWidget, QTreeWidgetItem, QWidget

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.services.store import Store
from pipeloom.engine.state.history import PastRun
from pipeloom.engine.state.inputs import with_defaults
from pipeloom.engine.state.state import Memory
from pipeloom.service.memories import WORDS, forget, shared_sets
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.look.theme import theme
from pipeloom.studio.look.widgets import Answer, button, column, label, message_box, row, tooltip
from pipeloom.studio.preview.results import Results

REFRESH_MS = 3000
HEIGHT = 230
OUTCOME_ROLES = {"failed": "error", "killed": "error", "partial": "warning", "stopped": "muted"}
EMPTY = ("No runs yet. Previews are not counted.", "The flow remembers no items.")


class RunsPanel(QFrame):
    def __init__(self, results: Results, parent: QWidget) -> None:
        super().__init__(parent)
        self.setProperty("kind", "bar")
        self.setFixedHeight(HEIGHT)
        self._document = results.document
        self._past: list[PastRun] = []
        self._memories: list[Memory] = []
        self.sides = QTabBar(drawBase=False, expanding=False)
        self.sides.setProperty("kind", "sides")
        self.runs = _table("Past runs", "Started", "Outcome", "Items", "Took", "Problems and notes")
        self.state = _table("State", "Node", "Remembers", "Count", "For")
        self._pages = QStackedWidget()
        for table in (self.runs, self.state):
            self.sides.addTab(table.accessibleName())
            self._pages.addWidget(table)
        self.note = label(kind="muted", wrap=True)
        self.reset = button("eraser", "Forget…", self._ask_to_forget, "link")
        top = row(self.sides, self.note, self.reset, button("x", "Close the panel", self.hide), margin=4, spacing=10)
        top.setStretchFactor(self.note, 1)
        self.setLayout(column(top, self._pages, spacing=0))
        self.sides.currentChanged.connect(self.refresh)
        results.run_changed.connect(self.refresh)
        self.clock = clock = QTimer(self, interval=REFRESH_MS)  # runs also come from outside the studio
        clock.timeout.connect(self.refresh)
        clock.start()
        self.hide()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        side = self.sides.currentIndex()
        self._pages.setCurrentIndex(side)
        try:
            with closing(Store()) as store:
                (self._list_state if side else self._list_runs)(store)
        except PipeloomError as error:
            self.note.setText(str(error))
        else:
            self.note.setText("" if (self.state if side else self.runs).topLevelItemCount() else EMPTY[side])
        self.reset.setVisible(bool(side and self.state.topLevelItemCount()))

    def _list_runs(self, store: Store) -> None:
        past = store.history(self._document.flow)
        if past != self._past:
            self._past = past
            _fill(self.runs, [_run_row(run, self._document) for run in past])

    def _list_state(self, store: Store) -> None:
        flow = self._document.flow
        state = store.state_of(flow, with_defaults(self._document.plan.inputs, {}))
        memories = list(state.memories(shared_sets(self._document.plan)))
        if memories != self._memories:
            self._memories = memories
            _fill(self.state, [self._state_row(each, state.inputs) for each in memories if each.kind in WORDS])

    def _state_row(self, memory: Memory, default_inputs: str) -> QTreeWidgetItem:
        node = memory.node.partition("/")[0]
        name = self._document.name_of(node) if node in self._document.flow.nodes else f"{node} (removed)"
        scope = "The default inputs" if memory.inputs == default_inputs else "Other inputs"
        scope = f'All flows that share "{memory.shared_as}"' if memory.shared_as else scope
        made = QTreeWidgetItem([name, WORDS[memory.kind].capitalize(), f"{memory.entries:,}", scope])
        made.setData(0, Qt.ItemDataRole.UserRole, node)
        return made

    def _ask_to_forget(self) -> None:
        """The selected node's state; with no selection, all but the sets that other flows share."""
        rows = self.state.selectedItems()
        node = rows[0].data(0, Qt.ItemDataRole.UserRole) if rows else None
        chosen = [each for each in self._memories if each.is_of(node) and (node or not each.shared_as)]
        whose = rows[0].text(0) if rows else "the flow"
        detail = "The next run is then a first run, and may send items again."
        if any(each.shared_as for each in chosen):
            detail += " Other flows that share it forget it too."
        box = message_box(self, f"Forget what {whose} remembers?", detail, Answer.Yes | Answer.Cancel)
        box.button(Answer.Yes).clicked.connect(lambda: self._forget(chosen))
        box.open()

    def _forget(self, memories: list[Memory]) -> None:
        try:
            with closing(Store()) as store:
                forget(store.tables, memories)
        except PipeloomError as error:
            self.note.setText(str(error))
        else:
            self.refresh()
            self._document.recheck()  # the preview has new items again


def _table(name: str, *headings: str) -> QTreeWidget:
    table = QTreeWidget(uniformRowHeights=True, indentation=12)
    table.setAccessibleName(name)
    table.setHeaderLabels(headings)
    return table


def _fill(table: QTreeWidget, rows: list[QTreeWidgetItem]) -> None:
    table.clear()
    table.addTopLevelItems(rows)
    for index in range(table.columnCount() - 1):
        table.resizeColumnToContents(index)
        table.setColumnWidth(index, table.columnWidth(index) + 12)


def _run_row(run: PastRun, document: FlowDocument) -> QTreeWidgetItem:
    started = run.started.astimezone()
    took = f"{(run.ended - run.started).total_seconds():.1f} s" if run.ended else ""
    problems = [document.wording_of(each) for each in run.problems]
    first = " ".join("".join(problems[:1]).split())
    made = QTreeWidgetItem(
        [f"{started.day} {started:%b %H:%M:%S}", run.outcome.capitalize(), f"{run.items:,}", took, first]
    )
    made.setToolTip(4, tooltip("\n".join(problems)))
    if role := OUTCOME_ROLES.get(run.outcome):
        made.setForeground(1, theme[role])
    return made
