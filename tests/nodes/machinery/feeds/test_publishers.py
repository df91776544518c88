"""What particular kinds of publisher write, read and written again."""

import json
from datetime import UTC, datetime

import pytest
from lxml import etree

from pipeloom.engine import Document
from pipeloom.nodes.machinery.feeds.reading import read_feed
from tests.nodes.machinery.feeds.samples import ADDRESS, WRITERS, atom, changed, read, rss, written

every_format = pytest.mark.parametrize("format", WRITERS)
VIDEO = atom(
    "<id>yt:video:a</id><title>Knots</title><group xmlns='http://search.yahoo.com/mrss/'>"
    "<description>The &lt;div> knot\nhttps://shop.example/?a=1&amp;copy=2</description></group>"
)


@every_format
def test_an_extension_that_is_named_like_a_link_keeps_its_value(format):
    count = "<slash:comments xmlns:slash='http://purl.org/rss/1.0/modules/slash/'>12</slash:comments>"
    (item,) = read(written(read(rss(f"<title>A</title>{count}<p:icon>rain</p:icon>")), format))
    assert (item["slash:comments"], item["p:icon"]) == ("12", "rain")


def test_an_extensions_link_from_the_root_is_made_absolute():
    (item,) = read(written(read(rss("<title>A</title><p:icon>/rain.png</p:icon>"))))
    assert item["p:icon"] == "https://radio.example/rain.png"


def test_a_videos_description_is_plain_text_in_lines():
    assert read(VIDEO)[0]["summary"] == "The &lt;div&gt; knot<br>https://shop.example/?a=1&amp;copy=2"


@every_format
def test_a_videos_description_goes_with_the_summary(format):
    assert b"shop.example" not in written([changed(read(VIDEO)[0], drop=["summary"])], format)


def test_bloggers_second_link_to_its_feed_is_left_out():
    link = "<link rel='http://schemas.google.com/g/2005#feed' href='https://log.example/feeds/posts'/>"
    assert b"feeds/posts" not in written(read(atom("<title>A</title>", channel=link)), "atom")


@pytest.mark.parametrize(
    ("feed", "field", "value"),
    [
        (rss("<link>www.club.example/fish</link>"), "link", "http://www.club.example/fish"),
        (
            rss('<link xml:base="https://a.example/">www.b.example.png</link>'),
            "link",
            "https://a.example/www.b.example.png",
        ),
        (rss("<dc:creator><span>Night Desk</span></dc:creator>"), "author", "Night Desk"),
        (atom("<source><author><name>Pier Desk</name></author></source>"), "author", "Pier Desk"),
        ("<rss><channel><Item><Title>Tides</Title></Item></channel></rss>", "title", "Tides"),
        (
            rss("<description><![CDATA[<img data-src='/a'><noscript><img src='/a'></noscript>]]></description>"),
            "summary",
            '<img src="https://radio.example/a">',
        ),
        (json.dumps({"items": [{"content_text": "", "image": "/a.png"}]}), "image", "https://radio.example/a.png"),
    ],
)
def test_a_field_is_read_as_it_was_meant(feed, field, value):
    assert [item[field] for item in read(feed)] == [value]


@pytest.mark.parametrize(
    ("first", "told"),
    [
        ("<title>A</title><description>a <!-- b</description>", ["is broken, so only 1 of its 3 entries were read"]),
        ("<title>A<link>/a</link>", ["is broken, so only 1 of its 3 entries were read"]),
        ("<title>A</title><description>a<br>b</description><!-- <item><title>Sample</title></item> -->", []),
    ],
)
def test_entries_that_a_fault_swallows_are_told_of(first, told):
    losses = []
    read_feed(Document(ADDRESS, rss(first, "<title>B</title>", "<title>C</title>").encode(), ""), losses.append)
    assert [loss.partition(":")[0] for loss in losses] == told


@pytest.mark.parametrize("feed", [rss, atom])
def test_a_cdata_section_that_is_left_open_swallows_no_entry(feed):
    texts = "<![CDATA[A & B", "<![CDATA[C", "D", "<![CDATA[E </item></entry>]]>"
    items = read(feed(*(f"<title>{number}</title><summary>{text}</summary>" for number, text in enumerate(texts))))
    assert [item["title"] for item in items] == ["0", "1", "2", "3"]
    assert [item["summary"] for item in items] == ["A &amp; B", "C", "D", "E"]


@pytest.mark.parametrize(("name", "kind"), [("a.m4a", "audio/mp4"), ("a.webp?w=9", "image/webp")])
def test_a_newer_kind_of_file_gets_its_type(name, kind):
    feed = written([{"title": "A", "enclosures": [f"https://radio.example/{name}"]}])
    assert etree.fromstring(feed).find(".//enclosure").get("type") == kind


@every_format
def test_a_columns_other_dates_settle_day_and_month(format):
    rows = [{"Title": "A", "Date": "03/04/2026"}, {"Title": "B", "Date": "25/04/2026"}]
    assert [item["published"] for item in read(written(rows, format))] == [
        datetime(2026, 4, day, tzinfo=UTC) for day in (3, 25)
    ]


@every_format
def test_an_apis_objects_are_written_as_their_words(format):
    row = {"title": {"rendered": "Q &#038; A"}, "author": {"id": 7, "login": "desk"}, "tags": [{"name": "sea"}]}
    (item,) = read(written([row | {"content": {"rendered": "<p>Soon</p>"}}], format))
    assert (item["title"], item["author"], item["tags"], item["content"]) == ("Q & A", "desk", ["sea"], "<p>Soon</p>")
