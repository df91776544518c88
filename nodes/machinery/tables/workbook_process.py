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
from typing import Any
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

ByRow = defaultdict[int, list[tuple[int, Any]]]
"""For a row's number, something about some of its cells, each after its place in the row."""

CELLS_AT_ONCE = 20_000
WIDEST_MARGIN = 26
"""Empty columns on the left count, as in a CSV file. Thousands of them would cost far more than the table."""
ZEROS = rb'min-integer-digits="(?![01]")'
LAYOUT_SIGNS = {
    "xl/styles.xml": [rb'formatCode="[^"]*(?<![.\d#])0[^\w.,;"]*[0#]'],
    "styles.xml": [ZEROS],
    "content.xml": [ZEROS, rb'number-rows-spanned="(?!1")', rb'time-value="(?!PT(?:[01]\d|2[0-3])H)'],
}
"""By part, quick signs of zeros before a number or, in OpenDocument, of cells merged downwards or durations."""
OLD_EXCEL_SIGN = re.compile(rb"\x1e\x04.\0.{4}[\0\1][^.#\x1e]{0,40}?0[\0 \\-]*[0#]", re.DOTALL)
"""The same in the record that holds a number format."""
UNSAVED_SIGNS = {"xl/worksheets/sheet.xml": [rb"</f>\s*(?:</c>|<v ?/>|<v>0?</v>)"]}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # what Ctrl-C ends is for the parent to say
    data, sheet, room = pickle.load(sys.stdin.buffer)
    _cap_memory(room)
    try:
        with CalamineWorkbook.from_filelike(BytesIO(data)) as book:
            found = _named(book, sheet) if sheet else _first_filled(book)
        if found and found.end:
            _check_results(found.name, data)
            rows = _rows(found, data)
            while some := list(islice(rows, 1 + CELLS_AT_ONCE // (found.end[1] + 1))):
                _send("rows", some)
        _send("end", None)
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


def _check_results(sheet: str, data: bytes) -> None:
    """A workbook with a calculation chain was worked out by Excel, and needs no look."""
    if data.startswith(b"PK") and b"xl/calcChain.xml" not in data and _has_signs(data, UNSAVED_SIGNS):
        from pipeloom.nodes.machinery.tables.workbook_layout import unsaved_formula

        if address := unsaved_formula(data, sheet):
            advice = "Open the workbook in a spreadsheet program, recalculate it and save it"
            _send("fault", f'the formula in {address} of the sheet "{sheet}" has no saved result. {advice}')


def _rows(sheet: CalamineSheet, data: bytes) -> Iterator[list[Any]]:
    """A cell that is merged downwards is repeated in each of its rows that holds anything else."""
    shown, tall = _layout(sheet, data)
    _, first_column = sheet.start or (0, 0)
    margin = [""] * first_column if first_column <= WIDEST_MARGIN else []
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, row in enumerate(rows):
        if row[0] == "" and row.count("") == len(row):
            yield []
            continue
        for column, value in shown.pop(number, ()):
            row[column] = value
        for column, last in tall.pop(number, ()):
            for below in range(number + 1, last + 1):
                shown[below].append((column, row[column]))
        yield margin + [_value(cell) if type(cell) in (float, CellError) else cell for cell in row]


def _layout(sheet: CalamineSheet, data: bytes) -> tuple[ByRow, ByRow]:
    """The value of each code and duration, and the last row of each cell merged downwards."""
    cells: list[Any] = []
    merges: list[Any] = []
    if _has_signs(data, LAYOUT_SIGNS) if data.startswith(b"PK") else OLD_EXCEL_SIGN.search(data):
        from pipeloom.nodes.machinery.tables.workbook_layout import layout_of

        cells, merges = layout_of(data, sheet.name)
    with suppress(MergedCellsNotSupported):
        merges = sheet.merged_cell_ranges
    shown, tall = defaultdict(list), defaultdict(list)
    (_, first_column), (last_row, last_column) = sheet.start or (0, 0), sheet.end or (0, 0)
    for row, column, value in cells:
        shown[row].append((column - first_column, value))
    for (top, left), (bottom, _) in merges:
        if bottom > top and first_column <= left <= last_column:
            tall[top].append((left - first_column, min(bottom, last_row)))
    return shown, tall


def _has_signs(data: bytes, signs: dict[str, list[bytes]]) -> bool:
    book = ZipFile(BytesIO(data))
    for part in book.namelist():
        if own := signs.get(re.sub(r"\d", "", part)):
            stream, text = book.open(part), b""
            while chunk := stream.read(1 << 20):
                text = text[-300:] + chunk  # a sign may lie across two chunks
                if any(re.search(sign, text) for sign in own):
                    return True
    return False


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    with suppress(MergedCellsNotSupported):  # OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=True)
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _named(book: CalamineWorkbook, sheet: str) -> CalamineSheet | None:
    names = book.sheet_names
    for name in names:
        if name.strip().casefold() == sheet.strip().casefold():
            return _load(book, name)
    if sheet.isdecimal() and 0 < int(sheet) <= len(names):
        return _load(book, names[int(sheet) - 1])
    _send("no sheet", names)
    return None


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
