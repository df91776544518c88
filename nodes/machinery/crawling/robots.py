"""Reads a site's robots.txt, once a run."""

from threading import Lock

from protego import Protego

from pipeloom.engine import Context, Document, PipeloomError, Request, Unreachable


class Robots:
    """Each site has a lock of its own, so that a slow one holds up no other."""

    def __init__(self, ctx: Context, address: str, request: Request) -> None:
        self._ctx, self._address, self._request = ctx, address, request
        self._lock = Lock()
        self._found: Protego | PipeloomError | None = None

    def rules(self) -> Protego:
        with self._lock:
            self._found = self._found or self._load()
        if isinstance(self._found, PipeloomError):
            raise self._found
        return self._found

    def _load(self) -> Protego | PipeloomError:
        try:
            return Protego.parse(self._ctx.load(self._address, Document.text, self._request))
        except Unreachable as error:
            # RFC 9309: a site with no such file allows everything, and one that cannot say allows nothing.
            if error.status and error.status < 500 and error.status != 429:
                return Protego.parse("")
            return Unreachable(f"{error}, so the site is not crawled")
