"""The process in which calamine reads a workbook. For most it imports nothing of Pipeloom, and so starts quickly.

It sends pairs of a kind and a value: any "note", then "rows", and last "end", "no sheet" or "fault".
"""

import pickle
import re
import signal
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from itertools import islice
from typing import Any, TypeVar
from zipfile import ZipFile

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

T = TypeVar("T")
ByRow = dict[int, list[tuple[int, T]]]
"""For a row's number, something about some of its cells, each after its place in the row."""

CELLS_AT_ONCE = 20_000
# Quick signs that a workbook may have zeros before a number or, in OpenDocument, cells merged downwards.
SIGNS = {
    "xl/styles.xml": [rb'formatCode="[^"]*(?<![.\d#])0[^\w.,;"]*[0#]'],
    "styles.xml": [rb'min-integer-digits="(?![01]")'],
    "content.xml": [rb'min-integer-digits="(?![01]")', rb'number-rows-spanned="(?!1")'],
}
OLD_EXCEL_SIGN = re.compile(rb"\x1e\x04.\0.{4}[\0\1][^.#\x1e]{0,40}?0[\0 \\-]*[0#]", re.DOTALL)
"""The same in the record that holds a number format."""


class NoSuchSheet(Exception):
    """Its arguments are the names of the sheets that there are."""


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # what Ctrl-C ends is for the parent to say
    data, sheet, room = pickle.load(sys.stdin.buffer)
    _cap_memory(room)
    try:
        if (found := _chosen(data, sheet)) and found.end:
            rows = _rows(found, data)
            while some := list(islice(rows, 1 + CELLS_AT_ONCE // (found.end[1] + 1))):
                _send("rows", some)
        _send("end", None)
    except NoSuchSheet as error:
        _send("no sheet", error.args)
    except PasswordError:
        _send("fault", "the workbook is locked with a password. Save a copy without one")
    except MemoryError:
        raise
    except BaseException as error:  # a panic in calamine is no Exception
        _send("fault", f"this is no workbook, or one that is damaged or too large ({error})")


def _send(kind: str, value: object) -> None:
    pickle.dump((kind, value), sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _cap_memory(room: int) -> None:
    if sys.platform == "linux":  # no other system enforces it
        import resource

        given = resource.getrlimit(resource.RLIMIT_DATA)[0]
        resource.setrlimit(resource.RLIMIT_DATA, (room if given == resource.RLIM_INFINITY else min(room, given),) * 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _chosen(data: bytes, sheet: str) -> CalamineSheet | None:
    with CalamineWorkbook.from_filelike(BytesIO(data)) as book:
        return _load(book, _named(book.sheet_names, sheet)) if sheet else _first_filled(book)


def _rows(sheet: CalamineSheet, data: bytes) -> Iterator[list[Any]]:
    """A cell that is merged downwards is repeated in each of its rows that holds anything else."""
    codes, tall = _layout(sheet, data)
    hanging: dict[int, tuple[Any, int]] = {}  # by column: the value, and the last row that it reaches
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, row in enumerate(rows):
        if row[0] == "" and row.count("") == len(row):
            yield []
            continue
        if codes:
            for column, text in codes.pop(number, ()):
                row[column] = text
        if tall:
            hanging = {column: above for column, above in hanging.items() if above[1] >= number}
            hanging |= {column: (row[column], last) for column, last in tall.get(number, ()) if 0 <= column < len(row)}
            for column, (value, _) in hanging.items():
                row[column] = value
        yield [_value(cell) if type(cell) in (float, CellError) else cell for cell in row]


def _layout(sheet: CalamineSheet, data: bytes) -> tuple[ByRow[str], ByRow[int]]:
    """The text of each number that is shown with zeros in front, and the last row of each cell merged downwards."""
    shown: list[tuple[int, int, str]] = []
    merges: list[tuple[tuple[int, int], tuple[int, int]]] = []
    if _has_signs(data):
        from pipeloom.nodes.machinery.tables.workbook_layout import layout_of

        shown, merges = layout_of(data, sheet.name)
    with suppress(MergedCellsNotSupported):
        merges = sheet.merged_cell_ranges
    codes, tall = defaultdict(list), defaultdict(list)
    first_column = sheet.start[1] if sheet.start else 0
    for row, column, text in shown:
        codes[row].append((column - first_column, text))
    for (top, left), (bottom, _) in merges:
        if bottom > top:
            tall[top].append((left - first_column, bottom))
    return codes, tall


def _has_signs(data: bytes) -> bool:
    if not data.startswith(b"PK"):
        return bool(OLD_EXCEL_SIGN.search(data))
    with ZipFile(BytesIO(data)) as book:
        for part in SIGNS.keys() & book.namelist():
            with book.open(part) as stream:
                text = b""
                while chunk := stream.read(1 << 20):
                    text = text[-300:] + chunk  # a sign may lie across two chunks
                    if any(re.search(sign, text) for sign in SIGNS[part]):
                        return True
    return False


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _named(names: list[str], sheet: str) -> str:
    for name in names:
        if name.strip().casefold() == sheet.strip().casefold():
            return name
    if sheet.isdecimal() and 0 < int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise NoSuchSheet(*names)


def _first_filled(book: CalamineWorkbook) -> CalamineSheet | None:
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sorted(sheets, key=lambda each: each.visible != SheetVisibleEnum.Visible)]
    for index, name in enumerate(names):
        sheet = _load(book, name)
        if sheet.start is not None:
            if others := names[index + 1 :]:
                _send("note", f'read the sheet "{name}"; set `sheet` for another: {", ".join(others)}')
            return sheet
    return None


def _value(cell: Any) -> Any:
    """A workbook keeps every number as a float, and shows a failed formula as text such as #N/A."""
    if isinstance(cell, CellError):
        return cell.value
    return int(cell) if cell.is_integer() and abs(cell) <= 2**53 else cell


if __name__ == "__main__":
    main()
