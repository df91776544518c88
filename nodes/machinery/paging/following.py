"""Follows a source from page to page, whatever the pages hold."""

import re
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from typing import Any, NamedTuple
from urllib.parse import quote, unquote_plus, urldefrag, urljoin, urlsplit

from pipeloom.engine import (
    Context,
    Document,
    Item,
    PipeloomError,
    Request,
    TrustNeeded,
    Unreachable,
    is_same_site,
    is_url,
)
from pipeloom.nodes.machinery.text.json_reading import as_items
from pipeloom.nodes.machinery.text.json_writing import encode
from pipeloom.nodes.machinery.values.identity import identity

MOST_PAGES = 1000
REL_NEXT = re.compile(r""";\s*rel\s*=\s*(?:["'](?:[^"';]*\s)?)?next(?![\w-])""", re.IGNORECASE)


class ItemPage(NamedTuple):
    items: list[Item]
    next: str | None = None
    """The next page's address, which may be relative."""
    guessed: bool = False
    """Whether that address was counted up to rather than given, so that there may be no such page."""
    listed: Sequence[Any] = ()
    """All that the page lists, where the items may be only a part of it."""
    otherwise: str = ""
    """Where to go on if `next` proves to be this page again: one with no number may be page 0 or page 1."""
    by_cursor: bool = False


def paged(
    ctx: Context,
    source: str,
    read: Callable[[str, Document], ItemPage],
    request: Request,
    max_pages: int | None,
    name_of: Callable[[Item], str] = identity,
) -> Iterator[Item]:
    """The items of each page in turn. A page is fetched only when the items before it have been taken.

    `read` gets the address that was asked for, and the reply. If a page after the first fails, the run is partial.
    `name_of` tells which items are the same one.
    """

    def load(address: str) -> tuple[Document, ItemPage]:
        return ctx.load(address, lambda document: (document, read(address, document)), request.onward(source, address))

    def load_second(address: str, first: ItemPage) -> tuple[Document, ItemPage]:
        try:
            document, page = load(address)
            if _goes_on(first, page, name_of):
                ctx.note("pages seem to count from 0. If they do not, put the first one's number in `source`")
                return document, page
        except Unreachable as error:
            if error.status != 404:
                raise
        return load(first.otherwise)

    seen: set[str | bytes] = set()
    address, page, is_shrinking = source, ItemPage([]), False
    for number in range(1, (max_pages or MOST_PAGES) + 1):
        before = page
        try:
            document, page = load_second(address, before) if before.otherwise else load(address)
        except PipeloomError as error:
            if number == 1 or isinstance(error, TrustNeeded):
                raise
            if not (before.guessed and _is_past_the_end(error, is_shrinking)):
                ctx.partial(f"page {number} and any after it are missing: {error}")
            return
        if address in seen and not _goes_on(before, page, name_of):
            return
        is_shrinking = len(page.listed) < len(before.listed)
        is_by_parameter = page.guessed or page.by_cursor
        marks: set[str | bytes] = {document.address} if document.address != address else set()
        if (listed := page.listed or page.items) and (page.next or number > 1):
            # A server that ignores the parameter sends the same items again, perhaps beside a new time stamp.
            marks.add(sha256(encode(listed) if is_by_parameter else document.body).digest())
        if not seen.isdisjoint(marks):
            if is_by_parameter and number == 2:
                ctx.note("page 2 is page 1 again. If there are more, the site pages by another `parameter`")
            return
        seen |= {address, *marks}
        yield from page.items
        if not page.next:
            return
        try:
            following = with_login(source, urldefrag(urljoin(document.address, page.next.strip())).url)
        except ValueError:
            ctx.partial(f"page {number + 1} and any after it are missing: the link to it is not a valid URL")
            return
        # Where the server keeps the place, one cursor serves for page after page.
        if following in seen and not (page.by_cursor and following == address and listed):
            return
        address = following
        if not is_url(source):
            ctx.require_trust("following a link in a local file")
    if not max_pages:
        ctx.partial(f"stopped after {MOST_PAGES:,} pages, and there are more. Raise `max_pages`", "max_pages")


def _is_past_the_end(error: PipeloomError, after_short_page: bool) -> bool:
    """A 400 or 422 may also mean that the server lets nobody page so far, and then the page before was a full one."""
    return isinstance(error, Unreachable) and error.status in ((400, 404, 416, 422) if after_short_page else (404, 416))


def _goes_on(first: ItemPage, second: ItemPage, name_of: Callable[[Item], str]) -> bool:
    """Whether it is another page. The same one may have gained an item, or a new count of views, meanwhile."""
    before, now = ([name_of(item) for item in as_items(page.listed or page.items)] for page in (first, second))
    return bool(now) and before != now and len(set(before) & set(now)) <= max(len(before), len(now)) / 2


def with_login(source: str, address: str) -> str:
    """Carries a `user:password@` in the source over to the site's own further pages."""
    if not is_same_site(source, address) or "@" not in urlsplit(source).netloc:
        return address
    parts = urlsplit(address)
    login = urlsplit(source).netloc.rpartition("@")[0]
    return parts._replace(netloc=f"{login}@{parts.netloc.rpartition('@')[2]}").geturl()


def without_login(address: str) -> str:
    return re.sub(r"^(\w+://)[^/?#]*@", r"\1", address)


def linked_next(document: Document) -> str | None:
    """The next page according to the Link header."""
    # requests' own parser loses a link whose address has a semicolon.
    links = re.findall(r"<([^<>]*)>([^<]*)", document.headers.get("link", ""))
    return next((address for address, parameters in links if REL_NEXT.search(parameters)), None)


def with_parameter(address: str, name: str, value: object) -> str:
    """The address with one query parameter set, and the others spelt exactly as they were."""
    parts = urlsplit(address)
    others = [pair for pair in parts.query.split("&") if pair and unquote_plus(pair.partition("=")[0]) != name]
    return parts._replace(query="&".join([*others, f"{quote(name)}={quote(str(value), safe='')}"])).geturl()


def parameter_in(address: str, name: str) -> str | None:
    pairs = (pair.partition("=") for pair in urlsplit(address).query.split("&"))
    return next((value for key, _, value in pairs if unquote_plus(key) == name), None)


def numbered(page: ItemPage, address: str, name: str, own_number: int | None) -> ItemPage:
    """The page with the way on by number. `own_number` is what it says of itself, in case its address has none."""
    if own_number is None and not parameter_in(address, name):
        first, second = (with_parameter(address, name, number) for number in (1, 2))
        return page._replace(next=first, otherwise=second, guessed=True)
    return page._replace(next=counted_on(address, name, own_number or 0, 1), guessed=True)


def counted_on(address: str, name: str, first: int, step: int) -> str:
    """The address with a number in its query raised by `step`. Where it has none, it stands for `first`."""
    now = parameter_in(address, name) or str(first)
    if not now.isdecimal():
        raise PipeloomError(f'the address has "{now}" for {name}, which is no number to count on from', "parameter")
    return with_parameter(address, name, int(now) + step)
