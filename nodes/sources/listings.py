"""The node that turns a page's list of entries into a feed."""

from collections.abc import Sequence
from typing import Annotated

from pipeloom.engine import (
    PLAIN_HTTP,
    SOURCES,
    Context,
    Http,
    May,
    Request,
    Setting,
    Source,
    Stream,
    Timeout,
    node,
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
