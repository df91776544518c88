"""Reads a sheet of an Excel or OpenDocument workbook as rows of cells.

calamine holds a sheet whole, with every empty place between its cells, has no limit of its own, and aborts when memory
runs out. So it works in another process, whose memory is capped.
"""

import pickle
import sys
from collections.abc import Iterator
from io import BytesIO
from subprocess import DEVNULL, PIPE, Popen
from typing import Any
from zipfile import BadZipFile, ZipFile

from pipeloom.engine import MEGABYTE, Limit, PipeloomError
from pipeloom.nodes.machinery.text.decoding import Tell

WORKBOOK_MEGABYTES = Limit("WORKBOOK_MEGABYTES", 8000)
SPARE_MEGABYTES = Limit("WORKBOOK_SPARE_MEGABYTES", 800)
GROWTH = 100
"""How many times its size a workbook may need, besides the spare. A full sheet needs about 20."""
READER = (sys.executable, "-P", "-m", "pipeloom.nodes.machinery.tables.workbook_process")


def sheet_rows(data: bytes, sheet: str, tell: Tell) -> Iterator[list[Any]]:
    """`sheet` is a name or a number from 1; without it, the first visible sheet that holds anything is read."""
    room, refusal = _room_for(len(data))
    try:
        if data.startswith(b"PK") and sum(part.file_size for part in ZipFile(BytesIO(data)).filelist) > room:
            raise refusal
    except (BadZipFile, NotImplementedError, UnicodeError) as error:
        raise PipeloomError(f"this is no workbook, or one that is damaged ({error})") from None
    with Popen(READER, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as process:
        assert process.stdin and process.stdout
        try:
            with process.stdin:
                pickle.dump((data, sheet, room), process.stdin)
            while (said := pickle.load(process.stdout)) is not None:
                if isinstance(said, list):
                    yield from said
                elif isinstance(said, str):
                    tell(said)
                else:
                    raise PipeloomError(*said)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise refusal from None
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
