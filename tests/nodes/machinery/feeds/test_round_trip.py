"""Any items write a feed that reads back with the same values."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.nodes.machinery.feeds.samples import read, written

WORDS = [
    "tide",
    "é😀",
    "<b>",
    "</title>",
    "&",
    "&amp;",
    "&#38;",
    "]]>",
    "<!--",
    '"',
    "'",
    "a<b",
    "1>0",
    "\\",
    "%20",
    "渡",
]


@pytest.mark.parametrize("format", ["rss", "atom", "jsonfeed"])
def test_any_items_read_back_with_their_values(format):
    # JSON Feed has only plain text, but publishers put entities in it, which the reader takes for HTML.
    words = [word for word in WORDS if not (format == "jsonfeed" and word.startswith(("&a", "&#")))]
    dice = random.Random(format)

    def text():
        return " ".join(dice.choices(words, k=dice.randint(1, 4)))

    def item(number):
        return {
            "id": f"urn:item:{number}",
            "title": text(),
            "link": f"https://a.example/{number}?a=1&b={dice.randrange(9)}",
            "published": datetime(1971, 1, 1, tzinfo=UTC) + timedelta(seconds=dice.randrange(2**31)),
            "author": text(),
            "tags": [text() for _ in range(dice.randrange(2))],
            "enclosures": [{"url": "https://a.example/a.mp3?a&b", "type": "audio/mpeg", "length": number + 1}],
            "own field": text(),
        }

    items = list(map(item, range(200)))
    for given, back in zip(items, read(written(items, format)), strict=True):
        assert {name: back[name] for name in given} == given
