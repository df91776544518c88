"""What the window's commands for publishing do. Each part is loaded on first use, to keep the start quick."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipeloom.studio.window.window import Window
    from pipeloom.studio.window.workspace import Workspace


def publish(window: Window) -> None:
    from pipeloom.studio.publishing.feed_bar import FeedBar

    workspace = _file_tab(window)
    if not (bar := workspace.findChild(FeedBar)):
        workspace.add_strip(bar := FeedBar(workspace.document, workspace), above=True)
        workspace.shutting.connect(bar.server.stop)
    bar.server.start()


def schedule(window: Window) -> None:
    from pipeloom.studio.publishing.schedule_dialog import ScheduleDialog

    ScheduleDialog(_file_tab(window).document, window).open()


def export(window: Window) -> None:
    from pipeloom.studio.publishing.export_dialog import ExportDialog

    ExportDialog(_file_tab(window).document, window.files.save, window).open()


def show_runs(window: Window) -> None:
    from pipeloom.studio.publishing.runs_panel import RunsPanel

    workspace = _file_tab(window)
    if not (panel := workspace.findChild(RunsPanel)):
        workspace.add_strip(panel := RunsPanel(workspace.results, workspace), above=False)
        workspace.shutting.connect(panel.clock.stop)
    panel.setVisible(not panel.isVisible())


def _file_tab(window: Window) -> Workspace:
    """These are about a whole flow, not a sub-flow inside one of its settings."""
    window.tabs.go_to(workspace := window.workspace.file_tab)
    return workspace
