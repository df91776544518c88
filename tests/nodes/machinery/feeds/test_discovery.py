"""Finding the feeds that a page names."""

from pipeloom.engine import Document
from pipeloom.nodes.machinery.feeds.discovery import find_feeds


def feeds(html):
    return find_feeds(Document("https://blog.example/post/7/", html.encode(), "text/html"))


def test_case_15_declared_feeds_come_main_one_first_in_the_pages_own_charset():
    assert feeds(
        '<meta charset="utf-8"><base href="/cdn/"><link rel="stylesheet" href="s.css"><a href="/other.rss">RSS</a>'
        '<link rel="alternate" type="application/rss+xml" title="Comments" href="c">'
        '<link rel="alternate" type="application/json" href="/wp-json/wp/v2/posts/7">'
        '<link rel="alternate" type="text/xml+oembed" href="/embed">'
        '<link rel="Alternate home" type="application/atom+xml" title="Café" href="main">'
    ) == [
        {"url": "https://blog.example/cdn/main", "title": "Café", "type": "application/atom+xml"},
        {"url": "https://blog.example/cdn/c", "title": "Comments", "type": "application/rss+xml"},
    ]


def test_plain_links_serve_when_none_is_declared():
    found = feeds('<a href="/feedback">Us</a><a href="/feed/"><b>Follow</b> us</a><a href="file:///a.rss">x</a>')
    assert found == [{"url": "https://blog.example/feed/", "title": "Follow us", "type": None}]


def test_a_page_with_no_feed_gives_none():
    assert feeds("") == feeds("<!-- -->") == feeds("<p>Hello") == []


def test_a_page_is_read_as_every_other_node_reads_it():
    page = '<html><base target="_top"><base href="/blog/"><p>Old</p></html><a href="all/feed.xml">News</a>'
    feeds = find_feeds(Document("https://a.example/", page.encode()))
    assert [feed["url"] for feed in feeds] == ["https://a.example/blog/all/feed.xml"]
