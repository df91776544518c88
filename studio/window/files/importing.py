"""Opens another tool's file as a new flow, and says what did not come over as it was."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QInputDialog, QListWidget, QListWidgetItem, QPushButton, QWidget

from pipeloom.importing import Imported, import_file
from pipeloom.importing.original import SeveralStarts
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.document.layout.places import placed
from pipeloom.studio.look.widgets import column, label, row
from pipeloom.studio.window.workspace import Workspace

MOST_HEIGHT = 170


def imported_from(path: Path, parent: QWidget) -> Imported | None:
    """None if the user cancels. Paths become absolute, since the flow has no folder yet."""
    nowhere = Path(path.absolute().anchor)
    try:
        return import_file(path, nowhere)
    except SeveralStarts as error:
        start, chosen = QInputDialog.getItem(parent, "Pipeloom", "Which task comes first?", error.tasks, editable=False)
        return import_file(path, nowhere, start) if chosen else None


def document_of(imported: Imported) -> FlowDocument:
    """Unsaved, and as little trusted as pasted nodes are."""
    document = FlowDocument()
    document.trust.distrust(imported.flow.nodes)
    document.edit("Import", placed(replace(imported.flow, path=None, id=document.flow.id), {}))
    document.history.clear()
    document.history.resetClean()
    return document


class ImportReport(QFrame):
    """A strip above the canvas. A click on a line of its details goes to the node."""

    def __init__(self, imported: Imported, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self.setProperty("kind", "banner")
        self.message = label(_summary(imported), wrap=True)
        self.message.setIndent(4)
        self.lines = QListWidget(self, wordWrap=True)
        self.lines.setAccessibleName("What the import changed")
        self.lines.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.lines.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.lines.hide()
        document = workspace.document
        for problem in imported.report:
            id = problem.node.partition("/")[0]
            name = f"{document.name_of(id)}: " if id in document.flow.nodes else ""
            line = QListWidgetItem(f"{'•' if problem.severity == 'note' else '⚠'}  {name}{problem.message}", self.lines)
            line.setData(Qt.ItemDataRole.UserRole, id)
        self.lines.itemClicked.connect(self._go_to)
        self.lines.itemActivated.connect(self._go_to)
        self.details, self.dismiss = QPushButton("Details", self), QPushButton("OK", self)
        self.details.setCheckable(True)
        self.details.setVisible(bool(imported.report))
        self.details.toggled.connect(self._unfold)
        self.dismiss.clicked.connect(self.hide)
        heading = row(self.message, self.details, self.dismiss)
        heading.setStretch(0, 1)
        self.setLayout(column(heading, self.lines, margin=8))
        workspace.add_strip(self, above=True)

    def _unfold(self, shown: bool) -> None:
        lines = self.lines
        lines.setVisible(shown)
        lines.resize(self.width() - 16, MOST_HEIGHT)
        lines.doItemsLayout()
        lines.setFixedHeight(min(lines.visualItemRect(lines.item(lines.count() - 1)).bottom() + 8, MOST_HEIGHT))

    def _go_to(self, line: QListWidgetItem) -> None:
        if (id := line.data(Qt.ItemDataRole.UserRole)) in self._workspace.document.flow.nodes:
            self._workspace.go_to(id)


def _summary(imported: Imported) -> str:
    notes = sum(problem.severity == "note" for problem in imported.report)
    lacking = len(imported.report) - notes
    sentences = [f"Imported from {imported.format}, and not saved yet."]
    if lacking:
        sentences.append("One thing needs your hand." if lacking == 1 else f"{lacking} things need your hand.")
    if notes:
        sentences.append("There is one note." if notes == 1 else f"There are {notes} notes.")
    return " ".join(sentences)
