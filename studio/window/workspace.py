"""All that belongs to one open flow: its canvas, inspector and preview."""

from collections.abc import Iterator

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSplitter, QWidget

from pipeloom.studio.canvas.canvas import Canvas
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.document.inline import InlineDocument, sub_flow_settings
from pipeloom.studio.inspector.inspector import Inspector
from pipeloom.studio.look.widgets import arrange, column
from pipeloom.studio.preview.panel import PreviewPanel
from pipeloom.studio.preview.results import Results
from pipeloom.studio.window.files.disk_watch import DiskWatch
from pipeloom.studio.window.files.recovery import UnsavedCopy
from pipeloom.studio.window.strips.notice import Notice
from pipeloom.studio.window.strips.stepping import SubFlowBar
from pipeloom.studio.window.strips.trust_banner import TrustBanner


class Workspace(QSplitter):
    sub_flow_wanted = Signal(str, str)
    reload_wanted = Signal()
    shutting = Signal()

    def __init__(self, document: FlowDocument) -> None:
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
        self.notice = Notice(centre)
        self.stepped: SubFlowBar = SubFlowBar(self)
        self._middle = middle = column(self.stepped, self.notice, self.banner, self.canvas, spacing=0)
        middle.setStretchFactor(self.canvas, 1)
        centre.setLayout(middle)
        arrange(self.side, {self.inspector: 1100, self.preview: 900})
        arrange(self, {centre: 500, self.side: 460}, stretched=centre)
        self.canvas.opened.connect(self.open_node)
        self.results.setting_wanted.connect(self.go_to_setting)
        self.inspector.sub_flow_wanted.connect(self.sub_flow_wanted)
        self.draft = self.disk = None
        if not isinstance(document, InlineDocument):
            self.draft, self.disk = UnsavedCopy(document), DiskWatch(document)
            self.disk.changed.connect(self._tell_of_disk)
            document.saved.connect(self.notice.hide)

    @property
    def file_tab(self) -> "Workspace":
        """The one that is saved: itself, or for a sub-flow inside a setting, the one whose file holds that."""
        return next(each for each in self.and_outer() if not isinstance(each.document, InlineDocument))

    @property
    def outermost(self) -> "Workspace":
        return list(self.and_outer())[-1]

    def and_outer(self) -> Iterator["Workspace"]:
        """Itself, the one that it was stepped into from, and so on."""
        yield self
        if self.stepped.outer:
            yield from self.stepped.outer.and_outer()

    def go_to(self, id: str) -> None:
        self.document.select([id])
        self.canvas.reveal(self.canvas.drawing.cards[id])
        self.canvas.setFocus()

    def go_to_setting(self, id: str, path: str) -> None:
        self.go_to(id)
        self.inspector.focus_setting(path)

    def open_node(self, id: str) -> None:
        """Step into its sub-flow if it has one, else go to its settings."""
        if settings := sub_flow_settings(self.document, id):
            self.sub_flow_wanted.emit(id, settings[0])
        else:
            self.inspector.focus_setting()

    def add_strip(self, strip: QWidget, *, above: bool) -> None:
        """Put it above or below the canvas."""
        self._middle.insertWidget(self._middle.indexOf(self.canvas) + (not above), strip)

    def shut(self) -> None:
        self.shutting.emit()
        self.stepped.leave()
        self.results.close()
        self.document.blockSignals(True)
        if self.draft:
            self.draft.discard()
            self.document.history.blockSignals(True)  # it clears itself, aloud, when it is destroyed

    def _tell_of_disk(self) -> None:
        document = self.document
        if not (self.disk and document.path):
            return
        if self.disk.is_outdated:
            reload = "Reload and lose my changes" if document.is_modified else "Reload"
            choices = {reload: self.reload_wanted.emit, "Keep mine": self._keep_mine}
            self.notice.offer("The file has changed on disk.", choices)
        elif document.path.exists():
            self.notice.hide()
        else:
            document.history.resetClean()
            self.notice.offer("The file was moved or deleted. Save to keep this flow.", {"OK": None})

    def _keep_mine(self) -> None:
        if self.disk:
            self.disk.accept()
        self.document.history.resetClean()
