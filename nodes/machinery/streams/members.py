"""Lets a group's item stand for its own members, so that Only New counts just those as seen when it is delivered."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from pipeloom.engine import Item, Origin, Stream, origin_of, with_origin


class Members:
    """An item that is in several groups is left to the engine, which counts it as seen once all are delivered."""

    def __init__(self, keys_of: Callable[[Item], Sequence[Hashable]]) -> None:
        self._keys_of = keys_of
        self._claims: defaultdict[Hashable, list[Any]] = defaultdict(list)

    def noting(self, items: Stream) -> Iterator[Item]:
        """The same items, at no cost in a stream that nothing has claimed."""
        rest = iter(items)
        first = list(islice(rest, 1))
        is_claimed = first and (origin := origin_of(first[0])) and origin.claims
        return map(self._noted, chain(first, rest)) if is_claimed else chain(first, rest)

    def standing_for(self, key: Hashable, made: Item) -> Item:
        claims = self._claims.pop(key, None)
        return with_origin(made, Origin(claims=tuple(claims))) if claims else made

    def _noted(self, item: Item) -> Item:
        if (origin := origin_of(item)) and len(keys := self._keys_of(item)) == 1:
            self._claims[keys[0]] += origin.claims
        return item
