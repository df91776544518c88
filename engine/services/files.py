"""The file service: which local files a run may read, and the files that it is writing."""

import os
import re
import sys
import threading
from typing import BinaryIO

from pipeloom.engine.addresses import Named, shown
from pipeloom.engine.errors import PipeloomError, Unreachable
from pipeloom.engine.services.staging import Staged
from pipeloom.engine.trust.permit import Permit


class Files:
    def __init__(self, permit: Permit) -> None:
        self._permit = permit
        self._lock = threading.Lock()
        self._input_taken = False
        self._staged: dict[str, Staged] = {}

    def open(self, address: str) -> BinaryIO:
        """A stream of a file, or of standard input for "-". The caller closes it."""
        if not address.strip():
            raise Unreachable("the address is empty")
        if re.match(r"(?!file:)\w{2,}://", address, re.IGNORECASE):
            raise Unreachable(f"{shown(address)}: only http:// and https:// addresses and local files can be read")
        if not isinstance(address, Named):
            raise Unreachable(f'"{shown(address)}" is not a web address, and text from data is never opened as a path')
        if "\0" in address:
            raise Unreachable(f"{shown(address)}: a path cannot hold a null character")
        self._permit.check_read(address)
        try:
            return self._take_input() if address == "-" else open(address, "rb")
        except FileNotFoundError:
            raise Unreachable(f"{address}: there is no such file.{_web_hint(address)}") from None
        except OSError as error:
            raise Unreachable(f"{address}: {error.strerror or error}") from error

    def create(self, path: str, append: bool = False) -> Staged:
        if "\0" in path:
            raise PipeloomError(f"Cannot write {shown(path)}: a path cannot hold a null character")
        target = os.path.normcase(os.path.realpath(path))
        with self._lock:
            staged = self._staged.get(target)
            if staged is None or staged.finished:
                staged = self._staged[target] = Staged(path, append)
            elif not append:
                raise PipeloomError(f"{path} is written twice in this run. Give each its own path, or append.")
            return staged

    def _take_input(self) -> BinaryIO:
        with self._lock:
            taken, self._input_taken = self._input_taken, True
        if taken:
            raise PipeloomError("Standard input can be read only once. Read it in one node and wire that to the rest.")
        if sys.stdin is None:
            raise Unreachable("There is no standard input to read")
        # A stream of its own, so that closing it, or a worker stuck in it at exit, leaves sys.stdin alone.
        return open(sys.stdin.fileno(), "rb", closefd=False)


def save(path: str | os.PathLike[str], data: bytes) -> None:
    """Write a whole file, or leave the old one as it was."""
    staged = Staged(os.fspath(path))
    try:
        with staged.writing() as stream:
            stream.write(data)
        staged.commit()
    finally:
        staged.abort()


def _web_hint(path: str) -> str:
    """For "example.com/feed", which by now has the flow's folder in front of it."""
    folder = path
    while folder and not os.path.exists(folder) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    typed = path[len(folder) :].replace(os.sep, "/").lstrip("/")
    site = r"([\w-]+\.)+[a-z]{2,}(:\d+)?/.*|www\..+|([\w-]+\.)+(com|org|net|edu|gov|io)"
    if re.match(r"(localhost|\d+(\.\d+){3})(:\d+|/)", typed):
        return f" For a web address, write http://{typed}"
    return f" For a web address, write https://{typed}" if re.fullmatch(site, typed, re.IGNORECASE) else ""
