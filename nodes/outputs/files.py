"""Nodes that write files."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import Annotated, Any, Literal

from pipeloom.engine import (
    OUTPUTS,
    Context,
    Destination,
    Item,
    May,
    PerItem,
    PipeloomError,
    Problem,
    Setting,
    Shelf,
    Source,
    Stream,
    node,
)
from pipeloom.nodes.machinery.values.replacing import TextReplacement
from pipeloom.nodes.machinery.writing.formats import Format, format_for

FileFormat = Literal[Format, "text"]
FORMATS_WITH = {
    "append": ("jsonl", "csv", "tsv", "text"),
    "encoding": ("csv", "tsv", "text"),
    "separator": ("csv", "tsv"),
    "exact": ("text",),
    "text": ("text",),
    "header": ("text",),
    "footer": ("text",),
}
NO_TEXT = PerItem.fixed("")
BATCH = 500


def _format_of(path: str, settings: Mapping[str, Any]) -> str:
    """The format that the settings ask for, provided that they all suit it."""
    settings = {**settings, "text": settings["text"].varies or settings["text"].get({})}
    format = settings["format"] or ("text" if settings["text"] else format_for(path))
    for name, formats in FORMATS_WITH.items():
        if format not in formats and settings.get(name) not in (None, "", False, "utf-8"):
            raise PipeloomError(f"does not apply to {format}, only to {', '.join(formats)}", name)
    if format == "text" and not (settings["text"] or settings.get("exact")):
        raise PipeloomError("is empty, but the format text needs to know what to write for each item", "text")
    return format


def _check_write(settings: Mapping[str, Any]) -> Iterator[Problem]:
    from pipeloom.nodes.machinery.text.encoding import codec_named

    try:
        codec_named(settings.get("encoding", "utf-8"))
        if {"path", "format", "text"} <= settings.keys() and not settings["path"].varies:
            _format_of(settings["path"].get({}), settings)
    except PipeloomError as error:
        yield Problem(str(error), setting=error.setting or "path")


@node.sink(
    group=OUTPUTS,
    summary="{path}",
    icon="save",
    keywords="save export csv excel json",
    may=May.WRITE,
    check=_check_write,
)
def write_file(
    items: Stream,
    *,
    path: Annotated[
        PerItem[Destination],
        Setting("Where to write. With a template, each name gets its own file", label="File", example="out.csv"),
    ],
    format: Annotated[FileFormat | None, Setting("If automatic, it follows the file's extension")] = None,
    append: Annotated[bool, Setting("Add to the file rather than replace it")] = False,
    text: Annotated[
        PerItem[str], Setting("Write this for each item, as plain text", advanced=True, multiline=True)
    ] = NO_TEXT,
    header: Annotated[str, Setting("Text before the first item", multiline=True, advanced=True)] = "",
    footer: Annotated[str, Setting("Text after the last item", multiline=True, advanced=True)] = "",
    exact: Annotated[bool, Setting("Add no line break to a text that lacks one", advanced=True)] = False,
    separator: Annotated[str, Setting("Between the cells of CSV, if not a comma", example=";", advanced=True)] = "",
    encoding: Annotated[str, Setting("Of CSV and text; utf-8-sig suits Excel", advanced=True)] = "utf-8",
    ctx: Context,
) -> None:
    r"""Write the items to a file, and pass them on.

    The file is replaced only when the run succeeds. Appending to CSV puts each field under its own heading, and adds
    a column for a new one.

    >>> _ = list(n.items([{"name": "tea"}]) | n.write_file("list.txt", text={"template": "- {{ name }}"}))
    >>> open("list.txt").read()
    '- tea\n'
    """
    from pipeloom.nodes.machinery.writing.files import FileFiller

    chosen = {"format": format, "append": append, "text": text, "header": header, "footer": footer, "exact": exact}
    filler = FileFiller(ctx.about, encoding, separator, text.get, header, footer, exact)
    if append:  # an earlier node that adds to the same file has done so by the time it gives an item
        items = iter(items)
        items = chain(list(islice(items, 1)), items)
    for target, group in _by_path(items, path) if path.varies else [(path.get({}), items)]:
        own_format = _format_of(target, {**chosen, "separator": separator, "encoding": encoding})
        with ctx.create(target, append, partial(filler.heading_size, own_format)) as out:
            filler.fill(out, own_format, group)


def _by_path(items: Stream, path: PerItem[str]) -> Iterator[tuple[str, Stream]]:
    """The items wait on disk, so that neither all of them are in memory nor all the files open."""
    places: defaultdict[str, list[int]] = defaultdict(list)
    numbered = enumerate(items)
    with closing(Shelf()) as shelf:
        while batch := list(islice(numbered, BATCH)):
            shelf.extend([item for _, item in batch])
            for place, item in batch:
                places[path.get(item)].append(place)
        for target, own in places.items():
            yield target, (shelf[place] for place in own)


@node.source(
    group=OUTPUTS,
    summary="{source} → {path}",
    icon="copy",
    keywords="download template fill",
    may=May.LOAD | May.WRITE,
    on_error="stop",
)
def copy_file(
    *,
    source: Annotated[Source, Setting("The file or URL to copy")],
    path: Annotated[Destination, Setting("Where the copy goes")],
    substitutions: Annotated[Sequence[TextReplacement], Setting("Made in the copy, one after another")] = (),
    encoding: Annotated[str, Setting("Of the file, when there are substitutions", advanced=True)] = "utf-8",
    ctx: Context,
) -> list[Item]:
    """Copy a file, replacing text in it. All else stays byte for byte. Gives one item, with the copy's `path`.

    >>> _ = open("form.txt", "w").write("Order NUMBER")
    >>> _ = list(n.copy_file("form.txt", "order.txt", substitutions=[{"find": "NUMBER", "with": "7"}]))
    >>> open("order.txt").read()
    'Order 7'
    """
    from shutil import copyfileobj

    from pipeloom.nodes.machinery.text.decoding import decoded
    from pipeloom.nodes.machinery.text.encoding import mark_of, text_writer
    from pipeloom.nodes.machinery.text.telling import naming

    with ctx.open(source) as original, ctx.create(path) as out:
        if not substitutions:
            copyfileobj(original, out)
        else:
            data = original.read()
            with naming(source):
                text = "".join(decoded([data], encoding, ctx.note))
            for rule in substitutions:
                if (changed := rule.replace(text)) == text and rule.find != rule.with_:
                    ctx.warn(f'"{rule.find}" changes nothing in the file', "substitutions")
                text = changed
            text_writer(out, encoding)(mark_of(data, encoding) + text)
    return [{"path": str(path)}]
