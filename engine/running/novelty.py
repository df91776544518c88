"""Lets through the items that no earlier run has dealt with."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import islice

from pipeloom.engine.items import Item, Stream
from pipeloom.engine.running.context import Context
from pipeloom.engine.running.delivery import Claim
from pipeloom.engine.spool import Spool
from pipeloom.engine.state.seen import Sighting
from pipeloom.engine.state.tables import today

LARGEST_BATCH = 500
LONGEST_REST = 63


class Novelty:
    """One node's use of a seen set in one run. Nothing is stored before the run ends, and nothing in a dry run."""

    def __init__(self, ctx: Context, key: Callable[[Item], str], remember_days: int, shared_as: str = "") -> None:
        self._ctx, self._key, self._days = ctx, key, remember_days
        self._seen = ctx.seen(shared_as)
        self._today = today()
        self._dealt_with = Sighting(listed=self._today)
        # Shared by the rounds of a Loop, since nothing is stored between them.
        self._met: set[bytes] = ctx.shared(("met", ctx.node), lambda: nullcontext(set()))
        self._claims: list[tuple[bytes, int, Claim]] = []
        self._changes: dict[bytes, Sighting] = {}
        self._read_all = False
        ctx.at_end(self._store)

    def new(self, items: Stream) -> Iterator[Item]:
        """Items that failed before come last, so that they cannot hold up the others."""
        retries, failed_before, resting = Spool(), [], 0
        for item, key, entry in self._looked_up(items):
            if entry is None:
                yield self._claimed(item, key, 0)
            elif entry.rest:
                self._changes[key] = Sighting(entry.failures, entry.rest - 1, self._today)
                resting += 1
            elif entry.failures:
                retries.add(item)
                failed_before.append((key, entry.failures))
                self._changes[key] = entry._replace(listed=self._today)
            elif entry.listed != self._today:
                self._changes[key] = self._dealt_with
        self._read_all = True
        if resting:
            self._ctx.partial(f"{resting:,} of the items stopped earlier runs, and will be tried again in a later one")
        for item, (key, failures) in zip(retries, failed_before, strict=True):
            yield self._claimed(item, key, failures)

    def pass_over(self, items: Stream) -> int:
        """Count every item as seen without giving it. Gives how many there were."""
        self._changes |= {key: self._dealt_with for _, key, _ in self._looked_up(items)}
        return len(self._met)

    def _looked_up(self, items: Stream) -> Iterator[tuple[Item, bytes, Sighting | None]]:
        from hashlib import blake2b

        source, size = iter(items), 1
        while batch := list(islice(source, size)):
            keys = [blake2b(self._key(item).encode(errors="surrogatepass"), digest_size=16).digest() for item in batch]
            known = self._seen.look_up(keys)
            for item, key in zip(batch, keys, strict=True):
                if key not in self._met:
                    self._met.add(key)
                    yield item, key, known.get(key)
            size = 1 if self._ctx.is_paced else min(2 * size, LARGEST_BATCH)

    def _claimed(self, item: Item, key: bytes, failures: int) -> Item:
        if self._ctx.dry_run:
            return item
        claim = self._ctx.claim()
        self._claims.append((key, failures, claim))
        return claim.attach(item)

    def _store(self, succeeded: bool) -> None:
        for key, failures, claim in self._claims:
            if claim.is_settled:
                self._changes[key] = self._dealt_with
            elif claim.failure:
                # An item that stops run after run is never given up, but is tried ever more seldom.
                rest = min(2**failures - 1, LONGEST_REST) if claim.failure == "stopped the run" else 0
                self._changes[key] = Sighting(failures + 1, rest, self._today)
        # Only a run that saw all that its sources list knows what they no longer do.
        self._seen.update(self._changes, self._today - self._days if succeeded and self._read_all else None)
