"""The last good reply to each request, on disk.

Each is a file of its own, so that threads never wait for each other. A cache that is damaged or cannot be written
only costs a fetch.
"""

import json
import os
import threading
import zlib
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, reduce
from pathlib import Path

from msgspec import Struct

from pipeloom.engine.limits import MEGABYTE, Limit
from pipeloom.engine.services.document import Document
from pipeloom.engine.services.http.request import Request
from pipeloom.engine.state.home import cache_folder

CACHE_MEGABYTES = Limit("CACHE_MEGABYTES", 500)
SALT_SIZE = 16


class Copy(Struct, frozen=True):
    document: Document
    time: float
    """When the server last gave or confirmed it."""
    derived: Mapping[str, bytes]
    """What the document's `derived` held when it was stored."""


def identity(url: str, request: Request) -> bytes:
    """A digest of all that a reply may depend on, credentials included."""
    from hashlib import sha256

    options = request.options
    asked = [url, request.method.upper(), request.accept, request.content_type]
    asker = [options.user, options.password, options.proxy, sorted(options.headers.items())]
    return sha256(json.dumps([asked, asker]).encode() + (request.body or b"")).digest()


class ReplyCache:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._unswept = 0

    def get(self, key: bytes) -> Copy | None:
        try:
            with open(self._path(key), "rb") as file:
                salt, size = file.read(SALT_SIZE), int.from_bytes(file.read(3))
                address, headers, status, private, sizes, checksum = json.loads(_masked(file.read(size), key + salt))
                derived = {name: file.read(length) for name, length in sizes}
                body, time = file.read(), os.fstat(file.fileno()).st_mtime
        except (OSError, ValueError, TypeError):
            return None
        document = Document(
            address, body, headers.get("content-type", ""), headers, status, frozenset(private), derived
        )
        return Copy(document, time, dict(derived)) if _checksum(document) == checksum else None

    def put(self, key: bytes, document: Document, time: float | None = None) -> None:
        """`time` is when the server last gave or confirmed it, if not just now."""
        headers = {name: value for name, value in document.headers.items() if name != "set-cookie"}
        sizes = [(name, len(part)) for name, part in document.derived.items()]
        about = [document.address, headers, document.status, sorted(document.private_hosts), sizes, _checksum(document)]
        salt = os.urandom(SALT_SIZE)
        head = _masked(json.dumps(about).encode(), key + salt)
        parts = (head, *document.derived.values(), document.body)
        # No fsync: the checksum finds what a power cut leaves. What a full disk leaves is swept like any old file.
        with suppress(OSError, OverflowError):
            aside = os.path.join(self._folder, f"{salt.hex()}.part")
            with open(aside, "wb") as file:
                file.write(b"".join((salt, len(head).to_bytes(3), *parts)))
            if time:
                os.utime(aside, (time, time))
            os.replace(aside, self._path(key))
        with self._lock:
            self._unswept += sum(map(len, parts))
            if self._unswept > self._limit / 8:
                self._sweep()

    def confirm(self, key: bytes) -> None:
        """The server says that the copy is still current."""
        with suppress(OSError):
            os.utime(self._path(key))

    def close(self) -> None:
        with self._lock:
            if self._unswept:
                self._sweep()

    @cached_property
    def _folder(self) -> Path:
        folder = cache_folder() / "replies"
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    @cached_property
    def _limit(self) -> float:
        self._limit = CACHE_MEGABYTES.default * MEGABYTE  # so that a wrong value is told once, not again at closing
        return CACHE_MEGABYTES.value * MEGABYTE

    def _path(self, key: bytes) -> str:
        from hashlib import sha256

        return os.path.join(self._folder, sha256(key).hexdigest())

    def _sweep(self) -> None:
        """Remove the oldest copies until the rest fit."""
        self._unswept = 0
        files = []
        with suppress(OSError):
            for entry in list(os.scandir(self._folder)):
                with suppress(OSError):  # another process may be sweeping too
                    files.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
        room = self._limit
        for _, size, path in sorted(files, reverse=True):
            room -= size
            if room < 0:
                with suppress(OSError):
                    os.unlink(path)


def _checksum(document: Document) -> int:
    return reduce(lambda so_far, part: zlib.crc32(part, so_far), document.derived.values(), zlib.crc32(document.body))


def _masked(data: bytes, key: bytes) -> bytes:
    """Hides, and reveals again. The final URL and headers often repeat a token; only who has it can read them."""
    from hashlib import shake_256

    return (int.from_bytes(data) ^ int.from_bytes(shake_256(key).digest(len(data)))).to_bytes(len(data))
