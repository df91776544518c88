"""Reads one page of a JSON API: its items, and where the next page is."""

import re
from collections.abc import Iterator
from typing import Any

from pipeloom.engine import ABSENT, Context, Document, PipeloomError, as_text, find, shorten
from pipeloom.nodes.machinery.paging.following import ItemPage, counted_on, linked_next, with_parameter
from pipeloom.nodes.machinery.text.decoding import naming
from pipeloom.nodes.machinery.text.emptiness import may_be_empty
from pipeloom.nodes.machinery.text.json_paths import JsonPath
from pipeloom.nodes.machinery.text.json_reading import as_items, read_json, unwrapped

USUAL_PARAMETERS = {"page_number": "page", "offset": "offset", "cursor": "cursor"}
USUAL_LINKS = ("next", "next_page", "next_url", "links.next", "_links.next.href", "paging.next", "info.next")


class JsonPages:
    """`read` is called for each page in turn. The arguments are the settings of `fetch_json`."""

    def __init__(self, ctx: Context, path: str, next: str, paging: str, parameter: str) -> None:
        self._ctx = ctx
        self._path = JsonPath(path) if path.strip() else None
        self._next = JsonPath(next, "next") if next.strip() else None
        self._paging = paging
        self._parameter = parameter or USUAL_PARAMETERS.get(paging, "")
        self._is_first = True

    def read(self, address: str, document: Document) -> ItemPage:
        with naming(address):
            may_lack = may_be_empty(address, document.content_type, document.status)
            data = read_json([document.body], self._tell, document.content_type, may_lack)
            data = list(data) if isinstance(data, Iterator) else data
            if self._path is None:
                found = unwrapped(data, self._tell)
            else:
                found = self._path.require(data) if data or (self._is_first and data != []) else []
            items = list(as_items(found))
            following = self._following(address, document, data, len(items))
        self._is_first = False
        return ItemPage(items, following, guessed=self._paging in ("page_number", "offset"))

    def _tell(self, message: str) -> None:
        if self._is_first:
            self._ctx.note(message)

    def _following(self, address: str, document: Document, data: Any, count: int) -> str | None:
        if self._paging == "link_header":
            return linked_next(document)
        mark = self._mark(self._next, data) if self._next else None
        if self._paging in ("page_number", "offset"):
            if not count or (self._next and not mark):
                return None
            first, step = (1, 1) if self._paging == "page_number" else (0, count)
            return counted_on(address, self._parameter, first, step)
        if not self._next and linked_next(document):
            self._tell("the server has more pages; set `paging` to link_header to read them")
        elif not self._next and (path := _likely_next(data)):
            self._tell(f'this is the first of several pages; set `next` to "{path}" to read them all')
        if not mark:
            return None
        if isinstance(mark, dict | list | bool):
            raise PipeloomError(f"`next` leads to {shorten(mark)}, which is no address or cursor", "next")
        if self._paging == "cursor":
            return with_parameter(address, self._parameter, as_text(mark))
        if not isinstance(mark, str):
            raise PipeloomError(f"`next` leads to the number {mark}, not an address. Set `paging` to cursor", "next")
        return mark

    def _mark(self, path: JsonPath, data: Any) -> Any:
        mark = path.find(data)
        if mark is ABSENT and self._is_first and "Did you mean" in (hint := path.hint(data)):
            self._ctx.warn(f'read one page only, as it has nothing at "{path.text}".{hint}', "next")
        return None if mark is ABSENT else mark


def _likely_next(data: Any) -> str | None:
    links = {path: find(data, path) for path in USUAL_LINKS} if isinstance(data, dict) else {}
    return next((path for path, link in links.items() if isinstance(link, str) and re.search("[/?.]", link)), None)
