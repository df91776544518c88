"""The nodes that make items of their own, remember them, or reach files, databases and servers."""

import re
import shutil
import smtplib
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from email.message import EmailMessage
from html import escape
from operator import itemgetter
from pathlib import Path
from typing import Any

import requests
from lxml import html

import pipeloom
from benchmarks.wide.format_rows import title, written
from benchmarks.wide.item_rows import LABEL, template
from benchmarks.wide.measuring import Contender, Row
from benchmarks.wide.plain_files import READERS
from benchmarks.wide.sample import Item, Sample
from pipeloom import nodes as n
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.flow.model import Flow

NETWORK = 1000


def fed(flow: Callable[[Sample], Flow]) -> Contender:
    """Run from a file, as such flows usually are."""

    def run(sample: Sample) -> Iterable[Item]:
        (n.incoming() | flow(sample) | n.output()).save("job.flow.json")
        return pipeloom.run("job.flow.json", items=sample.items(), trust=True)

    return run


def asking(ask: Callable[[requests.Session, str, Item], Any]) -> Contender:
    def run(sample: Sample) -> Iterator[Any]:
        with requests.Session() as session:
            yield from (ask(session, sample.web, item) for item in sample.items())

    return run


def page_url(sample: Sample) -> Item:
    return template(sample.web + "/page?n={{ id[1:] }}")


def page(session: requests.Session, web: str, number: object) -> Item:
    tree = html.fromstring(session.get(f"{web}/page?n={number}").content)
    return {"title": tree.findtext(".//title"), "text": tree.text_content(), "links": tree.xpath("//a/@href")}


def crawled(sample: Sample) -> Iterator[Item]:
    with requests.Session() as session:
        yield from (page(session, sample.web, number + 1) for number in range(sample.count))


def posted(session: requests.Session, web: str, item: Item) -> Item:
    session.post(f"{web}/api", json=item).raise_for_status()
    return item


def mailed(sample: Sample) -> list[Item]:
    items, message = list(sample.items()), EmailMessage()
    lines = [f"{item['title']}\n{html.fromstring(item['summary']).text_content()}\n{item['link']}" for item in items]
    message.set_content("\n\n".join(lines))
    message.add_alternative("".join(f"<p>{escape(line)}</p>" for line in lines), "html")
    with smtplib.SMTP("127.0.0.1", sample.mail, "localhost") as server:
        server.send_message(message, "desk@news.example", "desk@news.example")
    return items


def remembered(sample: Sample) -> Iterator[Item]:
    with closing(sqlite3.connect("seen.db")) as database, database:
        database.execute("CREATE TABLE seen (key PRIMARY KEY) WITHOUT ROWID")
        for item in sample.items():
            if database.execute("INSERT OR IGNORE INTO seen VALUES (?)", [item["id"] + item["link"]]).rowcount:
                yield item


INSERT = "INSERT INTO notes VALUES (:title)"


def with_table(contender: Contender) -> Contender:
    def run(sample: Sample) -> Iterable[Any]:
        with closing(sqlite3.connect("out.db")) as database:
            database.execute("CREATE TABLE notes (title)")
        return contender(sample)

    return run


def inserted(sample: Sample) -> tuple[()]:
    with closing(sqlite3.connect("out.db")) as database, database:
        database.executemany(INSERT, sample.items())
    return ()


def notes() -> Iterator[tuple[str]]:
    with closing(sqlite3.connect("out.db")) as database:
        yield from database.execute("SELECT * FROM notes")


def listed(sample: Sample) -> Iterator[Item]:
    return ({"name": path.name, "size": path.stat().st_size} for path in sorted(Path(sample.path("files")).glob("*")))


def links(sample: Sample) -> Iterable[Item]:
    return READERS["html"](sample.path("html"))


def paragraphs(sample: Sample) -> Iterator[Item]:
    tree = html.parse(sample.path("html"))
    return ({"text": it.text_content(), "html": html.tostring(it)} for it in tree.iter("p"))


def feed_links(sample: Sample) -> Flow:
    tags = (f'<link rel="alternate" type="application/rss+xml" href="{item["link"]}">' for item in sample.items())
    Path("blog.html").write_text("".join(tags))
    return n.find_feeds("blog.html")


def watched(sample: Sample) -> Iterator[Item]:
    """A second visit, after a change in about one line of ten."""
    n.watch_page("page.html").save("job.flow.json")
    text = Path(sample.path("html")).read_text(encoding="utf-8")
    for version in (text, re.sub("<b>ba", "<b>bo", text).replace("<h2>", "<h2>New: ", 1)):
        Path("page.html").write_text(version, encoding="utf-8")
        yield from pipeloom.run("job.flow.json", trust=True)


ROWS = [
    Row("items", lambda it: n.items(list(it.items())), lambda it: list(it.items()), fewer=10, holds=True),
    Row("input", lambda it: pipeloom.run(n.input("top", kind="list"), {"top": "a," * it.count}), holds=True),
    Row(
        "number_range", lambda it: n.number_range(end=it.count), lambda it: ({"number": k + 1} for k in range(it.count))
    ),
    Row("ticks", lambda it: n.ticks(seconds=0.01, count=it.count), fewer=10_000),
    Row(
        "placeholder",
        lambda it: (make_plan(n.placeholder(was="YQL")).problems[0].message for _ in range(it.count)),
        fewer=1000,
    ),
    Row(
        "list_files",
        lambda it: n.list_files(it.path("files") + "/*"),
        listed,
        itemgetter("name", "size"),
        50,
        True,
        "files",
    ),
    Row(
        "copy_file",
        lambda it: n.copy_file(it.path("txt"), "out.txt"),
        lambda it: [shutil.copy(it.path("txt"), "out.txt")],
        reads="txt",
        read_back=lambda: READERS["txt"]("out.txt"),
        most_growth=5,  # a large copy waits for the disk, by hand too
    ),
    Row(
        "write_file: text",
        fed(lambda _: n.write_file("out.txt", text=template("{{ title }}"))),
        lambda it: written(it.items(), "txt"),
        read_back=lambda: READERS["txt"]("out.txt"),
    ),
    Row(
        "write_sql",
        fed(lambda _: n.write_sql("out.db", "stories")),
        lambda it: written(it.items(), "db"),
        title,
        read_back=lambda: READERS["db"]("out.db"),
    ),
    Row(
        "run_sql",
        with_table(fed(lambda _: n.run_sql("out.db", INSERT, {"title": template("{{ title }}")}))),
        with_table(inserted),
        fewer=10,
        read_back=notes,
    ),
    Row("only_new", fed(lambda _: n.only_new()), remembered, fewer=10, holds=True),
    Row("keep_last", fed(lambda _: n.keep_last(100)), fewer=10),
    Row("queue_flow", fed(lambda _: n.queue_flow(LABEL)), fewer=NETWORK),
    Row(
        "fetch_page: file",
        lambda it: n.fetch_page(it.path("html"), selector="p"),
        paragraphs,
        itemgetter("text"),
        10,
        True,
        "html",
    ),
    Row(
        "page_to_feed",
        lambda it: n.page_to_feed(it.path("html")),
        links,
        itemgetter("title", "link"),
        500,
        True,
        "html",
    ),
    Row("find_feeds", feed_links, fewer=100, holds=True),
    Row("watch_page", watched, fewer=100, holds=True, reads="html"),
    Row(
        "fetch_page: web",
        fed(lambda it: n.fetch_page(page_url(it))),
        asking(lambda session, web, item: page(session, web, item["id"][1:])),
        title,
        NETWORK,
    ),
    Row(
        "http_request",
        fed(lambda it: n.http_request(template(it.web + "/api?{{ id }}"))),
        asking(lambda session, web, item: {"json": session.get(f"{web}/api?{item['id']}").json()}),
        itemgetter("json"),
        NETWORK,
    ),
    Row(
        "crawl",
        lambda it: (
            n.crawl(f"{it.web}/page?n=1", depth=20, max_pages=10**6, delay=0, obey_robots=False) | n.limit(it.count)
        ),
        crawled,
        title,
        NETWORK,
    ),
    Row(
        "full_text",
        fed(lambda it: n.set_fields([{"name": "link", "value": page_url(it)}]) | n.full_text(site=it.web)),
        essence=itemgetter("content"),
        fewer=5000,
    ),
    Row("browser", fed(lambda it: n.browser(page_url(it))), fewer=50_000),
    Row("send_webhook", fed(lambda it: n.send_webhook(f"{it.web}/api")), asking(posted), fewer=NETWORK),
    Row("send_message", fed(lambda it: n.send_message(it.web.replace("http", "json") + "/api")), fewer=5000),
    Row(
        "send_email",
        fed(lambda it: n.send_email("desk@news.example", f"127.0.0.1:{it.mail}", security="none")),
        mailed,
        fewer=100,
        holds=True,
    ),
]
