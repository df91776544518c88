"""A feed that has not changed gives the same items without being parsed again."""

import json

import pytest

from pipeloom import nodes as n
from pipeloom.engine import Document
from pipeloom.engine.state.home import cache_folder
from pipeloom.nodes.machinery.feeds import reading
from pipeloom.nodes.machinery.feeds.memory import entry_of
from pipeloom.nodes.machinery.feeds.recalling import NAME, keep, recalled
from tests.corpus import corpus_files
from tests.flows import rss
from tests.nodes.machinery.feeds import samples

URL = "https://desk.example/feed"


@pytest.mark.parametrize("path", corpus_files("feeds/RSParser/*.rss", "feeds/RSParser/*.atom", "feeds/chardet/GB*.xml"))
def test_a_real_feed_comes_back_whole(path):
    document = Document(URL, path.read_bytes())
    keep(document, items := reading.read_feed(document))
    again = recalled(document)
    if items and entry_of(items[0]).source.dialect != "broken":
        assert repr(again) == repr(items)
        assert list(map(entry_of, again)) == list(map(entry_of, items))
    else:
        assert again is None


@pytest.mark.parametrize("etag", ['"1"', ""])
def test_a_feed_is_parsed_only_when_it_has_changed(web, monkeypatch, etag):
    parsed, read_feed, titles = [], reading.read_feed, ["a"]
    monkeypatch.setattr(reading, "read_feed", lambda *given: parsed.append(1) or read_feed(*given))

    def answer(request):
        unchanged = etag and titles == ["a"] and request.headers.get("If-None-Match") == etag
        request.reply(b"" if unchanged else rss(*titles), 304 if unchanged else 200, {"ETag": etag} if etag else {})

    flow = n.fetch_feed([web.route("/feed", answer)])
    assert list(flow) == list(flow) == list(flow)
    assert len(parsed) == 1
    titles.append("b")
    assert [item["title"] for item in flow] == ["a", "b"]


def test_items_that_other_code_stored_are_not_used():
    document = Document(URL, samples.rss("<title>a</title>").encode())
    keep(document, reading.read_feed(document))
    assert recalled(document)
    document.derived[NAME] = b"old!" + document.derived[NAME][4:]
    assert recalled(document) is None


def test_json_that_cannot_be_stored_is_still_read(web):
    entry = {"id": "1", "title": "a", "_big": 10**30}
    url = web.page("/feed", json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": [entry]}))
    assert [item["title"] for _ in "12" for item in n.fetch_feed([url])] == ["a", "a"]


def test_a_token_that_relative_links_take_up_stays_off_the_disk(web):
    (item,) = n.fetch_feed([web.page("/s3cret/feed", samples.rss("<link>story</link>"))])
    assert item["link"] == f"{web.url}/s3cret/story"
    (stored,) = (cache_folder() / "replies").iterdir()
    assert b"s3cret" not in stored.read_bytes()
