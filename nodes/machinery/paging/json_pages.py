"""Reads one page of a JSON API: its items, and where the next page is."""

import re
from collections.abc import Iterator
from typing import Any

from pipeloom.engine import ABSENT, Context, Document, Item, PipeloomError, as_text, find, is_url, shorten
from pipeloom.nodes.machinery.paging.following import ItemPage, counted_on, linked_next, numbered, with_parameter
from pipeloom.nodes.machinery.text.emptiness import may_be_empty
from pipeloom.nodes.machinery.text.json_paths import JsonPath
from pipeloom.nodes.machinery.text.json_reading import as_items, envelope_key, read_json, unwrapped
from pipeloom.nodes.machinery.text.telling import naming
from pipeloom.nodes.machinery.text.unpacking import unpacked

USUAL_PARAMETERS = {"page_number": "page", "offset": "offset", "cursor": "cursor"}
USUAL_LINKS = (
    *("next", "next_page", "next_url", "next_page_url", "nextLink", "@odata.nextLink"),
    *("links.next", "links.next.href", "_links.next.href", "paging.next", "info.next"),
)
USUAL_PAGE_NUMBERS = ("page", "number", "page.number", "pageNumber", "currentPage", "current_page", "meta.page")
ERROR_KEYS = ("error", "errors", "error_message", "errormessage")
STATUS_KEYS = ("ok", "success", "status")
ABOUT_ERRORS = re.compile(r"error.*|ok|success|status.*|code|message|msg|details?|reason|type|timestamp|request.?id")


class JsonPages:
    """`read` is called for each page in turn. The arguments are the settings of `fetch_json`."""

    def __init__(self, ctx: Context, path: str, next: str, paging: str, parameter: str, megabytes: float) -> None:
        self._ctx = ctx
        self._megabytes = megabytes
        self._path = JsonPath(path) if path.strip() else None
        self._next = JsonPath(next, "next") if next.strip() else None
        self._paging = paging
        self._parameter = parameter or USUAL_PARAMETERS.get(paging, "")
        self._is_first = True
        self._had_list = False
        self._envelope: str | None = None

    def read(self, address: str, document: Document) -> ItemPage:
        with naming(address):
            may_lack = may_be_empty(address, document.content_type, document.status)
            data = read_json(unpacked([document.body], self._megabytes), self._tell, document.content_type, may_lack)
            data = list(data) if isinstance(data, Iterator) else data
            if is_url(address) and isinstance(data, dict):
                self._heed_error(data)
            found = self._found(data)
            items = list(as_items(found))
            listed = (self._path and self._path.list_searched(data)) or items
            page = ItemPage(items, listed=listed, by_cursor=self._paging == "cursor")
            if self._paging in ("page_number", "offset"):
                if listed is items:
                    self._require_list(found)
                page = self._counted(page._replace(guessed=True), address, data)
            else:
                page = page._replace(next=self._following(address, document, data))
        self._is_first = False
        return page

    def _found(self, data: Any) -> Any:
        if self._path is not None:
            return self._path.require(data) if data or (self._is_first and data != []) else []
        found = unwrapped(data, self._tell)
        if self._is_first:
            self._had_list = isinstance(found, list)
            self._envelope = envelope_key(data) if isinstance(data, dict) else None
        elif self._had_list and isinstance(found, dict):
            if self._envelope not in found:
                raise PipeloomError(f"this is {shorten(data)}, where the first page had a list")
            return found[self._envelope]
        return found

    def _heed_error(self, reply: Item) -> None:
        """Many APIs send their errors with the status 200. A flow that wants those as items says so by its `path`."""
        fields = {key.lower(): value for key, value in reply.items()}
        said = next((fields[key] for key in ERROR_KEYS if fields.get(key) and type(fields[key]) is not int), None)
        if not said and not any(
            fields.get(key) is False or fields.get(key) in ("error", "fail") for key in STATUS_KEYS
        ):
            return
        if self._path is None:
            has_data = any(value for key, value in fields.items() if not ABOUT_ERRORS.fullmatch(key))
            has_data = has_data and bool(unwrapped(reply, lambda _: None))
        elif self._path.text == "@" or ABOUT_ERRORS.fullmatch(re.split(r"\W", self._path.text.lower())[0]):
            return
        else:
            has_data = (found := self._path.find(reply)) is not ABSENT and bool(found)
        if not has_data:
            cause = shorten(said or fields.get("message") or reply)
            raise PipeloomError(f"the server answered with an error: {cause}. If that is the data, set `path` to @")
        if said:
            self._ctx.warn(f"items may be missing, as the reply also tells of an error: {shorten(said)}")

    def _tell(self, message: str) -> None:
        if self._is_first:
            self._ctx.note(message)

    def _require_list(self, found: Any) -> None:
        """An object around the list would count as one item, and so would never be an empty page."""
        if self._is_first and isinstance(found, dict) and not (self._path and self._path.text == "@"):
            for key, value in found.items():
                if isinstance(value, list):
                    path = f"{self._path.text}.{key}" if self._path else key
                    advice = f'Set `path` to "{path}" if that is it, or to "@" if each page is one item'
                    raise PipeloomError(f"counting pages needs their list. {advice}", "path")

    def _counted(self, page: ItemPage, address: str, data: Any) -> ItemPage:
        if (self._next and not self._mark(self._next, data)) or not page.listed:
            return page
        if self._paging == "offset":
            return page._replace(next=counted_on(address, self._parameter, 0, len(page.listed)))
        return numbered(page, address, self._parameter, _own_number(data))

    def _following(self, address: str, document: Document, data: Any) -> str | None:
        if self._paging == "link_header":
            return linked_next(document)
        mark = self._mark(self._next, data) if self._next else None
        if not self._next and linked_next(document):
            self._tell("the server has more pages; set `paging` to link_header to read them")
        elif not self._next and (path := _likely_next(data)):
            self._tell(f'this is the first of several pages; set `next` to "{path}" to read them all')
        if not mark:
            return None
        if isinstance(mark, dict | list | bool):
            raise PipeloomError(f"`next` leads to {shorten(mark)}, which is no address or cursor", "next")
        if self._paging == "cursor" and not is_url(as_text(mark)):
            return with_parameter(address, self._parameter, as_text(mark))
        if not isinstance(mark, str):
            raise PipeloomError(f"`next` leads to the number {mark}, not an address. Set `paging` to cursor", "next")
        return mark

    def _mark(self, path: JsonPath, data: Any) -> Any:
        mark = path.find(data)
        if mark is ABSENT and self._is_first:
            hint = f' Did you mean "{likely}"?' if (likely := _likely_next(data)) else path.hint(data)
            if "Did you mean" in hint:
                self._ctx.warn(f'read one page only, as it has nothing at "{path.text}".{hint}', "next")
        return None if mark is ABSENT else mark


def _own_number(data: Any) -> int | None:
    """1, if a first page says so. A 0 proves nothing: it may only stand for the number that was not asked for."""
    numbers = [find(data, path) for path in USUAL_PAGE_NUMBERS] if isinstance(data, dict) else []
    return 1 if 1 in numbers and 0 not in numbers else None


def _likely_next(data: Any) -> str | None:
    links = {path: find(data, path) for path in USUAL_LINKS} if isinstance(data, dict) else {}
    return next((path for path, link in links.items() if isinstance(link, str) and re.search("[/?.]", link)), None)
