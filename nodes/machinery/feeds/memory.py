"""What an item remembers of its feed, so that a writer can pass on all that the flow left alone."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from pipeloom.engine import Item, is_url, origin_of
from pipeloom.nodes.machinery.text.markup import absolute, is_script_link
from pipeloom.nodes.machinery.values.identity import plain_link

# "rss" and "atom" are the very dialects that are written. "xml" is any other, such as RSS 1.0 or Atom 0.3.
Dialect = Literal["rss", "atom", "xml", "json", "broken"]


@dataclass(frozen=True)
class Source:
    """One feed as it was read. Its items share it, and a writer parses it again: a tree is many times larger."""

    dialect: Dialect
    body: bytes = field(repr=False)
    """Well-formed UTF-8; empty for a broken feed."""
    address: str = field(repr=False)
    namespaces: tuple[tuple[str, str], ...] = ()
    is_earlier: bool = field(default=False, compare=False)
    """Whether an earlier run read it, and kept some of its items."""
    stored_mark: str = ""

    @cached_property
    def mark(self) -> str:
        """Tells the feed from others, even once it is stored with no secret in its address."""
        from hashlib import sha256

        return self.stored_mark or sha256(self.address.encode(errors="replace")).hexdigest()


class Entry(NamedTuple):
    """The `source` of a feed item's origin."""

    source: Source
    place: int
    distinction: str = ""
    """Tells the entry from an older one in its feed that has the same id and link."""

    @property
    def fields_by_name(self) -> dict[str, str]:
        """Lets the engine's hint for a missing field lead from `pubDate` to `published`."""
        from pipeloom.nodes.machinery.feeds.vocabulary import FIELD_HELD_BY

        return FIELD_HELD_BY


def entry_of(item: Item) -> Entry | None:
    origin = origin_of(item)
    return origin.source if origin and isinstance(origin.source, Entry) else None


class Whereabouts:
    """A feed's own address, which may be private, and so must resolve links without showing in them."""

    def __init__(self, address: str, self_link: str | None = None, site: str | None = None) -> None:
        # A self link is often the site's address by mistake; one with a query is no front page.
        own = (address, self_link if self_link and "?" in self_link else "")
        self._own = {_bare(link) for link in own if link}
        # Rules out nearly every link at a fraction of the cost.
        endings = {re.split("[/?&]", link)[-1] if "/" in link else "" for link in self._own}
        self._ending = endings.pop() if len(endings) == 1 else ""
        self.base = ""
        self._hosts: tuple[str, ...] = ()
        for link in (address, self_link, site):
            if link and is_url(link) and (found := _host_and_folder(link)):
                self.base = self.base or "".join(found)
                self._hosts += (f"{found[0]}/",)

    def is_own(self, link: str) -> bool:
        return (self._ending in link or "%" in link) and _bare(link) in self._own

    def is_unfit(self, text: str) -> bool:
        """Whether a value of unknown meaning is the feed's own address or a link that runs a script."""
        return self.is_own(text) if is_url(text) else ":" in text and " " not in text and is_script_link(text)

    def public(self, link: str | None, base: str = "") -> str | None:
        """The link made absolute; None if it is the feed's own address."""
        link = absolute(link or "", base or self.base)
        return None if link is None or self.is_own(link) else link

    def base_within(self, link: str | None) -> str:
        """What links in an entry's text start from: the entry's page, unless that is on someone else's site."""
        return link if link and (link.startswith(self._hosts) or not self.base) else self.base


def _bare(link: str) -> str:
    return plain_link(re.sub("//[^/]*@", "//", link.strip().partition("#")[0], count=1))


def _host_and_folder(link: str) -> tuple[str, str] | None:
    try:
        parts = urlsplit(link)
    except ValueError:
        return None
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}", parts.path.rpartition("/")[0] + "/"
