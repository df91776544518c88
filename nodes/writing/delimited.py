"""Items as CSV and TSV that a spreadsheet opens without running any of it."""

import csv
import re
from collections.abc import Iterable, Sequence
from io import StringIO
from itertools import chain
from typing import BinaryIO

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


def write_delimited(
    items: Iterable[Item], out: BinaryIO, separator: str, encoding: str = "utf-8", earlier: Iterable[Columns] = ()
) -> None:
    """`earlier` holds the rows of a file that is being added to. They come first, and stay as they are."""
    write = text_writer(out, encoding)
    with tabulated(chain(earlier, map(_as_inert_text, column_batches(items))), blank="") as (names, batches):
        for rows in chain([[_inert(names)]] if names else [], batches):
            write(_lines(list(rows), separator))


def _as_inert_text(batch: Columns) -> Columns:
    return {name: _inert(texts(values)) for name, values in batch.items()}


def _inert(cells: Sequence[str]) -> Sequence[str]:
    """Puts an apostrophe before whatever a spreadsheet would take for a formula."""
    joined = "\0" + "\0".join(cells)
    if not ANY_FORMULA.search(joined) and joined.count("\0") == len(cells):
        return cells
    return [f"'{cell}" if FORMULA.match(cell) else cell for cell in cells]


def _lines(rows: list[Sequence[str]], separator: str) -> str:
    text = StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()
