"""Splits lines of CSV and TSV into rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sized
from itertools import chain, islice

from pipeloom.engine import PipeloomError, shorten
from pipeloom.nodes.machinery.tables.headers import is_measurement
from pipeloom.nodes.machinery.text.telling import Tell
from pipeloom.nodes.machinery.values.comparing import Doubtful, shows

SEPARATORS = "\t;|,"
"""In order of preference: text holds commas by chance far more often than tabs."""
NO_SEPARATOR = "\x1f"
SPELLED_OUT = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
TEXT_FORMULA = re.compile(r'="((?:[^"]|"")*)"')
"""How an export keeps Excel from dropping the zeros of 007."""
GUARDED = re.compile(r"' *[-+=@\t\r].*(?<!')", re.DOTALL)
"""How an export, ours too, keeps Excel from taking text for a formula."""
SAMPLE_LINES = 200
LONGEST_CELL = 64 << 20

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))


def separator_named(name: str) -> str:
    separator = SPELLED_OUT.get(name.lower(), name)
    if len(separator) != 1 or separator in '"\r\n':
        raise PipeloomError(
            f'"{name}" cannot separate cells. Give one character, such as ; or the word tab', "separator"
        )
    return separator


def split_lines(
    lines: Iterable[str], separator: str = "", quotes: bool = True, tell: Tell | None = None, guards: Sized = ()
) -> tuple[str, Iterator[list[str]]]:
    """The separator, found from the first lines unless it is given, and the rows.

    `guards` is empty for as long as the lines have held no sign of a guarded cell, which spares a look at each.
    """
    rest = iter(lines)
    sample = list(islice(rest, SAMPLE_LINES))
    declared = SEPARATOR_LINE.fullmatch(sample[0]) if sample else None
    if declared:
        del sample[0]
    named = separator or (declared[1] if declared else "")
    separator = separator_named(named) if named else _likeliest(sample)
    if not named and separator in ",;|" and _is_one_column(sample, separator):
        separator = NO_SEPARATOR
        if tell:
            tell(f"read as one column under {shorten(sample[0])}; set `separator` if that is a title")
    # Cells between tabs are seldom quoted, so a quote that does not parse there is part of the text.
    if separator == "\t" and not _quotes_parse(sample, separator):
        quotes = False
    spaced_header = _spaced_header(sample, separator)
    reader = csv.reader(
        chain(sample, rest),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
        skipinitialspace=separator == " " or bool(spaced_header),
        strict=True,  # or a quote that is never closed would swallow the rows after it
    )

    def rows() -> Iterator[list[str]]:
        line, above, is_told = 0, list[str](), False
        try:
            for row in reader:
                line += 1
                if reader.line_num != line:
                    first, line = line, reader.line_num
                    if tell and not is_told and _is_rows_run_together(row, line - first + 1, len(above), separator):
                        span = f"lines {first + bool(declared)} to {line + bool(declared)}"
                        tell(f"{span} look like rows, but quotes make them one; turn `quotes` off if those are stray")
                        is_told = True
                if guards and ('="' in (cells := "".join(row)) or "'" in cells):
                    row = [_unguarded(cell) if cell.startswith(("=", "'")) else cell for cell in row]
                yield (above := row)
        except csv.Error as error:
            raise PipeloomError(_explain(error, reader.line_num + bool(declared))) from None

    is_padded = any(cell.endswith(" ") for cell in spaced_header[:-1])
    found = ([cell.rstrip(" ") for cell in row] for row in rows()) if is_padded else rows()
    if separator == ";" and _may_group_by_points(sample):
        either = shows("either")
        found = ([Doubtful(cell) if "." in cell and either(cell) else cell for cell in row] for row in found)
    return separator, found


def _unguarded(cell: str) -> str:
    if text := TEXT_FORMULA.fullmatch(cell):
        return text[1].replace('""', '"')
    return cell[1:] if GUARDED.fullmatch(cell) else cell


def _may_group_by_points(sample: list[str]) -> bool:
    """Spreadsheets save with semicolons where the comma is the decimal mark, but other programs do so anywhere."""
    cells = re.split(r"[;\r\n]", "".join(sample))
    return any(map(shows("either"), cells)) and (any(map(shows("comma"), cells)) or not any(map(shows("point"), cells)))


def _is_one_column(sample: list[str], separator: str) -> bool:
    """Whether a short heading stands right above lines such as `Paris, France`, of which the first is like the rest."""
    heading, *lines = map(str.strip, sample)
    if not re.fullmatch(r"\w+(?: \w+)?", heading) or lines[0][:1] in ("", separator):
        return False
    if all(re.fullmatch(r"https?://\S+", line) for line in lines if separator in line):
        return True
    if re.search(rf'"|[{separator}]\S', "\n".join(lines)):
        return False
    cells = separator.join(lines).split(separator)
    return not any(map(is_measurement, cells)) and lines[0].islower() == "".join(lines).islower()


def _is_rows_run_together(row: list[str], lines: int, width: int, separator: str) -> bool:
    """Whether a row over several lines has just the separators that as many rows would have."""
    enclosed = sum(cell.count(separator) for cell in row if "\n" in cell or "\r" in cell)
    return enclosed > 0 and enclosed + len(row) - 1 == lines * (width - 1)


def _explain(error: csv.Error, line: int) -> str:
    if "limit" in str(error):
        return f"line {line}: a cell is longer than {LONGEST_CELL >> 20} million characters. Is a quote left open?"
    fault = "a quote is never closed" if "end of data" in str(error) else "text follows a closing quote"
    return f"line {line}: {fault}. Mend the file, or turn `quotes` off to read quotation marks as plain text"


def _quotes_parse(sample: list[str], separator: str) -> bool:
    try:
        list(csv.reader(sample, delimiter=separator, strict=True))
    except csv.Error as error:
        return "end of data" in str(error)
    return True


def _spaced_header(sample: list[str], separator: str) -> list[str]:
    """The fullest early row, if it shows that the file was typed with a space after each separator."""
    rows = (row for row in csv.reader(sample[:20], delimiter=separator) if len(row) > 1 and row[1].strip())
    header = max(rows, key=lambda row: sum(cell.count('"') == 0 for cell in row), default=[])
    return header if all(cell[:1] in " " for cell in header[1:]) else []


def _likeliest(sample: list[str]) -> str:
    """The separator that gives the most even table. `csv.Sniffer` is misled by titles, ragged rows and 1,5."""
    text = "".join(sample)
    scores = {each: score for each in SEPARATORS if each in text and (score := _evenness(sample, each))}
    return max(scores, key=scores.__getitem__, default=NO_SEPARATOR)


def _evenness(sample: list[str], separator: str) -> tuple[int, int] | None:
    try:
        rows = [row for row in csv.reader(sample, delimiter=separator, skipinitialspace=True) if "".join(row).strip()]
    except csv.Error:
        return None
    split = [index for index, row in enumerate(rows) if len(row) > 1]
    if not split:
        return None
    holes = split[-1] - split[0] + 1 - len(split)
    # A column of its own whose cells happen to hold the character: its heading is not split, and cannot be a title.
    if split[0] and (len(split) <= max(holes, 1, len(rows) // 4) or is_measurement(separator.join(rows[split[0]]))):
        return None
    width, even = Counter(len(rows[index]) for index in split).most_common(1)[0]
    torn_quotes = sum(cell.count('"') % 2 for row in rows for cell in row)
    return len(split) + even - 2 * holes - torn_quotes, width
