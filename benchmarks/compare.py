"""Times Pipeloom, its peers and a hand-written script on the same jobs, and checks that they agree."""

import argparse
import importlib
import json
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import pairwise, zip_longest
from pathlib import Path
from statistics import median
from typing import NamedTuple

import environments

HERE = Path(__file__).resolve().parent
JOBS = sorted(path.parent.name for path in HERE.glob("jobs/*/job.py"))


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


class Verdict(NamedTuple):
    figure: str
    measured: float
    goal: float
    is_ceiling: bool = False

    def __str__(self) -> str:
        holds = self.measured <= self.goal if self.is_ceiling else self.measured >= self.goal
        goal = f"{'at most ' * self.is_ceiling}{self.goal:g}x"
        return f"| {self.figure:51} | {self.measured:7.2f}x | {goal:>12} | {'yes' if holds else 'no':5} |"


def output_of(command: list[str], folder: Path, home: str = "") -> str:
    """Run with the cache and state in `home`; by default, with empty ones."""
    with tempfile.TemporaryDirectory() as empty:
        # Python's own variables, such as PYTHONUNBUFFERED, would slow the contenders unequally.
        variables = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PIPELOOM"))}
        variables |= {f"XDG_{kind}_HOME": f"{home or empty}/{kind}" for kind in ("CACHE", "STATE")} | {"no_proxy": "*"}
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def measure(command: list[str], folder: Path, home: str = "") -> Cost:
    """Run once, leaving stdout in the folder's result.jsonl."""
    stopwatch = [sys.executable, "-S", str(HERE / "stopwatch.py"), "result.jsonl", *command]
    return Cost(*map(float, output_of(stopwatch, folder, home).split()))


def result_in(folder: Path) -> list[dict[str, object]]:
    with (folder / "result.jsonl").open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def check_agreement(job: str, results: dict[str, list[object]]) -> None:
    if not any(results.values()):
        sys.exit(f"{job}: nobody gave any item")
    for number, row in enumerate(zip_longest(*results.values()), 1):
        if any(item != row[0] for item in row):
            shown = "".join(f"\n  {name}: {item}" for name, item in zip(results, row, strict=True))
            sys.exit(f"{job}: the results differ at item {number}:{shown}")


def compare(name: str, ours: Path, riko: Path, runs: int) -> Iterator[Verdict]:
    """Print each contender's medians. They take turns, so that a busy moment of the machine falls on all alike."""
    job = importlib.import_module(f"jobs.{name}.job")
    scripts = HERE / "jobs" / name
    commands = {
        "Pipeloom": [str(ours / "pipeloom"), "run", "job.flow.json", "--trust"],
        "riko": [str(riko / "python"), str(scripts / "with_riko.py")],
        "by hand": [str(ours / "python"), str(scripts / "by_hand.py")],
    }
    with tempfile.TemporaryDirectory() as scratch, job.inputs(Path(scratch)) as chain:
        folder = Path(scratch)
        write_flow(folder / "job.flow.json", chain)
        results = {}
        for contender, command in commands.items():  # also the warm-up, which is not counted
            measure(command, folder)
            results[contender] = list(map(job.essence, result_in(folder)))
        check_agreement(name, results)
        rounds = [{who: measure(command, folder) for who, command in commands.items()} for _ in range(runs)]
        costs = {who: Cost(*map(median, zip(*(each[who] for each in rounds), strict=True))) for who in commands}
        for contender, (seconds, cpu_seconds, megabytes) in costs.items():
            ratio = costs["riko"].seconds / seconds
            figures = f"{seconds:7.3f} | {cpu_seconds:11.3f} | {megabytes:7.0f} | {ratio:17.2f}x"
            print(f"| {name:7} | {contender:9} | {figures} |", flush=True)
        yield Verdict(f"{name}: speed against riko", costs["riko"].seconds / costs["Pipeloom"].seconds, job.GOAL)
        yield Verdict(f"{name}: memory against riko", costs["Pipeloom"].megabytes / costs["riko"].megabytes, 1, True)
        if hasattr(job, "RERUN_GOAL"):
            share = median(rerun_share(name, commands["Pipeloom"], folder) for _ in range(runs))
            yield Verdict(f"{name}: CPU of a rerun against the first run", share, job.RERUN_GOAL, True)
        if (scripts / "in_process.py").exists():
            yield in_process(name, ours, folder, runs)


def rerun_share(name: str, command: list[str], folder: Path) -> float:
    with tempfile.TemporaryDirectory() as home:
        first, items = measure(command, folder, home), result_in(folder)
        second = measure(command, folder, home)
    check_agreement(name, {"first run": items, "rerun": result_in(folder)})
    return second.cpu_seconds / first.cpu_seconds


def in_process(name: str, ours: Path, folder: Path, runs: int) -> Verdict:
    goal, seconds = json.loads(output_of([str(ours / "python"), str(HERE / "within.py"), name, str(runs)], folder))
    (_, own), (peer, theirs), *others = seconds.items()
    beside = "".join(f" ({who} {theirs / time:.0f}x)" for who, time in others)
    return Verdict(f"{name}: in process against {peer}{beside}", theirs / own, goal)


def write_flow(path: Path, chain: dict[str, object]) -> None:
    """Save node types and their settings as a flow that runs through them in order."""
    nodes = {kind: {"type": kind, "settings": settings} for kind, settings in {**chain, "output": {}}.items()}
    wires = list(pairwise(nodes))
    path.write_text(json.dumps({"pipeloom": 1, "nodes": nodes, "wires": wires}), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"any of {', '.join(JOBS)} (default: all)")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each contender (default: 5)")
    parser.add_argument("--python", help="the Python 3.12 that all contenders run on (default: look for one)")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"no job is called {', '.join(sorted(unknown))}; there are {', '.join(JOBS)}")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    python = environments.find_python(options.python)
    ours, riko = environments.for_pipeloom(python), environments.for_riko(python)
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python 3.12, median of {options.runs}\n")
    print("| Job     | Contender | Seconds | CPU seconds | Peak MB | Speed against riko |")
    print("|---------|-----------|--------:|------------:|--------:|-------------------:|", flush=True)
    verdicts = [verdict for name in options.jobs or JOBS for verdict in compare(name, ours, riko, options.runs)]
    print(f"\n| {'Figure':51} | Measured |         Goal | Holds |\n|{'-' * 53}|---------:|-------------:|-------|")
    print(*verdicts, sep="\n")


if __name__ == "__main__":
    main()
