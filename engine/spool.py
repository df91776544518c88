"""Holds items on disk, for when there may be more than fit in memory."""

import os
from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any, ClassVar

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.items import Item, Origin, TrackedItem, origin_of, with_origin
from pipeloom.engine.limits import MEGABYTE, Limit

SPILL_MEGABYTES = Limit("SPILL_MEGABYTES", 20_000)
BATCH = 1000

Batch = tuple[int, dict[int, Origin]] | list[Item]
"""Its place on disk with its origins, or else the items themselves.

Origins stay in memory because thousands of them share one source document.
"""


class SpillFile:
    """A temporary file of pickles, which may start in memory. Those of one process share one limit."""

    _sizes: ClassVar[dict[int, int]] = {}

    def __init__(self, in_memory: int = 1) -> None:
        from tempfile import SpooledTemporaryFile

        self._file = SpooledTemporaryFile(in_memory)  # noqa: SIM115

    def put(self, data: bytes) -> int:
        """Adds a pickle, and gives its place."""
        offset = self._file.seek(0, 2)
        self._sizes[id(self)] = offset + len(data)
        if sum(self._sizes.copy().values()) > SPILL_MEGABYTES.value * MEGABYTE:
            raise SPILL_MEGABYTES.refusal("the items that wait on disk take over {} MB: filter them earlier")
        try:
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            advice = "Make room there, or set TMPDIR to another folder"
            raise PipeloomError(f"cannot hold items in the temporary folder: {error.strerror}. {advice}") from None
        return offset

    def get(self, offset: int) -> Any:
        import pickle

        self._file.seek(offset)
        return pickle.load(self._file)

    def read(self, offset: int, size: int) -> bytes:
        """Several times as fast as `get` for small parts in no order, as it goes round the buffer. Use only one."""
        descriptor = self._file.fileno()
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.read(descriptor, size)

    def close(self) -> None:
        self._sizes.pop(id(self), None)
        with suppress(OSError):  # on a full disk, it tries the failed write again
            self._file.close()


class Spool:
    """A queue that holds about two batches in memory, however many items wait. Iterating takes the items out."""

    def __init__(self) -> None:
        self._oldest: deque[Item] = deque()
        self._newest: list[Item] = []
        self._batches: deque[Batch] = deque()
        self._file: SpillFile | None = None

    def add(self, item: Item) -> None:
        self._newest.append(item)
        if len(self._newest) >= BATCH:
            batch, self._newest = self._newest, []
            self._batches.append(self._spill(batch) if self._oldest or self._batches else batch)

    def take(self) -> Item | None:
        """The oldest item, or None if none waits."""
        if not self._oldest:
            if self._batches:
                self._oldest.extend(self._restore(self._batches.popleft()))
            elif self._newest:
                self._oldest.extend(self._newest)
                self._newest.clear()
            else:
                return None
        return self._oldest.popleft()

    def __iter__(self) -> Iterator[Item]:
        return iter(self.take, None)

    def __reversed__(self) -> Iterator[Item]:
        while self._newest:
            yield self._newest.pop()
        while self._batches:
            yield from reversed(self._restore(self._batches.pop()))
        while self._oldest:
            yield self._oldest.pop()

    def close(self) -> None:
        self._oldest.clear()
        self._newest.clear()
        self._batches.clear()
        if self._file:
            self._file.close()
            self._file = None

    __del__ = close

    def _spill(self, batch: list[Item]) -> Batch:
        origins = {index: item.origin for index, item in enumerate(batch) if type(item) is TrackedItem}
        [data] = _pickled([list(map(dict, batch)) if origins else batch])
        if not data:
            return batch
        self._file = self._file or SpillFile()
        return self._file.put(data), origins

    def _restore(self, batch: Batch) -> list[Item]:
        if isinstance(batch, list):
            return batch
        assert self._file
        offset, origins = batch
        items: list[Item] = self._file.get(offset)
        if not self._batches:  # or an endless stream whose reader keeps up would still reach the limit
            self._file.close()
            self._file = None
        for index, origin in origins.items():
            items[index] = with_origin(items[index], origin)
        return items


class Shelf:
    """Items on disk that are read back one by one, by their places from 0. Add all of them before reading any."""

    def __init__(self) -> None:
        from pickle import loads

        self._loads = loads
        self._offsets = array("q", [0])
        self._origins: list[Origin | None] = []
        self._in_memory: dict[int, Item] = {}
        self._file = SpillFile()

    def extend(self, items: Sequence[Item]) -> None:
        origins = list(map(origin_of, items))
        pickles = _pickled(list(map(dict, items)) if any(origins) else items)
        if not all(pickles):
            self._in_memory |= {len(self._origins) + at: items[at] for at, data in enumerate(pickles) if not data}
        self._file.put(b"".join(pickles))
        self._offsets.extend(accumulate(map(len, pickles), initial=self._offsets.pop()))
        self._origins += origins

    def __getitem__(self, place: int) -> Item:
        start, end = self._offsets[place], self._offsets[place + 1]
        if start == end:
            return self._in_memory[place]
        item: Item = self._loads(self._file.read(start, end - start))
        return with_origin(item, origin) if (origin := self._origins[place]) else item

    def close(self) -> None:
        self._file.close()


def _pickled(values: Sequence[Any]) -> list[bytes]:
    """Empty for one that cannot be: a user's function may put any object in an item."""
    import pickle

    pickles = []
    for value in values:
        try:
            pickles.append(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
        except (pickle.PicklingError, TypeError, AttributeError):
            pickles.append(b"")
    return pickles
