"""Items as CSV and TSV that a spreadsheet opens without running any of it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import IO, BinaryIO

from pipeloom.engine import About, Item
from pipeloom.nodes.machinery.text.encoding import text_writer
from pipeloom.nodes.machinery.writing.columns import Columns, column_batches, tabulated, texts

# A sign is harmless before a mere number, however it is spelt (-5, -1.234,50 €, +3 %, -1e-9), or on its own.
_DIGITS = r"(?:\d{{1,3}}(?:[.,'’ \xa0\u202f]\d{{3}}|,\d\d(?=,))+|\d*)(?:[.,]\d*)?(?:(?<=\d)[eE][-+]?\d+)?"
_PHONE = r"\+(?:\d+(?:[ \xa0\u202f]|\.\d+\.)\d|\d{{7,}}{end})"
_FORMULA = r"(?:[=@\t\r]|" + _PHONE + r"|[-+](?![$€£¥]? ?" + _DIGITS + r"[ \xa0\u202f]?[%$€£¥]?{end}))"
FORMULA = re.compile(" *" + _FORMULA.format(end=r"\Z"))
ANY_FORMULA = re.compile("\0 *" + _FORMULA.format(end=r"(?:\0|\Z)"))
ANY_SEPARATOR = re.compile("[,;|\t]")


def write_csv(items: Iterable[Item], out: BinaryIO, about: About) -> None:
    write_delimited(items, out, ",")


def write_tsv(items: Iterable[Item], out: BinaryIO, about: About) -> None:
    write_delimited(items, out, "\t")


def write_delimited(items: Iterable[Item], out: IO[bytes], separator: str, encoding: str = "utf-8") -> None:
    write = text_writer(out, encoding)
    with tabulated(cell_batches(items, separator), blank="") as (names, batches):
        if not names:
            write("\r\n")  # a file of no bytes is read as a download that failed
        for rows in chain([[quoted(names, separator)]] if names else [], batches):
            write(lines_of(rows, separator))


def cell_batches(items: Iterable[Item], separator: str) -> Iterator[Columns]:
    """Columns of text, quoted where need be, that holds no formula."""
    for batch in column_batches(items):
        columns = (quoted(_inert(texts(values)), separator) for values in batch.values())
        if len(batch) == 1:  # no separator shows in the header, so a reader would look for one in the cells
            columns = (_quoted_alone(cells) for cells in columns)
        yield dict(zip(_inert(list(batch)), columns, strict=True))


def _inert(cells: Sequence[str]) -> Sequence[str]:
    """Puts an apostrophe before whatever a spreadsheet would take for a formula."""
    joined = "\0" + "\0".join(cells)
    if not ANY_FORMULA.search(joined) and joined.count("\0") == len(cells):
        return cells
    return [f"'{cell}" if FORMULA.match(cell) else cell for cell in cells]


def quoted(cells: Sequence[str], separator: str) -> Sequence[str]:
    """Most columns need no quotes at all, and seeing that at one look is what makes this faster than `csv.writer`."""
    joined = "".join(cells)
    if not any(mark in joined for mark in (separator, '"', "\n", "\r")):
        return cells
    return [
        '"' + cell.replace('"', '""') + '"'
        if separator in cell or '"' in cell or "\n" in cell or "\r" in cell
        else cell
        for cell in cells
    ]


def _quoted_alone(cells: Sequence[str]) -> Sequence[str]:
    if not ANY_SEPARATOR.search("".join(cells)):
        return cells
    return [f'"{cell}"' if ANY_SEPARATOR.search(cell) and not cell.startswith('"') else cell for cell in cells]


def lines_of(rows: Iterable[Sequence[str]], separator: str, end: str = "\r\n") -> str:
    """The cells are quoted already. A row of one empty cell is spelt out, or it would be a blank line."""
    return end.join([*(line or '""' for line in map(separator.join, rows)), ""])
