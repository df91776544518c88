"""New, open, save and the recent files, with the questions that they ask."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QFileDialog, QMenu, QMessageBox

from pipeloom.engine.errors import PipeloomError, explain
from pipeloom.engine.flow.file import SUFFIX
from pipeloom.engine.services.home import state_folder
from pipeloom.examples import examples
from pipeloom.studio.document.document import Document
from pipeloom.studio.look.widgets import menu_text

if TYPE_CHECKING:
    from pipeloom.studio.window.window import Window

Answer = QMessageBox.StandardButton
FLOWS = f"Flows (*{SUFFIX});;All files (*)"
RECENT_KEPT = 10


def preferences() -> QSettings:
    return QSettings(str(state_folder() / "studio.ini"), QSettings.Format.IniFormat)


def recent_files() -> list[Path]:
    with suppress(ValueError, TypeError):
        return [path for path in map(Path, json.loads(str(preferences().value("recent")))) if path.is_file()]
    return []


def remember(path: Path) -> None:
    paths = list(dict.fromkeys([path, *recent_files()]))[:RECENT_KEPT]
    preferences().setValue("recent", json.dumps(list(map(str, paths))))


class Files:
    def __init__(self, window: Window) -> None:
        self._window = window

    def new(self) -> None:
        if self.may_close():
            self._window.show_document(Document())

    def choose_and_open(self) -> None:
        if chosen := QFileDialog.getOpenFileName(self._window, "Open a flow", str(self._folder()), FLOWS)[0]:
            self.open(Path(chosen))

    def open(self, path: Path) -> None:
        if not self.may_close():
            return
        try:
            document = Document.open(path)
        except PipeloomError as error:
            self._window.tell(f"{path.name} could not be opened.", explain(error))
            return
        self._window.show_document(document)
        if document.path:
            remember(document.path)

    def save(self) -> bool:
        path = self._window.document.path
        return self._save_to(path) if path else self.save_as()

    def save_as(self) -> bool:
        flow = self._window.document.flow
        name = (
            flow.path.name if flow.path else (re.sub(r"\W+", "-", flow.name.lower()).strip("-") or "untitled") + SUFFIX
        )
        dialog = QFileDialog(self._window, "Save the flow", str(self._folder() / name), FLOWS)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(SUFFIX)
        chosen = dialog.selectedFiles() if dialog.exec() else []
        dialog.deleteLater()
        return bool(chosen) and self._save_to(Path(chosen[0]))

    def may_close(self) -> bool:
        """Ask about a run that is going on, and about unsaved work."""
        window = self._window
        if window.workspace.results.run.is_busy:
            answer = self._ask("Stop the run?", "Its unfinished files will not be written.", Answer.Yes | Answer.Cancel)
            if answer != Answer.Yes:
                return False
        if not window.document.is_modified:
            return True
        answers = Answer.Save | Answer.Discard | Answer.Cancel
        answer = self._ask(f"Save the changes to {window.document.title}?", "Otherwise they will be lost.", answers)
        return self.save() if answer == Answer.Save else answer == Answer.Discard

    def list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in recent_files():
            menu.addAction(menu_text(f"{path.name}  —  {path.parent}"), partial(self.open, path))
        if menu.isEmpty():
            menu.addAction("No recent files").setEnabled(False)

    def list_examples(self, menu: QMenu) -> None:
        menu.clear()
        for name, path in examples().items():
            menu.addAction(name, partial(self.open, path))

    def _ask(self, question: str, detail: str, answers: Answer) -> int:
        box = QMessageBox(QMessageBox.Icon.Question, "Pipeloom", f"{question}\n\n{detail}", answers, self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setDefaultButton(Answer.Save)
        answer = box.exec()
        box.deleteLater()
        return answer

    def _folder(self) -> Path:
        known = self._window.document.path or next(iter(recent_files()), None)
        return known.parent if known else Path.home()

    def _save_to(self, path: Path) -> bool:
        try:
            self._window.document.save(path)
        except (PipeloomError, OSError) as error:
            self._window.tell(f"{path.name} could not be saved.", explain(error))
            return False
        remember(path.absolute())
        self._window.say(f"Saved {path}")
        return True
