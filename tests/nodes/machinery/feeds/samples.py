"""Small feeds for tests, and checks of output against each format's specification."""

import json
import re
from datetime import datetime
from email.utils import parsedate_to_datetime
from io import BytesIO

from lxml import etree

from pipeloom.engine import Document, inherit
from pipeloom.engine.about import About
from pipeloom.nodes.machinery.feeds.reading import read_feed
from pipeloom.nodes.machinery.feeds.writing import write_atom, write_jsonfeed, write_rss

ADDRESS = "https://radio.example/feeds/show.xml?key=hush"
ATOM = "{http://www.w3.org/2005/Atom}"
WRITERS = {"rss": write_rss, "atom": write_atom, "jsonfeed": write_jsonfeed}


def rss(*items, channel="", link="https://radio.example/"):
    return (
        '<rss version="2.0" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:p="urn:example:plays" '
        'xmlns:atom="http://www.w3.org/2005/Atom" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd">'
        f"<channel><title>Harbour Radio</title><link>{link}</link><description>Shows</description>{channel}"
        + "".join(f"<item>{item}</item>" for item in items)
        + "</channel></rss>"
    )


def atom(*entries, channel=""):
    return (
        '<feed xmlns="http://www.w3.org/2005/Atom"><title>Harbour Log</title><id>urn:example:log</id>'
        f"<updated>2026-03-01T00:00:00Z</updated><author><name>Log Desk</name></author>{channel}"
        + "".join(f"<entry>{entry}</entry>" for entry in entries)
        + "</feed>"
    )


def read(body, address=ADDRESS, content_type=""):
    return read_feed(Document(address, body.encode() if isinstance(body, str) else body, content_type))


def changed(item, drop=(), **fields):
    return inherit({key: value for key, value in item.items() if key not in drop} | fields, item)


def written(items, format="rss", **about):
    """The items as a feed, which is checked against its specification."""
    out = BytesIO()
    WRITERS[format](iter(items), out, About(**about))
    ids = {"rss": _check_rss, "atom": _check_atom, "jsonfeed": _check_json}[format](out.getvalue())
    assert all(ids) and len(set(ids)) == len(ids)
    return out.getvalue()


def outline(element):
    """A tree as plain values, without the white space between elements."""
    return element.tag, dict(element.attrib), (element.text or "").strip(), [outline(child) for child in element]


def _check_rss(data):
    root = etree.fromstring(data)
    (channel,) = root
    assert (root.tag, root.get("version")) == ("rss", "2.0")
    assert [len(channel.findall(name)) for name in ("title", "link", "description")] == [1, 1, 1]
    for item in channel.iterfind("item"):
        assert item.find("title") is not None or item.find("description") is not None
        assert all(len(item.findall(name)) <= 1 for name in ("title", "guid", "pubDate", "description"))
        assert all(parsedate_to_datetime(date.text) for date in item.iterfind("pubDate"))
    return [guid.text for guid in channel.iterfind("item/guid")]


def _check_atom(data):
    feed = etree.fromstring(data)
    entries = feed.findall(f"{ATOM}entry")
    assert feed.tag == f"{ATOM}feed"
    assert feed[len(feed) - len(entries) :] == entries
    for holder in (feed, *entries):
        assert [len(holder.findall(ATOM + name)) for name in ("id", "title", "updated")] == [1, 1, 1]
        assert re.fullmatch(r"[a-zA-Z][\w+.-]*:\S+", holder.findtext(f"{ATOM}id").strip())
        assert datetime.fromisoformat(holder.findtext(f"{ATOM}updated").strip()).tzinfo
    for entry in entries:
        assert entry.find(f"{ATOM}author") is not None or feed.find(f"{ATOM}author") is not None
        relations = [link.get("rel", "alternate") for link in entry.iterfind(f"{ATOM}link")]
        assert "alternate" in relations or entry.find(f"{ATOM}content") is not None
    return [entry.findtext(f"{ATOM}id") for entry in entries]


def _check_json(data):
    feed = json.loads(data, parse_constant=lambda name: 1 / 0)
    assert feed["version"] == "https://jsonfeed.org/version/1.1" and feed["title"]
    for item in feed["items"]:
        assert isinstance(item["id"], str)
        assert not any("." in key or key.startswith("_") for key in item.get("_pipeloom", ()))
        assert isinstance(item.get("content_html", item.get("content_text")), str)
        assert all(datetime.fromisoformat(item[key]).tzinfo for key in item if key.startswith("date_"))
        assert all(file["url"] and file["mime_type"] for file in item.get("attachments", ()))
    return [item["id"] for item in feed["items"]]
