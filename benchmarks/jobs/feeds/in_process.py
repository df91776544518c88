"""Reading and sanitising the feeds of the feeds job, from bytes in memory. The number of entries in each must agree."""

from io import BytesIO
from pathlib import Path

import feedparser
from jobs.feeds import by_hand

from pipeloom.engine import Document
from pipeloom.nodes.machinery.feeds.reading import read_feed

URLS = Path("urls.txt").read_text().split()
FEEDS = [Document(url, by_hand.session.get(url, timeout=30).content) for url in URLS]


def essence(feeds):
    return list(map(len, feeds))


GOAL = 12
CONTENDERS = {
    "Pipeloom": lambda: list(map(read_feed, FEEDS)),
    "feedparser": lambda: [feedparser.parse(BytesIO(feed.body)).entries for feed in FEEDS],
    "by hand": lambda: [by_hand.read(feed.body) for feed in FEEDS],
}
