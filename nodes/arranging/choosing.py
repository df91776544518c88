"""Nodes that choose which items go on, and in what order."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any

from pipeloom.engine import ARRANGE, Field, Item, Route, Setting, Stream, node
from pipeloom.nodes.machinery.streams.members import Members
from pipeloom.nodes.machinery.values.comparing import DayFirst, DecimalComma, FieldReader
from pipeloom.nodes.machinery.values.keys import SameBy, evened, key_of, label_for

BATCH = 1000


@dataclass(frozen=True)
class SortKey:
    field: Annotated[Field, Setting("The field to sort by")]
    descending: Annotated[bool, Setting("Largest or newest first")] = False


def _sort_summary(settings: Mapping[str, Any]) -> str:
    return "by " + ", ".join(key["field"] + " ↓" * bool(key.get("descending")) for key in settings["by"])


@node.stream(
    group=ARRANGE, summary=_sort_summary, icon="sort", keywords="order rank newest", reads="all", keeps_items=True
)
def sort(
    items: Stream,
    *,
    by: Annotated[list[SortKey], Setting("Later fields settle ties", label="Sort by", minimum=1)],
    day_first: DayFirst = None,
    decimal_comma: DecimalComma = None,
) -> Stream:
    """Put the items in order.

    Numbers and dates are ordered by value, even when written as text, and other text ignores case. Items that lack the
    field come last. Equal items keep their order.

    >>> rows = n.items([{"size": "10"}, {}, {"size": "9"}])
    >>> list(rows | n.sort(by=[{"field": "size"}]))
    [{'size': '9'}, {'size': '10'}, {}]
    """
    from pipeloom.nodes.machinery.streams.sorting import sorted_items

    return sorted_items(items, [(key.field, key.descending, FieldReader(day_first, decimal_comma)) for key in by])


@node.each(
    group=ARRANGE,
    summary=lambda settings: "by " + (", ".join(settings["fields"]) or "identity"),
    icon="unique",
    keywords="duplicates distinct dedupe",
)
def unique(*, fields: SameBy = ()) -> Callable[[Item], Item | Route]:
    """Keep the first of each set of equal items.

    With no fields, items are compared by their identity: id, link and title, or all that they hold if they have neither
    id nor link. One that another feed gave with the same link and title is a repeat, whatever its id. An item that has
    none of the fields is always kept. Spaces around a text are ignored.

    >>> rows = n.items([{"name": "a", "n": 1}, {"name": "a", "n": 2}, {"n": 3}])
    >>> list(rows | n.unique(fields=["name"]))
    [{'name': 'a', 'n': 1}, {'n': 3}]
    """
    from pipeloom.nodes.machinery.values.identity import identity, is_carried_over

    key = key_of(fields) if fields else identity
    repeated = Route(reason=f"an earlier item has the same {', '.join(fields) or 'identity'}")
    seen: set[Any] = set()
    first_feeds: dict[tuple[str, str], Item] = {}

    def first_only(item: Item) -> Item | Route:
        if (mark := key(item)) in seen or (not fields and is_carried_over(item, first_feeds)):
            return repeated
        if mark is not None:
            seen.add(mark)
        return item

    return first_only


@node.stream(
    group=ARRANGE,
    summary="first {count}",
    icon="limit",
    keywords="truncate head top first",
    reads="some",
    keeps_items=True,
)
def limit(items: Stream, *, count: Annotated[int, Setting("How many items to keep", minimum=0)] = 10) -> Stream:
    """Keep the first items and stop reading the rest.

    >>> list(n.items([{"n": 1}, {"n": 2}]) | n.limit(count=1))
    [{'n': 1}]
    """
    return islice(items, count)


@node.stream(group=ARRANGE, summary="one after another", icon="merge", keywords="union combine concatenate mix")
def merge(items: Stream) -> Stream:
    """Join several streams into one, in the order of their wires.

    >>> list(n.merge(n.items([{"n": 1}]), n.items([{"n": 2}])))
    [{'n': 1}, {'n': 2}]
    """
    return items


@node.stream(
    group=ARRANGE,
    summary=lambda settings: f"by {settings['by']}" if settings["by"] else "all items",
    icon="count",
    keywords="tally total frequency",
    reads="all",
)
def count(
    items: Stream,
    *,
    by: Annotated[Field | None, Setting("Count each value of this field apart", label="Count by")] = None,
) -> Stream:
    """Count the items, or how many there are of each value of a field.

    Values come in the order they first appear. Each element of a list, such as `tags`, is counted.

    >>> list(n.items([{"kind": "a"}, {"kind": "b"}, {"kind": "a"}]) | n.count(by="kind"))
    [{'kind': 'a', 'count': 2}, {'kind': 'b', 'count': 1}]
    """
    if by is None:
        return [{"count": sum(1 for _ in items)}]
    counts: Counter[Any] = Counter()
    labels: dict[Any, Any] = {}
    members = Members(lambda item: [*map(evened, found if isinstance(found := by.get(item), list) else [found])])
    for value, times in _counted(map(by.get, members.noting(items))):
        labels.setdefault(key := evened(value), label_for(value))
        counts[key] += times
    name = "value" if by == "count" else str(by)
    return (members.standing_for(key, {name: labels[key], "count": total}) for key, total in counts.items())


def _counted(values: Iterator[Any]) -> Iterator[tuple[Any, int]]:
    """Each value, or element of a list, with how often it comes. One may be given several times."""
    texts: Counter[str] = Counter()
    while batch := list(islice(values, BATCH)):
        if set(map(type, batch)) == {str}:  # as nearly always, and then the counting is done in C
            texts.update(batch)
            continue
        yield from texts.items()
        texts.clear()
        for found in batch:
            for value in found if isinstance(found, list) else (found,):
                yield value, 1
    yield from texts.items()
