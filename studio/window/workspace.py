"""All that belongs to one open flow: its canvas, inspector and preview."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QPushButton, QSplitter, QWidget

from pipeloom.studio.canvas.canvas import Canvas
from pipeloom.studio.document.document import Document
from pipeloom.studio.inspector.inspector import Inspector
from pipeloom.studio.look.icons import icon
from pipeloom.studio.look.widgets import column, label, row
from pipeloom.studio.preview.panel import PreviewPanel
from pipeloom.studio.preview.results import Results


class TrustBanner(QFrame):
    """The plain list of what a stranger's flow would do, and the one click that allows it."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self._document = document
        self.setProperty("kind", "banner")
        self.needs = QPlainTextEdit(readOnly=True)
        self.needs.setAccessibleName("What the flow would do")
        self.accept = QPushButton(icon("shield-check", "on_accent"), " Trust this flow")
        self.accept.setProperty("kind", "primary")
        self.accept.clicked.connect(document.accept_trust)
        heading = label("Paused. This flow needs your trust to:", "heading", wrap=True)
        self.setLayout(column(heading, self.needs, row(self.accept, None), margin=12))
        document.logic_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        text = "\n".join(f"•  {need}" for need in self._document.awaited)
        self.needs.setPlainText(text)
        lines = sum(1 + len(line) // 60 for line in text.splitlines())
        self.needs.setFixedHeight(self.fontMetrics().lineSpacing() * min(lines, 10) + 14)
        self.setVisible(bool(text))


class Workspace(QSplitter):
    def __init__(self, document: Document) -> None:
        super().__init__()
        document.setParent(self)
        self.document = document
        self.results = Results(document)
        self.canvas = Canvas(document, self.results)
        self.inspector = Inspector(document, self.results)
        self.preview = PreviewPanel(document, self.results)
        self.side = QSplitter(Qt.Orientation.Vertical)
        self.side.setMinimumWidth(360)
        centre = QWidget()
        self.banner = TrustBanner(document, centre)
        middle = column(self.banner, self.canvas, spacing=0)
        middle.setStretch(1, 1)
        centre.setLayout(middle)
        arrange(self.side, {self.inspector: 1000, self.preview: 1000})
        arrange(self, {centre: 500, self.side: 460}, stretched=centre)
        self.canvas.opened.connect(self.edit_selected)

    def edit_selected(self) -> None:
        self.inspector.focus_setting()


def arrange(splitter: QSplitter, sizes: dict[QWidget, int], stretched: QWidget | None = None) -> None:
    for widget in sizes:
        splitter.addWidget(widget)
    splitter.setHandleWidth(1)
    splitter.setChildrenCollapsible(False)
    if stretched:
        splitter.setStretchFactor(splitter.indexOf(stretched), 1)
    splitter.setSizes(list(sizes.values()))
