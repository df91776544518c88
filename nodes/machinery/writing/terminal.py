"""Items as a table for people to read in a terminal."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from io import StringIO
from itertools import chain, islice
from typing import Any, BinaryIO

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.style import Style
from rich.table import Table
from rich.text import Text

from pipeloom.engine import About, Item, as_text, is_url
from pipeloom.nodes.machinery.text.encoding import text_writer
from pipeloom.nodes.machinery.writing.columns import Columns, column_batches, rows_of, tabulated
from pipeloom.nodes.machinery.writing.entries import added_fields, are_entries, source_of

ROWS_ON_A_TERMINAL = 200
LONGEST_CELL = 200
NARROWEST_COLUMN = 16
TITLE_SHARES = 4
GAP = 2
# Whole escape sequences, then any other control character, and those that turn the direction of text round.
ESCAPES = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def write_table(items: Iterable[Item], out: BinaryIO, about: About) -> None:
    """A terminal gets the first rows, fitted to its width. A file or a pipe gets every row, one a line."""
    stream = iter(items)
    first = list(islice(stream, ROWS_ON_A_TERMINAL))
    if are_entries(first):
        first, stream = list(map(_headline, first)), map(_headline, stream)
    write = text_writer(out)
    if not any(first):
        write(f"{len(first) + sum(1 for _ in stream)} items with no fields.\n" if first else "No items.\n")
    elif out.isatty():
        write(_fitted(next(column_batches(first)), len(first), sum(1 for _ in stream), _width(out)))
    else:
        for text in _aligned(chain(first, stream)):
            write(text)


def _headline(entry: Item) -> Item:
    shown = {"published": entry.get("published"), "title": entry.get("title") or _opening(entry)}
    if isinstance(moment := shown["published"], datetime):
        with suppress(OverflowError, ValueError, OSError):  # the year 1, which some feeds give for "no date"
            shown["published"] = f"{moment.astimezone():%Y-%m-%d %H:%M}"
    added = {name: value for name, value in added_fields(entry).items() if not isinstance(value, dict)}
    return {**shown, "feed": source_of(entry), **added, "link": entry.get("link")}


def _opening(entry: Item) -> str:
    from pipeloom.nodes.machinery.text.markup import plain_text

    return plain_text(as_text(entry.get("summary") or entry.get("content")))


def _one_line(value: Any) -> str:
    text = as_text(value)
    return text if text.isprintable() else " ".join(ESCAPES.sub("", text).split())


def _width(out: BinaryIO) -> int:
    try:
        return os.get_terminal_size(out.fileno()).columns or 80
    except OSError:
        return 80


def _fitted(columns: Columns, count: int, more: int, width: int) -> str:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    cells = {name: list(map(_cell, values)) for name, values in columns.items()}
    wanted = {name: max(cell_len(_one_line(name)), *(cell.cell_len for cell in cells[name]), 1) for name in cells}
    widths = _shared_out(wanted, width)
    for name, room in widths.items():
        numeric = all(type(value) in (int, float) for value in columns[name] if value is not None)
        links = all(cell.style for cell in cells[name] if cell)
        table.add_column(
            Text(_one_line(name)),
            width=room,
            justify="right" if numeric else "left",
            no_wrap=links,
            overflow="ellipsis" if links else "fold",
        )
    for row in rows_of(dict(cells), widths):
        table.add_row(*row)
    notes = [f"The first {count} of {count + more:,} items." if more else f"{count} item{'s' * (count != 1)}."]
    if hidden := [_one_line(name) for name in columns if name not in widths]:
        notes.append(f"No room for: {', '.join(hidden)}.")
    if more or hidden:
        notes.append("Use -f jsonl or -o FILE to get everything.")
    screen = StringIO()
    console = Console(file=screen, width=width, force_terminal=True)
    console.print(table, Text(" ".join(notes), style="dim"))
    return screen.getvalue()


def _cell(value: Any) -> Text:
    text = _one_line(value)
    style = Style(link=text) if is_url(text) and " " not in text else ""
    return Text(text if len(text) <= LONGEST_CELL else f"{text[:LONGEST_CELL]}…", style)


def _shared_out(wanted: dict[str, int], width: int) -> dict[str, int]:
    """The widths of as many columns as fit. Narrow ones get what they want, and wide ones share the rest."""
    widths: dict[str, int] = {}
    room = width + GAP
    for name, need in wanted.items():
        least = min(need, NARROWEST_COLUMN)
        if widths and room < least + GAP:
            break
        widths[name], room = least, room - least - GAP
    shares = {name: TITLE_SHARES if name == "title" else 1 for name in widths}
    for name in sorted(widths, key=lambda name: (wanted[name] - widths[name]) / shares[name]):
        extra = min(wanted[name] - widths[name], room * shares[name] // sum(shares.values()))
        widths[name] = max(1, widths[name] + extra)
        room -= extra
        del shares[name]
    return widths


def _aligned(items: Iterable[Item]) -> Iterable[str]:
    widths: dict[str, int] = {}

    def measured(batch: Columns) -> Columns:
        lines: Columns = {name: list(map(_one_line, values)) for name, values in batch.items()}
        for name, cells in lines.items():
            widths[name] = min(max(widths.get(name, cell_len(name)), *map(cell_len, cells)), LONGEST_CELL // 2)
        return lines

    def line(cells: Sequence[str]) -> str:
        padded = (cell + " " * (room - cell_len(cell)) for cell, room in zip(cells, widths.values(), strict=True))
        return (" " * GAP).join(padded).rstrip() + "\n"

    with tabulated(map(measured, column_batches(items)), blank="") as (names, batches):
        yield line(list(map(_one_line, names))) + line(["─" * room for room in widths.values()])
        for rows in batches:
            yield "".join(map(line, rows))
