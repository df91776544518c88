"""Faults that users of other tools reported, from the source to what the command prints."""

import pytest
from lxml import etree

from tests.flows import pipeloom_command, text_of


def channel(*entries):
    items = "".join(f"<item>{entry}</item>" for entry in entries)
    prefixes = 'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:p="urn:example:plays"'
    return f'<rss version="2.0" {prefixes}><channel>{items}</channel></rss>'


@pytest.fixture
def run(write):
    def run(*arguments, **nodes):
        return pipeloom_command("run", write("a.json", text_of([" ".join(nodes)], **nodes)), "--trust", *arguments)

    return run


def fetching(*sources):
    return "fetch_feed", {"sources": sources}


def published(run, web, dates):
    done = run(read=fetching(web.page("/", channel(*(f"<pubDate>{text}</pubDate>" for text in dates)))))
    return [item["published"].removesuffix("Z") for item in done.items]


def test_case_01_a_feeds_dates_are_read_in_any_zone(run, web):
    dates = [f"Wed, 10 Jun 2026 09:30:00 {zone}" for zone in ("CEST", "MEST", "(CEST)", "Europe/Berlin")]
    dates += ["Mi, 10 Jun 2026 09:30 MESZ", "2026-06-10 09:30:00 +02"]
    assert published(run, web, dates) == ["2026-06-10T07:30:00"] * len(dates)


def test_case_02_a_feeds_dates_are_read_in_any_spelling(run, web):
    dates = {
        "2026/3/14 16:05:09": "2026-03-14T16:05:09",
        "1773489600": "2026-03-14T12:00:00",
        "14. März 2026": "2026-03-14T00:00:00",
        '&lt;time datetime="2026-03-05T10:00:00Z">03/05/2026&lt;/time>': "2026-03-05T10:00:00",
        "04/03/2026": "2026-03-04T00:00:00",
        "25/03/2026": "2026-03-25T00:00:00",
    }
    assert published(run, web, dates) == [*dates.values()]


def test_case_05_mixed_date_fields_sort_together(run, web):
    feed = channel(
        "<title>C</title>",
        "<title>A</title><dc:date>2026-03-01T18:00+09:00</dc:date>",
        "<title>B</title><pubDate>Sun, 01 Mar 2026 05:00:00 -0500</pubDate>",
    )
    done = run(read=fetching(web.page("/", feed)), order=("sort", {"by": [{"field": "published", "descending": True}]}))
    assert [item["title"] for item in done.items] == ["B", "A", "C"]


@pytest.mark.parametrize(
    "rising", [["900 kg", "1200 KG"], ["–7", "900", "1.2k"], ["R$ 9", "R$ 10"], ["9 kr", "10 kr"], ["PT9M", "PT1H"]]
)
def test_case_06_amounts_compare_by_value(rising, run):
    rows = ("items", {"items": [{"x": text} for text in reversed(rising)]})
    wanted = ("filter", {"rules": [{"field": "x", "op": "at_least", "value": rising[0]}]})
    done = run(rows=rows, wanted=wanted, order=("sort", {"by": [{"field": "x"}]}))
    assert [item["x"] for item in done.items] == rising


@pytest.mark.parametrize(
    "node",
    [("sort", {"by": [{"field": "x"}]}), ("filter", {"rules": [{"field": "x", "op": "less", "value": "950 MB"}]})],
)
def test_case_06_amounts_in_different_units_are_never_compared(node, run):
    done = run(rows=("items", {"items": [{"x": "900 MB"}, {"x": "1 GB"}]}), node=node)
    assert done.returncode == 1 and '"1 GB" cannot be compared with amounts in MB' in done.stderr


@pytest.mark.parametrize(
    "again",
    [
        "https://news.example/café?p=1",
        "http://www.news.example/café/?utm_source=feed&amp;p=1",
        "https://news.example:443/caf%C3%A9?p=1&amp;msclkid=3#xtor=RSS-1",
    ],
)
def test_case_07_unique_knows_an_item_without_a_guid(again, run, web):
    one = web.page("/1", channel("<title>A</title><link>https://news.example/café?p=1</link>"))
    two = web.page("/2", channel(f"<title>A</title><link>{again}</link>", "<title>B</title><link>/b</link>"))
    assert [item["title"] for item in run(read=fetching(one, two), unique="unique").items] == ["A", "B"]


def test_case_07_unique_knows_a_story_under_another_feeds_id(run, web):
    def feed(name, *ids):
        entries = (f"<guid>{id}</guid><title>Tides</title><link>https://news.example/tides</link>" for id in ids)
        return web.page(
            f"/{name}", channel(*entries).replace("</channel>", f"<description>{name}</description></channel>")
        )

    done = run(read=fetching(feed("own", "mon", "tue"), feed("planet", "p1")), unique="unique")
    assert [item["id"] for item in done.items] == ["mon", "tue"]


@pytest.mark.parametrize("visit", [";jsessionid={}", "?PHPSESSID={}", "?utm_campaign={}"])
def test_case_09_a_made_up_guid_outlasts_the_visit(visit, run, web):
    for mark in "12":
        source = web.page("/", f'<li><a href="/red{visit.format(mark)}">Red</a>')
        assert [item["id"] for item in run(read=("page_to_feed", {"source": source, "item": "li"})).items] == [
            f"{web.url}/red"
        ]


def test_case_13_repeated_and_nested_tags_are_read_and_written_back(run, web):
    tags = '<p:who role="lead">Owl</p:who><p:who role="band">Gulls</p:who>'
    tags += "<p:venue><p:name>Pier</p:name></p:venue><p:host><p:name>Trust</p:name></p:host>"
    values = {"p:who.0.role": "lead", "p:who.1.text": "Gulls", "p:venue.p:name": "Pier", "p:host.p:name": "Trust"}
    wanted = ("filter", {"rules": [{"field": field, "op": "is", "value": value} for field, value in values.items()]})
    assert tags in "".join(
        map(str.strip, run("-f", "rss", read=fetching(web.page("/", channel(tags))), wanted=wanted).stdout.split("\n"))
    )


def test_case_14_a_title_is_its_text_however_it_was_escaped(run, web):
    titles = {
        "a\x03b&#3;": "ab",
        "<![CDATA[A &amp; B]]>": "A & B",
        "It&amp;#8217;s": "It’s",
        "&lt;![CDATA[Wrapped]]&gt;": "Wrapped",
        "Vec&lt;T&gt; &amp;amp; more": "Vec<T> & more",
        "&#55357;&#56832;&#xD83D;&#xDE00;": "😀😀",
    }
    read = fetching(web.page("/", "<!-- <html> -->" + channel(*(f"<title>{text}</title>" for text in titles))))
    assert [item["title"] for item in run(read=read).items] == [*titles.values()]
    assert len(etree.fromstring(run("-f", "rss", read=read).stdout.encode()).findall("*/item")) == len(titles)


def test_case_16_a_link_leads_where_a_browser_would_go(run, web):
    links = {
        '<link xml:base="/cdn/">p</link>': "/cdn/p",
        "<link><![CDATA[/?a=1&amp;b=2]]></link>": "/?a=1&b=2",
        f"<link>{web.url}/a\nb</link>": "/ab",
        "<link>\\x\\y</link>": "/x/y",
    }
    done = run(read=fetching(web.page("/post/feed", channel(*links))))
    assert [item["link"] for item in done.items] == [web.url + path for path in links.values()]


@pytest.mark.parametrize("changed", ['<li><a href="/b">B</a>', '<li class="post"><a href="/b"></a>'])
def test_case_19_nothing_is_sent_once_a_page_has_changed(changed, run, web):
    fields = [{"name": "title", "selector": "a"}, {"name": "link", "selector": "a", "attribute": "href"}]
    nodes = {
        "town": (
            "page_to_feed",
            {"source": web.page("/", '<li class="post"><a href="/a">A</a>'), "item": "li.post", "fields": fields},
        ),
        "tell": ("send_webhook", {"url": web.page("/hook", "")}),
    }
    assert run(**nodes).returncode == 0
    web.page("/", changed)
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


def test_case_23_csv_reading(run, web):
    source = web.page("/", '\ufeffid,"a,b","c""d"\r\n00501,"one\ntwo",x\r\n')
    assert run(read=("read_table", {"source": source})).items == [{"id": "00501", "a,b": "one\ntwo", 'c"d': "x"}]


def test_case_24_csv_writing(run):
    done = run("-f", "csv", rows=("items", {"items": [{"a": 0, "b": None, "c": 7}, {"a": "=1+1", "d": -5}]}))
    assert done.stdout.splitlines() == ["a,b,c,d", "0,,7,", "'=1+1,,,-5"]


@pytest.mark.parametrize(("new", "result"), [(r"\g<1>0", ["70"]), ("$<n>0", ["70"]), ("$10", [])])
def test_case_25_a_group_before_a_digit_is_clear_or_refused(new, result, run):
    rule = {"field": "x", "find": r"v(?<n>\d)", "with": new, "regex": True}
    done = run(rows=("items", {"items": [{"x": "v7"}]}), swap=("replace", {"rules": [rule]}))
    assert ([item["x"] for item in done.items], "no group 10" in done.stderr) == (result, not result)


@pytest.mark.parametrize(("find", "warning"), [("|ads", "matches everything"), ("/ads/gi", 'write "ads"')])
def test_case_26_a_pattern_that_is_valid_by_accident_is_named(find, warning, run):
    swap = ("replace", {"rules": [{"field": "x", "find": find, "regex": True}]})
    assert warning in run(rows=("items", {"items": [{"x": "ads"}]}), swap=swap).stderr
