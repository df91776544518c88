"""A first-in, first-out queue of items that moves to disk as it grows."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.items import Item, Origin, TrackedItem, with_origin
from pipeloom.engine.limits import MEGABYTE, Limit

SPILL_MEGABYTES = Limit("SPILL_MEGABYTES", 20_000)
BATCH = 1000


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

    def close(self) -> None:
        self._sizes.pop(id(self), None)
        with suppress(OSError):  # on a full disk, it tries the failed write again
            self._file.close()


class Spool:
    """Holds about two batches in memory, however many items wait. Iterating takes the items out."""

    def __init__(self) -> None:
        self._oldest: deque[Item] = deque()
        self._newest: list[Item] = []
        # A batch between the two is its place on disk with its origins, or the items themselves if they cannot be
        # pickled. Origins stay in memory because thousands of them share one source document.
        self._batches: deque[tuple[int, dict[int, Origin]] | list[Item]] = deque()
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
        import pickle

        origins = {index: item.origin for index, item in enumerate(batch) if type(item) is TrackedItem}
        try:
            data = pickle.dumps(list(map(dict, batch)) if origins else batch, pickle.HIGHEST_PROTOCOL)
        except (pickle.PicklingError, TypeError, AttributeError):  # a user's function may put any object in an item
            return batch
        self._file = self._file or SpillFile()
        return self._file.put(data), origins

    def _restore(self, offset: int, origins: dict[int, Origin]) -> list[Item]:
        assert self._file
        batch: list[Any] = self._file.get(offset)
        if not self._batches:  # or an endless stream whose reader keeps up would still reach the limit
            self._file.close()
            self._file = None
        for index, origin in origins.items():
            batch[index] = with_origin(batch[index], origin)
        return batch
