"""Shows an export, and writes it to a folder."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFileDialog, QLineEdit, QPlainTextEdit, QWidget

from pipeloom.engine.errors import PipeloomError, Problem, explain
from pipeloom.exporting.exported import Package, Terms, slug_of
from pipeloom.exporting.targets import RUN_THE_FILE, export, in_the_way, write_export
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.look.problems import show_problems
from pipeloom.studio.look.theme import code_font
from pipeloom.studio.look.widgets import button, column, counted, label, row

TITLES = {
    "python": "Python script",
    "cron": "Cron line",
    "systemd": "systemd service and timer",
    "github": "GitHub Actions workflow",
    "docker": "Dockerfile",
}
PAUSE_MS = 250
Answer = QDialogButtonBox.StandardButton


class ExportDialog(QDialog):
    def __init__(self, document: FlowDocument, save: Callable[[], bool], parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Export")
        self._document, self._save = document, save
        self._replaceable: list[str] = []
        """The files that the user has been told will be replaced."""
        self.target = QComboBox()
        self.target.setAccessibleName("Export as")
        for name, title in TITLES.items():
            self.target.addItem(title, name)
        self._start = document.path.parent if document.path else Path.home()
        self.folder = QLineEdit(str(self._start / f"{slug_of(document.flow)}-export"))
        self.folder.setAccessibleName("Folder")
        self.text = QPlainTextEdit(readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap, tabChangesFocus=True)
        self.text.setAccessibleName("The main file")
        self.text.setFont(code_font())
        self.files, self.problem = label(kind="heading", wrap=True), label(wrap=True)
        self.notes = label(kind="muted box", wrap=True)
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        buttons = QDialogButtonBox(Answer.Ok | Answer.Close)
        self.write = buttons.button(Answer.Ok)
        self.write.setProperty("kind", "primary")
        self._close = buttons.button(Answer.Close)
        browse = button("folder-open", "Choose a folder", self._browse)
        choices = row(self.target, label("into", "muted"), self.folder, browse)
        self.setLayout(column(choices, self.files, self.text, self.notes, self.problem, buttons, spacing=8, margin=16))
        self.resize(760, 600)
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._show)
        self.folder.textChanged.connect(lambda: self._pause.start())
        self.target.currentIndexChanged.connect(self._show)
        buttons.accepted.connect(self._write)
        buttons.rejected.connect(self.reject)
        self._show()

    @property
    def _must_save(self) -> bool:
        return self.target.currentData() in RUN_THE_FILE and (self._document.is_modified or not self._document.path)

    def _browse(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(self, "Export into", str(self._start)):
            self.folder.setText(chosen)

    def _show(self) -> Package | None:
        self._pause.stop()
        made, problems, self._replaceable = None, [], []
        try:
            if self._must_save:
                problems = [Problem("a schedule runs the flow's file, so the flow is saved first", severity="note")]
            else:
                made = self._make()
                self._replaceable = in_the_way(made)
        except (PipeloomError, OSError) as error:
            made, problems = None, [Problem(explain(error))]
        if self._replaceable:
            problems = [Problem(f"this replaces {', '.join(self._replaceable)}", severity="warning")]
        main, *others = made.files if made else [Path()]
        self.text.setPlainText(made.files[main].decode(errors="replace") if made else "")
        self.files.setText(f"{main.name} and {counted(len(others), 'more file')}" if others else main.name)
        self.notes.setText("\n".join(made.notes) if made else "")
        self.notes.setVisible(bool(self.notes.text()))
        show_problems(self.problem, problems, boxed=True)
        self.write.setText("Save" if self._must_save else "Replace" if self._replaceable else "Export")
        self.write.setEnabled(bool(made) or self._must_save)
        return made

    def _make(self) -> Package:
        document, target = self._document, self.target.currentData()
        if not self.folder.text().strip():
            raise PipeloomError("choose a folder")
        # Cron and systemd ask the file's lasting trust, which saving has recorded.
        trusted = target not in RUN_THE_FILE and not document.awaited and document.trust.covers(document.flow)
        folder = self._start / Path(self.folder.text().strip()).expanduser()
        return export(document.flow, target, Terms(folder, trusted, is_folder=True))

    def _write(self) -> None:
        if self._must_save:
            self._save()
            self._show()
            return
        told = set(self._replaceable)
        if not (made := self._show()) or not told.issuperset(self._replaceable):
            return
        try:
            write_export(made, replace=True)
        except (PipeloomError, OSError) as error:
            show_problems(self.problem, [Problem(explain(error))], boxed=True)
            return
        done = Problem(f"wrote {counted(len(made.files), 'file')} to {self.folder.text()}", severity="note")
        show_problems(self.problem, [done], boxed=True)
        self.write.setText("Export")
        self._close.setFocus()
