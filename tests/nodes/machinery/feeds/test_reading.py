"""Reading feeds of every format, whole or broken."""

import json
import pickle
import random
from datetime import UTC, datetime

import pytest

from pipeloom.engine import Field, PipeloomError
from tests.nodes.machinery.feeds.samples import atom, read, rss, written


def test_an_item_has_every_standard_field_and_nothing_of_the_sources_address():
    feed = {"title": "Harbour Radio", "link": "https://radio.example/", "description": "Shows"}
    assert read(rss("<title>Tides</title>")) == [
        dict.fromkeys(["id", "link", "published", "updated", "author", "summary", "content"])
        | {"title": "Tides", "tags": [], "enclosures": [], "feed": feed | {"language": None, "image": None}}
    ]


SAME_ENTRY = {
    "rss": rss(
        "<title>Fish &amp; chips</title><link>/a</link><guid isPermaLink='false'>urn:a</guid><category>food</category>"
        "<pubDate>Sun, 01 Mar 2026 10:00:00 +0100</pubDate><dc:creator>Food Desk</dc:creator>"
        "<content:encoded>&lt;b onclick='x()'>Hot&lt;/b></content:encoded>"
        "<enclosure url='/a.mp3' type='audio/mpeg' length='7'/>"
    ),
    "atom": atom(
        "<title type='html'>&lt;i>Fish&lt;/i> &amp;amp; chips</title><link href='/a'/><id>urn:a</id>"
        "<published>2026-03-01T09:00:00Z</published><author><name>Food Desk</name></author><category term='food'/>"
        "<content type='xhtml'><div xmlns='http://www.w3.org/1999/xhtml'><b>Hot</b></div></content>"
        "<link rel='enclosure' href='/a.mp3' type='audio/mpeg' length='7'/>"
    ),
    "json": json.dumps({"version": "https://jsonfeed.org/version/1.1", "title": "T", "items": [{
        "id": "urn:a", "url": "/a", "title": "Fish & chips", "date_published": "2026-03-01T09:00:00Z",
        "authors": [{"name": "Food Desk"}], "tags": ["food"], "content_html": "<b>Hot</b><script>x()</script>",
        "attachments": [{"url": "/a.mp3", "mime_type": "audio/mpeg", "size_in_bytes": 7}],
    }]}),
}  # fmt: skip
SAME_ENTRY["cut short"] = SAME_ENTRY["rss"].removesuffix("</channel></rss>")


@pytest.mark.parametrize("kind", SAME_ENTRY)
def test_every_format_gives_the_same_item(kind):
    (item,) = read(SAME_ENTRY[kind])
    expected = {
        "id": "urn:a",
        "title": "Fish & chips",
        "link": "https://radio.example/a",
        "published": datetime(2026, 3, 1, 9, tzinfo=UTC),
        "author": "Food Desk",
        "content": "<b>Hot</b>",
        "tags": ["food"],
        "enclosures": [{"url": "https://radio.example/a.mp3", "type": "audio/mpeg", "length": 7}],
    }
    assert {field: item[field] for field in expected} == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Wed, 10 Jun 2026 09:30:00 CEST", "2026-06-10T07:30:00+00:00"), ("04/03/26", None), ("soon", None)],
)
def test_case_01_dates_are_in_utc_or_missing(text, expected):
    published = read(rss(f"<pubDate>{text}</pubDate>"))[0]["published"]
    assert (published and published.isoformat()) == expected


def test_case_05_any_date_field_serves_as_published():
    a, b, c = read(
        rss("<dc:date>2026-03-01T18:00+09:00</dc:date>", "<pubDate>Sun, 01 Mar 2026 05:00:00 -0500</pubDate>", "")
    )
    (d,) = read(atom("<updated>2026-03-01T11:00:00Z</updated>"))
    assert [item["published"] and item["published"].hour for item in (a, b, c, d)] == [9, 10, None, 11]


def test_case_13_repeated_and_nested_tags_are_readable_and_written_back():
    items = read(
        rss(
            "<title>T</title><p:who role='lead'>Owl</p:who><p:who role='chorus'>Gulls</p:who>"
            "<p:venue><p:name>Pier</p:name></p:venue><p:host><p:name>Trust</p:name></p:host>"
        )
    )
    paths = ["p:who.0.text", "p:who.1.role", "p:venue.p:name", "p:host.p:name"]
    for item in (*items, *(read(written(items, format))[0] for format in ("rss", "atom", "jsonfeed"))):
        assert [Field(path).get(item) for path in paths] == ["Owl", "chorus", "Pier", "Trust"]


def test_an_extension_goes_by_its_usual_prefix():
    feed = rss("<pod:duration xmlns:pod='http://www.itunes.com/DTDs/Podcast-1.0.dtd'>45:00</pod:duration>")
    assert read(feed)[0]["itunes:duration"] == "45:00"


@pytest.mark.parametrize("control", ["\x03", "&#3;"])
def test_case_14_control_characters_lose_no_item(control):
    items = read(rss(f"<title>a{control}b</title><description>x]]>y &amp; &lt;z</description>", "<title>c</title>"))
    for read_items in (items, read(written(items))):
        assert [item["title"] for item in read_items] == ["ab", "c"]
        assert read_items[0]["summary"] == "x]]&gt;y &amp; &lt;z"


@pytest.mark.parametrize(
    ("before", "title", "after"),
    [
        ("\n  <?xml version='1.0'?>", "Caf&#233; &amp; bar", ""),
        ("<b>Warning</b>: deprecated<br>", "Café &amp; bar", "<!-- cached --><script>x()</script>"),
        ("", "Caf&eacute; & bar", ""),
        ("<!DOCTYPE rss [<!ENTITY cafe 'Café'>]>", "&cafe; &amp; bar", ""),
    ],
)
def test_a_slip_costs_neither_text_nor_extensions(before, title, after):
    (item,) = read(before + rss(f"<title>{title}</title><p:who role='lead'><![CDATA[a&b]]></p:who>") + after)
    assert (item["title"], item["p:who"]) == ("Café & bar", {"role": "lead", "text": "a&b"})


@pytest.mark.parametrize(
    ("declared", "actual", "header"),
    [
        ("iso-8859-1", "cp1252", ""),
        ("utf-8", "cp1252", ""),
        ("utf-16", "utf-16", ""),
        ("utf-32", "utf-32", ""),
        ("utf-8", "cp1252", "text/xml; charset=windows-1252"),
        ("utf-8", "utf-8-sig", "text/html"),
    ],
)
def test_text_is_decoded_however_it_is_labelled(declared, actual, header):
    title = "Le café de l’été était déjà fermé à Noël"
    body = f"<?xml version='1.0' encoding='{declared}'?>{rss(f'<title>{title}</title>')}".encode(actual)
    assert read(body, content_type=header)[0]["title"] == title


def test_text_that_only_looks_like_markup_is_kept():
    (item,) = read(rss("<title>The &lt;video> element</title><description>Use Vec&lt;T></description>"))
    assert (item["title"], item["summary"]) == ("The <video> element", "Use Vec&lt;T&gt;")


def test_case_16_links_are_absolute():
    (item,) = read(rss("<link>/post/7/</link><description>&lt;img src='./p.png'></description>"))
    assert item["link"] == "https://radio.example/post/7/"
    assert item["summary"] == '<img src="https://radio.example/post/7/p.png">'
    assert read(atom("<link xml:base='/cdn/' href='y'/>"))[0]["link"] == "https://radio.example/cdn/y"
    assert read(rss("<link>/x</link>"), "/home/saved.xml")[0]["link"] == "https://radio.example/x"


def test_no_field_shows_the_sources_login_or_key():
    entry = "<link>x</link><description>&lt;a href='#n'>1&lt;/a></description><source url='{0}'>Us</source>"
    address = "https://radio.example/show.xml?key=hush"
    items = read(rss(entry.format(address), link=address), address.replace("//", "//me:hush@"))
    assert items[0]["link"] == "https://radio.example/x"
    assert "hush" not in repr(items)


@pytest.mark.parametrize("ending", ["</channel></rss>", ""])
def test_entities_are_never_fetched(web, write, ending):
    file, url = write("secret.txt", "hush"), web.page("/e", "hush")
    doctype = (
        f'<!DOCTYPE rss SYSTEM "{url}" [<!ENTITY f SYSTEM "{file.as_uri()}"><!ENTITY u SYSTEM "{url}">'
        f'<!ENTITY % p SYSTEM "{url}">%p;]>'
    )
    (item,) = read(f"{doctype}<rss><channel><item><title>a &f; &u;</title></item>{ending}")
    assert item["title"].startswith("a") and "hush" not in item["title"]
    assert not web.requests


def test_entities_cannot_swell():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    (item,) = read(f'<!DOCTYPE rss [<!ENTITY e0 "ha">{entities}]>{rss("<title>&e9;</title>")}')
    assert item["title"] == "&e9;"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (" ", "is empty"),
        ("/etc/hostname", "not an RSS"),
        ("<html><body><feed>x</feed></body></html>", "web page"),
        ('{"items": [{"price": 1}]}', "Fetch JSON"),
        ('{"version": "https://jsonfeed.org/version/1", "items": [{', "broken JSON"),
        ("<rss><channel><title>Har", "cut short"),
        ("<opml><body/></opml>", "pipeloom import"),
    ],
)
def test_what_is_no_feed_is_never_an_empty_one(body, cause):
    with pytest.raises(PipeloomError, match=cause):
        read(body)


def test_items_can_be_pickled_with_their_memory():
    items = read(rss("<title>A</title><p:x/>", "<title>B</title>", channel="<copyright>Ours</copyright>"))
    assert written(pickle.loads(pickle.dumps(item)) for item in items) == written(items)


@pytest.mark.parametrize("kind", SAME_ENTRY)
def test_a_damaged_feed_is_read_or_refused_with_a_message(kind):
    chance, outcomes = random.Random(1), set()
    for _ in range(150):
        text = SAME_ENTRY[kind]
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(["", "<", "&", "\0", "'", "&#xD800;", "[", "1"]) + text[at + 2 :]
        try:
            items = read(text)
        except PipeloomError:
            continue
        outcomes.add(len(read(written(items, "atom"))) == len(items))
    assert outcomes == {True}


def test_a_feed_cannot_take_text_from_a_local_file_by_its_document_type(write):
    file = write("own.dtd", '<!ENTITY e "hush">')
    (item,) = read(f'<!DOCTYPE rss SYSTEM "{file.as_uri()}">{rss("<title>a &e;</title>")}')
    assert item["title"] == "a &e;"
