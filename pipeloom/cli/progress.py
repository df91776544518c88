"""A line on the terminal that shows how far a run has come."""

import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle

from pipeloom.engine.running.run import Run

CLEAR = "\r\x1b[K"
QUIET_SECONDS = 0.3


@contextmanager
def showing_progress(run: Run, until_first_item: bool) -> Iterator[None]:
    """`until_first_item` is for a result that goes to the same terminal."""
    ended = threading.Event()

    def show() -> None:
        pause = QUIET_SECONDS
        for spinner in cycle("|/-\\"):
            if ended.wait(pause) or (until_first_item and run.plan.result and run.stats[run.plan.result].given):
                return
            pause = 0.1
            counts = (f"{id} {stats.given:,}" for id, stats in run.stats.items() if stats.state != "waiting")
            line = f"{spinner} {'  '.join(counts)}"[: shutil.get_terminal_size().columns - 1]
            # The cursor goes back to the start, so whatever is printed next takes the line's place.
            sys.stderr.write(f"{CLEAR}{line}\r")
            sys.stderr.flush()

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        sys.stderr.write(CLEAR)
