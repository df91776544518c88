"""200 pages of 180 kB on 50 hosts, 50 ms each: the title and link of each headline, by XPath."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hosts import serving

WORDS = ["harbour", "ferry", "tide", "market", "council", "bridge", "storm", "café", "crane", "school", "the", "of"]
SIZE = 180_000
HEADLINES = 30
GOAL = 2.2


def page(number: int) -> bytes:
    """A front page. As in real ones, most of it is menus, boxes of links and scripts."""
    chance = random.Random(number)

    def words(count: int) -> str:
        return " ".join(chance.choices(WORDS, k=count))

    def box() -> str:
        links = (f'<li class="link"><a href="/topic/{chance.randrange(10**9)}">{words(5)}</a></li>\n' for _ in range(8))
        script = f'<script>track("{words(30)}")</script>'
        return f'<div class="box"><h4>{words(2)}</h4><p>{words(30)}</p><ul>{"".join(links)}</ul>{script}</div>\n'

    html = f'<!doctype html><html><head><meta charset="utf-8"><title>Page {number}</title></head><body><main>'
    for story in range(HEADLINES):
        link = f'<a href="https://news.example/{number:03}/{story:02}">{words(7)}</a>'
        html += f'<article><h2>{link}</h2><img src="/{story}.jpg"><p>{words(40)}</p></article>\n'
    html += "</main>"
    while len(html) < SIZE:
        html += box()
    return f"{html}</body></html>".encode()


@contextmanager
def inputs(folder: Path) -> Iterator[dict[str, object]]:
    with serving([page(number) for number in range(200)], "text/html; charset=utf-8") as urls:
        (folder / "urls.txt").write_text("\n".join(urls))
        yield {
            "items": {"items": [{"url": url} for url in urls]},
            "page_to_feed": {
                "source": {"template": "{{ url }}"},
                "item": "/html/body/main/article/h2/a",
                "fields": [{"name": "title"}, {"name": "link", "attribute": "href"}],
            },
        }


def essence(item: dict[str, str]) -> object:
    return item["title"], item["link"]
