"""Keeps a copy of unsaved work, and brings it back at the first start after the studio was killed."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from PySide6.QtCore import QLockFile, QTimer, Signal

from pipeloom.engine.errors import PipeloomError, explain
from pipeloom.engine.flow.file import flow_from_data, flow_to_data
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.services.files import save
from pipeloom.engine.state.home import state_folder
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.document.layout.places import placed

DELAY_MS = 500


class UnsavedCopy(QTimer):
    """The copy of one document. Its lock tells another studio that the copy's owner is alive."""

    failed = Signal(str)

    def __init__(self, document: FlowDocument) -> None:
        super().__init__(document, singleShot=True, interval=DELAY_MS)
        self._document = document
        self._file = _folder() / f"{uuid4().hex}.json"
        self._lock = _lock_of(self._file)
        self._is_over = False
        self.timeout.connect(self.write)
        document.changed.connect(self._soon)
        document.history.cleanChanged.connect(self._soon)
        document.saved.connect(self.write)

    def write(self) -> None:
        document = self._document
        if self._is_over or not document.is_modified:
            self._file.unlink(missing_ok=True)
            return
        foreign = document.trust.pasted if document.trust.covers(document.flow) else document.flow.nodes
        draft = {
            "path": str(document.flow.path or ""),
            "untrusted": sorted(foreign),
            "self_made": document.trust.is_self_made(document.flow),
            "flow": flow_to_data(document.flow),
        }
        try:
            self._file.parent.mkdir(exist_ok=True)
            self._lock.tryLock(0)
            save(self._file, json.dumps(draft).encode())
        except (PipeloomError, OSError) as error:
            self.failed.emit(f"No copy of unsaved work could be kept: {explain(error)}")

    def discard(self) -> None:
        self._is_over = True
        self.write()
        self._lock.unlock()

    def _soon(self) -> None:
        if not self.isActive():
            self.start()


def recovered() -> Iterator[FlowDocument]:
    """What killed studios left. Each is its file as saved, with the unsaved work as one step to undo.

    A copy is removed when the next is asked for, so the caller writes its own first.
    """
    for file in sorted(_folder().glob("*.json")):
        if (lock := _lock_of(file)).tryLock(0):
            with suppress(PipeloomError, OSError, ValueError, KeyError):  # a copy that cannot be read stays
                yield _document_in(file)
                file.unlink()
            lock.unlock()


def _document_in(file: Path) -> FlowDocument:
    draft = json.loads(file.read_bytes())
    flow = replace(placed(flow_from_data(draft["flow"]), {}), path=Path(draft["path"]) if draft["path"] else None)
    document = FlowDocument(Flow(id=flow.id, path=flow.path))
    if flow.path:
        with suppress(PipeloomError):
            document = FlowDocument.open(flow.path)
    document.trust.distrust(draft["untrusted"])
    if not draft["self_made"]:
        document.trust.disown()
    document.edit("Recover", flow)
    return document


def _folder() -> Path:
    return state_folder() / "drafts"


def _lock_of(file: Path) -> QLockFile:
    lock = QLockFile(str(file.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # stale only when its process is gone, however old
    return lock
