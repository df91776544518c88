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
        return with_origin(made, Origin(made.origin.source, parent.origin.token))
    return with_origin(made, parent.origin)
