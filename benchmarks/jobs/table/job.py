"""A CSV file of 100,000 rows: filter, rename, replace by pattern, sort."""

import csv
import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

CITIES = ["Oslo", "Lima", "Kyoto", "Accra", "Zürich", "Perth", "Quebec", "Pune"]
GOODS = ["lamp", "desk, oak", "chair", 'screen 27"', "shelf", "cable"]
GOAL = 35


@contextmanager
def inputs(folder: Path) -> Iterator[dict[str, object]]:
    dice = random.Random(1)
    with (folder / "orders.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["order", "product", "city", "code", "status", "amount"])
        for order in range(100_000):
            code = f"{dice.choice('ABCDEF')}-{dice.randrange(10_000)}"
            status = dice.choice(["open", "closed"])
            amount = f"{dice.uniform(1, 5000):.2f}"
            writer.writerow([order, dice.choice(GOODS), dice.choice(CITIES), code, status, amount])
    yield {
        "read_table": {"source": "orders.csv"},
        "filter": {"rules": [{"field": "status", "op": "contains", "value": "open"}]},
        "rename": {"rules": [{"field": "city", "to": "place"}]},
        "replace": {"rules": [{"field": "code", "find": r"(\w)-(\d+)", "with": "$2/$1", "regex": True}]},
        "sort": {"by": [{"field": "amount"}]},
    }


def essence(item: dict[str, str]) -> object:
    return item
