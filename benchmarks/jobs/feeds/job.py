"""200 URLs of real feeds on 50 hosts, 50 ms each: filter, sort, first 50."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

from environments import ROOT
from hosts import serving

GOAL = 2.5
RERUN_GOAL = 0.5


@contextmanager
def inputs(folder: Path) -> Iterator[dict[str, object]]:
    feeds = Path(os.environ.get("PIPELOOM_CORPUS") or ROOT.parent / "shared" / "corpus", "feeds")
    if not feeds.is_dir():
        sys.exit(f"The feeds job needs real feeds, and {feeds} is missing. Set PIPELOOM_CORPUS.")
    index = json.loads((feeds / "index.json").read_bytes())
    # Well-formed RSS and Atom only: the hand-written script reads nothing else, and riko stops at some broken feeds.
    names = [name for name, feed in index.items() if feed.get("well_formed") and feed["format"] != "jsonfeed"]
    with serving([(feeds / name).read_bytes() for name in islice(cycle(names), 200)], "application/xml") as urls:
        (folder / "urls.txt").write_text("\n".join(urls))
        yield {
            "fetch_feed": {"sources": urls},
            "filter": {"rules": [{"field": "title", "op": "contains", "value": "the"}]},
            "sort": {"by": [{"field": "published", "descending": True}, {"field": "link"}]},
            "limit": {"count": 50},
        }


def essence(item: dict[str, str]) -> object:
    return item["link"], item["published"][:10]
