"""Faults that users of other tools reported, from the source to what the command prints."""

import pytest

from tests.flows import pipeloom_command, text_of


def channel(*entries):
    items = "".join(f"<item>{entry}</item>" for entry in entries)
    return f'<rss version="2.0" xmlns:dc="http://purl.org/dc/elements/1.1/"><channel>{items}</channel></rss>'


@pytest.fixture
def run(write):
    def run(*arguments, **nodes):
        return pipeloom_command("run", write("a.json", text_of([" ".join(nodes)], **nodes)), "--trust", *arguments)

    return run


def fetching(*sources):
    return "fetch_feed", {"sources": sources}


def test_case_02_a_feeds_dates_are_read_in_any_zone_and_spelling(run, web):
    dates = {
        "Wed, 10 Jun 2026 09:30:00 CEST": "2026-06-10T07:30:00",
        "Wed, 10 Jun 2026 09:30:00 MEST": "2026-06-10T07:30:00",
        "Mi, 10 Jun 2026 09:30 MESZ": "2026-06-10T07:30:00",
        "2026-06-10 09:30:00 +02": "2026-06-10T07:30:00",
        "2026/3/14 16:05:09": "2026-03-14T16:05:09",
        "1773489600": "2026-03-14T12:00:00",
        "14. März 2026": "2026-03-14T00:00:00",
    }
    done = run(read=fetching(web.page("/", channel(*(f"<pubDate>{text}</pubDate>" for text in dates)))))
    assert [item["published"].replace("+00:00", "Z") for item in done.items] == [f"{each}Z" for each in dates.values()]


def test_case_05_mixed_date_fields_sort_together(run, web):
    feed = channel(
        "<title>C</title>",
        "<title>A</title><dc:date>2026-03-01T18:00+09:00</dc:date>",
        "<title>B</title><pubDate>Sun, 01 Mar 2026 05:00:00 -0500</pubDate>",
    )
    done = run(read=fetching(web.page("/", feed)), order=("sort", {"by": [{"field": "published", "descending": True}]}))
    assert [item["title"] for item in done.items] == ["B", "A", "C"]


@pytest.mark.parametrize("again", ["https://news.example/a", "http://www.news.example/a/?utm_source=feed"])
def test_case_07_unique_knows_an_item_without_a_guid(again, run, web):
    one = web.page("/1", channel("<title>A</title><link>https://news.example/a</link>"))
    two = web.page("/2", channel(f"<title>A</title><link>{again}</link>", "<title>B</title><link>/b</link>"))
    assert [item["title"] for item in run(read=fetching(one, two), unique="unique").items] == ["A", "B"]


def test_case_19_nothing_is_sent_once_a_page_has_changed(run, web):
    nodes = {
        "town": ("page_to_feed", {"source": web.page("/", '<li class="post"><a href="/a">A</a>'), "item": "li.post"}),
        "tell": ("send_webhook", {"url": web.page("/hook", "")}),
    }
    assert run(**nodes).returncode == 0
    web.page("/", '<li><a href="/b">B</a>')
    done = run(**nodes)
    assert done.returncode == 1 and "town" in done.stderr
    assert [request.method for request in web.requests].count("POST") == 1


def test_case_21_picky_hosts_give_their_items(run, web):
    def busy(request):
        is_first = [each.path for each in web.requests].count("/busy") == 1
        request.reply(channel("<title>A</title>"), 429 if is_first else 200, {"Retry-After": 1})

    def picky(request):
        request.reply(channel("<title>B</title>"), 200 if "*/*" in request.headers["Accept"] else 406)

    done = run(read=fetching(web.route("/busy", busy), web.route("/picky", picky)))
    first, second = (request.time for request in web.requests if request.path == "/busy")
    assert (done.returncode, [item["title"] for item in done.items]) == (0, ["A", "B"]) and second >= first + 1
