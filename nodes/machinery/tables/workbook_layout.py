"""Reads what calamine does not tell: codes' zeros, unsaved results, and OpenDocument's durations and merged cells."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from functools import cache
from io import BytesIO, StringIO
from zipfile import ZipFile

from lxml import etree
from xlsxwriter.utility import xl_cell_to_rowcol

from pipeloom.nodes.machinery.text.xml_parsing import Element, parse, safe_parser

Shown = tuple[int, int, str | timedelta]
"""A cell's row and column, from 0, and what it shows."""
Merge = tuple[tuple[int, int], tuple[int, int]]

FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|\[[^]<=>]*\]|[_*].|(.)')
"""Quoted text, an escaped character, a colour or language, padding, or any other character."""
UP_TO = re.compile(r"\[<=(\d+)\]([^;]*);(.*)")
"""A limit, the format for numbers up to it, and the one for the others."""
SECONDS = {"D": 86_400, "H": 3600, "M": 60, "S": 1}
SHOWN_WITH_ZERO = re.compile(r"\D*0[ /-]?\d[^.,]*")
TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


def layout_of(data: bytes, sheet: str) -> tuple[list[Shown], list[Merge]]:
    if not data.startswith(b"PK"):
        return list(_old_excel_codes(data, sheet)), []
    with ZipFile(BytesIO(data)) as book:
        if "content.xml" in book.namelist():
            return _open_document_layout(book, sheet)
        return list(_excel_codes(book, sheet)), []


def unsaved_formula(data: bytes, sheet: str) -> str | None:
    """The address of a formula with no result. XlsxWriter saves 0 for each, and asks for them to be worked out."""
    book, first = ZipFile(BytesIO(data)), None
    are_stand_ins = b'fullCalcOnLoad="1"' in book.read("xl/workbook.xml")
    for row in _elements(book, _part_of(book, sheet), "{*}row"):
        for cell in row.iterfind("*[{*}f]"):
            address, result = cell.get("r", "a cell"), cell.findtext("{*}v")
            if result is None or (not result and cell.get("t") != "str"):
                return address
            first, are_stand_ins = first or address, are_stand_ins and result == "0"
    return first if are_stand_ins else None


@cache
def _template(number_format: str) -> str:
    """For a format that puts zeros before a whole number, such as 00000-0000, its text with {} for each digit."""
    template, places = "", ""
    for quoted, escaped, sign in FORMAT_PART.findall(number_format):
        if sign == ";":  # what follows is for other than positive numbers
            break
        if sign in ("0", "#"):
            template, places = template + "{}", places + sign
        elif sign and sign not in " -+()/":
            return ""
        else:
            template += (quoted or escaped or sign).replace("{", "{{").replace("}", "}}")
    return template if re.match("0.", places) else ""


def _has_zeros(number_format: str) -> bool:
    return bool(_template(UP_TO.sub(r"\2", number_format)))


def _code(number_format: str, number: float) -> str:
    """The text shown, or none if that is no code."""
    if choice := UP_TO.match(number_format):
        number_format = choice[2] if number <= int(choice[1]) else choice[3]
    if not (template := _template(number_format)) or not _is_whole(number):
        return ""
    digits = str(int(number)).zfill(template.count("{}"))
    first = len(digits) - template.count("{}") + 1  # the first place takes any digits that are over
    return template.format(digits[:first], *digits[first:])


def _is_whole(number: float) -> bool:
    return number >= 0 and number.is_integer()


def _excel_codes(book: ZipFile, sheet: str) -> Iterator[Shown]:
    styles = parse(book.read("xl/styles.xml"))
    by_id = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    by_style = (by_id.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/*"))
    formats = {str(index): each for index, each in enumerate(by_style) if _has_zeros(each)}
    if not formats:
        return
    number = 0
    for row in _elements(book, _part_of(book, sheet), "{*}row"):
        number, address, after = int(row.get("r", number + 1)), "A1", -1
        for cell in row:  # one with no address follows the one before
            address, after = (given, 0) if (given := cell.get("r")) else (address, after + 1)
            if (own := formats.get(cell.get("s", "0"))) and cell.get("t", "n") == "n":
                value = cell.findtext("{*}v")
                if value and (code := _code(own, float(value))):
                    yield number - 1, xl_cell_to_rowcol(address)[1] + after, code


def _part_of(book: ZipFile, sheet: str) -> str:
    entry = next(each for each in parse(book.read("xl/workbook.xml")).iter("{*}sheet") if each.get("name") == sheet)
    link = next(str(value) for name, value in entry.items() if str(name).endswith("}id"))
    targets = {each.get("Id"): each.get("Target", "") for each in parse(book.read("xl/_rels/workbook.xml.rels"))}
    return "xl/" + targets[link].removeprefix("/").removeprefix("xl/")


def _old_excel_codes(data: bytes, sheet: str) -> Iterator[Shown]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, on_demand=True, logfile=StringIO(), ignore_workbook_corruption=True
    )
    formats = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    if any(map(_has_zeros, formats)):
        for number, row in enumerate(book.sheet_by_name(sheet)):
            for column, cell in enumerate(row):
                if cell.ctype == xlrd.XL_CELL_NUMBER and (code := _code(formats[cell.xf_index], cell.value)):
                    yield number, column, code


def _open_document_layout(book: ZipFile, sheet: str) -> tuple[list[Shown], list[Merge]]:
    """Where one cell is a code or a duration, so are the others of its column, style and type."""
    groups: defaultdict[tuple[int, str | None, str | None], list[Shown]] = defaultdict(list)
    merges: list[Merge] = []
    for rows, columns, cell in _open_document_cells(book, sheet):
        if (height := int(cell.get(f"{TABLE}number-rows-spanned", 1))) > 1:
            merges += (((rows[0], column), (rows[0] + height - 1, column)) for column in columns)
        kind = cell.get(f"{OFFICE}value-type")
        shown: str | timedelta
        if kind == "time":
            shown = _duration(cell.get(f"{OFFICE}time-value", ""))
        elif kind == "float" and _is_whole(float(cell.get(f"{OFFICE}value", 0))):
            shown = "".join(part for line in cell.iterfind("{*}p") for part in map(str, line.itertext()))
        else:
            continue
        for column in columns:
            groups[column, cell.get(f"{TABLE}style-name"), kind] += ((row, column, shown) for row in rows)
    marked = [cells for cells in groups.values() if any(_is_code_or_duration(shown) for _, _, shown in cells)]
    return [cell for cells in marked for cell in cells], merges


def _duration(iso: str) -> timedelta:
    """LibreOffice may write a part below zero: PT1000H0-1M59.999999999S."""
    seconds = sum(float(count) * SECONDS[unit] for count, unit in re.findall(r"(-?[\d.]+)([DHMS])", iso))
    return timedelta(seconds=-seconds if iso.startswith("-") else seconds)


def _is_code_or_duration(shown: str | timedelta) -> bool:
    return shown.days != 0 if isinstance(shown, timedelta) else bool(SHOWN_WITH_ZERO.fullmatch(shown))


def _open_document_cells(book: ZipFile, sheet: str) -> Iterator[tuple[range, range, Element]]:
    """Each cell with the rows and columns that it is repeated in."""
    rows = range(0)
    for row in _elements(book, "content.xml", f"{TABLE}table-row"):
        if next(row.iterancestors(f"{TABLE}table")).get(f"{TABLE}name") == sheet:
            rows, columns = range(rows.stop, rows.stop + int(row.get(f"{TABLE}number-rows-repeated", 1))), range(0)
            for cell in row:
                columns = range(columns.stop, columns.stop + int(cell.get(f"{TABLE}number-columns-repeated", 1)))
                yield rows, columns, cell


def _elements(book: ZipFile, part: str, tag: str) -> Iterator[Element]:
    """One at a time, since a whole sheet as a tree would take far more memory than its cells do."""
    parser = safe_parser(etree.XMLPullParser, tag=tag)
    with book.open(part) as stream:
        while chunk := stream.read(1 << 16):
            parser.feed(chunk)
            for _, element in parser.read_events():
                yield element
                element.clear()
