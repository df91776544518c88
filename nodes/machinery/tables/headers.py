"""Turns rows of cells into items: finds the header, names the columns and fits each row to them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import median_high
from typing import Any

from pipeloom.engine import Item, PipeloomError, as_text, shorten
from pipeloom.nodes.machinery.text.telling import Tell

Row = Sequence[Any]
"""An empty cell is "" or None."""

SAMPLE_ROWS = 100
MOST_TITLE_ROWS = 40
MOST_WIDE_TITLES = 4
"""More rows than this that are as wide as the table are rather a table of their own."""
MEASUREMENT = re.compile(r"[-+(]?[$€£¥]?\d[\d.,:/'’ T+-]*[%$€£¥Z)]?")
NO_VALUE = re.compile(r"\W*(?:n/?a|nan|none|null|nil|tb[acd]|unknown|missing)?\W*", re.IGNORECASE)
ADDRESS = re.compile(r"https?://\S+|[^\s@]+@[^\s@]+\.\w+")
END_OF_FILE = "\x1a"
"""The last line of a file from DOS, or of files joined by Windows' `copy`."""
UNSEEN = " \t\xa0\u200b\ufeff"
PAGE_NUMBER = r"(?:(?<=page)|(?<=seite)|(?<=p[aá]gina))\W*\d+"
YEAR = re.compile(r"(?:1[89]|2[01])\d\d(?:[-/]\d\d)?")


def is_measurement(cell: Any) -> bool:
    """Whether a cell is a number or a date. Years do not count, since they often head columns."""
    text = as_text(cell).strip()
    return bool(MEASUREMENT.fullmatch(text)) and not YEAR.fullmatch(text)


def rows_to_items(rows: Iterable[Row], header_row: int | None, tell: Tell, columns: Row = ()) -> Iterator[Item]:
    """One item for each row below the header that is not empty.

    `header_row` counts from 1; 0 says that there is no header, and None has it found. `columns` stand in for it.
    """
    rest = iter(rows)
    header: Row = ()
    titles: list[Row] = []
    if header_row:
        above = list(islice(rest, min(header_row - 1, MOST_TITLE_ROWS)))
        header = next(islice(rest, header_row - 1 - len(above), None), ())
        if not columns and not extent_of(header):
            raise PipeloomError(f"row {header_row} is empty, so it cannot be the header", "header_row")
        titles = [row for row in above if 0 < extent_of(row) < extent_of(header)]
    sample = _sample(rest)
    if header_row is None and sample:
        header, below = _split_off_header(sample, tell)
        titles, sample = [row for _, row in sample[: len(sample) - len(below)]][:-1], below
    first = [row for _, row in sample]
    if not first and not columns and extent_of(header) == 1:  # such as a server's excuse
        tell(f"there is no row under the heading {shorten(header[0])}")
    if repeatable := titles + [header] * bool(columns and header):
        rest = _without(repeatable, chain(first, rest), tell)
        first = list(islice(rest, len(first)))
    return _items(columns or header, first, rest, tell)


def starts_with_header(rows: Iterable[Row]) -> bool:
    """Whether the first row that is not empty names the columns, and is neither a title nor an item."""
    sample = _sample(iter(rows))
    return not sample or _split_off_header(sample, lambda _: None)[0] is sample[0][1]


def _without(titles: list[Row], rows: Iterable[Row], tell: Tell) -> Iterator[Row]:
    """A paged report has its titles again on each page, with another page number."""

    def wording(row: Row) -> str:
        return re.sub(PAGE_NUMBER, "", "\n".join(_spelling(row)))

    wordings, starts = set(map(wording, titles)), {str(title[0])[:3] for title in titles}
    repeats = 0
    for row in rows:
        if row and str(row[0])[:3] in starts and wording(row) in wordings:
            repeats += 1
        else:
            yield row
    if repeats:
        tell(f"{repeats} row{'s' * (repeats > 1)} that only repeated the top of the table gave no item")


def _sample(rows: Iterator[Row]) -> list[tuple[int, Row]]:
    """The first rows that are not empty, with their numbers."""
    return list(islice(((number, row) for number, row in enumerate(rows, 1) if extent_of(row)), SAMPLE_ROWS))


def _is_filled(cell: Any) -> bool:
    return cell.strip() not in ("", END_OF_FILE) if isinstance(cell, str) else cell is not None


def extent_of(row: Row) -> int:
    """How many columns a row reaches over."""
    return next((index for index in range(len(row), 0, -1) if _is_filled(row[index - 1])), 0)


def _split_off_header(sample: list[tuple[int, Row]], tell: Tell) -> tuple[Row, list[tuple[int, Row]]]:
    places = range(min(len(sample) - 1, MOST_TITLE_ROWS), 0, -1)
    extents = [extent_of(row) for _, row in sample]
    place = next((place for place in places if _follows_titles(sample, extents, place)), 0)
    place = place or _after_wide_titles(sample, tell)
    number, header = sample[place]
    if place:
        title = shorten([cell for cell in sample[0][1] if _is_filled(cell)])
        tell(f"row {number} is the header, and the title above it ({title}) is no item; set `header_row` if not")
    cells = list(filter(_is_filled, header))
    are_numbers = is_measurement(cells[0]) and 2 * sum(map(is_measurement, cells)) > len(cells)
    if are_numbers or ADDRESS.fullmatch(as_text(cells[0])):
        held = "numbers" if are_numbers else "an address"
        tell(f"row {number} holds {held}, so it is an item and not a header; set `header_row` to {number} if it is")
        return (), sample
    if not place and any(map(is_measurement, cells)):
        tell(f"took row {number} ({shorten(cells)}) as the header; set `header_row` to 0 if it is an item")
    return header, sample[place + 1 :]


def _follows_titles(sample: list[tuple[int, Row]], extents: list[int], place: int) -> bool:
    """Whether the row at `place` heads a table that is wider than all above it, and something more says so too."""
    above, below = max(extents[:place]), extents[place + 1 :]
    if extents[place] <= above or (below and median_high(below) <= above and max(below) < extents[place]):
        return False
    number, row = sample[place]
    cells = list(filter(_is_filled, row))
    if is_measurement(cells[0]):
        return False
    set_apart = number - sample[place - 1][0] > 1 and (not below or sample[place + 1][0] - number == 1)
    fullest = max(sum(map(_is_filled, title)) for _, title in sample[:place])
    if not below:  # a remark under a short table is wide too, but names no columns
        return set_apart and len(cells) > fullest and not any(map(is_measurement, cells))
    if set_apart or fullest == 1:
        return True
    if any(map(is_measurement, cells)) or median_high(below) <= above:
        return False
    return 2 * fullest < len(cells) or any(map(is_measurement, sample[place + 1][1]))


def _after_wide_titles(sample: list[tuple[int, Row]], tell: Tell) -> int:
    """The header's place under titles that are as wide as the table, or 0. Where that is in doubt, it is only told."""
    numbers, rows = [number for number, _ in sample], [row for _, row in sample]
    first = list(filter(_is_filled, rows[0]))
    for place in range(1, min(len(rows) - 1, MOST_TITLE_ROWS)):
        cells, below = list(filter(_is_filled, rows[place])), rows[place + 1 : place + 11]
        if any(map(is_measurement, cells)) or _spelling(rows[place]) == _spelling(rows[0]):
            continue
        set_apart = numbers[place] - numbers[place - 1] > 1 and numbers[place + 1] - numbers[place] == 1
        heads_numbers = _heads_numbers(rows[place], below)
        if heads_numbers and len(cells) >= median_high(map(extent_of, below)):
            are_comments = all(as_text(row[0]).startswith("#") for row in rows[:place])
            heads_its_own = place > 1 and len(first) > 1 and not any(map(is_measurement, first))
            are_titles = (set_apart or len(first) < len(cells)) and place <= MOST_WIDE_TITLES and not heads_its_own
            if are_titles or (are_comments and (place > 1 or len(first) != len(cells))):
                return place
        extent = extent_of(rows[place])
        is_odd_start = place == 1 and (
            heads_numbers or set_apart or len(cells) > extent_of(rows[0]) or set(cells) == {"-"}
        )
        if is_odd_start or (set_apart and (heads_numbers or extent == extent_of(below[0]) != extent_of(rows[0]))):
            row = f"row {numbers[place]} ({shorten(cells)})"
            tell(f"{row} is an item, but may be a header or units; set `header_row` to {numbers[place]} to start there")
            break
    return 0


def _heads_numbers(row: Row, below: list[Row]) -> bool:
    """Whether the row has words over the columns that hold only numbers or dates."""
    for index, cell in enumerate(row):
        column = [each[index] for each in below if index < len(each) and _is_filled(each[index])]
        if column and all(map(is_measurement, column)) and not NO_VALUE.fullmatch(as_text(cell)):
            return not re.match(r"\W*\d", as_text(cell))  # "<5" and "3 kg" are values too
    return False


def _spelling(row: Row) -> list[str]:
    return [as_text(cell).strip(UNSEEN).casefold() for cell in row[: extent_of(row)]]


def column_names(header: Row, width: int) -> list[str]:
    """A name for each column: `column_3` where the header has none, and `name_2` where it repeats one."""
    given = [" ".join(as_text(cell).splitlines()).strip().strip(UNSEEN) for cell in header[:width]]
    given += [""] * (width - len(given))
    reserved, counts = set(given), dict[str, int]()
    names = []
    for number, own in enumerate(given, 1):
        name = base = own or f"column_{number}"
        while name in counts or (name != own and name in reserved):
            counts[base] = counts.get(base, 1) + 1
            name = f"{base}_{counts[base]}"
        counts[name] = 1
        names.append(name)
    return names


def _items(header: Row, sample: list[Row], rest: Iterator[Row], tell: Tell) -> Iterator[Item]:
    width = max(extent_of(header), 0 if header else max(map(extent_of, sample), default=0))
    if not width:
        return
    length = max([width, *map(len, sample)])
    names = column_names(header, length)
    # A column with no heading is a field only where it holds something.
    spare = [
        index
        for index in range(width)
        if not any(index < len(row) and _is_filled(row[index]) for row in (header, *sample))
    ]
    key = next(index for index in range(width) if index not in spare)
    heading = _spelling(header)
    fields = names[:width]
    # Rows that need no second look are most of them, and take the first branch of the loop.
    plain_length = 0 if spare else width
    name = as_text(header[key]).strip() if header else ""
    unusual = {"", " ", None, *header[key : key + 1], name, name.lower(), name.upper(), name.title(), name.capitalize()}
    repeats, is_told = 0, False
    for row in chain(sample, rest):
        if len(row) == plain_length and row[key] not in unusual:
            yield dict(zip(fields, row))  # noqa: B905  # the keyword would cost a fifth of the time
            continue
        extent = extent_of(row)
        if not extent:
            continue
        # In a single column, a value may well be the heading's word in another case.
        if extent == width and row[key] in (unusual if width > 1 else header) and _spelling(row) == heading:
            repeats += 1
            continue
        item = dict(zip(fields, chain(row, [""] * (width - len(row))), strict=False))
        for index in spare:
            if not _is_filled(item[names[index]]):
                del item[names[index]]
        if extent > width:
            names = names if extent <= len(names) else column_names(header, extent)
            item.update((names[index], row[index]) for index in range(width, extent) if _is_filled(row[index]))
            if header and not is_told:
                tell(f"the row {shorten(row)} is longer than the header; its last cell is {names[extent - 1]}")
                is_told = True
        yield item
    if repeats:
        tell(f"{repeats} row{'s' * (repeats > 1)} that only repeated the header gave no item")
