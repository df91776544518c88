"""The node that reads feeds."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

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
    TrustNeeded,
    Unreachable,
    node,
    shown,
)

ACCEPT = "application/rss+xml, application/atom+xml, application/feed+json, application/xml;q=0.9, */*;q=0.8"
FEEDS_TO_TRY = 3


def _summary(settings: Mapping[str, Any]) -> str:
    sources = settings["sources"]
    return str(sources[0]) if len(sources) == 1 else f"{len(sources)} feeds"


@node.source(group=SOURCES, summary=_summary, icon="feed", keywords="rss atom podcast blog news", may=May.LOAD)
def fetch_feed(
    *,
    sources: Annotated[
        list[Source],
        Setting("Feeds, or pages of sites that have one", minimum=1, example="https://blog.example/feed"),
    ],
    timeout: Timeout = 30,
    http: Http = PLAIN_HTTP,
    ctx: Context,
) -> Stream:
    """Read RSS, Atom or JSON feeds, one source after another.

    Given a web page, it reads the feed that the page names. Each item has `id`, `title`, `link`, `published`,
    `updated`, `author`, `summary`, `content`, `tags`, `enclosures` and `feed`, and each extension under its usual name,
    such as `itunes:duration`. A source that fails is named and gives its last good copy, and the others go on.

    >>> _ = Path("news.xml").write_text("<rss><channel><item><title>Tide tables</title></item></channel></rss>")
    >>> [item["title"] for item in n.fetch_feed(["news.xml"])]
    ['Tide tables']
    """
    request = Request(timeout=timeout, accept=ACCEPT, options=http)

    def load(source: str) -> list[Item] | PipeloomError:
        try:
            return _load(source, request, ctx)
        except TrustNeeded:
            raise
        except PipeloomError as error:
            return error

    # Failures are held back until a source answers: if none does, they are one error and not a partial run.
    failures: list[str] = []
    answered = False
    for outcome in ctx.map(load, sources):
        if isinstance(outcome, PipeloomError):
            failures.append(str(outcome))
        else:
            answered = True
        while answered and failures:
            ctx.partial(failures.pop(0))
        if isinstance(outcome, list):
            yield from outcome
    if failures:
        raise Unreachable("\n  ".join(["no source answered:", *failures]) if len(failures) > 1 else failures[0])


def _load(source: str, request: Request, ctx: Context) -> list[Item]:
    found = ctx.load(source, partial(_items_or_feeds, ctx, request), request, fallback=True)
    if isinstance(found, list):
        return found
    failures = []
    for url in found[:FEEDS_TO_TRY]:
        try:
            return ctx.load(url, partial(_items, ctx, request), request.onward(source, url), fallback=True)
        except PipeloomError as error:
            failures.append(str(error))
    raise Unreachable(f"{shown(source)}: is a page whose feed cannot be read: {failures[0]}")


def _items(ctx: Context, request: Request, document: Document) -> list[Item]:
    from pipeloom.nodes.machinery.feeds.recalling import recalled
    from pipeloom.nodes.machinery.text.unpacking import unpacked_document

    document = unpacked_document(document, request.options.max_megabytes)
    return recalled(document) or ctx.parsing(lambda: _read(ctx, document))


def _read(ctx: Context, document: Document) -> list[Item]:
    from pipeloom.nodes.machinery.feeds.reading import read_feed
    from pipeloom.nodes.machinery.feeds.recalling import keep

    try:
        items = read_feed(document, lambda loss: ctx.partial(f"{shown(document.address)}: {loss}"))
    except PipeloomError as error:
        raise type(error)(f"{shown(document.address)}: {error}") from None
    keep(document, items)
    return items


def _items_or_feeds(ctx: Context, request: Request, document: Document) -> list[Item] | tuple[str, ...]:
    """A feed's items, or the addresses of the feeds that a page names."""
    try:
        return _items(ctx, request, document)
    except PipeloomError as error:
        from pipeloom.nodes.machinery.feeds.discovery import find_feeds
        from pipeloom.nodes.machinery.feeds.reading import NotAFeed

        if not isinstance(error, NotAFeed):
            raise
        if feeds := find_feeds(document):
            return tuple(feed["url"] for feed in feeds)
        raise NotAFeed(f"{error}, and names none. Page to Feed makes a feed of a page that lists things") from None
