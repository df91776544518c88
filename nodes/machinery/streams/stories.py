"""Finds the earlier item that tells the same story, at a cost that does not grow with the number of items.

Two headlines match only if one is the other with a few words added. A changed word, number or order is how the stories
of one formula differ ("... opens in Leeds", "... opens in York"), and a repeat costs the reader less than a loss.
"""

import re
from datetime import datetime, timedelta
from itertools import combinations
from math import ceil
from sys import intern
from typing import Any, NamedTuple
from unicodedata import normalize
from zlib import crc32

from pipeloom.engine import Item, as_text
from pipeloom.nodes.machinery.feeds.fields import moment
from pipeloom.nodes.machinery.values.identity import plain_link

# Beyond what `plain_link` drops: a guess here costs less than one in an item's identity.
MORE_TRACKING = re.compile(
    r"(?<=[?&#])(?:(?:ref_src|referrer|cmp|cmpid|ocid|ncid|smid|ito|_ga|wt[._]\w+|ns_\w+"
    r"|[mp]t?[mk]_(?:campaign|source|medium))=[^&#]*"
    r"|(?:ref|src|source|from|via)=(?:rss|feed|atom|twitter|facebook|newsletter)[^&#]*)&?",
    re.IGNORECASE,
)
SIGN = r"(?:(?<!\S)[-−])?(?:\b[a-z]{1,2}\$|[$¢£¥฿\u20a0-\u20bf])|[↑↓▲▼]"
"""A currency or a direction, which is as much a part of an amount as its digits."""
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
WORD = re.compile(
    rf"{SIGN}|[\u3040-\u9fff]|(?:(?<!\S)[-−](?=\d))?"
    r"(?:\d+(?:[.,:]\d+)+|(?:[^\W_\u3040-\u9fff]|[\u0900-\u0dff])+[+#]*)"
)
UNSEEN = re.compile(r"[\u0300-\u036f]|['’]s\b|(?<=\b[a-z])\.(?=[a-z]\b)|(?<=\d),(?=\d{3}\b)")
BYLINE = re.compile(r"(.+)\s[-|–—·]\s(.+)")
FILLER = frozenset({"a", "an", "the", "is", "are", "and", "of", "its", "has", "have"})
TELLING = re.compile(
    r".*\d.*|[a-z]|[ivx]+|one|two|three|four|five|six|seven|eight|nine|ten|first|second|third|part|re|beta|alpha|rc"
    r"|not?|never|without|denie|nicht|keine?|pas|non|não|не|[不没未非一二三四五六七八九十上下]"
    rf"|{SIGN}"
)
FEWEST_WORDS = 3
MOST_ADDED = 4
CANDIDATES = 12


class ToldStory(NamedTuple):
    number: int
    title: str
    link: str
    site: str
    feed: str
    date: datetime | None
    media: str
    words: tuple[str, ...]
    telling: tuple[str, ...]
    """The numbers, currencies and denials among the words: no two stories are the same unless these are."""


class Stories:
    def __init__(self, similarity: float, days: float) -> None:
        self._similarity, self._window = similarity, timedelta(days)
        self._count = 0
        self._index: dict[int, list[ToldStory]] = {}

    def earlier(self, item: Item, title: str, link: str) -> tuple[ToldStory, str] | None:
        """The story that the item repeats, and what shows it. A new story is remembered."""
        self._count += 1
        page = plain_link(MORE_TRACKING.sub("", link))
        story = _story(self._count, item, title, link, page)
        sharing = self._index.get(hash(page), ()) if page else ()
        for old in sharing:
            if _same_page(old, story, page, reused=len(sharing) > 1):
                return old, "link"
        sought, filed = self._keys(story)
        for key in sought:
            for old in self._index.get(key, ()):
                if self._same_headline(old, story):
                    return old, "headline"
        for key in (*filed, hash(page)):
            stories = self._index.setdefault(key, [])
            stories.append(story)
            del stories[:-CANDIDATES]
        return None

    def _keys(self, story: ToldStory) -> tuple[list[int], list[int]]:
        """The keys to look under, and to file under.

        In any fixed order of words, the first two of a headline are among the first few of one that only adds to it.
        """
        words = sorted(set(story.words), key=lambda word: crc32(word.encode()))
        if len(story.words) < FEWEST_WORDS:
            return [], []
        pairs = [hash((story.telling, pair)) for pair in combinations(words[: self._spare(story) + 2], 2)]
        exact, as_shorter = hash(story.words), [~pair for pair in pairs]
        return [exact, *pairs[:1], *as_shorter], [exact, *pairs, *as_shorter[:1]]

    def _spare(self, story: ToldStory) -> int:
        return min(MOST_ADDED, len(story.words) - ceil(len(story.words) * self._similarity - 1e-9))

    def _same_headline(self, old: ToldStory, new: ToldStory) -> bool:
        if old.telling != new.telling or (old.date and new.date and abs(old.date - new.date) > self._window):
            return False
        if old.site and old.site == new.site:  # one site repeats a headline for a daily column
            return old.words == new.words and old.media == new.media and bool(old.date) and old.date == new.date
        short, long = (old, new) if len(old.words) < len(new.words) else (new, old)
        rest = iter(long.words)
        return len(long.words) - len(short.words) <= self._spare(long) and all(word in rest for word in short.words)


def _same_page(old: ToldStory, new: ToldStory, page: str, reused: bool) -> bool:
    """Some publishers give every item the same link, so a link alone proves nothing where it may be such a one."""
    if old.media and new.media and old.media != new.media:
        return False
    if reused or page == new.site or (old.link == new.link and new.feed and old.feed == new.feed):
        return old.title == new.title and old.date == new.date
    one, other = set(old.telling), set(new.telling)
    return one <= other or other <= one


def _story(number: int, item: Item, title: str, link: str, page: str) -> ToldStory:
    about: Any = item["feed"] if isinstance(item.get("feed"), dict) else {}
    feed = as_text(about.get("title") or about.get("link"))
    site = intern(re.split("[/?#]", page, maxsplit=1)[0] or feed)
    words = _words(title)
    if (parts := BYLINE.fullmatch(title[:500])) and (name := "".join(_words(parts[2]))):
        names = ("".join(_words(feed)), *(label.replace("-", "").removeprefix("the") for label in site.split(".")))
        words = _words(parts[1]) if name in names else words
    match item.get("enclosures"):
        case [{"url": str(url), "type": str(kind)}, *_] if kind.startswith(("audio", "video")):
            media = url.partition("?")[0].rpartition("/")[2]
        case _:
            media = ""
    telling = tuple(filter(TELLING.fullmatch, words))
    return ToldStory(number, title, link, site, feed, moment(item.get("published")), media, words, telling)


def _words(title: str) -> tuple[str, ...]:
    text = UNSEEN.sub("", normalize("NFKD", title.casefold())).replace("n't", " not").replace("n’t", " not")
    words = (word for word in WORD.findall(text) if word not in FILLER)
    return tuple([intern(word.removesuffix("s") if len(word) > 3 else word) for word in words])
