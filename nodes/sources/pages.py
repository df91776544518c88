"""Nodes that read web pages, XML and lists of feeds."""

from dataclasses import replace
from functools import partial
from typing import Annotated

from pipeloom.engine import (
    PLAIN_HTTP,
    SOURCES,
    Context,
    Document,
    Http,
    Item,
    May,
    PipeloomError,
    Request,
    Setting,
    Source,
    Stream,
    Timeout,
    node,
    shown,
)
from pipeloom.nodes.machinery.pages.settings import (
    ACCEPT_PAGE,
    MaxPages,
    NextLink,
    PageParameter,
    Paging,
    checking_selector,
)
from pipeloom.nodes.machinery.text.settings import Encoding

ACCEPT_XML = "application/xml, text/xml, */*;q=0.8"


@node.source(
    group=SOURCES,
    summary="{source}",
    icon="globe",
    keywords="web html scrape download text fetchpage xpathfetchpage detag",
    may=May.LOAD,
    check=checking_selector("selector", "next"),
)
def fetch_page(
    *,
    source: Annotated[Source, Setting("The URL or file of a page", example="https://shop.example/offers")],
    selector: Annotated[str, Setting("CSS or XPath: give one item for each match", example="article")] = "",
    from_: Annotated[
        str, Setting("Start at the first place where the page's source has this text", advanced=True)
    ] = "",
    to: Annotated[str, Setting("End before the next place where the source has this text", advanced=True)] = "",
    split: Annotated[
        str, Setting("Give one item for each piece between this text", example="<hr>", advanced=True)
    ] = "",
    keep_from: Annotated[bool, Setting("Keep the `from` text itself", advanced=True)] = True,
    max_pages: MaxPages = None,
    paging: Paging = "next",
    next: NextLink = "",
    parameter: PageParameter = "page",
    timeout: Timeout = 30.0,
    http: Http = PLAIN_HTTP,
    ctx: Context,
) -> Stream:
    r"""Read a web page: one item with its `url`, `title`, `html` and plain `text`.

    The markers `from`, `to` and `split` cut the page's source, and `selector` then picks elements from what is left.
    Each part is an item of its own. A marker or selector that finds nothing is an error.

    >>> _ = Path("menu.html").write_text("<title>Menu</title><h1>Today</h1><p>Leek <b>soup</b></p><p>Rye bread</p>")
    >>> [(page["title"], page["text"]) for page in n.fetch_page("menu.html")]
    [('Menu', 'Today\nLeek soup\nRye bread')]
    >>> [part["text"] for part in n.fetch_page("menu.html", selector="p")]
    ['Leek soup', 'Rye bread']
    """
    from pipeloom.nodes.machinery.pages.cutting import between, page_items, pieces
    from pipeloom.nodes.machinery.paging.following import paged
    from pipeloom.nodes.machinery.paging.turning import Turning
    from pipeloom.nodes.machinery.text.decoding import naming, page_source

    request = Request(timeout=timeout, accept=ACCEPT_PAGE, options=http)

    def cut(document: Document) -> list[Item]:
        text = page_source(document)
        parts = pieces(between(text, from_, to, keep_from), split)
        return page_items(text, parts, ctx.redact(str(document.address)), selector)

    def read(address: str, document: Document) -> list[Item]:
        with naming(address):
            return ctx.parsing(lambda: cut(document))

    turning = Turning(ctx, paging, next, parameter, max_pages)
    if not turning.is_wanted:
        return ctx.load(source, partial(read, source), request)
    return paged(ctx, source, turning.reader(read), request, max_pages)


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
    from pipeloom.nodes.machinery.pages.xml_reading import read_items
    from pipeloom.nodes.machinery.text.decoding import chunks_of, content_type_of, decoded_markup, naming

    with ctx.open(source, Request(timeout=timeout, accept=ACCEPT_XML, options=http)) as stream, naming(source):
        address = ctx.redact(getattr(stream, "address", ""))
        texts = decoded_markup(chunks_of(stream), encoding, ctx.note, content_type_of(stream))
        yield from read_items(texts, path, address, ctx.note)


@node.source(
    group=SOURCES,
    summary="{source}",
    icon="radar",
    keywords="discover rss atom autodiscovery feedautodiscovery",
    may=May.LOAD,
)
def find_feeds(
    *,
    source: Annotated[Source, Setting("The URL or file of a page", example="https://blog.example/")],
    timeout: Timeout = 30.0,
    http: Http = PLAIN_HTTP,
    ctx: Context,
) -> Stream:
    """List the feeds that a page names, the main one first: each with its `url`, `title` and `type`.

    To read a page's main feed, give the page to Fetch Feed instead.

    >>> _ = Path("blog.html").write_text('<link rel="alternate" type="application/rss+xml" href="https://a.example/f">')
    >>> [feed["url"] for feed in n.find_feeds("blog.html")]
    ['https://a.example/f']
    """
    from pipeloom.nodes.machinery.feeds import discovery

    def read(document: Document) -> list[Item]:
        if feeds := discovery.find_feeds(replace(document, address=ctx.redact(document.address))):
            return feeds
        raise PipeloomError(f"{shown(source)}: this is not a page that names a feed")

    return ctx.load(source, read, Request(timeout=timeout, accept=ACCEPT_PAGE, options=http))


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
    from pipeloom.nodes.machinery.text.decoding import decoded_markup, naming

    def read(document: Document) -> list[Item]:
        with naming(source):
            text = "".join(decoded_markup([document.body], "", ctx.note, document.content_type))
            return subscriptions(text, ctx.redact(document.address))

    return ctx.load(source, read, Request(timeout=timeout, accept=ACCEPT_XML, options=http))
