"""The Fetch Feed node, against real servers."""

import json
from threading import Event
from urllib.parse import quote

import pytest
from lxml import etree

from pipeloom import nodes as n
from pipeloom.engine import PipeloomError
from tests.flows import pipeloom_command, rss, text_of
from tests.loopback import Site
from tests.nodes.machinery.feeds import samples


def titles(*sources, **settings):
    return [item["title"] for item in n.fetch_feed(list(sources), **settings)]


def page_naming(*urls):
    return "<html>" + "".join(f'<link rel="alternate" type="application/rss+xml" href="{url}">' for url in urls)


@pytest.fixture
def run(write):
    def run(*sources, **settings):
        flow = text_of(["news out"], news=("fetch_feed", {"sources": sources, **settings}), out="output")
        return pipeloom_command("run", write("news.flow.json", flow), "--trust")

    return run


def test_sources_load_together_and_come_out_in_order(web, write):
    second_asked = Event()
    first = web.route("/1", lambda request: second_asked.wait(20) and request.reply(rss("a", "b")))
    second = web.route("/2", lambda request: (second_asked.set(), request.reply(rss("c"))))
    assert titles(first, second, str(write("saved.xml", rss("d")))) == ["a", "b", "c", "d"]


def test_case_16_links_start_from_where_redirects_end(web):
    web.page("/new/", samples.rss("<link>y</link>", "<link>/x</link>"))
    moved = web.page("/old", "", 301, {"Location": "/new/"})
    assert [item["link"] for item in n.fetch_feed([moved])] == [f"{web.url}/new/y", f"{web.url}/x"]


def test_case_22_a_feed_is_told_by_its_content(web):
    feed = json.dumps({"version": "https://jsonfeed.org/version/1", "items": [{"id": 1, "title": "a"}]})
    html = {"Content-Type": "text/html"}
    assert titles(web.page("/api?page=1", feed, headers=html), web.page("/b.json", rss("b"), headers=html)) == [
        "a",
        "b",
    ]


def test_a_page_leads_to_the_first_of_its_feeds_that_works(web):
    web.page("/blog/feed", rss("a"))
    assert titles(web.page("/blog/index.php", page_naming("/gone", "feed"))) == ["a"]


def test_a_page_cannot_name_a_local_file(web, write):
    path = write("private.xml", rss("hush"))
    with pytest.raises(PipeloomError):
        titles(web.page("/", page_naming(path.as_uri(), quote(str(path)))))


def test_a_login_follows_a_page_to_its_own_site_only(web):
    with Site() as other:
        pages = [web.page(f"/{at}", page_naming(site.page("/feed", rss("a")))) for at, site in enumerate((web, other))]
        assert titles(*pages, http={"user": "me", "password": "hush", "headers": {"X-Key": "hush"}}) == ["a", "a"]
    assert all(request.headers["Authorization"] for request in web.requests)
    assert [(request.headers["Authorization"], request.headers["X-Key"]) for request in other.requests] == [
        (None, None)
    ]


def test_case_20_bad_sources_are_named_and_the_rest_is_written(web, write, run):
    silent, page = web.silence("/silent"), web.page("/page", "<html><p>Hello")
    done = run(silent, str(write("good.xml", rss("a"))), page, timeout=2)
    assert (done.returncode, [item["title"] for item in done.items]) == (3, ["a"])
    assert f"{silent}: timed out" in done.stderr and f"{page}: is a web page" in done.stderr


def test_the_run_fails_when_no_source_answers(web, run):
    done = run(f"{web.url}/gone", web.page("/blank", ""))
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.count("/gone") == done.stderr.count("/blank") == 1


def test_a_feed_that_turns_into_an_error_page_gives_its_last_good_copy(web, run):
    url = web.page("/feed", rss("a"))
    assert run(url).returncode == 0
    web.page("/feed", "<html>Down for repairs")
    done = run(url)
    assert (done.returncode, [item["title"] for item in done.items]) == (3, ["a"])
    assert "using the copy from" in done.stderr


def test_case_12_a_podcast_passes_through_a_flow_whole(write):
    def podcast(*numbers):
        episodes = (f"<title>{number}</title><itunes:explicit>no</itunes:explicit>" for number in numbers)
        return samples.rss(*episodes, channel="<copyright>Harbour Trust</copyright>")

    write("show.xml", podcast(3, 2, 1))
    flow = text_of(
        ["show wanted order out"],
        show=("fetch_feed", {"sources": ["show.xml"]}),
        wanted=("filter", {"rules": [{"field": "title", "op": "is", "value": "2"}], "mode": "drop"}),
        order=("sort", {"by": [{"field": "title"}]}),
        out="output",
    )
    output = pipeloom_command("run", write("show.flow.json", flow), "-f", "rss").stdout.encode()
    assert samples.outline(etree.fromstring(output)) == samples.outline(etree.fromstring(podcast(1, 3)))


def test_a_feed_that_is_cut_short_gives_what_it_has_and_says_so(run, write):
    done = run(str(write("cut.xml", rss("a", "b", "c").partition("<item><title>c")[0])))
    assert (done.returncode, [item["title"] for item in done.items]) == (3, ["a", "b"])
    assert "cut.xml: is cut short" in done.stderr


def test_a_private_feed_takes_its_token_from_a_secret(web, monkeypatch):
    monkeypatch.setenv("PIPELOOM_SECRET_TOKEN", "t0ken")
    web.page("/feed?key=t0ken", rss("a"))
    assert titles({"template": web.url + "/feed?key={{ secrets.TOKEN }}"}) == ["a"]
