"""Nodes that read web pages."""

from collections.abc import Sequence
from dataclasses import replace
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
    FieldSelector,
    MaxPages,
    NextLink,
    PageParameter,
    Paging,
    checking_selector,
)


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
    from pipeloom.nodes.machinery.paging.following import ItemPage, paged
    from pipeloom.nodes.machinery.paging.turning import Turning
    from pipeloom.nodes.machinery.text.decoding import page_source

    turning = Turning(ctx, paging, next, parameter, max_pages)

    def cut(document: Document) -> list[Item]:
        text = page_source(document)
        parts = pieces(between(text, from_, to, keep_from), split)
        return page_items(text, ctx.redact(str(document.address)), selector, parts)

    def read(address: str, document: Document) -> ItemPage:
        return ctx.parsing(lambda: turning.parts(cut, address, document))

    request = Request(timeout=timeout, accept=ACCEPT_PAGE, options=http)
    return paged(ctx, source, read, request, max_pages, name_of=lambda part: part["text"] or part["html"])


@node.source(
    group=SOURCES,
    summary="{source}",
    icon="newspaper",
    keywords="scrape website html rss list headlines selector css xpath xpathfetchpage",
    may=May.LOAD,
    check=checking_selector("item", "next"),
    title="Page to Feed",
)
def page_to_feed(
    *,
    source: Annotated[Source, Setting("The URL or file of a page that lists entries", example="https://town.example/")],
    item: Annotated[
        str, Setting("CSS or XPath for each entry; found if empty", label="Entries", example="article.post")
    ] = "",
    fields: Annotated[Sequence[FieldSelector], Setting("What to take from each entry; found if empty")] = (),
    alternative: Annotated[
        int,
        Setting("Which of the lists found to take: 1 is the likeliest", minimum=1, only_if=lambda s: not s.get("item")),
    ] = 1,
    max_pages: MaxPages = None,
    paging: Paging = "next",
    next: NextLink = "",
    parameter: PageParameter = "page",
    day_first: Annotated[
        bool | None, Setting("Whether 04/03/26 is 4 March; found from the other dates if empty", advanced=True)
    ] = None,
    timeout: Timeout = 30.0,
    http: Http = PLAIN_HTTP,
    ctx: Context,
) -> Stream:
    """Turn a page that lists things into a feed, with no selector to write.

    It finds the entries, and in each the `title`, `link`, `published`, `summary` and `image`. A dry run says which
    selectors it chose and which other lists the page has. An entry with no date keeps the time when it was first seen.
    A page with no entries is an error, so an empty feed is never published.

    >>> post = '<div><h2><a href="https://a.example/{0}">{0}</a></h2><p>3 March 2026</p></div>'
    >>> _ = Path("news.html").write_text(post.format("Tides") + post.format("Ferries"))
    >>> [(item["title"], item["link"], item["published"].day) for item in n.page_to_feed("news.html")]
    [('Tides', 'https://a.example/Tides', 3), ('Ferries', 'https://a.example/Ferries', 3)]
    """
    from pipeloom.nodes.machinery.paging.following import paged
    from pipeloom.nodes.machinery.paging.turning import Turning
    from pipeloom.nodes.machinery.scraping.listing import Listing

    listing = Listing(ctx, item, fields, alternative, Turning(ctx, paging, next, parameter, max_pages), day_first)
    return paged(ctx, source, listing.read, Request(timeout=timeout, accept=ACCEPT_PAGE, options=http), max_pages)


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
