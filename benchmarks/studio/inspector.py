"""Times how long the window stalls to build each node's form, and to show and light pages in the picker.

Run it on a display, or under xvfb-run: python benchmarks/studio/inspector.py [PAGE.html ...]
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from PySide6.QtWidgets import QApplication

from pipeloom.engine.declaring.library import library
from pipeloom.engine.flow.model import Flow, Node
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.inspector.inspector import Inspector
from pipeloom.studio.look.theme import theme
from pipeloom.studio.picking.picker import Picker
from pipeloom.studio.preview.results import Results


def stall(act: Callable[[], object] = tuple) -> float:
    """Milliseconds until the act's result is painted."""
    start = time.perf_counter()
    act()
    QApplication.processEvents()
    return (time.perf_counter() - start) * 1000


def shown(nodes: dict[str, Node]) -> tuple[FlowDocument, Results, Inspector]:
    document = FlowDocument(Flow(nodes))
    results = Results(document)
    inspector = Inspector(document, results)
    inspector.resize(1280, 720)
    inspector.show()
    while not results.is_fresh:
        stall()
    return document, results, inspector


def time_forms() -> None:
    document, results, inspector = shown({each.name: Node(each.name, disabled=True) for each in library})
    times = [stall(partial(document.select, [id])) for id in document.flow.nodes]
    print(f"a node's form: median {median(times):.0f} ms, longest {max(times):.0f} ms")
    results.close()
    inspector.close()


def time_picker(page: Path) -> None:
    _, results, inspector = shown({"page": Node("page_to_feed", {"source": str(page.absolute())})})
    picker = Picker(inspector, results, "page", None, with_fields=True)
    picker.show()
    start, longest = time.perf_counter(), 0.0
    while not picker.suggestions.count():
        if time.perf_counter() - start > 30:
            sys.exit(f"{page}: no list was found")
        longest = max(longest, stall(partial(time.sleep, 0.001)))
    found = (time.perf_counter() - start) * 1000
    lighting = stall(partial(picker.suggestions.setCurrentRow, 0))
    print(f"{page.name}: lists after {found:.0f} ms, longest stall {longest:.0f} ms, lighting {lighting:.0f} ms")
    results.close()
    picker.close()
    inspector.close()


if __name__ == "__main__":
    application = QApplication([])
    theme.follow_system()
    time_forms()
    for argument in sys.argv[1:]:
        time_picker(Path(argument))
