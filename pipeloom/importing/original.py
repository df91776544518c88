"""The file that is being imported."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pipeloom.engine import PipeloomError, shorten
from pipeloom.engine.flow.file import bracket_after_comma

LARGEST = 20_000_000


class SeveralStarts(PipeloomError):
    def __init__(self, tasks: list[str]) -> None:
        super().__init__(f"could start at {' or '.join(map(shorten, tasks[:10]))}. Name the first task with --start.")
        self.tasks = tasks


@dataclass(frozen=True)
class Original:
    path: Path
    """Absolute."""
    body: bytes
    start: str | None = None
    """The task to start at, if the user named one."""

    @cached_property
    def json(self) -> Any:
        """None if the file is not JSON."""
        with suppress(PipeloomError):
            return parse_json(self.body)
        return None

    @cached_property
    def ascii(self) -> str:
        """Its ASCII characters, which tell its format in any encoding, UTF-16 too."""
        return self.body.replace(b"\0", b"").decode("ascii", "ignore")


def read_original(path: Path, start: str | None = None) -> Original:
    try:
        with path.open("rb") as file:
            body = file.read(LARGEST + 1)
    except OSError as error:
        raise PipeloomError(error.strerror or "cannot be read") from None
    if len(body) > LARGEST:
        raise PipeloomError(f"is larger than {LARGEST // 1_000_000} MB, the most that is imported")
    return Original(path.resolve(), body, start)


def read_json(path: Path) -> Any:
    return parse_json(read_original(path).body)


def parse_json(text: str | bytes) -> Any:
    try:
        return json.loads(text, strict=False, parse_constant=str)
    except json.JSONDecodeError as error:
        raise PipeloomError(f"not valid JSON at line {error.lineno}, column {error.colno}: {_fault(error)}") from None
    except UnicodeDecodeError as error:
        raise PipeloomError(f"not UTF-8 text (byte {error.start}): save the file as UTF-8") from None
    except ValueError:
        raise PipeloomError("holds a number that is too long to read") from None


def _fault(error: json.JSONDecodeError) -> str:
    if bracket := bracket_after_comma(error):
        return f"remove the comma before {bracket}"
    found = error.doc[error.pos :].partition("\n")[0]
    return f"{error.msg}, found {shorten(found)}" if found else error.msg
