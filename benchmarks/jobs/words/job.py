"""A local page of 5 MB: how many words its text has."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jobs.pages.job import WORDS

SIZE = 5_000_000
GOAL = 45


@contextmanager
def inputs(folder: Path) -> Iterator[dict[str, object]]:
    chance = random.Random(1)

    def words(count: int) -> str:
        return " ".join(chance.choices(WORDS, k=count))

    with (folder / "book.html").open("w", encoding="utf-8") as page:
        # riko needs the two tags of the body on different lines.
        page.write('<!doctype html><html><head><meta charset="utf-8"><title>Book</title></head>\n<body>\n')
        while page.tell() < SIZE:
            page.write(f"<p>{words(40)} <em>{words(3)}</em> {words(20)}</p>\n")
        page.write("</body></html>\n")
    yield {"fetch_page": {"source": "book.html"}, "split_text": {}, "count": {}}


def essence(item: dict[str, int]) -> object:
    return item["count"]
