"""Reads a table of any kind, told apart by its content."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from pipeloom.engine import Item, PipeloomError
from pipeloom.nodes.machinery.tables.delimited import split_lines
from pipeloom.nodes.machinery.tables.headers import rows_to_items
from pipeloom.nodes.machinery.tables.pasted import FIRST_LINES, drawn_rows, is_drawn, unfenced, unruled
from pipeloom.nodes.machinery.text.chunks import peek
from pipeloom.nodes.machinery.text.decoding import decoded_markup, text_lines
from pipeloom.nodes.machinery.text.telling import Tell

WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MARKUP = re.compile(
    r"\s*<(?:!--|(?:!doctype|\?xml|html|head|body|meta|title|style|table|div|h[1-6]|p|rss|feed)[\s>])", re.IGNORECASE
)
EXCEL_XML = re.compile(rb"<(?:ss:)?Workbook\s[^>]*:office:spreadsheet")
GUARD = re.compile(rb"'[\0 ]*+(?:[-+@\t\r]|\Z)")
"""An apostrophe that may stand before a formula's first sign, in any encoding and at the end of a chunk too."""
NOT_TABLES = {
    "JSON (which fetch_json reads)": re.compile(r'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:'),
    "a PDF": re.compile("%PDF-"),
}


def read_items(
    chunks: Iterable[bytes],
    tell: Tell,
    *,
    sheet: str = "",
    table: str = "",
    header_row: int | None = None,
    columns: Sequence[str] = (),
    separator: str = "",
    encoding: str = "",
    quotes: bool = True,
    content_type: str = "",
    may_be_empty: bool = False,
) -> Iterator[Item]:
    """One item a row. CSV is read as the items are taken; a workbook or a page is held whole."""
    start, chunks = peek(chunks, 4)
    if not (start or may_be_empty):
        raise PipeloomError("this is empty (0 bytes), not a table. Did a download or an export fail?")
    if start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] in (b"<", b""):  # anything else must not wait on a slow pipe
        start, chunks = peek(chunks, 4096)
    if start.startswith(WORKBOOK_MARKS):
        from pipeloom.nodes.machinery.tables.workbooks import sheet_rows

        return rows_to_items(sheet_rows(b"".join(chunks), sheet, tell), header_row, tell, columns)
    # Dropping the bytes that are no ASCII letters or signs shows a tag in any encoding, before that is known.
    if not separator and MARKUP.match(start[:4096].decode("ascii", "ignore").replace("\0", "")):
        if EXCEL_XML.search(start):
            raise PipeloomError("this is an XML Spreadsheet of Excel 2003. Save it as .xlsx or CSV")
        from pipeloom.nodes.machinery.pages.trees import parse_html
        from pipeloom.nodes.machinery.tables.web_tables import table_items

        return table_items(
            parse_html("".join(decoded_markup(chunks, encoding, tell, content_type))), table, header_row, tell, columns
        )
    guards: set[bool] = set()

    def noting_guards(chunk: bytes) -> bytes:
        if quotes and not guards and (b"=" in chunk or (b"'" in chunk and GUARD.search(chunk))):
            guards.add(True)
        return chunk

    lines = unfenced(text_lines(map(noting_guards, chunks), encoding, tell, content_type))
    first = list(islice(lines, FIRST_LINES))
    for kind, pattern in NOT_TABLES.items():
        if not separator and pattern.match("".join(first)):
            raise PipeloomError(f"this is {kind}, not CSV or a workbook")
    lines = chain(first, lines)
    if separator in ("", "|") and is_drawn(first):
        return rows_to_items(drawn_rows(lines), header_row, tell, columns)
    _, rows = split_lines(lines, separator, quotes, tell, guards)
    return rows_to_items(unruled(rows), header_row, tell, columns)
