"""Times the canvas: frames of panning and zooming at 500 nodes, and a 300-node flow's way to the screen.

Run it on a display, or under xvfb-run: python benchmarks/studio/canvas.py
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

BARE = """from PySide6.QtWidgets import QApplication, QWidget
app = QApplication([])
shown = QWidget()
shown.resize(1360, 860)
shown.show()
"""
STUDIO = """import sys, pathlib
from PySide6.QtWidgets import QApplication
from pipeloom.studio.app import open_window
from pipeloom.studio.look.theme import theme
app = QApplication([])
theme.follow_system()
shown = open_window(pathlib.Path(sys.argv[1]))
"""
UNTIL_PAINTED = """while not shown.windowHandle().isExposed():
    app.processEvents()
shown.repaint()
import os, time
print(time.time(), flush=True)
os._exit(0)
"""


def write_flow(folder: Path, size: int) -> Path:
    """Some 25 branches that fork and merge, with no layout, so that one has to be made."""
    chance, width = random.Random(1), 25
    nodes: dict[str, object] = {f"n{n}": {"type": "items", "settings": {"items": [{"n": n}]}} for n in range(width)}
    wires = []
    for number in range(width, size):
        kind = chance.choice(["limit", "reverse", "unique", "skip", "tail", "merge"])
        nodes[f"n{number}"] = {"type": kind}
        wires.append([f"n{number - width}", f"n{number}"])
        if kind == "merge" and number % width:
            wires.append([f"n{number - 1 - width * chance.randint(1, min(3, number // width))}", f"n{number}"])
    path = folder / f"{size}.flow.json"
    path.write_text(json.dumps({"pipeloom": 1, "nodes": nodes, "wires": wires}))
    return path


def seconds_to_screen(program: str, flow: Path) -> float:
    start = time.time()
    with subprocess.Popen([sys.executable, "-c", program + UNTIL_PAINTED, flow], stdout=subprocess.PIPE) as child:
        assert child.stdout
        return float(child.stdout.readline()) - start


def time_frames(flow: Path) -> None:
    from PySide6.QtCore import QPointF
    from PySide6.QtWidgets import QApplication

    from pipeloom.studio.app import open_window
    from pipeloom.studio.look.theme import theme

    app = QApplication([])
    theme.follow_system()
    window = open_window(flow)
    window.resize(1360, 860)
    canvas, results = window.workspace.canvas, window.workspace.results
    while not results.is_fresh:
        app.processEvents()
        time.sleep(0.01)
    canvas.zoom_to_fit()
    whole, centre = canvas.visible_area.center(), canvas.drawing.cards["n262"].area.center()
    for zoom in (canvas.zoom, 0.2, 0.4, 0.6, 1):
        for name in ("pan", "zoom"):
            canvas.look_at(centre if zoom >= 0.2 else whole, zoom)
            app.processEvents()
            frames = []
            for step in range(80):
                way, start = 1 if step % 20 < 10 else -1, time.perf_counter()
                canvas.pan(QPointF(9 * way, 5 * way)) if name == "pan" else canvas.zoom_by(1.01**way)
                canvas.viewport().update()
                app.processEvents()
                frames.append((time.perf_counter() - start) * 1000)
            print(
                f"{name:4} at {zoom:4.0%}: median {median(frames):4.1f} ms, 95% {quantiles(frames, n=20)[-1]:4.1f} ms"
            )
    window.close()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PIPELOOM_HOME"] = folder
        os.environ["PYTHONPYCACHEPREFIX"] = folder  # an installed program starts from compiled modules
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        flow = write_flow(Path(folder), 300)
        seconds_to_screen(STUDIO, flow)
        bare, studio = map(
            median,
            zip(*((seconds_to_screen(BARE, flow), seconds_to_screen(STUDIO, flow)) for _ in range(5)), strict=True),
        )
        print(f"300 nodes on screen: {studio:.2f} s, {studio / bare:.1f}x a bare window's {bare:.2f} s (target: 8x)")
        print("A frame at 500 nodes (target: 16 ms)")
        time_frames(write_flow(Path(folder), 500))


if __name__ == "__main__":
    main()
