"""What earlier runs gave, for a served flow that gives each item once: its readers come at times of their own."""

import time
from collections.abc import Sequence

from pipeloom.engine.items import Item
from pipeloom.engine.limits import Limit
from pipeloom.engine.running.run import Run
from pipeloom.engine.state.encoding import decode, encode
from pipeloom.engine.state.tables import DAY
from pipeloom.nodes.machinery.feeds.thinning import thinned
from pipeloom.nodes.machinery.streams.keeping import restored, stored
from pipeloom.nodes.machinery.values.identity import identity

SERVE_DAYS = Limit("SERVE_DAYS", 14)
FEWEST = 100
"""So many stay whatever their age, so that a quiet feed is not empty."""


def with_backlog(run: Run, new: Sequence[Item], backlog: bytes | None, most: int) -> tuple[list[Item], bytes]:
    """The new items and then the earlier ones that are still to be served, and the backlog for the next run."""
    now = time.time()
    items, times = list(thinned(new)), [now] * len(new)
    if backlog:
        content, since = decode(backlog), now - SERVE_DAYS.value * DAY
        given_again = {identity(item): item for item in new}
        for item, given in zip(restored(content), content["times"], strict=True):
            if given < since and len(items) >= FEWEST:
                break
            if len(items) >= most:
                run.warn(f"only the latest {most:,} items are served: raise PIPELOOM_SERVE_ITEMS for more")
                break
            if given_again.get(identity(item)) != item:
                items.append(item)
                times.append(given)
    return items, encode(stored(items, run.redact) | {"times": times})
