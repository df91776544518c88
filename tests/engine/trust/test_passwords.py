"""A password that is typed into a flow is warned of, and gets no further than the site that it is for."""

from base64 import b64encode
from contextlib import closing
from itertools import starmap

import pytest

import pipeloom
from pipeloom import PipeloomError, Run
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.services.store import Store
from pipeloom.engine.trust.consent import listed
from pipeloom.engine.trust.needs import needs_of
from tests.flows import flow_of, pipeloom_command, template, text_of
from tests.serving import flow_text, serving

PASSWORD = "hunter2"
URL = f"https://desk:{PASSWORD}@a.example/"
POSTS = "".join(f'<li><h2><a href="/{n}">A long headline, number {n}</a></h2><p>Some text.</p></li>' for n in range(5))
PAGE = f'<html><head><link rel="alternate" type="application/rss+xml" href="/feed"></head><body><ul>{POSTS}</ul></body>'
FEED = "<rss><channel><title>A</title><link>/</link><item><title>a</title><link>/a</link></item></channel></rss>"
READERS = {
    "fetch_feed": (FEED, {}),
    "fetch_json": ('{"items": [{"a": 1}], "next": "/gone"}', {"next": "next"}),
    "fetch_page": (PAGE, {"next": "a"}),
    "find_feeds": (PAGE, {}),
    "http_request": (PAGE, {}),
    "page_to_feed": (PAGE, {"next": "a"}),
    "crawl": (PAGE, {"delay": 0}),
    "watch_page": (PAGE, {"first_run": "all"}),
    "read_lines": ("a", {}),
    "read_opml": ('<opml><body><outline xmlUrl="/feed"/></body></opml>', {}),
    "read_table": ('<table><tr><th>a</th></tr><tr><td><a href="/a">b</a></td></tr></table>', {}),
    "read_xml": ("<a><b>c</b><b>d</b></a>", {}),
    "pluck": ("<a>", {"queries": [{"activators": ["<a"], "deactivator": ">"}]}),
    "copy_file": ("a", {"path": "copy.txt"}),
    "list_files": ("", {}),
}
SETTINGS = {"fetch_feed": "sources", "http_request": "url", "list_files": "pattern"}


def warned(type, settings):
    return [each.setting for each in make_plan(flow_of(a=(type, settings))).problems if "secret set" in each.message]


@pytest.mark.parametrize(
    ("type", "settings", "where"),
    [
        ("fetch_feed", {"sources": ["https://a.example/", URL]}, "sources.1"),
        ("fetch_page", {"source": template(URL + "{{ now.year }}")}, "source"),
        ("fetch_page", {"source": "https://desk:a/b#c@a.example/"}, "source"),
        ("fetch_json", {"source": "https://a.example/?api_key=abc"}, "source"),
        ("fetch_json", {"source": "a.json", "http": {"password": PASSWORD}}, "http.password"),
        ("fetch_json", {"source": "a.json", "http": {"proxy": URL}}, "http.proxy"),
        ("fetch_json", {"source": "a.json", "http": {"headers": {"X-Api-Key": "abc"}}}, "http.headers.X-Api-Key"),
        ("http_request", {"url": "https://a.example/", "headers": {"Authorization": "a"}}, "headers.Authorization"),
        ("read_sql", {"database": f"mariadb://desk:{PASSWORD}@db.example/a", "query": "SELECT 1"}, "database"),
        ("input", {"default": URL}, "default"),
        ("shell", {"command": ["curl", URL]}, "command.1"),
    ],
)
def test_a_password_that_is_written_out_is_warned_of(type, settings, where):
    assert warned(type, settings) == [where]


@pytest.mark.parametrize("source", ["https://desk:{{ secrets.a }}@a.example/", "https://a.example:80/@desk?by=a@b"])
def test_a_secret_is_not(source):
    headers = {"Authorization": template("Bearer {{ secrets.a }}"), "Accept": "text/html"}
    http = {"password": template("{{ secrets.a }}"), "headers": headers}
    assert warned("fetch_page", {"source": template(source), "http": http}) == []


def all_that_shows(path, home):
    shown = []
    with closing(Store()) as store:
        flow = pipeloom.load(path)
        shown.append(listed(needs_of(make_plan(flow))))
        try:
            shown += Run(flow, trust=True, store=store, on_problem=shown.append)
        except PipeloomError as error:
            shown.append(str(error))
        shown += store.history()
    return repr(shown) + repr([file.read_bytes() for file in home.rglob("*") if file.is_file()])


@pytest.mark.parametrize("type", READERS)
def test_it_reaches_no_item_message_trust_list_or_stored_state(type, web, write, home):
    content, settings = READERS[type]
    web.page("/good", content), web.page("/feed", FEED), web.page("/other", b"\0{<"), web.page("/empty", "<html>")
    web.page("/moved", "", 302, {"Location": "/good"})
    site = web.url.replace("//", f"//desk:{PASSWORD}@")
    sources = [site + path for path in ("/good", "/moved", "/other", "/empty", "/gone", "x/")]
    sources += [site.replace(PASSWORD, f"a/{PASSWORD}"), site.replace("http", "ftp")]
    for source in sources:
        reader = type, {SETTINGS.get(type, "source"): source, **settings}
        path = write("a.flow.json", text_of(["read kept"], read=reader, kept="keep_last"))
        shown = all_that_shows(path, home)
        assert PASSWORD not in shown, (source, shown[max(0, shown.find(PASSWORD) - 200) :][:300])
    login = f"Basic {b64encode(f'desk:{PASSWORD}'.encode()).decode()}"
    assert type == "list_files" or web.requests[0].headers["Authorization"] == login


def test_nor_does_one_that_is_sent_to_or_that_an_item_names(web, write, home):
    gone = web.url.replace("//", f"//desk:{PASSWORD * 9}@") + "/gone"
    nodes = {
        "rows": ("items", {"items": [{"link": gone}]}),
        "page": ("fetch_page", {"source": template("{{ link }}")}),
        "more": ("items", {"items": [{"a": 1}]}),
        "post": ("send_webhook", {"url": gone}),
        "out": "output",
    }
    shown = all_that_shows(
        write("a.flow.json", flow_text({"notify": gone}, ["rows page out", "more post"], **nodes)), home
    )
    assert "404" in shown and PASSWORD not in shown


def test_stars_never_hide_a_part_of_a_command():
    flow = flow_of(a=("shell", {"command": ["echo", "a://b:$(date)@"]}))
    assert "$(date)" in listed(needs_of(make_plan(flow)))


def test_it_shows_in_no_log_output_or_served_page(web, write):
    web.page("/feed", FEED)
    site = web.url.replace("//", f"//desk:{PASSWORD}@")
    nodes = {
        "site": ("input", {"default": site + "/feed"}),
        "feeds": ("fetch_feed", {"sources": [None, site + "/feed", site + "/gone"]}),
        "out": "output",
    }
    path = write("news.flow.json", text_of(["site feeds.sources.0", "feeds out"], **nodes))
    commands = [
        ("check", path),
        ("run", path),
        ("run", path, "--trust", "-f", "rss", "--log-level", "debug"),
        ("runs", "--json"),
    ]
    shown = [(done.stdout, done.stderr) for done in starmap(pipeloom_command, commands)]
    with serving(path, "--trust") as client:
        shown += [client.get(f"/news{ending}").text for ending in ("", ".rss", ".atom", ".jsonfeed", ".json", ".csv")]
        shown.append(client.get("/").text)
    assert "/gone" in shown[-1] and f"{web.url}/a" in shown[-2]
    assert PASSWORD not in repr([shown, client.log])
