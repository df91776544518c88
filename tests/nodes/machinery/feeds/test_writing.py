"""Writing any items as valid feeds, and passing feeds through whole."""

import json
import random
from datetime import UTC, date, datetime

import pytest
from lxml import etree

from tests.nodes.machinery.feeds.samples import ADDRESS, WRITERS, atom, changed, outline, read, rss, written

every_format = pytest.mark.parametrize("format", WRITERS)
CHANNEL = "<copyright>Harbour Trust</copyright><itunes:image href='https://radio.example/art.png'/>"


def episode(number):
    return (
        f"<title>Episode {number}</title><itunes:title>Episode {number}</itunes:title>"
        f"<enclosure url='https://radio.example/{number}.mp3' length='5' type='audio/mpeg'/>"
        "<itunes:explicit>false</itunes:explicit><dc:creator>Night Desk</dc:creator>"
        "<itunes:author>Night Desk</itunes:author><pubDate>Sun, 01 Mar 2026 05:00:00 EST</pubDate>"
        "<description>&lt;p style='color:red'>Transcript: soon&lt;/p></description>"
    )


def tree(text):
    return outline(etree.fromstring(text))


def test_case_12_a_filtered_podcast_is_the_same_less_that_item():
    first, _, third = read(rss(*map(episode, (1, 2, 3)), channel=CHANNEL))
    assert tree(written([first, third])) == tree(rss(episode(1), episode(3), channel=CHANNEL))


def test_atom_and_json_feeds_pass_through_whole():
    feed = atom(
        "<id>urn:a</id><title>A</title><updated>2026-03-01T10:00:00+01:00</updated><rights>Ours</rights>"
        "<content type='xhtml'><div xmlns='http://www.w3.org/1999/xhtml'>a <b class='k'>b</b> c</div></content>",
        channel="<icon>https://radio.example/i.png</icon>",
    )
    assert tree(written(read(feed), "atom")) == tree(feed)
    file = {"url": "https://radio.example/a.mp3", "mime_type": "audio/mpeg", "duration_in_seconds": 9}
    entry = {"id": "1", "content_text": "a\nb", "summary": "s", "attachments": [file], "_mood": {"calm": True}}
    feed = {"version": "https://jsonfeed.org/version/1.1", "title": "T", "expired": False, "items": [entry]}
    assert json.loads(written(read(json.dumps(feed | {"feed_url": ADDRESS})), "jsonfeed")) == feed


@every_format
def test_a_change_reaches_the_fields_aliases_and_a_drop_takes_them_along(format):
    (item,) = read(rss(episode(1)))
    output = written([changed(item, drop=["author", "itunes:explicit"], title="New")], format)
    assert b"Night Desk" not in output and b"explicit" not in output and b"Episode 1" not in output
    assert read(output)[0]["title"] == "New"


@every_format
def test_extensions_that_the_flow_sets_are_written(format):
    (item,) = read(rss(episode(1)))
    fields = {"itunes:explicit": "true", "p:who": [{"role": "lead", "text": "Owl"}, "Gulls"], "mood": "calm"}
    (back,) = read(written([changed(item, **fields)], format))
    assert {name: back[name] for name in fields} == fields


@every_format
def test_nothing_leads_back_to_the_source(format):
    ways_back = (
        f"<atom:link rel='self' href='{ADDRESS}'/><atom:link rel='hub' href='https://hub.example/hush'/>"
        "<itunes:new-feed-url>https://radio.example/hush</itunes:new-feed-url>"
        f"<atom:link rel='next' href='{ADDRESS}&amp;page=2'/><p:home>{ADDRESS}</p:home>"
    )
    items = read(rss(f"<title>A</title><source url='{ADDRESS}'>Us</source>", channel=ways_back))
    assert b"hush" not in written(items, format)
    assert b"hush" not in written(read(atom("<title>A</title>").replace("urn:example:log", ADDRESS)), format)


@every_format
def test_merged_feeds_take_their_channel_from_the_output(format):
    items = read(rss(episode(1), channel=CHANNEL)) + read(atom("<title>Logged</title>"))
    output = written(items, format, title="Both", link="https://mix.example/")
    back = read(output)
    assert (back[0]["feed"]["title"], back[0]["feed"]["link"]) == ("Both", "https://mix.example/")
    assert [item["author"] for item in back] == ["Night Desk", "Log Desk"]
    assert back[0]["itunes:explicit"] == "false" and b"Harbour Trust" not in output


def test_the_outputs_title_replaces_only_the_title():
    channel = etree.fromstring(written(read(rss(episode(1), channel=CHANNEL)), title="Best of"))[0]
    assert [channel.findtext(name) for name in ("title", "description", "copyright")] == [
        "Best of",
        "Shows",
        "Harbour Trust",
    ]


@every_format
def test_a_tables_rows_keep_every_column(format):
    (back,) = read(written([{"Product": "Rope <10 m>", "Unit price": "4.50", "date": "04/03/26"}], format))
    assert (back["title"], back["Unit price"], back["date"]) == ("Rope <10 m>", "4.50", "04/03/26")
    assert "<b>Unit price:</b> 4.50" in (back["summary"] or back["content"])
    assert back["published"] is None


@every_format
def test_case_09_made_up_ids_outlast_a_change_of_price(format):
    def ids(price):
        rows = [{"title": name, "link": f"https://shop.example/{name}", "price": price} for name in ("Red", "Blue")]
        return [item["id"] for item in read(written(rows, format))]

    assert ids(5) == ids(6) and len(set(ids(5))) == 2


@every_format
def test_items_that_share_an_id_get_their_own_whatever_their_order(format):
    items = read(rss(*(f"<guid>1</guid><title>{name}</title><link>/{name}</link>" for name in "abc")))
    ids = [{item["title"]: item["id"] for item in read(written(order, format))} for order in (items, items[::-1])]
    assert ids[0] == ids[1]


@every_format
def test_case_14_text_from_a_page_stays_text(format):
    (back,) = read(written([{"title": "a\x03b", "content": "x]]>y & <z"}], format))
    assert (back["title"], back["content"]) == ("ab", "x]]&gt;y &amp; &lt;z")


@every_format
@pytest.mark.parametrize("title", ["Use <b>bold</b> &amp; more", "The <script> tag", "R&D"])
def test_a_title_that_looks_like_markup_reads_back_the_same(format, title):
    assert read(written([{"title": title}], format))[0]["title"] == title


@every_format
@pytest.mark.parametrize(
    "part",
    [
        "<description>&lt;script>boom()&lt;/script></description>",
        "<description><![CDATA[<img src='https://a.example/' alt='>'onerror=boom()>]]></description>",
        "<description><![CDATA[<a href='java&#9;script&colon;boom()'>a</a>]]></description>",
        "<description><b onclick='boom()'>a</b></description>",
        "<itunes:summary>&lt;iframe src='https://a.example/boom'>&lt;/iframe></itunes:summary>",
        "<link>javascript:boom()</link><comments> JavaScript:boom()</comments><guid>javascript:boom()</guid>",
        "<enclosure url='data:text/html,boom'/><p:art href='javascript:boom()'/>",
        "<p:x><a xmlns='http://www.w3.org/1999/xhtml' href='java&#9;script:boom()'>a</a></p:x>",
        "<p:x><script xmlns='http://www.w3.org/1999/xhtml'>boom()</script></p:x>",
        "<p:x><a xmlns='http://www.w3.org/2000/svg' onclick='boom()'/></p:x>",
    ],
)
def test_no_script_passes_through(format, part):
    output = written(read(rss(f"<title>A</title>{part}", channel=part.replace("description", "p:d"))), format)
    if format == "jsonfeed":  # apps never show an extension's values
        output = json.dumps([item | {"_pipeloom": None} for item in json.loads(output)["items"]]).encode()
    assert b"boom" not in output


@every_format
def test_no_script_comes_from_the_flow(format):
    row = {"title": "A", "link": "javascript:boom()", "summary": "<p onclick=boom()>a</p>"}
    (back,) = read(written([row], format, link="javascript:boom()"))
    assert back["link"] is None and "boom" not in repr([back["summary"], back["content"], back["feed"]])


@every_format
def test_any_items_give_a_valid_feed_and_always_the_same_bytes(format):
    chance = random.Random(2)
    names = [*read(rss(""))[0], "name", "url"]
    names += ["a b", "", "dc:creator", "itunes:image", "x:y", "xml:lang", "xhtml:script", "language", "image"]
    values = [None, "", " ", 0, 7, 1.5, float("nan"), True, "\x00\ud800", "<p>&", "https://a.example/a b", b"\xff", []]
    values += [["a", 1], {"url": "https://a.example/", "type": 3}, [{"a b": {}}], {1: 2}, date(2026, 3, 1), "http://["]
    values += [datetime.max.replace(tzinfo=UTC), datetime(5, 1, 1), {"href": "x", "xmlns": "y"}]
    (entry,) = read(rss(episode(1)))
    for _ in range(150):
        rows = [{name: chance.choice(values) for name in chance.sample(names, chance.randrange(6))} for _ in range(3)]
        items = [changed(entry, **row) if chance.random() < 0.5 else row for row in rows[: chance.randrange(4)]]
        output = written(items, format)
        assert output == written(items, format)
        assert len(read(output)) == len(items)


@every_format
def test_a_piece_of_an_entry_is_written_as_a_row(format):
    (item,) = read(rss(episode(1)))
    back = read(written([changed(item, drop=item, text=word) for word in ("ebb", "flow")], format))
    assert [(piece["title"], piece["enclosures"]) for piece in back] == [("ebb", []), ("flow", [])]


@every_format
def test_a_long_mix_of_sources_keeps_its_order_and_its_late_extensions(format):
    one, other = (
        read(
            rss(*(f"<title>{name} {k}</title><guid>{name}:{k}</guid>" for k in range(1100))), f"https://{name}.example/"
        )
        for name in ("a", "b")
    )
    items = [*one, *other, *({"title": f"Row {k}", "summary": "Text"} for k in range(2100))]
    random.Random(1).shuffle(items)
    items.append({"title": "Last", "summary": "Text", "georss:point": "1 2"})
    again = read(written(items, format))
    assert [item["title"] for item in again] == [item["title"] for item in items]
    assert again[-1]["georss:point"] == "1 2"


@pytest.mark.parametrize(("language", "tag"), [("en_US", "en-US"), ("de", "de"), ("English (UK)", None)])
def test_a_language_is_written_only_as_a_language_tag(language, tag):
    items = [{"title": "a", "language": language, "feed": {"title": "A", "language": language}}]
    assert etree.fromstring(written(items, "atom")).get("{http://www.w3.org/XML/1998/namespace}lang") == tag
    assert etree.fromstring(written(items)).findtext("channel/language") == tag
    feed = json.loads(written(items, "jsonfeed"))
    assert feed.get("language") == feed["items"][0].get("language") == tag
    assert read(json.dumps(feed))[0]["language"] == (tag or language)


@every_format
def test_the_type_of_an_enclosure_is_a_media_type(format):
    item = {"title": "a", "enclosures": [{"url": "https://radio.example/a.mp3", "type": "mp3"}]}
    assert read(written([item], format))[0]["enclosures"][0]["type"] == "audio/mpeg"


def test_a_copied_enclosure_gets_the_attributes_that_rss_requires():
    items = read(rss("<title>a</title><enclosure url='https://radio.example/a.mp3'/>"))
    (file,) = etree.fromstring(written(items)).iter("enclosure")
    assert file.attrib == {"url": "https://radio.example/a.mp3", "length": "0", "type": "audio/mpeg"}
