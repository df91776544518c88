"""Reads a sheet of an Excel or OpenDocument workbook as rows of cells.

calamine holds a sheet whole, with every empty place between its cells, has no limit of its own, and aborts when memory
runs out. So it works in another process, whose memory is capped.
"""

import os
import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from subprocess import PIPE, Popen, TimeoutExpired
from tempfile import TemporaryFile
from typing import Any
from zipfile import BadZipFile, ZipFile

from pipeloom.engine import MEGABYTE, Limit, PipeloomError, did_you_mean
from pipeloom.nodes.machinery.text.telling import Tell

WORKBOOK_MEGABYTES = Limit("WORKBOOK_MEGABYTES", 8000)
SPARE_MEGABYTES = Limit("WORKBOOK_SPARE_MEGABYTES", 800)
GROWTH = 100
"""How many times its size a workbook may need, besides the spare. A full sheet needs about 20."""
READER = os.path.join(os.path.dirname(__file__), "workbook_process.py")
ENDING_SECONDS = 2
NO_MEMORY = re.compile("memory allocation of|MemoryError")
"""As Rust and Python say it."""
KILLED = -9
"""How the system ends a process for which it has no memory."""


def sheet_rows(data: bytes, sheet: str, tell: Tell) -> Iterator[list[Any]]:
    """`sheet` is a name or a number from 1; without it, the first visible sheet that holds anything is read."""
    room, refusal = _room_for(len(data))
    try:
        parts = ZipFile(BytesIO(data)).filelist if data.startswith(b"PK") else []
    except (BadZipFile, NotImplementedError, UnicodeError) as error:
        raise PipeloomError(f"this is no workbook, or one that is damaged ({error})") from None
    if sum(part.file_size for part in parts) > room:
        raise refusal
    if parts and not any(part.filename.lower().endswith(".xml") for part in parts):
        raise PipeloomError(f"this is a ZIP archive, not a table. Unpack it, and read {parts[-1].filename} from there")
    for kind, value in _messages((data, sheet, room), refusal):
        if kind == "rows":
            yield from value
        elif kind == "note":
            tell(value)
        elif kind == "no sheet":
            raise PipeloomError(f'the workbook has no sheet "{sheet}".{did_you_mean(sheet, value)}', "sheet")
        else:
            raise PipeloomError(value)


def _messages(task: object, out_of_memory: PipeloomError) -> Iterator[tuple[str, Any]]:
    """What the other process sends, up to its "end"."""
    # A script may have added the folder of its libraries to its own search path.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    command = [sys.executable, "-P", READER]
    with TemporaryFile() as log, Popen(command, stdin=PIPE, stdout=PIPE, stderr=log, env=environment) as process:
        assert process.stdin and process.stdout
        try:
            with process.stdin:
                pickle.dump(task, process.stdin)
            while (message := pickle.load(process.stdout))[0] != "end":
                yield message
        except (EOFError, OSError, pickle.UnpicklingError):
            with suppress(TimeoutExpired):
                process.wait(ENDING_SECONDS)
            log.seek(0)
            said = log.read().decode(errors="replace").strip()
            if process.returncode == KILLED or NO_MEMORY.search(said):
                raise out_of_memory from None
            cause = said.rpartition("\n")[2] or f"exit code {process.returncode}"
            raise PipeloomError(f"the program that reads workbooks failed ({cause})") from None
        finally:
            process.kill()


def _room_for(size: int) -> tuple[int, PipeloomError]:
    """The bytes that a workbook may unpack to and take in memory, and the error for one that needs more."""
    most, in_proportion = WORKBOOK_MEGABYTES.value * MEGABYTE, GROWTH * size + SPARE_MEGABYTES.value * MEGABYTE
    fault = "the workbook needs more memory than is free, or more than {} MB"
    if most <= in_proportion:
        return int(most), WORKBOOK_MEGABYTES.refusal(f"{fault}. Save the sheet as CSV")
    advice = "Delete any cell far from the others, save the sheet as CSV"
    return int(in_proportion), SPARE_MEGABYTES.refusal(f"{fault} beyond {GROWTH} times its size. {advice}")
