"""Starts the studio."""

import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import TracebackType

from PySide6.QtWidgets import QApplication

from pipeloom.engine.errors import PipeloomError, explain
from pipeloom.examples import FIRST_EXAMPLE, examples
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.look.theme import theme
from pipeloom.studio.window.menu_entry import DESKTOP_NAME
from pipeloom.studio.window.preferences import preferences, recent_files, remember
from pipeloom.studio.window.window import Window


def main(path: Path | None) -> int:
    """Raises PipeloomError, before any window opens, if the flow cannot be read."""
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Pipeloom")
    application.setDesktopFileName(DESKTOP_NAME)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would wait for the next event
    theme.follow_system(str(preferences().value("theme")))
    window = open_window(path)
    sys.excepthook = partial(_own_up, window)
    code = application.exec()
    window.deleteLater()
    return code


def open_window(path: Path | None = None) -> Window:
    """With no path: the flows that were open last. The very first start shows an example."""
    named = FlowDocument.open(path) if path else None
    window = Window()
    window.files.recover()
    recovered = window.tabs.current
    for document in [named] if named else _last_used():
        if document.path:
            remember(document.path)
        if not (document.flow.path and window.tabs.showing(document.flow.path)):
            window.show_document(document)
    if recovered:
        window.tabs.go_to(recovered)
    window.tabs.switched.connect(window.files.remember_open)  # so that a crash closes no tab
    window.show()
    return window


def _own_up(window: Window, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    """Qt carries on after a fault in a command, which would seem to have done nothing."""
    sys.__excepthook__(kind, error, trace)
    window.say(f"Something went wrong in Pipeloom. Save your work and start it again. {explain(error)}", "error")


def _last_used() -> Iterator[FlowDocument]:
    was_closed = preferences().contains("open")
    for path in recent_files("open") if was_closed else recent_files()[:1] or [examples()[FIRST_EXAMPLE]]:
        with suppress(PipeloomError):
            yield FlowDocument.open(path)
