"""What the fields of one stream are called here, by what the pipe calls them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

STANDARD = {
    "description": "summary", "pubDate": "published", "y:published": "published", "y:title": "title",
    "guid": "id", "y:id": "id", "y:id.value": "id",
}  # fmt: skip
"""What a pipe means by these on any item, since its result is a feed."""

ITSELF = ("content", "value")
"""At the end of the path of a plain value, these mean the value."""


def plain_names(ours: Mapping[str, str]) -> dict[str, str]:
    return {f"{theirs}.{end}": field for theirs, field in ours.items() for end in ITSELF}


_PLAIN = STANDARD | {
    "title": "title", "link": "link", "author": "author", "author.name": "author", "dc:creator": "author",
    "content:encoded": "content", "content": "content", "summary": "summary", "category": "tags",
}  # fmt: skip
FEED = _PLAIN | plain_names(_PLAIN) | {"enclosure": "enclosures.0", "pubDate.utime": "published.utime"}
LACKING = ("published.day_ordinal_suffix", "id.permalink", "id.isPermaLink")
"""Parts of Yahoo's feed items that ours do not have."""

_CODES = {
    "year": "%Y", "month": "%-m", "day": "%-d", "hour": "%-H", "minute": "%-M", "second": "%-S", "timezone": "%Z",
    "day_of_week": "%w", "day_name": "%A", "month_name": "%B",
}  # fmt: skip
DATE_PARTS = {part: {"format": code} for part, code in _CODES.items()} | {"utime": {"style": "unix"}}
"""The parts of a Yahoo date, as settings of Format Date."""


@dataclass
class Names:
    """A field that is not listed keeps its name."""

    ours: dict[str, str] = field(default_factory=dict)
    inner: dict[str, "Names"] = field(default_factory=dict)
    """For the fields that hold a loop's results, by our name."""
    dates: dict[str, bool] = field(default_factory=dict)
    """Our fields whose parts a pipe may read as a date's, and whether each is still a feed's own `pubDate`."""

    @classmethod
    def of(cls, ours: Mapping[str, str]) -> "Names":
        return cls(dict(ours), dates={"published": True} if "pubDate" in ours else {})

    @classmethod
    def of_all(cls, streams: list["Names"]) -> "Names":
        """Where they disagree, the first wins."""
        names = cls()
        for each in reversed(streams):
            names.ours |= each.ours
            names.inner |= each.inner
            names.dates |= each.dates
        return names

    def copy(self) -> "Names":
        return Names(dict(self.ours), dict(self.inner), dict(self.dates))

    def read(self, path: str) -> str:
        path = next((_joined(self.ours[head], rest) for head, rest in _splits(path) if head in self.ours), path)
        for head, rest in _splits(path):
            if head in self.inner and rest:
                index, _, after = rest.partition(".")
                start, rest = (f"{head}.{index}", after) if index.isdecimal() else (head, rest)
                return _joined(start, self.inner[head].read(rest))
        return path

    def write(self, path: str) -> str:
        """The field that stands for `path` from now on."""
        if path in STANDARD:
            self.ours[path] = STANDARD[path]
        ours = self.read(path)
        self.inner.pop(ours, None)
        if ours in self.dates:
            self.dates[ours] = False
        return ours

    def within(self, ours: str) -> "Names":
        """The names of the items that a field holds."""
        return self.inner.get(ours, Names()).copy()


def _splits(path: str) -> Iterator[tuple[str, str]]:
    """Each start of a path with the rest, the longest first."""
    end = len(path)
    while end > 0:
        yield path[:end], path[end + 1 :]
        end = path.rfind(".", 0, end)


def _joined(head: str, rest: str) -> str:
    return f"{head}.{rest}" if rest else head
