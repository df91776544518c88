"""Reads a sheet of an Excel or OpenDocument workbook as rows of cells."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import BadZipFile, ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from pipeloom.engine import MEGABYTE, Limit, PipeloomError, did_you_mean
from pipeloom.nodes.machinery.text.decoding import Tell

WORKBOOK_MEGABYTES = Limit("WORKBOOK_MEGABYTES", 2000)
DAMAGE = (CalamineError, BadZipFile, NotImplementedError, UnicodeError)


def sheet_rows(data: bytes, sheet: str, tell: Tell) -> Iterator[list[Any]]:
    """`sheet` is a name or a number from 1; without it, the first visible sheet that holds anything is read."""
    try:
        unpacked = sum(part.file_size for part in ZipFile(BytesIO(data)).filelist) if data.startswith(b"PK") else 0
        if unpacked > WORKBOOK_MEGABYTES.value * MEGABYTE:
            raise WORKBOOK_MEGABYTES.refusal("the workbook unpacks to more than {} MB. Save the sheet as CSV")
        with CalamineWorkbook.from_filelike(BytesIO(data)) as book:
            found = _load(book, _named(book.sheet_names, sheet)) if sheet else _first_filled(book, tell)
    except PasswordError:
        raise PipeloomError("the workbook is locked with a password. Save a copy without one") from None
    except BaseException as error:
        # A panic in calamine is no Exception, and its class cannot be imported.
        if not isinstance(error, DAMAGE) and type(error).__name__ != "PanicException":
            raise
        raise PipeloomError(f"this is no workbook, or one that is damaged or too large ({error})") from None
    if found is not None and found.start is not None:
        for row in found.iter_rows(preserve_errors=True):
            yield [_value(cell) if type(cell) in (float, CellError) else cell for cell in row]


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _named(names: list[str], sheet: str) -> str:
    for name in names:
        if name.strip().casefold() == sheet.strip().casefold():
            return name
    if sheet.isdecimal() and 0 < int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise PipeloomError(f'the workbook has no sheet "{sheet}".{did_you_mean(sheet, names)}', "sheet")


def _first_filled(book: CalamineWorkbook, tell: Tell) -> CalamineSheet | None:
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sorted(sheets, key=lambda each: each.visible != SheetVisibleEnum.Visible)]
    for index, name in enumerate(names):
        sheet = _load(book, name)
        if sheet.start is not None:
            if others := names[index + 1 :]:
                tell(f'read the sheet "{name}"; set `sheet` for another: {", ".join(others)}')
            return sheet
    return None


def _value(cell: Any) -> Any:
    """A workbook keeps every number as a float, and shows a failed formula as text such as #N/A."""
    if isinstance(cell, CellError):
        return cell.value
    return int(cell) if cell.is_integer() and abs(cell) <= 2**53 else cell
