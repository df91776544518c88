"""The output formats: their names, extensions, media types and writers."""

import os
from collections.abc import Iterable
from importlib import import_module
from typing import BinaryIO, Literal, NamedTuple

from pipeloom.engine import About, Item, PipeloomError

Format = Literal["jsonl", "json", "csv", "tsv", "xlsx", "rss", "atom", "jsonfeed", "html", "geojson", "table"]


class _Writer(NamedTuple):
    module: str
    """Where `write_<format>` is. It is imported on first use, since most bring a heavy library."""
    media_type: str
    extensions: tuple[str, ...]


_FORMATS: dict[Format, _Writer] = {
    "jsonl": _Writer("writing.json_text", "application/x-ndjson", (".jsonl", ".ndjson")),
    "json": _Writer("writing.json_text", "application/json", (".json",)),
    "csv": _Writer("writing.delimited", "text/csv; charset=utf-8", (".csv",)),
    "tsv": _Writer("writing.delimited", "text/tab-separated-values; charset=utf-8", (".tsv",)),
    "xlsx": _Writer(
        "writing.workbook", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", (".xlsx",)
    ),
    "rss": _Writer("feeds.writing", "application/rss+xml; charset=utf-8", (".rss", ".xml")),
    "atom": _Writer("feeds.writing", "application/atom+xml; charset=utf-8", (".atom",)),
    "jsonfeed": _Writer("feeds.writing", "application/feed+json", (".jsonfeed",)),
    "html": _Writer("writing.page", "text/html; charset=utf-8", (".html", ".htm")),
    "geojson": _Writer("writing.geojson", "application/geo+json", (".geojson",)),
    "table": _Writer("writing.terminal", "text/plain; charset=utf-8", (".txt",)),
}


def format_for(path: str | os.PathLike[str]) -> Format:
    """The format that a file's extension stands for."""
    name = os.path.basename(path)
    for format, writer in _FORMATS.items():
        if name.lower().endswith(writer.extensions):
            return format
    known = ", ".join(writer.extensions[0] for writer in _FORMATS.values())
    raise PipeloomError(f'cannot tell the format from the name "{name}". Choose a format, or end it in one of {known}')


def extension_of(format: str) -> str:
    """The usual one, with its dot. Anything but an output format is plain text."""
    return next((writer.extensions[0] for name, writer in _FORMATS.items() if name == format), ".txt")


def media_type(format: Format) -> str:
    """The value for a Content-Type header."""
    return _FORMATS[format].media_type


def write(format: Format, items: Iterable[Item], out: BinaryIO, about: About) -> None:
    """Write all the items. `out` need not be seekable, and is left open."""
    writer = getattr(import_module(f"pipeloom.nodes.machinery.{_FORMATS[format].module}"), f"write_{format}")
    try:
        writer(items, out, about)
    except RecursionError:
        raise PipeloomError(f"an item is nested too deeply to be written as {format}: drop that field") from None
