"""A first-in, first-out queue of items that moves to disk as it grows."""

import pickle
from collections import deque
from collections.abc import Iterator
from typing import IO, Any

from pipeloom.engine.items import Item, Origin, TrackedItem, with_origin

BATCH = 1000


class Spool:
    """Holds about two batches in memory, however many items wait. Iterating takes the items out."""

    def __init__(self) -> None:
        self._oldest: deque[Item] = deque()
        self._newest: list[Item] = []
        # A batch between the two is its place on disk with its origins, or the items themselves if they cannot be
        # pickled. Origins stay in memory because thousands of them share one source document.
        self._batches: deque[tuple[int, dict[int, Origin]] | list[Item]] = deque()
        self._file: IO[bytes] | None = None

    def add(self, item: Item) -> None:
        self._newest.append(item)
        if len(self._newest) >= BATCH:
            batch, self._newest = self._newest, []
            self._batches.append(self._spill(batch) if self._oldest or self._batches else batch)

    def take(self) -> Item | None:
        """The oldest item, or None if none waits."""
        if not self._oldest:
            if self._batches:
                batch = self._batches.popleft()
                self._oldest.extend(batch if isinstance(batch, list) else self._restore(*batch))
            elif self._newest:
                self._oldest.extend(self._newest)
                self._newest.clear()
            else:
                return None
        return self._oldest.popleft()

    def __iter__(self) -> Iterator[Item]:
        return iter(self.take, None)

    def close(self) -> None:
        self._oldest.clear()
        self._newest.clear()
        self._batches.clear()
        if self._file:
            self._file.close()
            self._file = None

    __del__ = close

    def _spill(self, batch: list[Item]) -> tuple[int, dict[int, Origin]] | list[Item]:
        origins = {index: item.origin for index, item in enumerate(batch) if type(item) is TrackedItem}
        try:
            data = pickle.dumps(list(map(dict, batch)) if origins else batch, pickle.HIGHEST_PROTOCOL)
        except (pickle.PicklingError, TypeError, AttributeError):  # a user's function may put any object in an item
            return batch
        if self._file is None:
            from tempfile import TemporaryFile

            self._file = TemporaryFile()  # noqa: SIM115
        offset = self._file.seek(0, 2)
        self._file.write(data)
        return offset, origins

    def _restore(self, offset: int, origins: dict[int, Origin]) -> list[Item]:
        assert self._file
        self._file.seek(offset)
        batch: list[Any] = pickle.load(self._file)
        for index, origin in origins.items():
            batch[index] = with_origin(batch[index], origin)
        return batch
