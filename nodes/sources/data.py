"""Nodes that read tables, JSON, lines of text, XML and OPML."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, Literal

from pipeloom.engine import (
    PLAIN_HTTP,
    SOURCES,
    Context,
    Document,
    Http,
    Item,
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
from pipeloom.nodes.machinery.pages.settings import checking_selector
from pipeloom.nodes.machinery.text.settings import Encoding

ACCEPT_XML = "application/xml, text/xml, */*;q=0.8"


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
    from pipeloom.nodes.machinery.text.chunks import chunks_of, content_type_of
    from pipeloom.nodes.machinery.text.emptiness import may_be_empty
    from pipeloom.nodes.machinery.text.telling import naming
    from pipeloom.nodes.machinery.text.unpacking import unpacked

    with ctx.open(source, Request(timeout=timeout, options=http)) as stream, naming(source):
        content_type, status = content_type_of(stream), getattr(stream, "status", 200)
        read = partial(
            read_items,
            sheet=sheet,
            table=table,
            header_row=header_row,
            columns=columns,
            separator=separator,
            encoding=encoding,
            quotes=quotes,
            content_type=content_type,
            may_be_empty=may_be_empty(source, content_type, status),
        )

        def read_unpacked(chunks: Iterable[bytes], tell: Callable[[str], None]) -> Iterator[Item]:
            return read(unpacked(chunks, http.max_megabytes), tell)

        if skip_totals:
            yield from without_totals(stream, read_unpacked, ctx.note, ctx.warn)
        else:
            yield from read_unpacked(chunks_of(stream), ctx.note)


def _check_json(settings: Mapping[str, Any]) -> Iterator[Problem]:
    from pipeloom.nodes.machinery.text.json_paths import JsonPath

    for name in ("path", "next"):
        try:
            JsonPath(settings.get(name, ""), name)
        except PipeloomError as error:
            yield Problem(str(error), setting=name)
    if settings.get("paging") == "cursor" and settings.get("next") == "":
        yield Problem("is empty, but paging by cursor needs the path of the next cursor", setting="next")
    if settings.get("parameter") and settings.get("paging") == "next":
        yield Problem(
            "is not used until `paging` is page_number, offset or cursor", setting="parameter", severity="warning"
        )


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
    from pipeloom.nodes.machinery.paging.following import paged
    from pipeloom.nodes.machinery.paging.json_pages import JsonPages
    from pipeloom.nodes.machinery.text.chunks import chunks_of
    from pipeloom.nodes.machinery.text.emptiness import may_be_empty
    from pipeloom.nodes.machinery.text.json_reading import as_items, read_json, unwrapped
    from pipeloom.nodes.machinery.text.telling import naming
    from pipeloom.nodes.machinery.text.unpacking import unpacked

    if is_url(source) or path or next:
        request = Request(timeout=timeout, accept="application/json", options=http)
        pages = JsonPages(ctx, path, next, paging, parameter, http.max_megabytes)
        yield from paged(ctx, source, pages.read, request, max_pages)
    else:  # a file of JSON Lines may be too large to hold
        with ctx.open(source) as stream, naming(source):
            data = read_json(
                unpacked(chunks_of(stream), http.max_megabytes), ctx.note, may_be_empty=may_be_empty(source)
            )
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
    from pipeloom.nodes.machinery.text.chunks import chunks_of, content_type_of
    from pipeloom.nodes.machinery.text.decoding import text_lines
    from pipeloom.nodes.machinery.text.telling import naming
    from pipeloom.nodes.machinery.text.unpacking import unpacked

    with ctx.open(source, Request(timeout=timeout, options=http)) as stream, naming(source):
        lines = text_lines(unpacked(chunks_of(stream), http.max_megabytes), encoding, ctx.note, content_type_of(stream))
        if whole:
            yield {"text": "".join(lines)}
            return
        for number, line in enumerate(lines, 1):
            if keep_blank or not line.isspace():
                yield {"text": line.rstrip("\r\n"), "line": number}


@node.source(
    group=SOURCES,
    summary="{source}",
    icon="code-xml",
    keywords="data sitemap xpath fetchdata xpathfetchpage",
    may=May.LOAD,
    check=checking_selector("path"),
)
def read_xml(
    *,
    source: Annotated[Source, Setting("A file or URL of XML", example="catalogue.xml")],
    path: Annotated[
        str, Setting("The elements to read: names, XPath or CSS; those that repeat if empty", example="goods/good")
    ] = "",
    encoding: Encoding = "",
    timeout: Timeout = 30.0,
    http: Http = PLAIN_HTTP,
    ctx: Context,
) -> Stream:
    """Read XML: one item for each element at `path`.

    Attributes and children become fields, a repeated child a list, and an element's own text `content`. With a path
    of plain names, a file of any size is read piece by piece. Given a selector, it reads a web page's elements too.

    >>> _ = Path("shop.xml").write_text('<shop><good id="1"><name>tea</name></good><good id="2">rice</good></shop>')
    >>> list(n.read_xml("shop.xml", path="good"))
    [{'id': '1', 'name': 'tea'}, {'id': '2', 'content': 'rice'}]
    """
    from pipeloom.nodes.machinery.pages.xml_reading import xml_items
    from pipeloom.nodes.machinery.text.chunks import chunks_of, content_type_of
    from pipeloom.nodes.machinery.text.decoding import decoded_markup
    from pipeloom.nodes.machinery.text.telling import naming
    from pipeloom.nodes.machinery.text.unpacking import unpacked

    with ctx.open(source, Request(timeout=timeout, accept=ACCEPT_XML, options=http)) as stream, naming(source):
        address = ctx.redact(getattr(stream, "address", ""))
        chunks = unpacked(chunks_of(stream), http.max_megabytes)
        texts = decoded_markup(chunks, encoding, ctx.note, content_type_of(stream))
        yield from xml_items(texts, path, address, ctx.note)


@node.source(
    group=SOURCES, summary="{source}", icon="list-tree", keywords="subscriptions blogroll feeds outline", may=May.LOAD
)
def read_opml(
    *,
    source: Annotated[Source, Setting("A feed reader's list of subscriptions", example="subscriptions.opml")],
    timeout: Timeout = 30.0,
    http: Http = PLAIN_HTTP,
    ctx: Context,
) -> Stream:
    """Read an OPML list: one item for each feed, with `title`, `url`, the site's `link`, and its folders as `tags`.

    To read the feeds themselves, wire it into Fetch Feed with `{{ url }}` as the source.

    >>> _ = Path("my.opml").write_text('<opml><body><outline text="Tides" xmlUrl="https://a.example/f"/></body></opml>')
    >>> list(n.read_opml("my.opml"))
    [{'title': 'Tides', 'url': 'https://a.example/f', 'tags': []}]
    """
    from pipeloom.nodes.machinery.pages.opml import subscriptions
    from pipeloom.nodes.machinery.text.decoding import decoded_markup
    from pipeloom.nodes.machinery.text.telling import naming
    from pipeloom.nodes.machinery.text.unpacking import unpacked

    def read(document: Document) -> list[Item]:
        with naming(source):
            chunks = unpacked([document.body], http.max_megabytes)
            text = "".join(decoded_markup(chunks, "", ctx.note, document.content_type))
            return subscriptions(text, ctx.redact(document.address))

    return ctx.load(source, read, Request(timeout=timeout, accept=ACCEPT_XML, options=http))
