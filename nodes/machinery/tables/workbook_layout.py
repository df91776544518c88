"""Reads what a sheet shows and calamine does not tell: the zeros before a code, and OpenDocument's merged cells."""

import re
from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO, StringIO
from zipfile import ZipFile

from lxml import etree

from pipeloom.nodes.machinery.text.xml_parsing import Element, parse, safe_parser

Code = tuple[int, int, str]
"""A cell's row and column, from 0, and the text that it shows."""
Merge = tuple[tuple[int, int], tuple[int, int]]

FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|\[[^]<=>]*\]|[_*].|(.)')
"""Quoted text, an escaped character, a colour or language, padding, or any other character."""
SHOWN_WITH_ZERO = re.compile(r"\D*0[ /-]?\d[^.,]*")
TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


def layout_of(data: bytes, sheet: str) -> tuple[list[Code], list[Merge]]:
    if not data.startswith(b"PK"):
        return list(_old_excel_codes(data, sheet)), []
    with ZipFile(BytesIO(data)) as book:
        if "content.xml" in book.namelist():
            return _open_document_layout(book, sheet)
        return list(_excel_codes(book, sheet)), []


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


def _filled(template: str, number: float) -> str:
    digits = str(int(number)).zfill(template.count("{}"))
    first = len(digits) - template.count("{}") + 1  # the first place takes any digits that are over
    return template.format(digits[:first], *digits[first:])


def _is_whole(number: float) -> bool:
    return number >= 0 and number.is_integer()


def _excel_codes(book: ZipFile, sheet: str) -> Iterator[Code]:
    styles = parse(book.read("xl/styles.xml"))
    formats = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    templates = {
        str(index): template
        for index, style in enumerate(styles.iterfind("{*}cellXfs/*"))
        if (template := _template(formats.get(style.get("numFmtId"), "")))
    }
    if not templates:
        return
    number = 0
    for row in _elements(book, _part_of(book, sheet), "{*}row"):
        number, column = int(row.get("r", number + 1)), 0
        for cell in row:
            column = _column_number(address) if (address := cell.get("r")) else column + 1
            if (own := templates.get(cell.get("s", "0"))) and cell.get("t", "n") == "n":
                value = cell.findtext("{*}v")
                if value and _is_whole(float(value)):
                    yield number - 1, column - 1, _filled(own, float(value))


def _part_of(book: ZipFile, sheet: str) -> str:
    entry = next(each for each in parse(book.read("xl/workbook.xml")).iter("{*}sheet") if each.get("name") == sheet)
    link = next(str(value) for name, value in entry.items() if str(name).endswith("}id"))
    targets = {each.get("Id"): each.get("Target", "") for each in parse(book.read("xl/_rels/workbook.xml.rels"))}
    return "xl/" + targets[link].removeprefix("/").removeprefix("xl/")


def _column_number(address: str) -> int:
    number = 0
    for letter in address.rstrip("0123456789").upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def _old_excel_codes(data: bytes, sheet: str) -> Iterator[Code]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, on_demand=True, logfile=StringIO(), ignore_workbook_corruption=True
    )
    templates = [_template(book.format_map[style.format_key].format_str or "") for style in book.xf_list]
    if any(templates):
        for number, row in enumerate(book.sheet_by_name(sheet)):
            for column, cell in enumerate(row):
                if cell.ctype == xlrd.XL_CELL_NUMBER and templates[cell.xf_index] and _is_whole(cell.value):
                    yield number, column, _filled(templates[cell.xf_index], cell.value)


def _open_document_layout(book: ZipFile, sheet: str) -> tuple[list[Code], list[Merge]]:
    """It keeps each cell's text as shown. Where one has a zero in front, those of its column and style are codes."""
    wholes: defaultdict[tuple[int, str | None], list[Code]] = defaultdict(list)
    merges: list[Merge] = []
    for rows, columns, cell in _open_document_cells(book, sheet):
        if (height := int(cell.get(f"{TABLE}number-rows-spanned", 1))) > 1:
            merges += (((rows[0], column), (rows[0] + height - 1, column)) for column in columns)
        if cell.get(f"{OFFICE}value-type") == "float" and _is_whole(float(cell.get(f"{OFFICE}value", 0))):
            text = "".join(part for line in cell.iterfind("{*}p") for part in map(str, line.itertext()))
            for column in columns:
                wholes[column, cell.get(f"{TABLE}style-name")] += ((row, column, text) for row in rows)
    coded = [cells for cells in wholes.values() if any(SHOWN_WITH_ZERO.fullmatch(text) for _, _, text in cells)]
    return [code for cells in coded for code in cells], merges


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
