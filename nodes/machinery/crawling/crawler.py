"""Follows links outward from a page, level by level, as politely as the site asks."""

import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from mimetypes import guess_type
from typing import NamedTuple
from urllib.parse import urlsplit

from protego import Protego
from requests.utils import requote_uri

from pipeloom.engine import Context, Document, Item, Novelty, PipeloomError, Request, host_of, inherit, is_url, shown
from pipeloom.nodes.machinery.crawling.refreshing import refresh_of
from pipeloom.nodes.machinery.crawling.robots import Robots
from pipeloom.nodes.machinery.pages.cutting import page_items
from pipeloom.nodes.machinery.pages.trees import MarkupTree, may_be_page, parse_html
from pipeloom.nodes.machinery.paging.following import with_login
from pipeloom.nodes.machinery.text.decoding import page_source
from pipeloom.nodes.machinery.text.markup import absolute
from pipeloom.nodes.machinery.text.telling import naming
from pipeloom.nodes.machinery.values.identity import untracked
from pipeloom.nodes.machinery.values.patterns import Pattern

REMEMBER_DAYS = 365
MOST_FORWARDS = 5
LINKS = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}
MEDIA = ("image/", "audio/", "video/", "font/")
DOWNLOAD = re.compile(
    r"\.(?:pdf|epub|docx?|xlsx?|pptx?|od[pst]|zip|tar|t?gz|bz2|xz|7z|rar|iso|dmg|exe|msi|deb|rpm|apk)$"
)


class CrawledPage(NamedTuple):
    url: str
    """Where its redirects ended."""
    item: Item
    links: list[str]
    forward: str
    """Where it sends its reader at once, as a redirect would; empty if it does not."""


@dataclass
class Crawler:
    """One crawl from one start. The arguments are the settings of `crawl`."""

    ctx: Context
    source: str
    pattern: Pattern | None
    skip: Pattern | None
    same_site: bool
    obey_robots: bool
    user_agent: str
    request: Request
    _met: set[str] = field(default_factory=set)
    _forbidden: set[str] = field(default_factory=set)
    _sites: set[str] = field(default_factory=set)

    def pages(self, depth: int, max_pages: int, remember: bool) -> Iterator[Item]:
        ctx, start = self.ctx, _spelled(self.source)
        if not start:
            raise PipeloomError(f"{shown(self.source)} is not a URL: a crawl starts at http:// or https://", "source")
        novelty = Novelty(ctx, lambda item: item["url"], REMEMBER_DAYS) if remember else None
        self._met.add(start)
        level, room = [start], max_pages
        for distance in range(depth + 1):
            stubs = ({"url": url} for url in level)
            new = {stub["url"]: stub for stub in (novelty.new(stubs) if novelty else stubs)}
            # A page from an earlier run may have gained links, so it is read again where those are followed.
            waiting, level = deque(url for url in level if url in new or distance < depth), []
            while waiting and room:
                batch = [waiting.popleft() for _ in range(min(room, len(waiting)))]
                for url, visit in zip(batch, ctx.map(self._attempt if distance else self._start, batch), strict=True):
                    if visit and self._is_first_arrival(url, visit.url):
                        level += filter(self._admits, visit.links if distance < depth else ())
                        if url in new:
                            room -= 1
                            yield inherit({**visit.item, "depth": distance}, new[url])
            if not room and (waiting or level):
                ctx.warn(f"stopped after {max_pages:,} pages, and there are more links to follow", "max_pages")
            if not (room and level):
                break
            level = _taking_turns(level)
        if self._forbidden:
            ctx.note(f"robots.txt forbids {len(self._forbidden):,} of the pages, such as {shown(min(self._forbidden))}")

    def _start(self, url: str) -> CrawledPage:
        if not (visit := self._visit(url)):
            why = "robots.txt forbids crawling it" if self._forbidden else "this is not a web page"
            raise PipeloomError(f"{shown(url)}: {why}", "source")
        self._sites = {_site(url), _site(visit.url)}
        return visit

    def _attempt(self, url: str) -> CrawledPage | None:
        try:
            visit = self._visit(url)
        except PipeloomError as error:
            self.ctx.partial(str(error))
            return None
        return None if visit and self.skip and self.skip.search(visit.url) else visit

    def _visit(self, url: str) -> CrawledPage | None:
        visit = self._fetch(url)
        for _ in range(MOST_FORWARDS):
            if not (visit and visit.forward):
                break
            visit = self._fetch(visit.forward) if self._is_on_site(visit.forward) else None
        return visit

    def _fetch(self, url: str) -> CrawledPage | None:
        if not self._is_allowed(url):
            return None
        request = self._request(url)
        gap = max(request.gap, self._robots(url).crawl_delay(self.user_agent) or 0)
        visit = self.ctx.load(with_login(self.source, url), partial(self._read, url), replace(request, gap=gap))
        is_wanted = visit and self._is_on_site(visit.url) and self._is_allowed(visit.url)
        return visit if is_wanted else None

    def _read(self, url: str, document: Document) -> CrawledPage | None:
        if not may_be_page(document):
            return None
        with naming(url):
            text = page_source(document)
            (item,) = page_items(text, self.ctx.redact(document.address))
            tree = parse_html(text, document.address)
        links = [_target(tree, link.get(LINKS[str(link.tag)], "")) for link in tree.root.iter(*LINKS)]
        refresh = refresh_of(tree)
        reached, onward = _spelled(document.address), _target(tree, refresh.link) if refresh else ""
        forward = onward if refresh and refresh.is_at_once and onward != reached else ""
        return CrawledPage(reached, item, [*links, onward], forward)

    def _request(self, url: str) -> Request:
        request = self.request.onward(self.source, url)
        headers = {"User-Agent": self.user_agent, **request.options.headers}
        return replace(request, options=replace(request.options, headers=headers))

    def _robots(self, url: str) -> Protego:
        if not self.obey_robots:
            return Protego.parse("")
        address = "{}://{}/robots.txt".format(*urlsplit(url))
        request = self._request(address)
        return self.ctx.once(address, lambda: Robots(self.ctx, with_login(self.source, address), request)).rules()

    def _is_allowed(self, url: str) -> bool:
        if not (is_allowed := self._robots(url).can_fetch(url, self.user_agent)):
            self._forbidden.add(url)
        return is_allowed

    def _is_on_site(self, url: str) -> bool:
        """The start may lead anywhere: where it ends is the site."""
        return not (self.same_site and self._sites) or _site(url) in self._sites

    def _is_first_arrival(self, asked: str, reached: str) -> bool:
        """A redirect may end at a page that has its own place in the crawl."""
        is_first = asked == reached or reached not in self._met
        self._met.add(reached)
        return is_first

    def _admits(self, url: str) -> bool:
        if not url or url in self._met or not self._is_on_site(url):
            return False
        path = urlsplit(url).path.lower()
        if DOWNLOAD.search(path) or (guess_type(path)[0] or "").startswith(MEDIA):
            return False
        if (self.pattern and not self.pattern.search(url)) or (self.skip and self.skip.search(url)):
            return False
        self._met.add(url)
        return True


def _target(tree: MarkupTree, link: str) -> str:
    return _spelled(untracked(absolute(link, tree.base) or ""))


def _spelled(link: str) -> str:
    """One spelling for each page, with no login; empty if it is no web address."""
    with suppress(ValueError):
        if is_url(link) and host_of(link):
            scheme, place, path, query, _ = urlsplit(link)
            host = place.rpartition("@")[2].lower().removesuffix(":80" if scheme == "http" else ":443")
            return f"{scheme}://{host}" + requote_uri((path or "/") + (f"?{query}" if query else ""))
    return ""


def _site(url: str) -> str:
    return urlsplit(url).netloc.removeprefix("www.")


def _taking_turns(urls: list[str]) -> list[str]:
    """The first of each host, then the second of each, so that one host's delay does not hold up the others."""
    counts: Counter[str] = Counter()

    def turn(url: str) -> int:
        counts[host_of(url)] += 1
        return counts[host_of(url)]

    return sorted(urls, key=turn)
