"""Items as CSV and TSV that a spreadsheet opens without running any of it."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from types import SimpleNamespace
from typing import IO, BinaryIO

from pipeloom.engine.about import About
from pipeloom.engine.items import Item
from pipeloom.nodes.writing.columns import Columns, column_batches, tabulated, texts
from pipeloom.nodes.writing.encoding import text_writer

# A sign is harmless before a mere number, however it is spelt (-5, -1.234,50 €, +3 %, -1e-9), or on its own.
_FORMULA = r"(?:[=@\t\r]|[-+](?![$€£¥]?[\d.,'’ \xa0\u202f]*(?:(?<=\d)[eE][-+]?\d+)?[%$€£¥]?{end}))"
FORMULA = re.compile(" *" + _FORMULA.format(end=r"\Z"))
ANY_FORMULA = re.compile("\0 *" + _FORMULA.format(end=r"(?:\0|\Z)"))


def write_csv(items: Iterable[Item], out: BinaryIO, about: About) -> None:
    write_delimited(items, out, ",")


def write_tsv(items: Iterable[Item], out: BinaryIO, about: About) -> None:
    write_delimited(items, out, "\t")


def write_delimited(items: Iterable[Item], out: IO[bytes], separator: str, encoding: str = "utf-8") -> None:
    write = text_writer(out, encoding)
    with tabulated(inert_batches(items), blank="") as (names, batches):
        for rows in chain([[names]] if names else [], batches):
            write(lines_of(rows, separator))


def inert_batches(items: Iterable[Item]) -> Iterator[Columns]:
    """Columns of text that holds no formula."""
    for batch in column_batches(items):
        yield dict(zip(_inert(list(batch)), (_inert(texts(values)) for values in batch.values()), strict=True))


def _inert(cells: Sequence[str]) -> Sequence[str]:
    """Puts an apostrophe before whatever a spreadsheet would take for a formula."""
    joined = "\0" + "\0".join(cells)
    if not ANY_FORMULA.search(joined) and joined.count("\0") == len(cells):
        return cells
    return [f"'{cell}" if FORMULA.match(cell) else cell for cell in cells]


def lines_of(rows: Iterable[Sequence[str]], separator: str, end: str = "\r\n") -> str:
    rows = list(rows)
    # Joining is five times as fast as the csv module, and the same where no cell needs quotes.
    plain = end.join(map(separator.join, rows))
    cells = sum(map(len, rows))
    if (
        min(map(len, rows), default=0) > 1
        and '"' not in plain
        and plain.count(separator) == cells - len(rows)
        and plain.count("\n") + plain.count("\r") == len(end) * (len(rows) - 1)
    ):
        return plain + end
    lines: list[str] = []
    # The csv module quotes only those line breaks that its own line end holds.
    csv.writer(SimpleNamespace(write=lines.append), delimiter=separator).writerows(rows)
    return "".join(lines if end == "\r\n" else (line[:-2] + end for line in lines))
