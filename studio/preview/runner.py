"""The studio's end of a child process. The window never waits for it, and replaces one that hangs or dies."""

import pickle
import sys

from PySide6.QtCore import QObject, QProcess, QTimer, Signal

from pipeloom.engine.errors import Problem
from pipeloom.engine.flow.model import Flow
from pipeloom.studio.preview.messages import LENGTH, AskPage, Page, Report, Start, Started, Stop, framed

PATIENCE_MS = 2000
"""How long a busy child may take to drop its work before it is killed."""


class Runner(QObject):
    reported = Signal()
    paged = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.report = Report(state="stopped")
        self._process: QProcess | None = None
        self._buffer = bytearray()
        self._revision = 0
        self._wanted: Start | None = None
        self._is_child_busy = False
        self._patience = QTimer(self, singleShot=True, interval=PATIENCE_MS)
        self._patience.timeout.connect(self._give_up)

    @property
    def is_busy(self) -> bool:
        return self._wanted is not None

    def start(self, flow: Flow, trusted: bool, *, real: bool = False, output: str | None = None) -> None:
        self._revision += 1
        self._wanted = Start(self._revision, flow, trusted, real, output)
        self._send(self._wanted)
        if self._is_child_busy and not self._patience.isActive():
            self._patience.start()

    def stop(self) -> None:
        if self._wanted:
            self._send(Stop())
            self._wanted = self._wanted._replace(revision=0)
            self._patience.start()

    def ask(self, page: AskPage) -> None:
        if self._process:
            self._send(page)

    def close(self) -> None:
        """End the child, and with it all that it remembers. The next start makes another."""
        self._patience.stop()
        process, self._process = self._process, None
        was_real = self._wanted is not None and self._wanted.real
        self._wanted, self._is_child_busy, self._buffer = None, False, bytearray()
        if process:
            process.blockSignals(True)
            process.closeWriteChannel()
            if not (was_real and process.waitForFinished(PATIENCE_MS)):  # a run first removes its unfinished files
                process.kill()
                process.waitForFinished()
            process.deleteLater()

    def _send(self, message: object) -> None:
        if (process := self._process) is None:
            self._process = process = QProcess(self)
            process.setProcessChannelMode(QProcess.ProcessChannelMode.ForwardedErrorChannel)
            process.readyReadStandardOutput.connect(self._read)
            process.finished.connect(self._died)
            process.errorOccurred.connect(self._died)
            # -P: a file in the current folder must not stand in for a module.
            process.start(sys.executable, ["-P", "-m", "pipeloom.studio.preview.child"])
        process.write(framed(message))

    def _read(self) -> None:
        if self._process:
            self._buffer += self._process.readAllStandardOutput().data()
        while len(self._buffer) >= LENGTH.size:
            end = LENGTH.size + LENGTH.unpack_from(self._buffer)[0]
            if len(self._buffer) < end:
                return
            message = pickle.loads(self._buffer[LENGTH.size : end])
            del self._buffer[:end]
            self._take(message)

    def _take(self, message: Started | Report | Page) -> None:
        if isinstance(message, Page):
            self.paged.emit(message)
        elif isinstance(message, Started):
            self._is_child_busy = True
            if self._wanted and message.revision == self._wanted.revision:
                self._patience.stop()
            elif not self._patience.isActive():
                self._patience.start()
        else:
            self._is_child_busy = message.state == "running"
            if not self._is_child_busy:
                self._patience.stop()
            if message.revision == self._revision:
                self._tell(message)

    def _tell(self, report: Report) -> None:
        self.report = report
        if report.state != "running":
            self._wanted = None
        self.reported.emit()

    def _give_up(self) -> None:
        wanted, self._wanted = self._wanted, None
        self.close()
        if wanted and wanted.revision:
            self._wanted = wanted
            self._send(wanted)
        else:
            self._tell(Report(self._revision, "stopped"))

    def _died(self) -> None:
        self.close()
        problem = Problem("the process that ran the flow ended unexpectedly. The next edit or run starts another.")
        self._tell(Report(self._revision, "failed", problems=(problem,)))
