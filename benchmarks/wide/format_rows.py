"""Every reader and writer, through Python, the command line, the preview and the server."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from shutil import copyfileobj
from urllib.request import urlopen

from benchmarks.wide.measuring import Row
from benchmarks.wide.plain_files import READERS, WRITERS
from benchmarks.wide.sample import Item, Sample
from pipeloom import nodes as n
from pipeloom.engine.flow.model import Flow
from pipeloom.service.results import FORMATS as SERVED

FEEDS = ("rss", "atom", "jsonfeed")
SOURCES: dict[str, Callable[[str], Flow]] = {
    **dict.fromkeys(("csv", "tsv", "xlsx", "table.html"), n.read_table),
    **dict.fromkeys(("json", "jsonl"), n.fetch_json),
    **dict.fromkeys(FEEDS, lambda path: n.fetch_feed([path])),
    "xml": lambda path: n.read_xml(path, path="story"),
    "opml": n.read_opml,
    "txt": n.read_lines,
    "db": lambda path: n.read_sql(path, "SELECT * FROM stories"),
}
WRITTEN = ("jsonl", "json", "csv", "tsv", "xlsx", *FEEDS, "html", "geojson", "table")
SLOW = ("xlsx", "table.html", "html", "xml", "opml", "table", *FEEDS)
READ_WHOLE = ("xlsx", "table.html", "json", "opml", *FEEDS)
# The preview keeps at most 100,000 items, and the server gives at most 50,000.
FEWER_IN_PREVIEW, FEWER_SERVED = 10, 20
PIPELOOM = [sys.executable, "-m", "pipeloom"]


def title(item: Item) -> str:
    return item.get("title") or item["text"]


def command_line(flow: Flow, format: str) -> tuple[()]:
    flow.save("job.flow.json")
    subprocess.run([*PIPELOOM, "run", "job.flow.json", "--trust", "-f", format, "-o", f"out.{format}"], check=True)
    return ()


def preview(flow: Flow, format: str = "") -> Iterable[Item]:
    """The work of the studio's child process, and with a format that of saving what it shows."""
    from pipeloom.studio.preview import messages
    from pipeloom.studio.preview.child import exporting, job, listing
    from pipeloom.studio.preview.child.__main__ import collect_seldom

    collect_seldom()
    work = job.ChildJob(messages.Start(flow | n.output(), trusted=True), {}, lambda _: None)
    work.work()
    shown = messages.Slice("output")
    if format:
        exporting.save(work, shown, format, "", f"out.{format}")
    return listing.items_of(work, shown)


def server(flow: Flow, format: str) -> tuple[()]:
    flow.save("job.flow.json")
    command = [*PIPELOOM, "serve", "job.flow.json", "--trust", "--port", "0", "--log-level", "warning"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            with (
                urlopen(f"{process.stdout.readline().strip()}job.{format}") as reply,
                open(f"out.{format}", "wb") as out,
            ):
                copyfileobj(reply, out)
        finally:
            process.terminate()
    return ()


def written(items: Iterable[Item], format: str) -> tuple[()]:
    WRITERS[format](items, f"out.{format}")
    return ()


def reader_rows(format: str) -> Iterator[Row]:
    def source(sample: Sample) -> Flow:
        return SOURCES[format](sample.path(format))

    def plain(sample: Sample) -> Iterable[Item]:
        return READERS[format](sample.path(format))

    def printed(sample: Sample) -> tuple[()]:
        Path("out.json").write_text(json.dumps(list(plain(sample)), default=str))
        return ()

    (kind,) = SOURCES[format]("any").nodes
    fewer = 10 if format in SLOW else 1
    row = Row(f"{kind}: {format}", source, plain, title, fewer, format in READ_WHOLE, format)
    yield row
    yield replace(
        row, name=f"preview: read {format}", ours=lambda it: preview(source(it)), fewer=FEWER_IN_PREVIEW, holds=True
    )
    row = replace(row, by_hand=printed, read_back=lambda: json.loads(Path("out.json").read_bytes()))
    yield replace(row, name=f"command: read {format}", ours=lambda it: command_line(source(it), "json"))
    yield replace(
        row, name=f"server: read {format}", ours=lambda it: server(source(it), "json"), fewer=FEWER_SERVED, holds=True
    )


def writer_rows(format: str) -> Iterator[Row]:
    """Each door reads JSON Lines, as the command line and the server cannot be handed items."""

    def source(sample: Sample) -> Flow:
        return n.fetch_json(sample.path("jsonl"))

    def plain(sample: Sample) -> tuple[()]:
        return written(READERS["jsonl"](sample.path("jsonl")), format)

    row = Row(
        f"write_file: {format}",
        lambda it: source(it) | n.write_file(f"out.{format}", format=format),
        fewer=10 if format in SLOW else 1,
        holds=format in FEEDS,  # each id, to keep it unique
        reads="jsonl",
        read_back=lambda: Path(f"out.{format}").read_bytes().splitlines(),
    )
    if format in WRITERS:
        row = replace(row, by_hand=plain, essence=title, read_back=lambda: READERS[format](f"out.{format}"))
    yield row
    yield replace(row, name=f"command: write {format}", ours=lambda it: command_line(source(it), format))
    row = replace(row, holds=True)
    yield replace(
        row, name=f"preview: write {format}", ours=lambda it: preview(source(it), format), fewer=FEWER_IN_PREVIEW
    )
    if format in SERVED:
        yield replace(
            row, name=f"server: write {format}", ours=lambda it: server(source(it), format), fewer=FEWER_SERVED
        )


ROWS = [
    *(row for format in SOURCES for row in reader_rows(format)),
    *(row for format in WRITTEN for row in writer_rows(format)),
    *(
        Row(
            f"write_file: {format} from a feed",
            lambda it, format=format: n.fetch_feed([it.path("rss")]) | n.write_file(f"out.{format}"),
            essence=title,
            fewer=10,
            holds=True,
            reads="rss",
            read_back=lambda format=format: READERS[format](f"out.{format}"),
        )
        for format in FEEDS
    ),
]
