"""Reading a source, be it a URL, a path or standard input, with a last good copy to fall back on."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from io import BytesIO
from typing import BinaryIO, TypeVar

from pipeloom.engine.addresses import is_url, shown
from pipeloom.engine.errors import PipeloomError, TrustNeeded, Unreachable
from pipeloom.engine.services.document import Document
from pipeloom.engine.services.files import Files
from pipeloom.engine.services.http.cache import Copy, identity
from pipeloom.engine.services.http.client import HttpClient
from pipeloom.engine.services.http.request import PLAIN_GET, Request
from pipeloom.engine.services.store import Store
from pipeloom.engine.services.turning_away import is_reader_turned_away

T = TypeVar("T")
CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class Reply(BytesIO):
    """A URL opened as a stream. `address` is where its redirects ended, which its links are relative to."""

    def __init__(self, document: Document) -> None:
        super().__init__(document.body)
        self.address = document.address
        self.content_type = document.content_type
        self.status = document.status


class Sources:
    def __init__(self, http: HttpClient, files: Files, store: Store, prefer_cache: bool = False) -> None:
        self._http = http
        self._files = files
        self._cache = store.replies
        self._prefer_cache = prefer_cache

    def load(
        self,
        address: str,
        parse: Callable[[Document], T],
        request: Request = PLAIN_GET,
        on_stale: Callable[[str], None] | None = None,
        reuse: bool = False,
    ) -> T:
        """What `parse` makes of the source. It rejects a document by raising PipeloomError.

        With `on_stale`, a URL that fails gives its last good copy, and `on_stale` is told why. With `reuse`, a stored
        copy is taken without asking the server.
        """
        if not is_url(address.lstrip()):
            with self._files.open(address) as stream:
                return parse(Document(str(address), stream.read()))
        key = identity(address, request)
        copy = self._copy(key)
        if copy and (reuse or self._prefer_cache):
            with suppress(PipeloomError):  # it was good enough for another reader, but is not for this one
                result = parse(copy.document)
                if copy.document.derived != copy.derived:
                    self._cache.put(key, copy.document, copy.time)
                return result
        try:
            document = self._fetch(address, request, copy)
            result = parse(document)
        except PipeloomError as error:
            if not (copy and on_stale) or isinstance(error, TrustNeeded):
                raise
            try:
                result = parse(copy.document)
            except PipeloomError:
                raise error from None
            on_stale(f"{str(error).rstrip('.')}; using the copy from {_ago(time.time() - copy.time)}")
            return result
        self._keep(key, document, copy)
        return result

    @contextmanager
    def open(self, address: str, request: Request = PLAIN_GET) -> Iterator[BinaryIO]:
        """A stream. A reply is stored unless the block that reads it fails."""
        if not is_url(address.lstrip()):
            with self._files.open(address) as stream:
                yield stream
            return
        key = identity(address, request)
        copy = self._copy(key)
        if copy and self._prefer_cache:
            yield Reply(copy.document)
            return
        document = self._fetch(address, request, copy)
        try:
            yield Reply(document)
        except GeneratorExit:  # the flow had enough items
            self._keep(key, document, copy)
            raise
        self._keep(key, document, copy)

    def _copy(self, key: bytes) -> Copy | None:
        copy = self._cache.get(key)
        try:
            for host in copy.document.private_hosts if copy else ():
                self._http.permit.check_private(host)
        except PipeloomError:
            return None
        return copy

    def _fetch(self, url: str, request: Request, copy: Copy | None) -> Document:
        if copy and request.method.upper() == "GET":
            old = copy.document
            conditions = {ask: old.headers[name] for name, ask in CONDITIONS.items() if _usable(old.headers.get(name))}
            document = _require_content(url, self._http.send(url, request, conditions))
            if document.status != 304:
                if (document.address, document.content_type, document.body) == (
                    old.address,
                    old.content_type,
                    old.body,
                ):
                    document.derived.update(old.derived)
                return document
            # If the redirects now end elsewhere, "not modified" speaks of another document.
            if document.address == old.address:
                # A page that was the last may be unchanged, and have gained a next one.
                if (link := document.headers.get("link")) and link != old.headers.get("link"):
                    return replace(old, headers={**old.headers, "link": link})
                return old
        return _require_content(url, self._http.send(url, request))

    def _keep(self, key: bytes, document: Document, copy: Copy | None) -> None:
        if copy and document is copy.document and document.derived == copy.derived:
            self._cache.confirm(key)
        else:
            self._cache.put(key, document)


def _require_content(url: str, document: Document) -> Document:
    """Some replies have a good status, and yet only stand in for what was asked."""
    if document.status == 202:
        raise Unreachable(f"{shown(url)}: the server answered 202, so the content is not ready. Try later", status=202)
    page = document.address.partition("?")[0]  # some sites give what was asked at ...?error=cookies_not_supported
    if document.address != url and "html" in document.content_type and is_reader_turned_away(url, page, document.body):
        raise Unreachable(f"{shown(url)}: it redirects to a login or error page, {shown(page)}", status=403)
    return document


def _usable(validator: str | None) -> bool:
    return bool(validator and validator.isprintable())


def _ago(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if (count := int(seconds // length)) > 0:
            return f"{count} {unit}{'s' if count > 1 else ''} ago"
    return "less than a minute ago"
