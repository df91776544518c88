"""Items, streams, and the origin that an item carries out of users' sight."""

from collections.abc import Iterable
from typing import Any, NamedTuple

Item = dict[str, Any]
"""Never changed in place: a node that changes an item makes a new one."""

Stream = Iterable[Item]


class Origin(NamedTuple):
    """Where an item came from. Whatever a node makes from the item inherits it."""

    source: Any = None
    """What the reader remembers for a writer, such as a feed's document and the entry's place in it."""

    token: tuple[str, int] | None = None
    """The node that first gave the item, and its number there. Set in runs that follow their items."""

    claims: tuple[Any, ...] = ()
    """Those of the nodes that want to know whether the item gets delivered."""


class TrackedItem(Item):
    """An item with an origin. Plain dicts have none, and so cost nothing to carry."""

    __slots__ = ("origin",)
    origin: Origin


def with_origin(item: Item, origin: Origin) -> Item:
    tracked = TrackedItem(item)
    tracked.origin = origin
    return tracked


def origin_of(item: Item) -> Origin | None:
    return item.origin if type(item) is TrackedItem else None


def inherit(made: Item, parent: Item) -> Item:
    """Give `made` the origin of `parent`. The engine does so for `each` nodes; `stream` nodes call this."""
    if type(parent) is not TrackedItem or made is parent:
        return made
    if type(made) is TrackedItem:
        claims = tuple(dict.fromkeys(parent.origin.claims + made.origin.claims))
        return with_origin(made, Origin(made.origin.source, parent.origin.token, claims))
    return with_origin(made, parent.origin)


WHOLE = Origin("a whole value")


def whole(value: Any) -> Item:
    """Any object, such as a number or a DataFrame, on its way through a stream as the one item `{"value": ...}`."""
    return with_origin({"value": value}, WHOLE)


def is_whole(item: Item) -> bool:
    return type(item) is TrackedItem and item.origin.source == WHOLE.source and item.keys() == {"value"}


def value_of(items: Stream) -> Any:
    """The whole value that a stream carries, or else the list of its items."""
    found = list(items)
    return found[0]["value"] if len(found) == 1 and is_whole(found[0]) else found
