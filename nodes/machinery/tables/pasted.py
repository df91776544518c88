"""Takes away what surrounds a table that was pasted: a Markdown fence, and the lines that it was drawn with."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise

FIRST_LINES = 10
"""How far down a pasted table may start."""
FENCE = re.compile(r"\s*(`{3,}|~{3,}) *[\w-]*\s*")
RULE = re.compile(r"(?=.*[|+])\s*[|+]?(?: *:?-+:? *[|+])*(?: *:?-+:? *)?\s*")
"""The line under the header in Markdown, and in what psql and mysql print."""
BAR = re.compile(r"(?<!\\)\|")


def unfenced(lines: Iterator[str]) -> Iterator[str]:
    """A fence becomes an empty line, so that the others keep their numbers."""
    first = list(islice(lines, FIRST_LINES))
    lines = chain(first, lines)
    for line in first:
        if fence := FENCE.fullmatch(line):
            return ("\n" if fence[1] in each and FENCE.fullmatch(each) else each for each in lines)
        if '"' in line:  # a fence after this may be within a cell
            break
    return lines


def is_drawn(first: list[str]) -> bool:
    """Whether the first line that has bars stands right above a rule."""
    for line, below in pairwise(first):
        if "|" in line:
            is_marked = "--" in below or below.startswith("|-")  # `-|-` is rather a row with no values
            return is_marked and line.count('"') % 2 == 0 and bool(RULE.fullmatch(below))
        if '"' in line:  # a table after this may be within a cell
            break
    return False


def drawn_rows(lines: Iterable[str]) -> Iterator[list[str]]:
    """Quotes are text here, and the spaces around a cell only line it up."""
    has_edges, header = False, None
    for number, line in enumerate(map(str.strip, lines)):
        if header is None and "|" in line:
            has_edges, header = line.startswith("|"), number
        # Further down, `| - | - |` is a row with no values.
        if RULE.fullmatch(line) and (number - 1 == header or line.startswith("+-")):
            continue
        cells = BAR.split(line.removeprefix("|") if has_edges else line)
        yield [cell.strip().replace("\\|", "|") for cell in cells]


def unruled(rows: Iterator[list[str]]) -> Iterator[list[str]]:
    """sqlcmd puts a row of dashes under the header, each as long as its heading at least, and pads cells to match."""
    header, below = next(rows, []), next(rows, [])
    is_dashes = len(header) == len(below) and set("".join(below)) == {"-"} and set(below) != {"-"}
    if is_dashes and all(len(dashes) >= len(name.strip()) for name, dashes in zip(header, below, strict=True)):
        return ([cell.strip() for cell in row] for row in chain([header], rows))
    return chain([header, below], rows)
