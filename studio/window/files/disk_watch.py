"""Tells when something else changes or removes the file of an open flow."""

from PySide6.QtCore import QFileSystemWatcher, QTimer, Signal

from pipeloom.studio.document.document import FlowDocument

SETTLE_MS = 150
"""Editors save in several steps, between which the file may be empty or missing."""


class DiskWatch(QFileSystemWatcher):
    changed = Signal()

    def __init__(self, document: FlowDocument) -> None:
        super().__init__(document)
        self._document = document
        self._settle = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._settle.timeout.connect(self._look)
        self.fileChanged.connect(self._stir)
        self.directoryChanged.connect(self._stir)
        document.saved.connect(self.accept)
        self.accept()

    @property
    def is_outdated(self) -> bool:
        """Whether a save would replace something that the user has not seen."""
        return self._read() not in (None, self._accepted)

    def accept(self) -> None:
        """Take the file as it is now for known."""
        self._accepted = self._seen = self._read()
        self._watch()

    def _stir(self) -> None:
        if not self._settle.isActive():
            self._settle.start()

    def _look(self) -> None:
        self._watch()
        seen, self._seen = self._seen, self._read()
        if seen != self._seen:
            self.changed.emit()

    def _watch(self) -> None:
        """Anew each time, as a file that was replaced is no longer watched."""
        if watched := self.files() + self.directories():
            self.removePaths(watched)
        if path := self._document.path:
            for each in filter(lambda each: each.exists(), (path, path.parent)):
                self.addPath(str(each))

    def _read(self) -> bytes | None:
        try:
            return self._document.path.read_bytes() if self._document.path else None
        except OSError:
            return None
