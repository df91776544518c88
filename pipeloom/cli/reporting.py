"""Exit codes, and telling the user about a run on stderr or in a log file."""

import json
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import IO, Any, TypeVar

import click

from pipeloom.engine.errors import Problem

FAILED, USAGE, PARTIAL, INTERRUPTED = 1, 2, 3, 130
LEVELS = {"debug": 0, "info": 1, "warning": 2, "error": 3}
LEVEL_OF = {"note": "info", "warning": "warning", "partial": "warning", "error": "error"}
F = TypeVar("F", bound=Callable[..., Any])


def printable(text: str) -> str:
    """Messages quote fetched text, which must not be able to steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def columns(rows: Sequence[Mapping[str, Any]]) -> str:
    """Rows with the same keys as aligned text under a heading, less the columns that are empty."""
    names = [name for name in rows[0] if any(row[name] != "" for row in rows)]
    lines = [[name.upper() for name in names], *([" ".join(str(row[name]).split()) for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return printable("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


class Log:
    def __init__(self, log_file: IO[str] | None = None, log_level: str = "info", log_format: str = "text") -> None:
        self.file, self._least, self._as_json = log_file, LEVELS[log_level], log_format == "json"

    def shows(self, level: str) -> bool:
        return LEVELS[level] >= self._least

    def problem(self, problem: Problem) -> None:
        label = "failed" if problem.severity == "partial" else problem.severity
        self.write(LEVEL_OF[problem.severity], f"{label}: {problem}", asdict(problem))

    def write(self, level: str, text: str, details: dict[str, Any] | None = None) -> None:
        if not self.shows(level):
            return
        time = datetime.now().astimezone().isoformat(timespec="seconds")
        if self._as_json:
            line = json.dumps({"time": time, "level": level, "message": text, **(details or {})})
        else:
            line = printable(f"{time} {text}" if self.file else text)
        print(line, file=self.file or sys.stderr, flush=True)


def log_options(command: F) -> F:
    """Adds the options that `Log` takes."""
    for option in (
        click.option("--log-format", type=click.Choice(["text", "json"]), default="text",
                     help="Write messages as text or JSON."),
        click.option("--log-level", type=click.Choice(list(LEVELS), case_sensitive=False), default="info",
                     help="The least that is reported; debug adds each node's counts and time."),
        click.option("--log-file", type=click.File("a", encoding="utf-8", errors="backslashreplace", lazy=False),
                     help="Append messages here instead of to stderr."),
    ):  # fmt: skip
        command = option(command)
    return command
