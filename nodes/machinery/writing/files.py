"""Fills one file with items, from its start or after what it already holds."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, BinaryIO, cast

from pipeloom.engine import About, Item, PipeloomError
from pipeloom.nodes.machinery.tables.delimited import NO_SEPARATOR, SEPARATOR_LINE, separator_named, split_lines
from pipeloom.nodes.machinery.tables.headers import column_names, extent_of, starts_with_header
from pipeloom.nodes.machinery.text.chunks import chunks_of
from pipeloom.nodes.machinery.text.decoding import text_lines
from pipeloom.nodes.machinery.text.encoding import mark_of, text_writer
from pipeloom.nodes.machinery.writing import formats
from pipeloom.nodes.machinery.writing.columns import BATCH, Columns, tabulated
from pipeloom.nodes.machinery.writing.delimited import cell_batches, lines_of, quoted, write_delimited

USUAL_SEPARATORS = {"csv": ",", "tsv": "\t"}


@dataclass(frozen=True)
class FileFiller:
    """`text`, `header`, `footer` and `exact` are for the format "text", and `separator` for CSV."""

    about: About
    encoding: str
    separator: str
    text: Callable[[Item], str]
    header: str
    footer: str
    exact: bool = False

    def fill(self, out: IO[bytes], format: str, items: Iterable[Item]) -> None:
        """`out` can be read too, and stands at the end of what the file already holds."""
        continuing = out.tell() > 0
        if format in USUAL_SEPARATORS:
            separator = separator_named(self.separator) if self.separator else USUAL_SEPARATORS[format]
            if continuing:
                self._add_rows(out, items, separator)
            else:
                write_delimited(items, out, separator, self.encoding)
            return
        if continuing and not self.exact:
            self._end_last_line(out)
        if format != "text":
            formats.write(cast(formats.Format, format), items, cast(BinaryIO, out), self.about)
            return
        write = text_writer(out, self.encoding, continuing=continuing)
        header = [self.header] if self.header and not continuing else []
        for text in chain(header, map(self.text, items), [self.footer] if self.footer else []):
            write(self._ended(text))

    def heading_size(self, format: str, stream: IO[bytes]) -> int:
        """The bytes before the first item of a file that `fill` began."""
        if format in USUAL_SEPARATORS:
            return len(next(self._lines(stream), "").encode(self.encoding))
        return len((self.header and self._ended(self.header)).encode(self.encoding)) if format == "text" else 0

    def _ended(self, text: str) -> str:
        return text if self.exact or text.endswith("\n") else f"{text}\n"

    def _lines(self, stream: IO[bytes]) -> Iterator[str]:
        stream.seek(0)
        return text_lines(chunks_of(stream), self.encoding, tell=lambda _: None)

    def _end_last_line(self, out: IO[bytes]) -> str:
        """Gives the file's own line end. Reading it all also proves that the file is in our encoding."""
        lines = self._lines(out)
        first = last = next(lines, "\n")
        for last in lines:  # noqa: B007
            pass
        end = first[len(first.rstrip("\r\n")) :] or "\n"
        if not last.endswith(("\n", "\r")):
            text_writer(out, self.encoding, continuing=True)(end)
        return end

    def _add_rows(self, out: IO[bytes], items: Iterable[Item], separator: str) -> None:
        """Each cell goes under its own heading, and a new field widens the rows that are there."""
        end = self._end_last_line(out)
        is_in_use = self.separator and any(separator in line for line in islice(self._lines(out), 2))
        found, rows = split_lines(self._lines(out), self.separator if is_in_use else "")
        separator = separator if found == NO_SEPARATOR else found
        header = [name.strip() for name in next(filter(any, rows), [])]
        known = column_names(header, len(header))
        headed = (_under(known, batch) for batch in cell_batches(items, separator))
        with tabulated(headed, blank="", known=known) as (names, batches):
            if added := names[len(known) :]:
                if not starts_with_header(split_lines(self._lines(out), found)[1]):
                    fault = f'the file does not start with a header that has "{added[0]}"'
                    advice = "Put the columns' names in its first row, or write to another file"
                    raise PipeloomError(f"{fault}. {advice}", "append")
                # A row that is longer than the header keeps its last cells out of the new columns.
                longest = max(map(extent_of, split_lines(self._lines(out), found)[1]), default=0)
                gap = [""] * (longest - len(header))
                self._widen(out, header + gap + added, found, separator, end)
                if gap:
                    batches = ([[*row[: len(known)], *gap, *row[len(known) :]] for row in each] for each in batches)
            out.seek(0, 2)
            write = text_writer(out, self.encoding, continuing=True)
            for batch in batches:
                write(lines_of(batch, separator, end))

    def _widen(self, out: IO[bytes], names: list[str], found: str, separator: str, end: str) -> None:
        with TemporaryFile() as old:
            out.seek(0)
            mark = mark_of(out.read(4), self.encoding)
            out.seek(0)
            copyfileobj(out, old)
            out.seek(0)
            out.truncate()
            if SEPARATOR_LINE.fullmatch(first := next(self._lines(old), "")):
                mark += first
            rows = filter(None, split_lines(self._lines(old), found)[1])
            next(filter(any, rows), None)
            write = text_writer(out, self.encoding)
            write(mark + lines_of([quoted(names, separator)], separator, end))
            while batch := [quoted(row + [""] * (len(names) - len(row)), separator) for row in islice(rows, BATCH)]:
                write(lines_of(batch, separator, end))


def _under(headings: list[str], batch: Columns) -> Columns:
    """A field goes under the heading that differs from it only in case or spaces, unless another has that."""

    def plain(name: str) -> str:
        return " ".join(name.casefold().split())

    exact = batch.keys() & headings
    free = {plain(heading): heading for heading in headings if heading not in exact}
    return {name if name in exact else free.pop(plain(name), name): cells for name, cells in batch.items()}
