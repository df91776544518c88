"""Whatever a source or a flow gives, what is written keeps to its format's specification."""

import json

import pytest
from lxml import etree

from tests.nodes.machinery.feeds.samples import atom, changed, outline, read, rss, written

SITE = "https://radio.example/"
STAMP = "2026-03-01T00:00:00Z"
ENTRY = f"<id>urn:a</id><title>A</title><updated>{STAMP}</updated><link href='{SITE}a'/>"
OWN = "<field xmlns='urn:pipeloom:fields' name='{}'>{}</field>"
IMAGE = f"<image><url>{SITE}i.png</url><title>Harbour Radio</title><link>{SITE}</link></image>"


def parts(feed):
    """Siblings may come in any order."""

    def unordered(tag, attributes, text, children):
        return tag, attributes, text, sorted((unordered(*child) for child in children), key=repr)

    return unordered(*outline(etree.fromstring(feed)))


@pytest.mark.parametrize(
    ("given", "valid"),
    [
        (f"<image><url>{SITE}i.png</url><width>1400</width></image>", IMAGE),
        (f"<image>{SITE}i.png</image>", IMAGE),
        ("<image><title>No picture</title></image><textInput><name>q</name></textInput>", ""),
        ("<title>Again</title><ttl>an hour</ttl><webMaster>Desk</webMaster><mood>calm</mood><atom:foo/>", ""),
        ("<language>en_US</language>", "<language>en-US</language>"),
        (f"<lastBuildDate>{STAMP}</lastBuildDate>", "<lastBuildDate>Sun, 01 Mar 2026 00:00:00 +0000</lastBuildDate>"),
        ("<skipHours><hour>3</hour><hour>25</hour></skipHours>", "<skipHours><hour>3</hour></skipHours>"),
    ],
)
def test_an_rss_channel(given, valid):
    assert parts(written(read(rss("<title>A</title>", channel=given)))) == parts(rss("<title>A</title>", channel=valid))


@pytest.mark.parametrize(
    ("given", "valid"),
    [
        ("<author>Night Desk</author>", "<dc:creator>Night Desk</dc:creator>"),
        ("<guid>7</guid>", "<guid isPermaLink='false'>7</guid>"),
        ("<guid>/a</guid>", f"<guid isPermaLink='false'>/a</guid><link>{SITE}a</link>"),
        ("<guid ispermalink='False'>urn:a</guid>", "<guid isPermaLink='false'>urn:a</guid>"),
        ("<description/><description>a</description>", "<description>a</description>"),
        ("<description><b>a</b></description>", "<description>&lt;b>a&lt;/b></description>"),
        ("<price>5</price><source>Us</source>", OWN.format("price", 5) + OWN.format("source", "Us")),
        ("<link>/a b</link><category id='1'>c</category>", f"<link>{SITE}a%20b</link><category>c</category>"),
        (
            "<enclosure url='/a.mp3' length='5 MB' type='mp3'/>",
            f"<enclosure url='{SITE}a.mp3' length='0' type='audio/mpeg'/>",
        ),
    ],
)
def test_an_rss_item(given, valid):
    assert parts(written(read(rss(f"<title>A</title>{given}")))) == parts(rss(f"<title>A</title>{valid}"))


@pytest.mark.parametrize(
    ("given", "valid"),
    [
        (f"<published>{STAMP}</published><title>Again</title><mood xmlns=''>calm</mood><category/>", ""),
        ("<subtitle type='text/html'>a</subtitle>", "<subtitle>a</subtitle>"),
        (f"<link href='{SITE}' type='html'/><link href='{SITE}other'/>", f"<link href='{SITE}'/>"),
    ],
)
def test_an_atom_channel(given, valid):
    assert parts(written(read(atom(ENTRY, channel=given)), "atom")) == parts(atom(ENTRY, channel=valid))


@pytest.mark.parametrize(
    ("given", "valid"),
    [
        ("<mood>calm</mood>", OWN.format("mood", "calm")),
        (f"<pubDate>{STAMP}</pubDate>", f"<published>{STAMP}</published>"),
        ("<author>Desk</author>", "<author><name>Desk</name></author>"),
        ("<author><name>Desk</name><email/><role/></author>", "<author><name>Desk</name></author>"),
        ("<category>tides</category>", "<category term='tides'/>"),
        ("<category term='a'/><category>b</category>", "<category term='a'/><category term='b'/>"),
        ("<summary type='xhtml'><b>a</b></summary>", "<summary type='html'>&lt;b>a&lt;/b></summary>"),
        (f"<content src='{SITE}a.pdf'/>", f"<content src='{SITE}a.pdf'/><summary type='html'/>"),
        ("<rights xml:lang='en_US'>Ours</rights>", "<rights xml:lang='en-US'>Ours</rights>"),
    ],
)
def test_an_atom_entry(given, valid):
    assert parts(written(read(atom(ENTRY + given)), "atom")) == parts(atom(ENTRY + valid))


def test_an_atom_entry_gets_its_own_title_beside_an_extensions():
    title = "<title xmlns='http://purl.org/dc/elements/1.1/'>A</title>"
    assert parts(written(read(atom(ENTRY.replace("<title>A</title>", title))), "atom")) == parts(atom(ENTRY + title))


@pytest.mark.parametrize("format", ["rss", "atom"])
@pytest.mark.parametrize("name", ["atom:foo", "atom:link", "atom:source", "xml:lang"])
def test_a_field_that_only_has_the_prefix_of_atom_is_written_as_any_other(format, name):
    output = written([changed(read(atom(ENTRY))[0], **{name: "x"})], format)
    assert etree.fromstring(output).xpath("//*[text()='x']/@name") == [name]
    assert read(output)[0][name] == "x"


def test_a_json_feed():
    file = {"url": f"{SITE}a.mp3", "mime_type": "audio/mpeg"}
    entry = {"id": 1, "content_text": 5, "authors": {"name": "Desk"}, "mood": "calm", "language": "?"}
    entry["attachments"] = [file | {"duration_in_seconds": "long"}]
    feed = {"version": "https://jsonfeed.org/version/1.1", "title": "T"}
    given = feed | {"expired": "no", "authors": ["Desk"], "favicon": 3, "mood": "calm", "items": [entry]}
    valid = {"id": "1", "content_html": "5", "authors": [{"name": "Desk"}], "attachments": [file]}
    valid["_pipeloom"] = {"mood": "calm", "language": "?"}
    assert json.loads(written(read(json.dumps(given)), "jsonfeed")) == feed | {"items": [valid]}
