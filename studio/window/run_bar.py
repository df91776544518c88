"""Starts a real run, and tells in the status bar how it goes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QProgressBar

from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.running.attendance import figures_of
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.look.problems import gravest_first
from pipeloom.studio.look.widgets import counted
from pipeloom.studio.preview.messages import Report

if TYPE_CHECKING:
    from pipeloom.studio.window.window import Window


class RunBar(QProgressBar):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window = window
        self.setTextVisible(False)
        self.setFixedWidth(160)
        self.setAccessibleName("Progress of the run")

    def start(self, step: str | None = None) -> None:
        """With `step`, only that node acts, and the problems of nodes after it do not count."""
        window = self._window
        window.tabs.go_to(window.workspace.outermost)  # a sub-flow runs as part of the whole
        document = window.document
        if not step and (errors := document.plan.errors):
            document.select([errors[0].node])
            window.say(f"Cannot run. {document.wording_of(errors[0])}", "error")
            return
        # Until a flow is saved, a relative path has no folder that the user chose.
        writes = any(each.may & May.WRITE for each in document.plan.to_run() if step in (None, each.id))
        if document.path or not writes or window.files.save_as("Save the flow first: its paths start at its folder"):
            window.workspace.results.start_run(step)

    def refresh(self) -> None:
        current = self._window.tabs.current
        if not current or not (current.results.run.is_busy or current.results.run.report.revision):
            self.hide()
            return
        run = current.results.run
        stats = run.report.stats.values()
        self.setVisible(run.is_busy)
        ended = sum(each.state not in ("waiting", "running") for each in stats)
        self.setRange(0, len(stats) if ended else 0)
        self.setValue(ended)
        role = {"failed": "error", "partial": "warning"}.get(run.report.state, "muted")
        self._window.say(describe(run.report, current.document), role)


def describe(report: Report, document: FlowDocument) -> str:
    counts = [each.given for each in report.stats.values()]
    items = counted(figures_of(report.stats, report.result)["items"], "item")
    written = f" Finished: {', '.join(report.committed)}." if any(report.committed) else ""
    cause = next(map(document.wording_of, gravest_first(report.problems)), "")
    return {
        "running": f"Running… {counted(max(counts, default=0), 'item')} read",
        "done": f"Done: {items} in {report.seconds:.1f} s.{written}",
        "partial": f"Partly done: {items}.{written} {cause}",
        "failed": f"Failed: {cause}{written}",
        "stopped": f"Stopped.{written}",
    }[report.state]
