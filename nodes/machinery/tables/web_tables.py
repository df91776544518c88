"""Reads a table of a web page as items."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from pipeloom.engine import Item, PipeloomError
from pipeloom.nodes.machinery.pages.contents import text_line
from pipeloom.nodes.machinery.pages.selectors import selector_for
from pipeloom.nodes.machinery.pages.trees import MarkupTree
from pipeloom.nodes.machinery.tables.headers import Row, rows_to_items
from pipeloom.nodes.machinery.text.telling import Tell
from pipeloom.nodes.machinery.text.xml_parsing import Element

WIDEST_SPAN = 1000
MOST_SPANNED_CELLS = 5_000_000
TOO_WIDE = f"the table's cells span more than {MOST_SPANNED_CELLS:,} places"
ROWS = selector_for("./tr | ./*[not(self::table)]/tr | ./*[not(self::table)]/form/tr")


def table_items(tree: MarkupTree, choice: str, header_row: int | None, tell: Tell, names: Row = ()) -> Iterator[Item]:
    """`choice` is a number from 1, a caption or a selector; without it, the table with the most cells is read."""
    rows = _rows(tree, _chosen(tree, choice.strip(), tell))
    if not rows:
        raise PipeloomError("the table has no rows, not even a header. Does the page fill it with a script?")
    grid = _grid(rows)
    if header_row is None:
        if headings := _headings(rows, grid):
            # Headings above one another make one name: "Sales" over "2026" is "Sales 2026".
            columns = zip_longest(*(grid[number] for number in headings), fillvalue="")
            header = [" ".join(dict.fromkeys(filter(None, column))) for column in columns]
            grid, header_row = [header, *grid[headings[-1] + 1 :]], 1
        elif all([cell.tag for cell in _cells(row)] == ["th", "td"] for row in rows):
            header_row = 0
    return rows_to_items(grid, header_row, tell, names)


def _chosen(tree: MarkupTree, choice: str, tell: Tell) -> Element:
    tables = list(tree.root.iter("table"))
    if not tables:
        raise PipeloomError("this is a web page or XML with no table in it")
    if not choice:
        sizes = [_size(tree, table) for table in tables]
        number = sizes.index(max(sizes))
        if len(tables) > 1:
            tell(f"read table {number + 1}, the largest of {len(tables)}; set `table` for another")
        return tables[number]
    if choice.isdecimal() and 0 < int(choice) <= len(tables):
        return tables[int(choice) - 1]
    for table in tables:
        if any(text_line(caption).casefold() == choice.casefold() for caption in table.iterchildren("caption")):
            return table
    try:
        matches = [] if choice.isdecimal() else selector_for(choice, "table").elements(tree)
    except PipeloomError as error:
        raise PipeloomError(f"no table has that caption, and as a selector {error}", "table") from None
    for match in matches:
        for table in match.iter("table"):
            return table
    raise PipeloomError(f'the page has no table "{choice}". Its tables are numbered 1 to {len(tables)}', "table")


def _size(tree: MarkupTree, table: Element) -> int:
    """A cell that holds a table is layout, and does not count."""
    return sum(not len(cell) or cell.find(".//table") is None for row in _rows(tree, table) for cell in _cells(row))


def _rows(tree: MarkupTree, table: Element) -> list[Element]:
    """In the order shown: a footer may be written before the body."""
    rows = [row for row in ROWS.find(tree, table) if isinstance(row, Element)]
    return sorted(rows, key=lambda row: _section(row) == "tfoot")


def _section(row: Element) -> str:
    return next(row.iterancestors()).tag


def _cells(row: Element) -> Iterator[Element]:
    return row.iterchildren("td", "th")


def _span(cell: Element, name: str) -> int:
    digits = re.match(r"\s*(\d{1,9})", given) if (given := cell.get(name)) else None
    return int(digits[1]) if digits else 1


def _pictured(cell: Element) -> str:
    """What the pictures of a cell with no text stand for, such as a flag or a tick."""
    return " ".join(word for picture in cell.iter("img") for word in picture.get("alt", "").split())


def _grid(rows: list[Element]) -> list[list[str]]:
    """A cell that spans is repeated in each place it covers, unless it is alone in its row, as a title is."""
    grid: list[list[str]] = []
    hanging: dict[int, tuple[str, int]] = {}  # by column: the text, and the last row that it reaches
    section, room = None, MOST_SPANNED_CELLS
    for number, row in enumerate(rows):
        if row.getparent() is not section:
            section, hanging = row.getparent(), {}
        hanging = {column: above for column, above in hanging.items() if above[1] >= number}
        placed = {column: text for column, (text, _) in hanging.items()}
        cells, column = list(_cells(row)), 0
        for cell in cells:
            while column in placed:
                column += 1
            text, height = text_line(cell) or _pictured(cell), _span(cell, "rowspan") or len(rows)
            width = min(_span(cell, "colspan") or 1, WIDEST_SPAN) if len(cells) > 1 or hanging else 1
            for each in range(column, column + width):
                placed[each] = text
                if height > 1:
                    hanging[each] = text, number + height - 1
            if len(placed) - len(cells) > room:
                raise PipeloomError(TOO_WIDE)
        grid.append([placed.get(column, "") for column in range(max(placed, default=-1) + 1)])
        room -= len(grid[-1]) - len(cells)
        if room < 0:
            raise PipeloomError(TOO_WIDE)
    return grid


def _headings(rows: list[Element], grid: list[list[str]]) -> list[int]:
    """The numbers of the rows that the page marks as naming the columns."""
    is_wide = any(len(cells) > 1 for cells in grid)
    numbers: list[int] = []
    for number, row in enumerate(rows):
        if not any(grid[number]) or (is_wide and len(grid[number]) == 1):  # a title or a gap
            if numbers:
                break
        elif _section(row) == "thead" or all(cell.tag == "th" or not text_line(cell) for cell in _cells(row)):
            if numbers and _section(row) != _section(rows[numbers[0]]):
                break
            numbers.append(number)
        else:
            break
    else:  # nothing but headings
        return numbers if numbers and _section(rows[numbers[0]]) == "thead" else numbers[:1]
    return numbers
