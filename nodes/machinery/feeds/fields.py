"""The standard fields of a feed item, made the same way from every format."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from pipeloom.engine import LOOKS_LIKE_HTML, Item, is_url
from pipeloom.nodes.machinery.text.markup import ENTITY, absolute, plain_text, xml_safe
from pipeloom.nodes.machinery.values.dates import AmbiguousDate, parse_date

# What publishers, and Atom's writer, put where a date is required and unknown.
NO_DATE = datetime(1970, 1, 1, tzinfo=UTC)
WINDOWS_1252 = {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}


def blank_item(feed: Item) -> Item:
    return {
        "id": None,
        "title": None,
        "link": None,
        "published": None,
        "updated": None,
        "author": None,
        "summary": None,
        "content": None,
        "tags": [],
        "enclosures": [],
        "feed": feed,
    }


def feed_field(title: str | None, link: str | None, description: str | None, language: Any, image: Any) -> Item:
    return {"title": title, "link": link, "description": description, "language": language or None, "image": image}


def moment(value: Any, day_first: bool | None = None) -> datetime | None:
    """A date in UTC, or None if it cannot be read for certain."""
    try:
        found = parse_date(value, day_first=day_first)
        return found.astimezone(UTC) if found and (found.year > 1970 or (found.year > 1 and found != NO_DATE)) else None
    except (AmbiguousDate, OverflowError):
        return None


def rfc_3339(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def web_address(link: str) -> str | None:
    """The link as a feed may hold it; None if it is relative or would run a script."""
    found = absolute(xml_safe(link))
    scheme, colon, _ = (found or "").partition(":")
    if not (found and colon and scheme.isascii() and scheme.isalpha() and (is_url(found) or " " not in found)):
        return None
    return re.sub(r'[\s<>"]', lambda match: quote(match[0]), found)


def language_tag(text: str) -> str:
    """Empty if the text is none. A locale's name, such as en_US, is spelt as one."""
    tag = text.strip().replace("_", "-")
    return tag if re.fullmatch(r"[A-Za-z]{1,8}(?:-[A-Za-z0-9]{1,8})*", tag) else ""


def is_marked_up(text: str) -> bool:
    """Whether an RSS title, which may be either, is HTML rather than text such as "The <video> element"."""
    return bool(LOOKS_LIKE_HTML.search(text) or ENTITY.search(text))


def one_line(text: str, is_html: bool | None = None) -> str | None:
    if is_html or (is_html is None and ("<" in text or "&" in text) and is_marked_up(text)):
        # With entities but no tag that HTML knows, `Vec<T>` is text.
        text = plain_text(text if is_html or LOOKS_LIKE_HTML.search(text) else text.replace("<", "&lt;"))
    if not text.isprintable():
        text = re.sub("[\x80-\x9f]", lambda match: WINDOWS_1252[ord(match[0])], text)
    return " ".join(text.split()) or None


def distinct(values: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, values)))


def enclosure(url: Any, kind: Any, length: Any, base: str = "") -> Item | None:
    link = absolute(url, base) if isinstance(url, str) else None
    size = str(length).strip().removesuffix(".0")
    known = size.isdecimal() and len(size) < 19
    return {"url": link, "type": kind or None, "length": (known and int(size)) or None} if link else None
