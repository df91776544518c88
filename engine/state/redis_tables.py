"""Tables in Redis, for many machines: each is one hash."""

import re
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.extras import install_advice
from pipeloom.engine.state.tables import new_id, still_to_apply

TABLE, PRESENT, VERSION = "pipeloom:table:", "pipeloom:present:", "pipeloom:version"
LEASE = 30.0
"""Seconds without a heartbeat after which a process counts as dead. `?lease=SECONDS` in the URL sets another."""
TIMEOUT = 30
BATCH = 5000

# Lua, which Redis runs with no other client in between. Add to the end. One that has been released never changes.
MIGRATIONS = [""]
MIGRATE = "if (redis.call('get', KEYS[1]) or 0) + 1 == {0} then {1}\n redis.call('set', KEYS[1], {0}) end"

# A script's arguments cannot be nil, so each of the two values has a flag before it.
SWAP = """
if redis.call('hget', KEYS[1], ARGV[1]) ~= (ARGV[2] == '1' and ARGV[3]) then return 0 end
if ARGV[4] == '1' then redis.call('hset', KEYS[1], ARGV[1], ARGV[5]) else redis.call('hdel', KEYS[1], ARGV[1]) end
return 1
"""


class RedisTables:
    def __init__(self, url: str) -> None:
        try:
            import redis
        except ImportError:
            raise PipeloomError(f"Redis needs a library. {install_advice('redis')}") from None
        try:
            parts = urlsplit(url)
            self._place = parts.netloc.rpartition("@")[2] or parts.path
            self.pool = redis.ConnectionPool.from_url(url, socket_timeout=TIMEOUT, socket_connect_timeout=TIMEOUT)
            self._lease = max(float(self.pool.connection_kwargs.pop("lease", LEASE)), 1)
        except ValueError:  # its text may quote a password
            raise PipeloomError("The queue's URL cannot be read. Write it as redis://:PASSWORD@HOST:6379/0") from None
        self._client = redis.Redis(connection_pool=self.pool)
        self._is_current = False

    @contextmanager
    def connected(self) -> Iterator[Any]:
        from redis import RedisError

        try:
            if not self._is_current:
                version: Any = self._client.get(VERSION) or 0
                for step in still_to_apply(MIGRATIONS, int(version), f"The state in the Redis at {self._place}"):
                    self._client.eval(MIGRATE.format(*step), 1, VERSION)
                self._is_current = True
            yield self._client
        except RedisError as error:
            raise PipeloomError(f"Cannot use the Redis at {self._place}: {error}") from error

    def get(self, table: str, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        with self.connected() as client:
            values = client.hmget(TABLE + table, keys) if keys else ()
        return {key: value for key, value in zip(keys, values, strict=True) if value is not None}

    def put(self, table: str, entries: Mapping[bytes, bytes], remove: Iterable[bytes] = ()) -> None:
        with self.connected() as client, client.pipeline() as together:
            if gone := list(remove):
                together.hdel(TABLE + table, *gone)
            if entries:
                together.hset(TABLE + table, mapping=entries)
            together.execute()

    def add(self, table: str, entries: Mapping[bytes, bytes]) -> dict[bytes, bytes]:
        with self.connected() as client, client.pipeline() as together:
            for key, value in entries.items():
                together.hsetnx(TABLE + table, key, value).hget(TABLE + table, key)
            return dict(zip(entries, together.execute()[1::2], strict=True))

    def swap(self, table: str, key: bytes, old: bytes | None, new: bytes | None) -> bool:
        arguments = (key, int(old is not None), old or b"", int(new is not None), new or b"")
        with self.connected() as client:
            return bool(client.eval(SWAP, 1, TABLE + table, *arguments))

    def keys(self, table: str) -> list[bytes]:
        with self.connected() as client:
            return sorted(client.hkeys(TABLE + table))

    def remove_below(self, table: str, value: bytes) -> None:
        with self.connected() as client, client.pipeline(transaction=False) as together:
            for key, found in client.hscan_iter(TABLE + table, count=BATCH):
                if found < value:  # as a swap, since another machine may be renewing it
                    together.eval(SWAP, 1, TABLE + table, key, 1, found, 0, b"")
            together.execute()

    def sizes(self, prefix: str) -> dict[str, int]:
        pattern = re.sub(r"[\\*?\[\]]", r"\\\g<0>", TABLE + prefix) + "*"
        with self.connected() as client:
            names = sorted(set(client.scan_iter(pattern, BATCH)))
            return {name.decode().removeprefix(TABLE): client.hlen(name) for name in names}

    def drop(self, table: str) -> None:
        with self.connected() as client:
            client.unlink(TABLE + table)

    @contextmanager
    def presence(self) -> Iterator[str]:
        """A key that expires unless a heartbeat renews it."""
        token, ended = new_id(), threading.Event()
        self._is_current = False  # a worker may outlast an upgrade by another machine

        def renew() -> None:
            with self.connected() as client:
                client.set(PRESENT + token, b"", px=int(self._lease * 1000))

        def beat() -> None:
            while not ended.wait(self._lease / 6):
                with suppress(PipeloomError):
                    renew()

        renew()
        heart = threading.Thread(target=beat, name="pipeloom-heartbeat", daemon=True)
        heart.start()
        try:
            yield token
        finally:
            ended.set()
            heart.join()
            with suppress(PipeloomError), self.connected() as client:
                client.delete(PRESENT + token)

    def is_present(self, token: str) -> bool:
        with self.connected() as client:
            return bool(client.exists(PRESENT + token))

    def close(self) -> None:
        self.pool.disconnect()
