"""Every problem and note of the flow in one list. Choosing one goes to its setting."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from pipeloom.engine.errors import Problem
from pipeloom.studio.look.icons import icon
from pipeloom.studio.look.problems import SIGNS, gravest_first, role_of
from pipeloom.studio.preview.results import Results

MOST_LISTED = 100


class ProblemList(QListWidget):
    def __init__(self, results: Results) -> None:
        super().__init__(wordWrap=True, iconSize=QSize(16, 16))
        self._results = results
        self._listed: list[Problem] = []
        self.setAccessibleName("Problems")
        self.setProperty("kind", "problems")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(self._go)
        self.itemActivated.connect(self._go)

    def refresh(self) -> tuple[int, int]:
        """Gives how many problems there are, and how many notes."""
        document = self._results.document
        found = (each for id in ("", *document.flow.nodes) for each in self._results.problems(id))
        problems = gravest_first(each for each in found if not each.routine and document.flow.nodes)
        if problems[:MOST_LISTED] != self._listed:
            self._listed = problems[:MOST_LISTED]
            self.clear()
            for problem in self._listed:
                text, role = document.wording_of(problem), role_of(problem)
                QListWidgetItem(icon("pencil" if problem.unfinished else SIGNS[role], role), text, self)
        notes = sum(each.severity == "note" for each in problems)
        return len(problems) - notes, notes

    def _go(self, entry: QListWidgetItem) -> None:
        problem = self._listed[self.row(entry)]
        id, _, inner = problem.node.partition("/")
        if id:
            self._results.document.select([id])
            self._results.setting_wanted.emit(id, "" if inner else problem.setting)
