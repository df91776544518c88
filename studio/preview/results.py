"""What is known of a document's items: a preview that follows every edit, or the last real run."""

from PySide6.QtCore import QObject, QTimer, Signal

from pipeloom.engine.errors import Problem
from pipeloom.engine.flow.model import MAIN
from pipeloom.studio.document.document import Document
from pipeloom.studio.preview.messages import AskPage, Output, Report
from pipeloom.studio.preview.runner import Runner

ADDRESS_PAUSE_MS = 800
NOTHING = Output(0, 0, ())


class Results(QObject):
    changed = Signal()
    paged = Signal(object)
    run_changed = Signal()
    """A real run started, went on or ended."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.document = document
        self.preview, self.run = Runner(self), Runner(self)
        self._shown = self.preview
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self._start_preview)
        self._problems: dict[str, list[Problem]] = {}
        self.preview.reported.connect(self._tell)
        self.run.reported.connect(self._run_reported)
        for runner in (self.preview, self.run):
            runner.paged.connect(self.paged)
        document.logic_changed.connect(self.show_preview)
        self.show_preview()

    @property
    def report(self) -> Report:
        return Report(state="stopped") if self.document.awaited else self._shown.report

    @property
    def is_of_run(self) -> bool:
        return self._shown is self.run

    @property
    def is_fresh(self) -> bool:
        """Whether the report is the last word on the flow as it stands."""
        return not (self._pause.isActive() or self._shown.is_busy)

    def problems(self, node: str) -> list[Problem]:
        """Of one node, its sub-flows included; with "" those of the flow as a whole."""
        return self._problems.get(node, [])

    def output(self, node: str, port: str = MAIN) -> Output | None:
        """None if the node did not run."""
        stats = self.report.stats.get(node)
        if stats is None or (not self.is_of_run and node in self.document.plan.blocked):
            return None
        found = self.report.outputs.get(node, {}).get(port)
        return found or (NOTHING if stats.state == "done" else None)

    def ask(self, page: AskPage) -> None:
        self._shown.ask(page)

    def start_run(self) -> None:
        document = self.document
        if self.run.is_busy or document.awaited:
            return
        outputs = [step.id for step in document.plan.to_run() if step.type.role == "output"]
        output = None if len(outputs) < 2 else document.current if document.current in outputs else outputs[0]
        self._pause.stop()
        self.run.start(document.flow, document.trust.covers(document.flow), real=True, output=output)
        self._shown, self.run.report = self.run, Report()
        self._run_reported()

    def show_preview(self) -> None:
        self._shown = self.preview
        self._pause.start(ADDRESS_PAUSE_MS if self.document.is_half_typed else 0)
        self._tell()

    def close(self) -> None:
        self._pause.stop()
        self.preview.close()
        self.run.close()

    def _start_preview(self) -> None:
        document = self.document
        if document.awaited:
            self.preview.stop()
        else:
            self.preview.start(document.flow, document.trust.covers(document.flow))

    def _run_reported(self) -> None:
        if not self.run.is_busy:
            self.preview.close()  # the run has fetched newer copies than the preview remembers
            if not self.is_of_run:
                self.show_preview()
        self._tell()
        self.run_changed.emit()

    def _tell(self) -> None:
        self._problems = {}
        for problem in dict.fromkeys((*self.document.plan.problems, *self.report.problems)):
            self._problems.setdefault(problem.node.partition("/")[0], []).append(problem)
        self.changed.emit()
