"""The queue: the store holds each job until it is finished, and huey hands out the jobs' ids in order."""

import threading
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from msgspec import ValidationError, convert

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.queueing.job import Job
from pipeloom.engine.state.database import PATIENCE, explained
from pipeloom.engine.state.encoding import decode, encode
from pipeloom.engine.state.home import state_folder
from pipeloom.engine.state.locks import holding, is_held
from pipeloom.engine.state.redis_tables import RedisTables
from pipeloom.engine.state.tables import Tables, one

JOBS, LANES, WORKERS = "jobs", "lanes", "workers"


class UnreadableJob(PipeloomError):
    """Something other than a job is stored in its place."""


class Queue:
    """There is a lane for each set of labels. An id that is handed out twice does no harm: a job is locked while it
    runs, and gone afterwards."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._lanes: dict[bytes, Any] = {}
        self._lock = threading.Lock()
        self._worker = ""
        """Job locks go by the worker's own token, so that they are free by the time it is found dead."""

    def put(self, job: Job) -> None:
        self.update(job)
        self.announce(job)

    def update(self, job: Job) -> None:
        self._tables.put(JOBS, {job.id.encode(): encode(vars(job))})

    def remove(self, id: str) -> None:
        self._tables.put(JOBS, {}, remove=[id.encode()])

    def job(self, id: str) -> Job | None:
        value = one(self._tables, JOBS, id.encode())
        try:
            return convert(decode(value), Job) if value else None
        except (ValueError, TypeError, KeyError, ArithmeticError, ValidationError):
            raise UnreadableJob(f"The job {id} cannot be read. Is Pipeloom's version the same everywhere?") from None

    def ids(self) -> list[str]:
        """Of the jobs that wait or run, the oldest first."""
        return [key.decode() for key in self._tables.keys(JOBS)]

    def is_running(self, id: str) -> bool:
        return is_held(self._tables, f"job {id}")

    def running(self, id: str) -> AbstractContextManager[bool]:
        """Gives whether the job was free."""
        return holding(self._tables, f"job {id}", presence=self._worker)

    def take(self, labels: Collection[str]) -> Iterator[str]:
        """The next id that is due from each lane whose labels are all among these."""
        for name in self._tables.keys(LANES):
            if set(name.decode().split()) <= set(labels):
                with self._lane(name) as lane:
                    for id in lane.read_schedule(datetime.now(UTC)):
                        lane.enqueue(id)
                    id = lane.dequeue()
                if id:
                    yield bytes(id).decode(errors="replace")

    @contextmanager
    def attending(self) -> Iterator[None]:
        """A worker's time at the queue. If it dies or fails in the block, it may have taken an id with it."""
        with self._tables.presence() as token:
            self._worker = token
            self._tables.put(WORKERS, {token.encode(): b""})
            yield
            self._tables.put(WORKERS, {}, remove=[token.encode()])

    def rescue(self, always: bool = False) -> None:
        """If a worker has died, hand out again every job that is neither in a lane nor running."""
        dead = [token for token in self._tables.keys(WORKERS) if not self._tables.is_present(token.decode())]
        if not (dead or always):
            return
        lost = set(self.ids())
        for name in self._tables.keys(LANES):
            with self._lane(name) as lane:
                lost -= {bytes(id).decode(errors="replace") for id in (*lane.scheduled_items(), *lane.enqueued_items())}
        for id in sorted(lost):
            try:
                job = self.job(id)
            except UnreadableJob:  # the worker that takes it says so
                job = Job("", {}, "", id=id)
            if job and not self.is_running(id):
                self.announce(job)
        self._tables.put(WORKERS, {}, remove=dead)

    def outlasts_a_crash(self) -> bool:
        """False for a Redis that says that it writes no log of its changes."""
        if not isinstance(self._tables, RedisTables):
            return True
        with suppress(PipeloomError), self._tables.connected() as client:  # a hosted one may refuse the question
            return bool(client.info("persistence").get("aof_enabled", True))
        return True

    def close(self) -> None:
        with self._lock:
            for lane in self._lanes.values():
                lane.close()
            self._lanes.clear()

    def announce(self, job: Job) -> None:
        name = " ".join(job.labels).encode()
        if name not in self._lanes:
            self._tables.put(LANES, {name: b""})
        with self._lane(name) as lane:
            if job.due > datetime.now(UTC):
                lane.add_to_schedule(job.id.encode(), job.due)
            else:
                lane.enqueue(job.id.encode())

    @contextmanager
    def _lane(self, name: bytes) -> Iterator[Any]:
        from huey.storage import RedisStorage, SqliteStorage

        title = f"pipeloom {name.decode()}".strip()
        if isinstance(self._tables, RedisTables):
            with self._lock, self._tables.connected():
                if name not in self._lanes:
                    lane = RedisStorage(title, blocking=False, connection_pool=self._tables.pool, clean_name=False)
                    lane.convert_ts = datetime.timestamp  # huey's own reads a time in each machine's zone
                    self._lanes[name] = lane
                yield self._lanes[name]
        else:
            with self._lock, explained():
                if name not in self._lanes:
                    file = str(state_folder() / "queue.sqlite3")
                    self._lanes[name] = SqliteStorage(title, file, timeout=PATIENCE)
                yield self._lanes[name]
