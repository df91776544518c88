"""The plain list of what a stranger's flow would do, and the one click that allows it."""

from PySide6.QtWidgets import QFrame, QPlainTextEdit, QWidget

from pipeloom.engine.declaring.library import library
from pipeloom.engine.trust.needs import Need
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.look.widgets import column, label, push_button, row


class TrustBanner(QFrame):
    def __init__(self, document: FlowDocument, parent: QWidget) -> None:
        super().__init__(parent)
        self._document = document
        self.setProperty("kind", "banner")
        self.needs = QPlainTextEdit(readOnly=True)
        self.needs.setAccessibleName("What the flow would do")
        self.accept = push_button("shield-check", "Trust this flow", document.accept_trust, primary=True)
        heading = label("Paused. This flow needs your trust to:", "heading", wrap=True)
        self.setLayout(column(heading, self.needs, row(self.accept, None), margin=12))
        document.logic_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        text = "\n".join(f"•  {self._worded(need)}" for need in self._document.awaited)
        self.needs.setPlainText(text)
        lines = sum(1 + len(line) // 60 for line in text.splitlines())
        self.needs.setFixedHeight(self.fontMetrics().lineSpacing() * min(lines, 10) + 14)
        self.setVisible(bool(text))

    def _worded(self, need: Need) -> str:
        """The node goes by its type, since its name is a stranger's text."""
        node = self._document.flow.nodes.get(need.node.partition("/")[0])
        node_type = library.type_of(node) if node else None
        return need.in_words + (f"  ({node_type.title})" if node_type else "")
