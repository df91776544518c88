"""The strip above the canvas that shows a published flow's address."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit, QWidget

from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.look.widgets import button, column, label, row
from pipeloom.studio.publishing.server import Server

FORMATS = {"RSS": "rss", "Atom": "atom", "JSON": "json", "CSV": "csv"}
ACTS = (
    "A reader's request never writes, sends or uses up new items, so this flow has no live feed. Schedule it instead."
)


class FeedBar(QFrame):
    def __init__(self, document: FlowDocument, parent: QWidget) -> None:
        super().__init__(parent)
        self.setProperty("kind", "bar")
        self._document = document
        self.server = Server(document, self)
        self.url = QLineEdit(readOnly=True, placeholderText="Starting…")
        self.url.setAccessibleName("The feed's address")
        self.format = QComboBox()
        self.format.setAccessibleName("Format")
        self.format.addItems(list(FORMATS))
        self.copy = button("copy", "Copy", lambda: QGuiApplication.clipboard().setText(self.url.text()), "link")
        self.open = button("external-link", "Open", self._open, "link")
        self.stop = button("x", "Stop publishing", self.server.stop)
        self.note = label(kind="warning", wrap=True)
        controls = row(label("Live feed", "heading"), self.url, self.format, self.copy, self.open, self.stop)
        self.setLayout(column(controls, self.note, margin=8))
        self.format.currentIndexChanged.connect(self._refresh)
        self.server.changed.connect(self._refresh)

    def _open(self) -> None:
        """The readable page, as a browser would only download a feed."""
        QDesktopServices.openUrl(QUrl(f"{self.server.address}.html"))

    def _refresh(self) -> None:
        address, plan = self.server.address, self._document.plan
        url = f"{address}.{FORMATS[self.format.currentText()]}" if address else ""
        if url != self.url.text():
            self.url.setText(url)
            self.url.setCursorPosition(0)
        self.url.setPlaceholderText("Starting…" if self.server.is_on else "")
        for each in (self.url, self.format, self.copy, self.open):
            each.setEnabled(bool(address) and not plan.acts)
        error = f"The feed waits for a fix. {self._document.wording_of(plan.errors[0])}" if plan.errors else ""
        self.note.setText(self.server.trouble or error or (ACTS if plan.acts else ""))
        self.note.setVisible(bool(self.note.text()))
        self.setVisible(self.server.is_on or bool(self.server.trouble))
