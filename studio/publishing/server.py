"""Serves an open flow as it stands, saved or not: `pipeloom serve` on a copy that follows the edits."""

import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QObject, QProcess, QProcessEnvironment, QTimer, Signal

from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.errors import PipeloomError, explain
from pipeloom.engine.flow.file import SUFFIX, save_flow
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.services.store import Store
from pipeloom.engine.trust.consent import grant, granted, revoke
from pipeloom.engine.trust.needs import needs_of
from pipeloom.exporting.exported import slug_of
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.document.relocating import copy_data, relocated

PAUSE_MS = 400


class Server(QObject):
    changed = Signal()

    def __init__(self, document: FlowDocument, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self._process: QProcess | None = None
        self._folder: TemporaryDirectory[str] | None = None
        self._copy = Path()
        self.address = ""
        """The flow's URL without an extension, once the server listens."""
        self.trouble = ""
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._write)
        document.changed.connect(self._pause.start)
        document.logic_changed.connect(self._pause.start)

    @property
    def is_on(self) -> bool:
        return self._process is not None

    def start(self) -> None:
        if self._process:
            return
        self._folder = TemporaryDirectory(prefix="pipeloom-", ignore_cleanup_errors=True)
        self._copy = Path(self._folder.name, slug_of(self._document.flow) + SUFFIX)
        self._process = process = QProcess(self)
        self._write()
        environment = QProcessEnvironment.systemEnvironment()
        for name in ("PIPELOOM_TOKEN", "PIPELOOM_QUEUE"):  # meant for the user's real server
            environment.remove(name)
        process.setProcessEnvironment(environment)
        process.readyReadStandardOutput.connect(self._listening)
        process.readyReadStandardError.connect(self._logged)
        process.errorOccurred.connect(self._ended)
        process.finished.connect(self._ended)
        self._last_words = ""
        arguments = ["serve", self._folder.name, "--port", "0"]
        process.start(sys.executable, ["-P", "-m", "pipeloom.studio.publishing.child", *arguments])

    def stop(self, trouble: str = "") -> None:
        if process := self._process:
            self._process = None
            process.blockSignals(True)
            process.kill()
            process.waitForFinished(2000)
            process.deleteLater()
            with closing(Store()) as store:
                revoke(store, Flow(path=self._copy))
        if self._folder:
            self._folder.cleanup()
        self.address, self.trouble = "", trouble
        self.changed.emit()

    def _write(self) -> None:
        if not self._process:
            return
        self.trouble = ""
        try:
            if self._document.trust.awaited(self._document.flow):  # asked anew, as a sub-flow's file may have changed
                raise PipeloomError("the flow waits for your trust")
            with closing(Store()) as store:
                self._write_copy(store)
        except (PipeloomError, OSError) as error:
            self.trouble = f"The feed does not follow your edits: {explain(error)}"
        self.changed.emit()

    def _write_copy(self, store: Store) -> None:
        """The copy is trusted only if the flow is. Otherwise its data is copied too, as it may read only its folder."""
        document, flow = self._document, self._document.flow
        has_grants = granted(store, flow) is not None and document.trust.pasted.isdisjoint(flow.nodes)
        is_trusted = document.trust.covers(flow) or has_grants
        if is_trusted:
            copy = replace(relocated(flow, None, only_existing=False), path=self._copy)
        else:
            revoke(store, Flow(path=self._copy))
            data = copy_data(flow, self._copy.parent / "data" / self._copy.name)
            copy = relocated(replace(flow, path=data / self._copy.name), self._copy, only_existing=False)
        # Half-made edits must not run on the schedule, or add to what the real flow keeps.
        copy = replace(copy, id=f"published {flow.id or flow.path}", schedule="", notify="", layout={})
        if is_trusted:
            grant(store, copy, needs_of(make_plan(copy)))
        save_flow(copy, self._copy)

    def _listening(self) -> None:
        if self._process and self._process.canReadLine() and not self.address:
            url = bytes(self._process.readLine().data()).decode().strip()
            self.address = url + self._copy.name.removesuffix(SUFFIX)
            self.changed.emit()

    def _logged(self) -> None:
        if self._process:
            lines = bytes(self._process.readAllStandardError().data()).decode(errors="replace").strip().splitlines()
            self._last_words = lines[-1] if lines else self._last_words

    def _ended(self) -> None:
        self.stop(f"The server has stopped. {self._last_words}")
