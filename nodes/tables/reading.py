"""Reads a table of any kind, told apart by its content."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.items import Item
from pipeloom.nodes.tables.decoding import Tell, peek, text_lines
from pipeloom.nodes.tables.delimited import split_lines
from pipeloom.nodes.tables.headers import rows_to_items

WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
NOT_TABLES = {
    "a web page or XML": re.compile(r"\s*<(?:!doctype|!--|\?xml|html|head|body|table|rss|feed)\b", re.IGNORECASE),
    "JSON (which fetch_json reads)": re.compile(r'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:'),
    "a PDF": re.compile("%PDF-"),
}


def read_items(
    chunks: Iterable[bytes],
    tell: Tell,
    *,
    sheet: str = "",
    header_row: int | None = None,
    separator: str = "",
    encoding: str = "",
    quotes: bool = True,
) -> Iterator[Item]:
    """One item a row. CSV is read as the items are taken; a workbook is held whole."""
    start, chunks = peek(chunks, 4)
    if start.startswith(WORKBOOK_MARKS):
        from pipeloom.nodes.tables.workbooks import sheet_rows

        return rows_to_items(sheet_rows(b"".join(chunks), sheet, tell), header_row, tell)
    lines = text_lines(chunks, encoding, tell)
    first = list(islice(lines, 5))
    for kind, pattern in NOT_TABLES.items():
        if not separator and pattern.match("".join(first)):
            raise PipeloomError(f"this is {kind}, not CSV or a workbook")
    _, rows = split_lines(chain(first, lines), separator, quotes)
    return rows_to_items(rows, header_row, tell)
