"""Notices what closes a table: a row of totals, which a sum would count twice, and footnotes."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from math import isclose
from typing import IO, Any

from pipeloom.engine import Item, shorten
from pipeloom.nodes.machinery.text.chunks import chunks_of
from pipeloom.nodes.machinery.text.telling import Tell
from pipeloom.nodes.machinery.values.numbers import parse_number

LABEL = re.compile(
    r"\W*(?:(?:grand|sub)\W?)?(?:tota(?:ls?|le|al|ux)|sum(?:me|ma|a)?|gesamt\w*|insgesamt|razem|итого|всего|合計|合计|总计)\b",
    re.IGNORECASE,
)
LAST_ROWS = 5
"""Footnotes may follow the totals."""
HELD_OF_PIPE = 4_000_000

Read = Callable[[Iterable[bytes], Tell], Iterator[Item]]


def without_totals(stream: IO[bytes], read: Read, note: Tell, warn: Tell) -> Iterator[Item]:
    """The table's items. Adding up every table would be slow, so one with a row so labelled is read a second time."""
    start, held = stream.tell() if stream.seekable() else None, bytearray()
    items = read(_holding(chunks_of(stream), held) if start is None else chunks_of(stream), note)
    last = deque(islice(items, LAST_ROWS), LAST_ROWS)
    for item in items:
        yield last[0]
        last.append(item)
    totals: list[Item] = []
    if labelled := list(filter(_is_labelled, last)):
        if start is not None:
            stream.seek(start)
        if len(held) <= HELD_OF_PIPE:
            totals = _true_totals(read([bytes(held)] if held else chunks_of(stream), lambda _: None), labelled)
        else:
            warn(f"the row {_shown(labelled[-1])} may hold totals; it is an item, as so long a pipe cannot be checked")
    for item in last:
        if item in totals:
            note(f"left out the row {_shown(item)}, the sum of the rows above; turn off `skip_totals` to keep it")
            continue
        if item in labelled:
            warn(f"kept the row {_shown(item)}, which was not found to be the sum of the rows above")
        yield item
    if footnote := _footnote([item for item in last if item not in totals]):
        warn(f"the row {_shown(footnote)} may be a footnote or totals; it is an item, which `filter` can drop")


def _footnote(last: list[Item]) -> Item | None:
    """The first row that has only a remark in its first cell, or a last one that has numbers but no name."""
    filled = [[cell != "" for cell in item.values()] for item in last]
    for place in range(1, len(last)):
        label, *cells = last[place].values()
        if all(row[0] and sum(row) > 1 for row in filled[:place]) and not any(map(all, filled[place:])):
            is_remark = isinstance(label, str) and not label.isalnum() and not any(filled[place][1:])
            numbers = [parse_number(cell, False) or parse_number(cell, True) for cell in cells if cell != ""]
            if is_remark or (label == "" and place == len(last) - 1 and all(numbers)):
                return last[place]
    return None


def _holding(chunks: Iterable[bytes], held: bytearray) -> Iterator[bytes]:
    for chunk in chunks:
        if len(held) <= HELD_OF_PIPE:
            held += chunk
        yield chunk


def _is_labelled(item: Item) -> bool:
    return any(isinstance(cell, str) and LABEL.match(cell) for cell in item.values())


def _numbers(item: Item) -> Iterator[tuple[tuple[str, bool], Any]]:
    """Each cell's number with either decimal mark, after its field and that choice."""
    for field, cell in item.items():
        for decimal_comma in (False, True):
            if number := parse_number(cell, decimal_comma):
                yield (field, decimal_comma), number


def _true_totals(items: Iterable[Item], labelled: list[Item]) -> list[Item]:
    """Those of the labelled rows that in some column are the sum of several rows above, less any subtotals."""
    sums: dict[tuple[str, bool], float] = defaultdict(float)
    counts: Counter[tuple[str, bool]] = Counter()
    # Since the last subtotal. A labelled row that is no sum, such as a firm called Total, is a row like any other.
    section: dict[tuple[str, bool], float] = defaultdict(float)
    totals = []
    for item in items:
        numbers = list(_numbers(item))
        if _is_labelled(item):
            is_total = any(counts[key] > 1 and _agrees(sums[key], number) for key, number in numbers)
            if is_total or any(counts[key] > 1 and _agrees(section[key], number) for key, number in numbers):
                if item in labelled:
                    totals.append(item)
                section.clear()
                continue
        for key, number in numbers:
            sums[key] += number
            section[key] += number
            counts[key] += 1
    return totals


def _agrees(added: float, stated: float) -> bool:
    return isclose(added, stated, rel_tol=1e-9, abs_tol=0.011)  # the rows may be rounded to cents


def _shown(item: Item) -> str:
    return shorten([cell for cell in item.values() if cell != ""])
