"""The input of every row: seeded stories, streamed from disk so that they take no memory."""

import marshal
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain, islice
from pathlib import Path
from random import Random
from typing import Any

Item = dict[str, Any]
BATCH = 500
COUNTRIES = ("France", "Japan", "Brazil", "Kenya", "Canada", "Norway", "Peru", "India")
SYLLABLES = ("ba", "cor", "del", "fé", "gan", "hil", "ko", "lum", "mer", "nor", "pa", "ril", "sto", "tun", "ve", "wick")


def stories(count: int) -> Iterator[Item]:
    random = Random(count)
    words = ["".join(random.choices(SYLLABLES, k=random.randint(2, 4))) for _ in range(20_000)]
    for number in range(count):
        one, two, three, *rest = random.choices(words, k=11)
        yield {
            "id": f"s{number}",
            "title": f"{one.title()} {two} and {' '.join(rest[:4])}",
            "link": f"https://site{number % 97}.example/{number}?page={number % 7}",
            "published": (datetime(2020, 1, 1, tzinfo=UTC) + timedelta(seconds=random.getrandbits(27))).isoformat(),
            "summary": f"<p>The <b>{three}</b> of {' '.join(rest[4:])}, &amp; more.</p>",
            "price": f"{random.getrandbits(17) / 100:.2f}",
            "shop": words[random.randrange(1000)],
            "country": random.choice(COUNTRIES),
            "stock": random.getrandbits(10),
            "lat": random.getrandbits(13) / 100,
            "lon": random.getrandbits(14) / 100,
        }


@dataclass(frozen=True)
class Sample:
    """What a contender works on. It runs in an empty folder of its own."""

    count: int
    folder: Path
    """Shared by all contenders, for the inputs."""
    web: str
    mail: int

    def path(self, format: str) -> str:
        return str(self.folder / f"{self.count}.{format}")

    def prepare(self) -> None:
        made = stories(self.count)
        with open(self.path("marshal"), "wb") as file:
            while batch := list(islice(made, BATCH)):
                marshal.dump(marshal.dumps(batch), file)

    def items(self) -> Iterator[Item]:
        return chain.from_iterable(self._batches())

    def _batches(self) -> Iterator[list[Item]]:
        with open(self.path("marshal"), "rb") as file:
            for _ in range(0, self.count, BATCH):
                yield marshal.loads(marshal.load(file))
