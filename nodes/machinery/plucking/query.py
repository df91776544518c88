"""What to pluck, and its checks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from pipeloom.engine import Problem, Setting
from pipeloom.nodes.machinery.plucking.markers import QUOTES, Marker, marker_for

MAX_MEGABYTES = 10.0


@dataclass(frozen=True)
class Query:
    activators: Annotated[
        list[str],
        Setting(
            "Texts to find in this order; the capture starts after the last", label="Starts after", example="<title>"
        ),
    ]
    deactivator: Annotated[str, Setting("The text that ends a capture", label="Ends before", example="</title>")]
    name: Annotated[str, Setting("The field for its captures; its place from 0 if empty", example="title")] = ""
    permanent: Annotated[int, Setting("How many activators stay found after a capture", minimum=0, advanced=True)] = 0
    finisher: Annotated[str, Setting("A text that ends the search, once something is captured", advanced=True)] = ""
    limit: Annotated[int, Setting("Stop after this many captures; 0 for no limit", minimum=-1)] = 0
    maximum: Annotated[
        int, Setting("Leave out captures of this many bytes or more; 0 for none", minimum=-1, advanced=True)
    ] = 0
    sanitize: Annotated[bool, Setting("Decode entities and strip tags")] = False
    alternatives: Annotated[
        str, Setting("A sign that stands for 'or' within the texts to find", example="|", advanced=True)
    ] = ""
    quotes: Annotated[
        bool, Setting("Either quotation mark opens a capture, and the same one closes it", advanced=True)
    ] = False

    def choices(self, marker: str) -> list[str]:
        return marker.split(self.alternatives) if self.alternatives else [marker]

    def marker(self, text: str, quote: str = "") -> Marker:
        """With `quote`, it matches only with that quotation mark."""
        return marker_for(tuple(self.choices(text)), quote or (QUOTES if self.quotes else ""), not quote)

    @cached_property
    def markers(self) -> tuple[list[Marker], Marker, Marker | None]:
        """The activators, the deactivator and the finisher."""
        finisher = self.marker(self.finisher) if self.finisher else None
        return list(map(self.marker, self.activators)), self.marker(self.deactivator), finisher

    def check(self) -> Iterator[Problem]:
        if not self.activators:
            yield Problem("is empty: give the text that comes before a capture", setting="activators")
        elif self.permanent > len(self.activators):
            yield Problem(f"is more than the number of activators, {len(self.activators)}", setting="permanent")
        markers = {f"activators.{place}": text for place, text in enumerate(self.activators)}
        markers |= {"deactivator": self.deactivator} | ({"finisher": self.finisher} if self.finisher else {})
        for setting, text in markers.items():
            if not all(self.choices(text)):
                yield Problem("has an empty alternative" if text else "is empty: give a text to find", setting=setting)


def names_of(queries: Sequence[Query]) -> list[str]:
    return [query.name or str(place) for place, query in enumerate(queries)]


def name_problems(queries: Sequence[Query]) -> Iterator[Problem]:
    names = names_of(queries)
    for place, name in enumerate(names):
        if name in names[:place]:
            yield Problem(f'two queries are named "{name}": rename one', setting=f"queries.{place}.name")
