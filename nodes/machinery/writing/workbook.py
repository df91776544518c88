"""Items as an Excel workbook, in which text is never a formula and numbers and dates keep their types."""

import math
from collections.abc import Iterable
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import chain, islice
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from pipeloom.engine import About, Item, PipeloomError, as_text
from pipeloom.nodes.machinery.text.encoding import whole_characters
from pipeloom.nodes.machinery.writing.columns import Columns, column_batches, tabulated

ROWS_IN_A_SHEET = 1_048_575
COLUMNS_IN_A_SHEET = 16_384
CELL_LENGTH = 32_767
EXACT_BELOW = 10**15
"""Excel keeps 15 digits, so it would change a longer id."""


def write_xlsx(items: Iterable[Item], out: BinaryIO, about: About) -> None:
    if out.seekable() and out.seek(0, 2):
        raise PipeloomError("a workbook cannot be added to a file that holds something. Replace the file, or use CSV")
    batches = map(_with_long_text_split, column_batches(items))
    with tabulated(batches) as (names, row_batches), TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        if len(names) > COLUMNS_IN_A_SHEET:
            raise PipeloomError(f"{len(names):,} fields are more than Excel's {COLUMNS_IN_A_SHEET:,}. Write CSV")
        path = f"{folder}/book.xlsx"  # ZIP goes back to fill in sizes, which `>>` would put at the end
        book = Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        book.set_properties({"title": "".join(filter(str.isprintable, about.title or about.name))})
        rows = chain.from_iterable(row_batches)
        first = list(islice(rows, 100))
        while first or not book.worksheets():
            _Sheet(book).fill(names, first, islice(rows, ROWS_IN_A_SHEET - len(first)))
            first = list(islice(rows, 100))
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        with open(path, "rb") as written:
            copyfileobj(written, out)


def _with_long_text_split(batch: Columns) -> Columns:
    """Text that is too long for a cell goes on in further columns: `content (2)`, `content (3)`."""
    split: Columns = {}
    for name, values in batch.items():
        if not any(type(value) is str and len(value) > CELL_LENGTH // 2 for value in values):
            split[name] = values
            continue
        pieces = [_pieces(value) if type(value) is str else [value] for value in values]
        for index in range(max(map(len, pieces))):
            column = [each[index] if index < len(each) else None for each in pieces]
            split[f"{name} ({index + 1})" if index else name] = column
    return split


def _pieces(text: str) -> list[str]:
    # Excel counts in UTF-16, where an emoji takes two places.
    size = CELL_LENGTH if max(text, default="") <= "\uffff" else CELL_LENGTH // 2
    return [text[start : start + size] for start in range(0, len(text), size)]


class _Sheet:
    def __init__(self, book: Workbook) -> None:
        self._sheet = book.add_worksheet()
        self._bold = book.add_format({"bold": True, "bottom": 1})
        self._day = book.add_format({"num_format": "yyyy-mm-dd"})
        self._moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def fill(self, names: list[str], first: list[Any], rest: Iterable[Any]) -> None:
        """`first` are the rows that set the columns' widths."""
        for column, name in enumerate(names):
            width = max(len(name) + 2, *(len(as_text(row[column])) for row in first))
            self._sheet.set_column(column, column, min(width + 2, 60))
            self._text(0, column, name, self._bold)
        writers = {str: self._text, int: self._number, float: self._number, Decimal: self._number}
        row = 0
        for row, cells in enumerate(chain(first, rest), 1):
            for column, value in enumerate(cells):
                if value is not None:
                    writers.get(type(value), self._other)(row, column, value)  # type: ignore[operator]
        if names:
            self._sheet.freeze_panes(1, 0)
            self._sheet.autofilter(0, 0, row, len(names) - 1)

    def _text(self, row: int, column: int, text: str, *style: Any) -> None:
        if not text.isascii():
            text = whole_characters(text)
        if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would copy this into the file as XML
            self._sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
        elif text:
            self._sheet.write_string(row, column, text, *style)

    def _number(self, row: int, column: int, number: float | Decimal) -> None:
        if type(number) is float:
            exact = math.isfinite(number)
        elif isinstance(number, Decimal):
            exact = number.is_finite() and Decimal(f"{float(number):.15g}") == number
        else:
            exact = abs(number) < EXACT_BELOW
        if exact:
            self._sheet.write_number(row, column, number)
        else:
            self._text(row, column, str(number))

    def _other(self, row: int, column: int, value: Any) -> None:
        if isinstance(value, bool):
            self._sheet.write_boolean(row, column, value)
        elif not isinstance(value, date) or not 1900 < value.year < 9999:
            self._text(row, column, value.isoformat())
        elif isinstance(value, datetime):
            moment = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
            self._sheet.write_datetime(row, column, moment, self._moment)
        else:
            self._sheet.write_datetime(row, column, value, self._day)
