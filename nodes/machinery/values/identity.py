"""Tells which items are the same one, whatever mistakes their publishers made.

Neither an id nor a link is trusted alone, since publishers reuse both. Where the evidence is mixed, two items count as
different: a repeat costs the reader less than a loss.
"""

import re
from operator import itemgetter
from typing import Any
from urllib.parse import unquote

from pipeloom.engine import Item, as_text, origin_of

ID_FIELDS = ("id", "guid", "ID", "Id")
LINK_FIELDS = ("link", "url", "href", "Link", "URL", "Url")
TITLE_FIELDS = ("title", "name", "Title", "Name")

SCHEME = re.compile(r"https?://(?:www\.)?([^/?#]*)", re.IGNORECASE)
TRACKING = re.compile(
    r"(?<=[?&#])(?:(?:(?:mtm|pk)_(?:source|medium|campaign|kwd)|utm_\w+|at_(?:medium|campaign)|(?:fb|g|d|y)clid|msclkid"
    r"|igshid|mc_[ce]id|_hs(?:enc|mi)|mkt_tok|xtor|wt_mc|(?:php|j)sess(?:ion)?id)=[^&#]*|ref=rss(?![^&#]))&?|;jsessionid=[^?#]*",
    re.IGNORECASE,
)
BEYOND_ASCII = re.compile(r"(?:%[89a-fA-F][\da-fA-F])+")
SHORTEST_GLOBAL_ID = 20


def identity(item: Item) -> str:
    """Text that is equal for the same item, in any source and any run, and differs for different ones."""
    import hashlib

    origin = origin_of(item)
    # A reader that met several entries with the same marks remembers what tells this one apart.
    text = repr((marks(item), getattr(origin and origin.source, "distinction", "")))
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def marks(item: Item) -> tuple[str, ...]:
    """The parts of an item that name it, and so outlast an edit to the rest."""
    own_id, link = first_text(item, ID_FIELDS), plain_link(first_text(item, LINK_FIELDS))
    if own_id and link:
        if (plain_id := plain_link(own_id)) != link:
            return plain_id, link
        own_id = ""
    feed = item.get("feed")
    if not isinstance(feed, dict):
        return (own_id, link, first_text(item, TITLE_FIELDS)) if own_id or link else (_spelled_out(item),)
    site = plain_link(as_text(feed.get("link")))
    publisher = site or as_text(feed.get("title"))
    if own_id:
        return own_id, "" if ":" in own_id or len(own_id) >= SHORTEST_GLOBAL_ID else publisher
    if link and link != site and ("/" in link or "?" in link):
        return (link,)
    # With no link, or one to the front page, a daily "Forecast" differs only by its date or text.
    words = item.get("published") or item.get("summary") or item.get("content") or item.get("enclosures")
    return link or publisher, as_text(item.get("title")), as_text(words) or _spelled_out(item)


def is_carried_over(item: Item, first_feeds: dict[tuple[str, str], Item]) -> bool:
    """Whether another feed had its link and title first. Within one feed, a new id says that it is a new entry."""
    if not (isinstance(feed := item.get("feed"), dict) and (link := first_text(item, LINK_FIELDS))):
        return False
    return first_feeds.setdefault((plain_link(link), first_text(item, TITLE_FIELDS)), feed) != feed


def first_text(item: Item, fields: tuple[str, ...]) -> str:
    """The text of the first of these fields that has any."""
    for field in fields:
        if (value := item.get(field)) is not None and (text := as_text(value).strip()):
            return text
    return ""


def untracked(link: str) -> str:
    """A link without the parameters that name a campaign or a visit."""
    if "=" not in link or (rest := TRACKING.sub("", link)) == link:
        return link
    return rest.replace("?#", "#").replace("&#", "#").rstrip("?&#")


def plain_link(link: str) -> str:
    """A link without what varies between mentions of one page: scheme, www, tracking, escapes and a closing slash."""
    start = SCHEME.match(link)
    if not start:
        return link
    host, rest = start[1].lower(), link[start.end() :]
    if "=" in rest:
        rest = untracked(rest).replace("/?", "?", 1)
    if "%" in rest:
        rest = BEYOND_ASCII.sub(lambda escaped: unquote(escaped[0], errors="backslashreplace"), rest)
    return (host.removesuffix(":80").removesuffix(":443") if ":" in host else host) + rest.rstrip("?&#/")


def _spelled_out(value: Any) -> str:
    """The same text for equal values, whatever the order of their fields."""
    return repr(_ordered(value))


def _ordered(value: Any) -> Any:
    if isinstance(value, dict):
        parts = [(str(name), _ordered(part)) for name, part in value.items() if part is not None]
        return sorted(parts, key=itemgetter(0))
    return tuple(map(_ordered, value)) if isinstance(value, list | tuple) else as_text(value)
