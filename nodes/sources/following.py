"""Nodes that follow links to other pages, and one page through time."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pipeloom.engine import (
    EXTRACT,
    MEGABYTE,
    PLAIN_HTTP,
    SOURCES,
    AnyField,
    Context,
    Document,
    Field,
    Http,
    Item,
    Limit,
    May,
    PipeloomError,
    Problem,
    Request,
    Setting,
    Source,
    Stream,
    Timeout,
    as_text,
    is_url,
    node,
    shown,
)
from pipeloom.nodes.machinery.pages.settings import ACCEPT_PAGE, selector_problems
from pipeloom.nodes.machinery.values.patterns import Pattern

ARTICLE_MEGABYTES = Limit("ARTICLE_MEGABYTES", 10)
LINK, CONTENT = Field("link"), Field("content")
SIGNS_OF_EDIT = ("updated", "published", "title")


def _check(settings: Mapping[str, Any]) -> Iterator[Problem]:
    yield from selector_problems(settings.get("selector", ""), "selector")
    for name in ("pattern", "skip", "ignore"):
        try:
            yield from Pattern(settings[name], name).check() if settings.get(name) else ()
        except PipeloomError as error:
            yield Problem(str(error), setting=name)


def _check_articles(settings: Mapping[str, Any]) -> Iterator[Problem]:
    yield from _check(settings)
    request = Request(options=settings.get("http", PLAIN_HTTP))
    if settings.get("site") == "" and request.onward("", "elsewhere") != request:
        yield Problem("links can lead anywhere, so say which site the login and headers are for", setting="site")


@node.each(
    group=EXTRACT,
    summary="the article at {field}",
    icon="book-open-text",
    keywords="article readability content fulltext reader expand truncated",
    may=May.FETCH | May.SECRETS,
    check=_check_articles,
)
def full_text(
    item: Item,
    *,
    field: Annotated[Field, Setting("The field with the article's URL", advanced=True)] = LINK,
    to: Annotated[AnyField, Setting("The field that gets the article", label="Store in", advanced=True)] = CONTENT,
    selector: Annotated[str, Setting("CSS or XPath for the article; found if empty", example="div.story")] = "",
    site: Annotated[
        Source, Setting("The one site that gets the login and headers", example="https://paper.example", advanced=True)
    ] = "",
    timeout: Timeout = 30.0,
    http: Http = PLAIN_HTTP,
    ctx: Context,
) -> Item:
    """Set `content` to the article at `link`: safe HTML with its pictures, and without menus or comments.

    Later runs use the stored copy, until the item's `updated`, `published` or `title` changes. An item whose article
    cannot be had stays as it was, and the run says so.

    >>> (story,) = n.items([{"link": "https://almanac.example/2026/spring-tides"}]) | n.full_text()
    >>> "the sun and the moon pull in one line" in story["content"], "Subscribe" in story["content"]
    (True, False)
    """
    from pipeloom.nodes.machinery.crawling.articles import article_of, chosen_parts
    from pipeloom.nodes.machinery.pages.trees import may_be_page
    from pipeloom.nodes.machinery.text.decoding import page_source
    from pipeloom.nodes.machinery.text.telling import naming

    link = as_text(field.get(item)).strip()
    if not is_url(link):
        raise PipeloomError(f"{shown(link)} is not a web address" if link else "the item has no link", "field")

    def cut(document: Document) -> str:
        if not may_be_page(document):
            raise PipeloomError("this is not a web page")
        if len(document.body) > ARTICLE_MEGABYTES.value * MEGABYTE:
            raise ARTICLE_MEGABYTES.refusal("a page of over {} MB is not searched for an article: filter it out")
        source, address = page_source(document), ctx.redact(document.address)
        if article := chosen_parts(source, address, selector) if selector.strip() else article_of(source, address):
            return article
        raise PipeloomError("found no article in the page. If it has one, give a `selector`")

    name = f"article {selector}"
    edition = ascii([as_text(item.get(sign)) for sign in SIGNS_OF_EDIT]).encode()

    def read(document: Document) -> tuple[str, bytes]:
        """The article, and the edition of the item for which it was fetched."""
        if name not in document.derived:
            with naming(link):
                document.derived[name] = cut(document).encode()
        return document.derived[name].decode(), document.derived.setdefault("edition", edition)

    def read_again(document: Document) -> tuple[str, bytes]:
        document.derived["edition"] = edition
        return read(document)

    request = Request(timeout=timeout, accept=ACCEPT_PAGE, options=http).onward(site, link)
    article, fetched_for = ctx.load(link, read, request, reuse=True)
    if fetched_for != edition and not ctx.preview:  # a preview would not ask the server
        article, _ = ctx.load(link, read_again, request, fallback=True)
    return to.set(item, article)


@node.source(
    group=SOURCES,
    summary="{source}",
    icon="network",
    keywords="spider site links follow scrape robots recursive",
    may=May.FETCH | May.SECRETS | May.CLAIM,
    check=_check,
)
def crawl(
    *,
    source: Annotated[Source, Setting("The URL to start at", example="https://shop.example/")],
    depth: Annotated[int, Setting("How many links away from the start to go", minimum=0)] = 2,
    pattern: Annotated[str, Setting("Follow only URLs that match this regular expression", example="/goods/")] = "",
    skip: Annotated[str, Setting("Follow no URL that matches this regular expression", example="/login|sort=")] = "",
    max_pages: Annotated[int, Setting("Stop after this many pages", minimum=1)] = 100,
    remember: Annotated[bool, Setting("Give only pages that no earlier run delivered", label="Only new pages")] = False,
    same_site: Annotated[bool, Setting("Stay on the start's host, with or without www", advanced=True)] = True,
    delay: Annotated[float, Setting("Seconds between requests to one host", minimum=0, advanced=True)] = 0.5,
    obey_robots: Annotated[bool, Setting("Keep to robots.txt", label="Obey robots.txt", advanced=True)] = True,
    user_agent: Annotated[str, Setting("The name that the crawler gives to sites", advanced=True)] = "Pipeloom",
    timeout: Timeout = 30.0,
    http: Http = PLAIN_HTTP,
    ctx: Context,
) -> Stream:
    """Follow a site's links: one item for each page, with its `url`, `title`, `html`, `text` and `depth`.

    The start comes first, then the pages that it links to, and so on, in the same order on every run. A page that
    cannot be had is named, and the crawl goes on.

    >>> [(page["depth"], page["title"]) for page in n.crawl("https://almanac.example/", pattern="tides")]
    [(0, 'Shore Almanac'), (1, 'Why spring tides come all year')]
    """
    from pipeloom.nodes.machinery.crawling.crawler import Crawler

    wanted, unwanted = Pattern(pattern, "pattern") if pattern else None, Pattern(skip, "skip") if skip else None
    request = Request(timeout=timeout, accept=ACCEPT_PAGE, options=http, gap=delay)
    crawler = Crawler(ctx, source, wanted, unwanted, same_site, obey_robots, user_agent, request)
    return crawler.pages(depth, max_pages, remember)


@node.source(
    group=SOURCES,
    summary="{source}",
    icon="eye",
    keywords="monitor diff difference changed alert price track",
    may=May.LOAD | May.CLAIM,
    check=_check,
    title="Watch for Change",
)
def watch_page(
    *,
    source: Annotated[Source, Setting("The URL or file of a page", example="https://shop.example/kettle")],
    selector: Annotated[str, Setting("CSS or XPath for the part to watch; all if empty", example=".price")] = "",
    ignore: Annotated[str, Setting("A regular expression for text that does not count", example=r"\d+ views")] = "",
    first_run: Annotated[
        Literal["quiet", "all"],
        Setting(
            "Whether the first run only notes the text, or gives it all as a change",
            words={"quiet": "only note the text", "all": "give all of it"},
        ),
    ] = "quiet",
    timeout: Timeout = 30.0,
    http: Http = PLAIN_HTTP,
    ctx: Context,
) -> Stream:
    r"""Give an item when the text of a page, or of a part of it, has changed since the last run.

    It is a feed item whose `summary` shows the difference. It also has `diff` as plain text, the lines `added` and
    `removed`, and the whole `text` and `previous` text. A change that was not delivered comes again.

    >>> n.watch_page("kettle.html", selector="b").save("watch.flow.json")
    >>> for price in (30, 30, 25):
    ...     _ = Path("kettle.html").write_text(f"<p>Kettle: <b>{price} euros</b></p>")
    ...     print([change["diff"] for change in pipeloom.run("watch.flow.json")])
    []
    []
    ['- 30 euros\n+ 25 euros']
    """
    from pipeloom.nodes.machinery.crawling.changes import change, watched_parts
    from pipeloom.nodes.machinery.text.telling import naming

    def read(document: Document) -> list[Item]:
        with naming(source):
            return watched_parts(document, ctx.redact(str(document.address)), selector)

    parts = ctx.load(source, read, Request(timeout=timeout, accept=ACCEPT_PAGE, options=http))
    # A picture has no text, and would never seem to change.
    text = "\n".join(part["text"] or (part["html"] if "<img" in part["html"] else "") for part in parts)
    if ignore:
        lines = Pattern(ignore, "ignore").replacing("")(text).splitlines()
        text = "\n".join(" ".join(line.split()) for line in lines if line.strip())
    return change(ctx, repr((source, selector, ignore)), parts[0], text, first_run == "quiet")
