"""A file that is written aside and takes its place only on success."""

import os
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.services.parts import new_part_name, remove_abandoned_parts
from pipeloom.engine.services.stamps import stamp_of

# Opened anew by name, a redirected one would get an offset of its own, and later output would overwrite ours.
STANDARD_STREAMS = {
    "/dev/stdout": "__stdout__",
    "/dev/fd/1": "__stdout__",
    "/dev/stderr": "__stderr__",
    "/dev/fd/2": "__stderr__",
}


class Staged:
    """Holds no open file between two writes, so a run may stage thousands."""

    def __init__(self, path: str, append: bool = False) -> None:
        self.label = path
        self.finished = False
        self.heading: Callable[[BinaryIO], int] | None = None
        """Gives how many bytes at the file's start, such as a CSV header, are there once however many runs append."""
        self._append = append
        self._lock = threading.RLock()
        with self._explained():
            self._target = Path(os.path.realpath(path))
            self._stamp, self._old = stamp_of(path), _status(path)
            if path.endswith(("/", os.sep)) or os.path.isdir(path):
                raise PipeloomError(f"Cannot write {path}: it is a folder. Add a file name.")
            if self._old and not os.access(path, os.W_OK):
                raise PipeloomError(f"Cannot write {path}: the file is read-only")
            # A rename would put a plain file in the place of a device or a pipe.
            self._is_stream = bool(self._old and (path in STANDARD_STREAMS or not os.path.isfile(path)))
            self._aside = self._make_aside()
            self._inherited = 0
        if append and self._old and not self._is_stream:
            try:
                with self.writing() as stream:
                    _copy(self._target, stream)
                    self._inherited = stream.tell()
            except BaseException:
                self.abort()
                raise

    @contextmanager
    def writing(self) -> Iterator[BinaryIO]:
        """A stream at the end of what is there. A block that fails leaves nothing of its own behind."""
        with self._lock, self._explained():
            if self.finished:
                raise PipeloomError(f"Cannot write {self.label}: the file is already finished")
            start = self._aside.stat().st_size
            try:
                with open(self._aside, "r+b") as stream:
                    stream.seek(start)
                    yield stream
                    stream.flush()
                    os.fsync(stream.fileno())
            except BaseException:
                with suppress(OSError):
                    os.truncate(self._aside, start)
                raise

    def commit(self) -> None:
        with self._lock, self._explained(), self._turn():
            if self.finished:
                return
            try:
                if self._is_stream or (self._append and stamp_of(self.label) != self._stamp):
                    # If another run has appended meanwhile, a rename would lose its part.
                    start = 0 if self._is_stream else self._start_of_own_part()
                    standard = STANDARD_STREAMS.get(self.label)
                    target = getattr(sys, standard).fileno() if standard else self.label
                    with open(target, "ab", closefd=not standard) as stream:
                        _copy(self._aside, stream, start)
                else:
                    self._replace()
            finally:
                self.abort()

    def abort(self) -> None:
        with self._lock:
            self.finished = True
            _remove(self._aside)

    def _start_of_own_part(self) -> int:
        """In a file that another run has added to, or begun. What comes before has to be the same in both."""
        start = self._inherited
        if self.heading and not start and (status := _status(self.label)) and status.st_size:
            with open(self._aside, "rb") as stream:
                if (start := self.heading(stream)) >= stream.seek(0, os.SEEK_END):
                    return start
        if start and not _start_alike(self._aside, self._target, start):
            raise PipeloomError(f"Cannot append to {self.label}: it was changed during this run")
        return start

    def _make_aside(self) -> Path:
        if self._is_stream:
            from tempfile import gettempdir

            folder = Path(gettempdir())
        else:
            # Missing folders are made at the commit, so that a failed run leaves none.
            folder = next(parent for parent in self._target.parents if parent.exists())
        remove_abandoned_parts(folder)
        aside = folder / new_part_name()
        aside.touch(0o600 if self._old else 0o666, exist_ok=False)
        return aside

    def _replace(self) -> None:
        if self._old:
            if sys.platform != "win32":
                with suppress(OSError):  # only root may give a file away
                    os.chown(self._aside, self._old.st_uid if os.geteuid() == 0 else -1, self._old.st_gid)
            with suppress(PermissionError):  # some shares and memory cards have no permissions to set
                self._aside.chmod(stat.S_IMODE(self._old.st_mode))
        self._target.parent.mkdir(parents=True, exist_ok=True)
        self._aside.replace(self._target)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Runs that append to one file commit one by one, or both might find it unchanged and replace it."""
        with ExitStack() as stack:
            if self._append and not (self._is_stream or self.finished):
                from filelock import FileLock

                with suppress(OSError):  # not every share can lock
                    self._target.parent.mkdir(parents=True, exist_ok=True)
                    lock = self._target.with_name(".pipeloom.lock")
                    stack.enter_context(FileLock(lock, mode=0o666, poll_interval=0.005))
                    if sys.platform != "win32":  # filelock removes it only there, but its waiters notice if it goes
                        stack.callback(_remove, lock)
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise PipeloomError(f"Cannot write {self.label}: {error.strerror or error}") from error


def _status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except FileNotFoundError:
        return None


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _start_alike(one: Path, other: Path, size: int) -> bool:
    with open(one, "rb") as first, open(other, "rb") as second:
        steps = (min(1 << 20, size - start) for start in range(0, size, 1 << 20))
        return all(first.read(step) == second.read(step) for step in steps)


def _copy(path: Path, stream: BinaryIO, start: int = 0) -> None:
    from shutil import copyfileobj

    with open(path, "rb") as source:
        source.seek(start)
        copyfileobj(source, stream)
