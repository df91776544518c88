"""Keeps what each node gave and dropped in one run."""

from collections import Counter, defaultdict
from typing import Literal, NamedTuple

from pipeloom.engine.flow.model import MAIN
from pipeloom.engine.items import Item, Origin, with_origin
from pipeloom.engine.running.run import Run
from pipeloom.engine.running.watching import Stats, Watcher
from pipeloom.studio.preview.messages import Output, Place

OUTSIDE = ""
"""Stands for a node as the giver of the items that a sub-flow is handed."""


class Fate(NamedTuple):
    mark: Literal["dropped", "failed"]
    reason: str


class Recording(Watcher):
    def __init__(self, keep: int, handed: list[Item]) -> None:
        self._keep = keep
        self.handed = [with_origin(item, Origin(None, (OUTSIDE, number))) for number, item in enumerate(handed)]
        self.items: defaultdict[tuple[str, str], list[Item]] = defaultdict(list, {(OUTSIDE, MAIN): self.handed})
        self.beyond: Counter[tuple[str, str]] = Counter()
        """How many more were given than kept."""
        self.turns: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        """For each item of a node that works item by item: which of those that came in it was made from."""
        self.fates: defaultdict[str, dict[int, Fate]] = defaultdict(dict)
        self.counters: dict[str, Stats] = {}

    def count_by(self, run: Run) -> None:
        steps = run.plan.steps
        self.counters = {
            id: stats for id, stats in run.stats.items() if steps[id].type.works_per_item and steps[id].gets_items
        }

    def gave(self, node: str, port: str, item: Item) -> None:
        items = self.items[key := (node, port)]
        if len(items) == self._keep:
            self.beyond[key] += 1
            return
        if node in self.counters:
            self.turns[key].append(self.counters[node].received - 1)
        items.append(item)

    def dropped(self, node: str, item: Item, reason: str) -> None:
        self._note(node, Fate("dropped", reason))

    def failed(self, node: str, item: Item, reason: str) -> None:
        self._note(node, Fate("failed", reason))

    def _note(self, node: str, fate: Fate) -> None:
        if (stats := self.counters.get(node)) and len(fates := self.fates[node]) < self._keep:
            fates[stats.received - 1] = fate

    def given(self, node: str, port: str) -> list[Item]:
        return self.items.get((node, port), [])

    def item_at(self, place: Place) -> Item:
        return self.given(place.node, place.port)[place.number]

    def outputs(self) -> dict[str, dict[str, Output]]:
        found: dict[str, dict[str, Output]] = {}
        for (node, port), items in list(self.items.items()):
            found.setdefault(node, {})[port] = Output(len(items) + self.beyond[node, port], len(items))
        del found[OUTSIDE]
        return found
