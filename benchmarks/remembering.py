"""Times a run in which Only New checks 100,000 items against a million stored keys. Run it where Pipeloom is."""

import os
import sys
import time
from dataclasses import replace
from statistics import median
from tempfile import TemporaryDirectory

from pipeloom import nodes as n

STORED, CHECKED, NEW = 1_000_000, 100_000, 1000
TARGET = 2.0


def run(numbers: list[int]) -> tuple[list[int], float]:
    items = [{"id": number, "title": f"Story {number}", "link": f"https://desk.example/{number}"} for number in numbers]
    flow = replace(n.items(iter(items)) | n.only_new(), id="benchmark")
    start = time.perf_counter()
    return [item["id"] for item in flow], time.perf_counter() - start


def main() -> None:
    with TemporaryDirectory() as home:
        os.environ["PIPELOOM_HOME"] = home
        for start in range(0, STORED, CHECKED):
            _, all_new = run(list(range(start, start + CHECKED)))
        times = []
        for turn in range(3):
            new = list(range(STORED + turn * NEW, STORED + (turn + 1) * NEW))
            given, seconds = run([*range(turn, STORED, STORED // CHECKED)][NEW:] + new)
            if given != new:
                sys.exit(f"It gave {len(given):,} items instead of the {NEW:,} new ones.")
            times.append(seconds)
    print(f"{CHECKED:,} items against {STORED:,} keys: {median(times):.2f} s; {all_new:.2f} s if all are new")
    if median(times) > TARGET:
        sys.exit(f"That is above the target of {TARGET} s.")


if __name__ == "__main__":
    main()
