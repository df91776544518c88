"""Starts the studio."""

import signal
import sys
from contextlib import suppress
from pathlib import Path

from PySide6.QtWidgets import QApplication

from pipeloom.engine.errors import PipeloomError
from pipeloom.examples import examples
from pipeloom.studio.document.document import Document
from pipeloom.studio.look.theme import theme
from pipeloom.studio.window.files import recent_files, remember
from pipeloom.studio.window.window import Window

FIRST_EXAMPLE = "news-digest"


def main(path: Path | None) -> int:
    """Raises PipeloomError, before any window opens, if the flow cannot be read."""
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Pipeloom")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would wait for the next event
    theme.follow_system()
    window = open_window(path)
    code = application.exec()
    window.deleteLater()
    return code


def open_window(path: Path | None = None) -> Window:
    """With no path: the flow that was used last, else the first example."""
    document = Document.open(path) if path else _last_used()
    if document.path:
        remember(document.path)
    window = Window(document)
    window.show()
    return window


def _last_used() -> Document:
    for path in recent_files()[:1]:
        with suppress(PipeloomError):
            return Document.open(path)
    return Document.open(examples()[FIRST_EXAMPLE])
