"""The studio's end of a child process. The window never waits for it, and replaces one that hangs or dies."""

import pickle
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from PySide6.QtCore import QObject, QProcess, QTimer, Signal

from pipeloom.engine.errors import Problem
from pipeloom.studio.preview.messages import LENGTH, Answer, Question, Report, Start, Started, Stop, framed

GONE = "The preview has ended. Refresh it."
PATIENCE_MS = 2000
"""How long a busy child may take to drop its work before it is killed."""


class Runner(QObject):
    reported = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.report = Report(state="stopped")
        self._process: QProcess | None = None
        self._buffer = bytearray()
        self._revision = 0
        self._wanted: Start | None = None
        self._is_child_busy = False
        self._serials = count()
        self._asked: dict[int, Callable[[Answer], None]] = {}
        self._patience = QTimer(self, singleShot=True, interval=PATIENCE_MS)
        self._patience.timeout.connect(self._give_up)

    @property
    def is_busy(self) -> bool:
        return self._wanted is not None

    def start(self, start: Start) -> None:
        self._revision += 1
        self._wanted = replace(start, revision=self._revision)
        self._send(self._wanted)
        if self._is_child_busy and not self._patience.isActive():
            self._patience.start()

    def stop(self) -> None:
        if self._wanted:
            self._send(Stop())
            self._wanted = replace(self._wanted, revision=0)
            self._patience.start()

    def ask(self, function: Callable[..., Any], arguments: tuple[Any, ...], take: Callable[[Answer], None]) -> None:
        """About the run that `report` tells of. `take` is called once, even if the child dies."""
        serial = next(self._serials)
        if self._process:
            self._asked[serial] = take
            self._send(Question(serial, self.report.revision, function, arguments))
        else:
            QTimer.singleShot(0, self, lambda: take(Answer(serial, error=GONE)))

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
        asked, self._asked = self._asked, {}
        for serial, take in asked.items():
            QTimer.singleShot(0, self, partial(take, Answer(serial, error=GONE)))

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

    def _take(self, message: Started | Report | Answer) -> None:
        if isinstance(message, Answer):
            self._asked.pop(message.serial)(message)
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
        problem = Problem("the process that ran the flow ended unexpectedly. An edit, Refresh or Run starts another.")
        self._tell(Report(self._revision, "failed", problems=(problem,)))
