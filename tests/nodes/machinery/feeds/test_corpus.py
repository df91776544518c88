"""Real feeds, and feedparser's conformance cases with feedparser as the oracle."""

import calendar
import json
import re
from fnmatch import fnmatch
from io import BytesIO

import feedparser
import pytest

from pipeloom.engine import PipeloomError
from pipeloom.nodes.machinery.text.markup import plain_text
from tests.corpus import CORPUS, corpus_files, needs_corpus
from tests.nodes.machinery.feeds.samples import WRITERS, read, written

BEYOND_REPAIR = {"rss_2.0_invalid_1.xml": "cut short", "allthis-partial.json": "cut short", "Subs.opml": "OPML"}

# The cases where we differ from feedparser, in which fields, and why ours is right.
DIFFERENCES = [
    ("atom*/entry_author_[ehmnu]*", "author", "the name, without the address appended"),
    ("namespace/atomthreadingwithentry", "author", "the name, without the address appended"),
    ("atom10/entry_authors_[en]*", "author", "every author, not just the last"),
    ("rss/item_multiple_dc_creator", "author", "every author, not just the last"),
    ("psc/*", "author", "Atom says that an entry inherits its feed's author"),
    ("atom10/entry_source_author*", "author", "Atom says that an entry inherits its source's author"),
    ("atom/entry_created*", "published", "the date of creation is better than none"),
    ("rss/item_dcterms_created*", "published", "the date of creation is better than none"),
    ("atom/entry_updated_multiple_values", "published", "the first of two dates, as with every other field"),
    ("atom*/entry_link_*no_href*", "link", "an enclosure is not the entry's page"),
    ("atom/entry_title_*base64*", "title", "a title is plain text"),
    ("base/http_entry_id_base_*", "id", "an id stays as written, so it outlasts a move of the feed"),
    ("atom10/entry_id_with_attributes", "id link", "an id is no relative link"),
    ("lang/http_content_language_entry_title_inherit_2", "id link", "an id is no relative link"),
    ("node_precedence/atom10_id", "id link", "an id is no relative link"),
    ("rss/item_guid_isPermaLink_ValueError", "id link", "a malformed address still names the entry"),
    ("rss/item_category_image", "title", "an image's title is not the entry's"),
]


def essentials(item):
    published = item["published"] and int(item["published"].timestamp())
    files = [file["url"] for file in item["enclosures"]]
    return {field: item[field] for field in ("title", "link", "author")} | {"published": published, "files": files}


@pytest.mark.parametrize("path", corpus_files("feeds/*/*"))
def test_a_real_feed_is_read_and_survives_being_written(path):
    if path.name in BEYOND_REPAIR:
        with pytest.raises(PipeloomError, match=BEYOND_REPAIR[path.name]):
            read(path.read_bytes())
        return
    items = read(path.read_bytes())
    facts = json.loads((CORPUS / "feeds/index.json").read_text("utf-8"))[f"{path.parent.name}/{path.name}"]
    assert len(items) == facts["items"]
    assert (items[0]["title"] or "") == plain_text(facts["first_title"] or "")
    for format in WRITERS:
        back = read(written(items, format), "https://mirror.example/feed")
        assert [*map(essentials, back)] == [*map(essentials, items)]
        for before, after in zip(items, back, strict=True):
            texts = [plain_text(item["content"] or item["summary"] or "") for item in (before, after)]
            assert texts[0] == texts[1]


def by_feedparser(entry):
    date, title = entry.get("published_parsed") or entry.get("updated_parsed"), entry.get("title", "")
    return {field: entry.get(field) or None for field in ("id", "link", "author")} | {
        "title": (plain_text(title) if "html" in entry.get("title_detail", {}).get("type", "") else title) or None,
        "published": date and calendar.timegm(date),
        "files": [link.get("href") for link in entry.get("links", ()) if link.get("rel") == "enclosure"],
    }


@needs_corpus
def test_we_agree_with_feedparser_but_for_the_listed_differences():
    address, unexplained, used = "https://suite.example/cases/feed.xml", {}, set()
    paths = sorted((CORPUS / "feedparser-suite").rglob("*.xml"))
    for path in paths:
        name, body = f"{path.parent.name}/{path.stem}", path.read_bytes()
        header = re.search(rb"Header:\s+Content-type:\s*(.*)", body, re.IGNORECASE)
        kind = header[1].decode().strip() if header else "application/xml"
        headers = {"content-type": kind, "content-location": address}
        entries = feedparser.parse(BytesIO(body), response_headers=headers).entries
        if name.startswith("cdf/") and not entries:  # a bare channel of a long-gone format is not taken for a feed
            continue
        for item, entry in zip(read(body, address, kind), entries, strict=True):
            ours = essentials(item) | {"id": item["id"]}
            for field, theirs in by_feedparser(dict(entry)).items():
                if ours[field] != theirs:
                    reasons = {row for row in DIFFERENCES if fnmatch(name, row[0]) and field in row[1].split()}
                    used |= reasons
                    if not reasons:
                        unexplained[name, field] = ours[field], theirs
    assert len(paths) > 1000
    assert unexplained == {}
    assert used == set(DIFFERENCES)
