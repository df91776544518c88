"""Times the preview: from an edit to fresh items on 5,000 cached ones, and the window's longest stall on 100,000 rows.

Run it on a display, or under xvfb-run: python benchmarks/studio/preview.py
"""

import json
import os
import tempfile
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import median
from time import perf_counter

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication, QTableView

from pipeloom.studio.app import open_window
from pipeloom.studio.document.settings import set_setting
from pipeloom.studio.look.theme import theme
from pipeloom.studio.window.workspace import Workspace

EDITS = 31


def open_flow(folder: Path, rows: int) -> Workspace:
    lines = (
        f"Story {n} of the tide,https://news.example/{n},{n * 7919 % 1000},Some words on {n}\n" for n in range(rows)
    )
    (folder / f"{rows}.csv").write_text("title,link,score,summary\n" + "".join(lines))
    label = {"name": "title", "value": {"template": "[{{ score }}] {{ title }}"}}
    nodes = {
        "rows": {"type": "read_table", "settings": {"source": f"{rows}.csv"}},
        "keep": {"type": "filter", "settings": {"rules": [{"field": "title", "op": "not_contains", "value": "77"}]}},
        "order": {"type": "sort", "settings": {"by": [{"field": "score"}]}},
        "label": {"type": "set_fields", "settings": {"fields": [label]}},
        "out": {"type": "output"},
    }
    path = folder / f"{rows}.flow.json"
    path.write_text(json.dumps({"pipeloom": 1, "nodes": nodes, "wires": list(pairwise(nodes))}))
    workspace = open_window(path).workspace
    workspace.document.select(["label"])
    return workspace


def longest_stall(workspace: Workspace, act: Callable[[], object], linger: float = 0) -> float:
    """Act, and wait for fresh items. Gives the longest time for which the window could not have answered."""
    loop, timer, beats = QEventLoop(), QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer), [perf_counter()]

    def beat() -> None:
        beats.append(perf_counter())
        if workspace.results.is_fresh and not workspace.preview.items.is_loading and beats[-1] > beats[0] + linger:
            loop.quit()

    timer.timeout.connect(beat)
    timer.start()
    act()
    loop.exec()
    timer.stop()
    return max(later - earlier for earlier, later in pairwise(beats))


def edit(workspace: Workspace, number: int) -> None:
    document = workspace.document
    document.edit("Edit", set_setting(document.flow, "keep", ("rules", 0, "value"), str(100 + number)))


def time_edits(workspace: Workspace) -> None:
    longest_stall(workspace, lambda: None, 0.5)
    times = []
    for number in range(EDITS):
        start = perf_counter()
        longest_stall(workspace, lambda: edit(workspace, number))  # noqa: B023
        workspace.preview.repaint()
        times.append(perf_counter() - start)
        assert workspace.preview.items.rowCount() > 4900
        longest_stall(workspace, lambda: None, 0.1)
    print(f"Edit to fresh preview, 5,000 items: median {median(times) * 1000:.0f} ms (target 100)")


def time_stalls(workspace: Workspace) -> None:
    panel, table = workspace.preview, workspace.preview.views["Table"]
    assert isinstance(table, QTableView)
    QApplication.processEvents()  # the window's first showing is timed by canvas.py
    acts: dict[str, Callable[[], object]] = {"first preview": lambda: None, "edit": lambda: edit(workspace, 0)}
    acts |= {name: switch.click for name, switch in reversed(panel.switches.items()) if name != "Changes"}
    acts["scroll to the end"] = lambda: (panel.switches["Table"].click(), table.scrollToBottom())  # type: ignore[func-returns-value]
    acts["changes"] = lambda: panel.sides.setCurrentIndex(panel.sides.count() - 1)
    acts["search"] = lambda: panel.search.setText("story 9999")
    acts["follow"] = panel.anywhere.click
    stalls = {name: longest_stall(workspace, act, 1.5) for name, act in acts.items()}
    assert workspace.results.report.stats["rows"].given == 100_000
    print(f"Longest stall, 100,000 rows: {max(stalls.values()) * 1000:.0f} ms (target 50)")
    print("  " + ", ".join(f"{name} {seconds * 1000:.0f}" for name, seconds in stalls.items()))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PIPELOOM_HOME"] = folder
        application = QApplication([])
        theme.follow_system()
        for rows, measure in ((5000, time_edits), (100_000, time_stalls)):
            measure(workspace := open_flow(Path(folder), rows))
            workspace.document.history.setClean()
            application.closeAllWindows()


if __name__ == "__main__":
    main()
