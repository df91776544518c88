"""Opening, saving and closing flows, with the questions that they ask."""

from __future__ import annotations

import json
import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFileDialog, QMenu

from pipeloom.engine.errors import PipeloomError, explain
from pipeloom.engine.flow.file import SUFFIX
from pipeloom.examples import examples
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.document.inline import BLANK, InlineDocument
from pipeloom.studio.document.settings import set_setting
from pipeloom.studio.look.widgets import Answer, menu_text, message_box
from pipeloom.studio.window.files.recovery import recovered
from pipeloom.studio.window.preferences import preferences, recent_files, remember
from pipeloom.studio.window.workspace import Workspace

if TYPE_CHECKING:
    from pipeloom.studio.window.window import Window

FLOWS = f"Flows (*{SUFFIX});;All files (*)"
OPENED = f"Flows and files to import (*.json *.toml *.opml *.xml);;{FLOWS}"


class FileActions:
    def __init__(self, window: Window) -> None:
        self._window = window

    def new(self) -> None:
        self._window.show_document(FlowDocument())

    def choose_and_open(self) -> None:
        for chosen in QFileDialog.getOpenFileNames(self._window, "Open a flow", str(self._folder()), OPENED)[0]:
            self.open(Path(chosen))

    def open(self, path: Path) -> Workspace | None:
        """Or go to the tab that has it. Another tool's file is imported."""
        from pipeloom.importing import format_name

        if workspace := self._window.tabs.showing(path):
            self._window.tabs.go_to(workspace)
        elif format_name(path):
            return self._import(path)
        elif document := self._read(path):
            workspace = self._window.show_document(document)
        if workspace and workspace.document.path:
            remember(workspace.document.path)
        return workspace

    def reload(self, workspace: Workspace) -> None:
        """As a new document: what someone else wrote into the file is not the user's own edit."""
        if (path := workspace.document.path) and (document := self._read(path)):
            outer, place = workspace.stepped.outer, workspace.stepped.place
            tabs = self._window.tabs
            self._window.show_document(document, outer, place)
            tabs.moveTab(tabs.currentIndex(), tabs.index_of(workspace))
            tabs.remove(workspace)

    def step_into(self, outer: Workspace, id: str, setting: str) -> None:
        """Open a node's sub-flow. One that is not set yet is started."""
        tabs, document = self._window.tabs, outer.document
        if not document.flow.nodes[id].settings.get(setting):
            document.edit("New sub-flow", set_setting(document.flow, id, (setting,), BLANK))
        if isinstance(written := document.flow.nodes[id].settings[setting], str):
            inner = self.open(document.flow.folder / written)
            if inner and inner not in outer.and_outer():
                inner.stepped.enter(outer, id, setting)
                tabs.wake()
                QTimer.singleShot(0, inner, inner.canvas.zoom_to_fit)
            return
        for each in tabs.workspaces:
            if each.file_tab is not each and (each.stepped.outer, each.stepped.place) == (outer, (id, setting)):
                tabs.go_to(each)
                return
        try:
            inline = InlineDocument(document, id, setting)
        except PipeloomError as error:
            self._window.tell("The sub-flow could not be opened.", explain(error))
            return
        inline.gone.connect(partial(tabs.remove, self._window.show_document(inline, outer, (id, setting))))

    def recover(self) -> None:
        for document in recovered():
            workspace = self._window.show_document(document)
            workspace.notice.offer("Pipeloom did not close properly. Your unsaved work is back.", {"OK": None})
            if workspace.draft:
                workspace.draft.write()

    def remember_open(self) -> None:
        """The one in sight comes last."""
        tabs = self._window.tabs
        front = tabs.current and tabs.current.file_tab
        paths = [each.document.path for each in sorted(tabs.workspaces, key=lambda each: each.file_tab is front)]
        preferences().setValue("open", json.dumps([str(path) for path in dict.fromkeys(paths) if path]))

    def close(self, workspace: Workspace) -> None:
        if self.may_close(workspace):
            self._window.tabs.remove(workspace)

    def save(self) -> bool:
        workspace = self._window.workspace.file_tab
        if not (path := workspace.document.path):
            return self.save_as()
        if workspace.disk and workspace.disk.is_outdated:
            question = f"Replace {path.name}?", "It has changed on disk, and those changes will be lost."
            if not self._confirm(*question):
                return False
        return self._save_to(path)

    def save_as(self, title: str = "Save the flow") -> bool:
        flow = self._window.workspace.file_tab.document.flow
        name = (
            flow.path.name if flow.path else (re.sub(r"\W+", "-", flow.name.lower()).strip("-") or "untitled") + SUFFIX
        )
        dialog = QFileDialog(self._window, title, str(self._folder() / name), FLOWS)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(SUFFIX)
        chosen = dialog.selectedFiles() if dialog.exec() else []
        dialog.deleteLater()
        if not chosen:
            return False
        path = Path(chosen[0])
        if not path.exists():  # `pipeloom serve` and the Open dialog find a flow by its whole ending
            path = path.with_name(path.name.removesuffix(".json").removesuffix(".flow") + SUFFIX)
            if path.exists() and not self._confirm(f"Replace {path.name}?", "A file of that name is already there."):
                return False
        return self._save_to(path)

    def may_close(self, workspace: Workspace) -> bool:
        """Ask about a run that is going on, and about unsaved work."""
        if workspace.results.run.is_busy:
            self._window.tabs.go_to(workspace)
            if not self._confirm("Stop the run?", "Its unfinished files will not be written."):
                return False
        if workspace.file_tab is not workspace or not workspace.document.is_modified:
            return True
        self._window.tabs.go_to(workspace)
        question = f"Save the changes to {workspace.document.title}?", "Otherwise they will be lost."
        answer = message_box(self._window, *question, Answer.Save | Answer.Discard | Answer.Cancel).exec()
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

    def _confirm(self, question: str, detail: str) -> bool:
        return message_box(self._window, question, detail, Answer.Yes | Answer.Cancel).exec() == Answer.Yes

    def _import(self, path: Path) -> Workspace | None:
        from pipeloom.studio.window.files.importing import ImportReport, document_of, imported_from

        try:
            imported = imported_from(path, self._window)
        except PipeloomError as error:
            self._window.tell(f"{path.name} could not be imported.", explain(error))
            return None
        if not imported:
            return None
        workspace = self._window.show_document(document_of(imported))
        ImportReport(imported, workspace)
        if workspace.draft:
            workspace.draft.write()
        return workspace

    def _read(self, path: Path) -> FlowDocument | None:
        try:
            return FlowDocument.open(path)
        except PipeloomError as error:
            self._window.tell(f"{path.name} could not be opened.", explain(error))
            return None

    def _folder(self) -> Path:
        current = self._window.tabs.current
        known = (current and current.document.path) or next(iter(recent_files()), None)
        return known.parent if known else Path.home()

    def _save_to(self, path: Path) -> bool:
        workspace = self._window.workspace.file_tab
        if self._window.tabs.showing(path) not in (None, workspace):
            self._window.tell(f"{path.name} could not be saved.", "It is open in another tab. Close that tab first.")
            return False
        try:
            workspace.document.save(path)
        except (PipeloomError, OSError) as error:
            self._window.tell(f"{path.name} could not be saved.", explain(error))
            return False
        remember(path.absolute())
        self.remember_open()
        for outer in list(workspace.and_outer())[1:]:
            outer.document.recheck()
        self._window.say(f"Saved {path}")
        return True
