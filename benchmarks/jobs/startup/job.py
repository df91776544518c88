"""A small flow on a local feed of 20 items, where nearly all the time goes to starting."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ITEM = """<item><title>{topic} report {day}</title><link>https://desk.example/{day}</link>
<description>&lt;p&gt;All about the day.&lt;/p&gt;</description><pubDate>{day} Mar 2026 09:00:00 GMT</pubDate></item>"""
GOAL = 5


@contextmanager
def inputs(folder: Path) -> Iterator[dict[str, object]]:
    items = "".join(ITEM.format(topic="Weather" if day % 2 else "Traffic", day=day) for day in range(10, 30))
    (folder / "feed.xml").write_text(f'<rss version="2.0"><channel><title>Desk</title>{items}</channel></rss>')
    yield {
        "fetch_feed": {"sources": ["feed.xml"]},
        "filter": {"rules": [{"field": "title", "op": "contains", "value": "weather"}]},
        "limit": {"count": 5},
    }


def essence(item: dict[str, str]) -> object:
    return item["title"], item["link"]
