"""Nodes that read tables, JSON and lines of text."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, Literal

from pipeloom.engine import (
    PLAIN_HTTP,
    SOURCES,
    Context,
    Document,
    Http,
    May,
    PipeloomError,
    Problem,
    Request,
    Setting,
    Source,
    Stream,
    Timeout,
    is_url,
    node,
)
from pipeloom.nodes.machinery.text.settings import Encoding


@node.source(
    group=SOURCES,
    summary="{source}",
    icon="table",
    keywords="csv tsv excel xlsx xls ods spreadsheet html fetchtable",
    may=May.LOAD,
)
def read_table(
    *,
    source: Annotated[Source, Setting("A file or URL of CSV, TSV, a workbook or a page", example="prices.csv")],
    sheet: Annotated[str, Setting("A workbook's sheet, by name or number; the first with data if empty")] = "",
    table: Annotated[str, Setting("A web page's table, by number, caption or selector; the largest if empty")] = "",
    header_row: Annotated[
        int | None, Setting("The row that names the columns, or 0 if none does; found if empty", minimum=0)
    ] = None,
    columns: Annotated[Sequence[str], Setting("Names for the columns, in place of the header's", advanced=True)] = (),
    skip_totals: Annotated[bool, Setting("Leave out a closing Total row that is the sum of the rows above")] = True,
    separator: Annotated[str, Setting("One character, or tab; found if empty", example=";", advanced=True)] = "",
    encoding: Encoding = "",
    quotes: Annotated[bool, Setting("Quotation marks enclose cells; if off, they are text", advanced=True)] = True,
    timeout: Timeout = 30.0,
    http: Http = PLAIN_HTTP,
    ctx: Context,
) -> Stream:
    r"""Read a table: one item for each row, with the header's names as its fields.

    The kind of file, its encoding, its separator and its header are found from its content. CSV cells stay text, so
    00501 keeps its zeros; a workbook's numbers and dates keep their types.

    >>> _ = open("towns.csv", "w").write("Towns served\n\ntown;zip\nHoltsville;00501\n")
    >>> list(n.read_table("towns.csv"))
    [{'town': 'Holtsville', 'zip': '00501'}]
    """
    from pipeloom.nodes.machinery.tables.closing import without_totals
    from pipeloom.nodes.machinery.tables.reading import read_items
    from pipeloom.nodes.machinery.text.decoding import chunks_of, content_type_of, naming
    from pipeloom.nodes.machinery.text.emptiness import may_be_empty

    read = partial(
        read_items,
        sheet=sheet,
        table=table,
        header_row=header_row,
        columns=columns,
        separator=separator,
        encoding=encoding,
        quotes=quotes,
    )
    with ctx.open(source, Request(timeout=timeout, options=http)) as stream, naming(source):
        kind, status = content_type_of(stream), getattr(stream, "status", 200)
        read = partial(read, content_type=kind, may_be_empty=may_be_empty(source, kind, status))
        if skip_totals:
            yield from without_totals(stream, read, ctx.note, ctx.warn)
        else:
            yield from read(chunks_of(stream), ctx.note)


def _check_json(settings: Mapping[str, Any]) -> Iterator[Problem]:
    from pipeloom.nodes.machinery.text.json_paths import JsonPath

    for name in ("path", "next"):
        try:
            JsonPath(settings.get(name, ""), name)
        except PipeloomError as error:
            yield Problem(str(error), setting=name)
    if settings.get("paging") == "cursor" and settings.get("next") == "":
        yield Problem("is empty, but paging by cursor needs the path of the next cursor", setting="next")


@node.source(
    group=SOURCES,
    summary="{source}",
    icon="json",
    keywords="api rest jsonl ndjson data",
    may=May.LOAD,
    check=_check_json,
)
def fetch_json(
    *,
    source: Annotated[Source, Setting("A URL or file of JSON or JSON Lines", example="https://api.example/items")],
    path: Annotated[
        str, Setting("A dotted path or JMESPath; found if empty", label="Items at", example="data.items")
    ] = "",
    next: Annotated[
        str,
        Setting("The path of the next page's URL or cursor", label="Next page", example="links.next", leads_on=True),
    ] = "",
    paging: Annotated[
        Literal["next", "link_header", "page_number", "offset", "cursor"],
        Setting(
            "How the next page is found",
            words={
                "next": "by its address",
                "link_header": "by the Link header",
                "page_number": "by page number",
                "offset": "by offset",
                "cursor": "by cursor",
            },
        ),
    ] = "next",
    parameter: Annotated[
        str, Setting("The query parameter to page by, if not page, offset or cursor", advanced=True)
    ] = "",
    max_pages: Annotated[int | None, Setting("Stop after this many pages", minimum=1, advanced=True)] = None,
    timeout: Timeout = 30.0,
    http: Http = PLAIN_HTTP,
    ctx: Context,
) -> Stream:
    """Read JSON or JSON Lines: one item for each element at `path`, page after page.

    With no path, a list gives its elements, even inside an envelope such as `{"items": [...]}`, and any other object
    is one item. An element that is no object becomes `{"value": ...}`. Pages are fetched as their items are needed,
    up to the last or to one already seen.

    >>> _ = open("stock.json", "w").write('{"shop": {"goods": [{"name": "tea"}, {"name": "rice"}]}}')
    >>> list(n.fetch_json("stock.json", path="shop.goods"))
    [{'name': 'tea'}, {'name': 'rice'}]
    """
    from pipeloom.nodes.machinery.paging.following import Page, paged
    from pipeloom.nodes.machinery.paging.json_pages import JsonPages
    from pipeloom.nodes.machinery.text.decoding import chunks_of, naming
    from pipeloom.nodes.machinery.text.emptiness import may_be_empty
    from pipeloom.nodes.machinery.text.json_reading import as_items, parse_json, unwrapped

    if is_url(source) or path or next:
        request = Request(timeout=timeout, accept="application/json", options=http)
        pages = JsonPages(ctx, path, next, paging, parameter)

        def read(address: str, document: Document) -> Page:
            has_none = not document.body and may_be_empty(address, document.content_type)
            return Page([], None) if has_none else pages.read(address, document)

        yield from paged(ctx, source, read, request, max_pages)
    else:  # a file of JSON Lines may be too large to hold
        with ctx.open(source) as stream, naming(source):
            data = parse_json(chunks_of(stream), ctx.note, may_be_empty=may_be_empty(source))
            yield from as_items(unwrapped(data, ctx.note))


@node.source(group=SOURCES, summary="{source}", icon="text", keywords="text file list log stdin", may=May.LOAD)
def read_lines(
    *,
    source: Annotated[Source, Setting("A file or URL of text", example="addresses.txt")],
    keep_blank: Annotated[bool, Setting("Give blank lines too")] = False,
    whole: Annotated[bool, Setting("Give one item with all the text instead", advanced=True)] = False,
    encoding: Encoding = "",
    timeout: Timeout = 30.0,
    http: Http = PLAIN_HTTP,
    ctx: Context,
) -> Stream:
    r"""Read text: one item for each line, with its `text` and its number as `line`.

    >>> _ = open("fruit.txt", "w").write("apple\n\npear\n")
    >>> list(n.read_lines("fruit.txt"))
    [{'text': 'apple', 'line': 1}, {'text': 'pear', 'line': 3}]
    """
    from pipeloom.nodes.machinery.text.decoding import chunks_of, content_type_of, naming, text_lines

    with ctx.open(source, Request(timeout=timeout, options=http)) as stream, naming(source):
        lines = text_lines(chunks_of(stream), encoding, ctx.note, content_type_of(stream))
        if whole:
            yield {"text": "".join(lines)}
            return
        for number, line in enumerate(lines, 1):
            if keep_blank or not line.isspace():
                yield {"text": line.rstrip("\r\n"), "line": number}
