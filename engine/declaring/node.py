"""The decorators that turn one typed function into a node type.

Keyword parameters are the settings; one called `ctx` gets the node's `Context`.
"""

from collections.abc import Callable
from typing import Any

from pipeloom.engine.declaring.node_type import CODE, Group, NodeKind, NodeType

Decorator = Callable[[Callable[..., Any]], NodeType]


def _declaring(kind: NodeKind, group: Group, options: dict[str, Any]) -> Decorator:
    if callable(group):
        raise TypeError(f"write @node.{kind}() with its brackets")

    def declare(function: Callable[..., Any]) -> NodeType:
        name = options.get("name") or function.__name__.removesuffix("_")
        title = " ".join(word.upper() if word in ACRONYMS else word.capitalize() for word in name.split("_"))
        return NodeType(function, kind, group=group, **{"name": name, "title": title, "icon": group.icon, **options})

    return declare


ACRONYMS = frozenset({"csv", "html", "http", "json", "opml", "sql", "url", "xml"})


def source(group: Group = CODE, **options: Any) -> Decorator:
    """`def f(*, settings) -> Stream`. With items wired in it is called for each, in parallel if it fetches."""
    return _declaring("source", group, options)


def each(group: Group = CODE, **options: Any) -> Decorator:
    """`def f(item, *, settings)` returns an item, None, several items, or a `Route`.

    A function with no item parameter is called once a run and returns such a function of the item. That is the
    place to prepare work or keep state.
    """
    return _declaring("each", group, options)


def stream(group: Group = CODE, **options: Any) -> Decorator:
    """`def f(items, *, settings) -> Stream`. Further positional parameters are further inputs."""
    return _declaring("stream", group, options)


def value(group: Group = CODE, **options: Any) -> Decorator:
    """`def f(subject, *, settings)` returns any value, to wire into settings. The subject is optional.

    With items wired in it is called for each: the subject comes from the field `field`, and the result goes into the
    field `to`. A subject that is text or a number is each part of a list in turn. If the first parameter is a
    `Stream`, it makes one value of all the items instead.
    """
    return _declaring("value", group, options)


def sink(group: Group = CODE, **options: Any) -> Decorator:
    """`def f(items, *, settings) -> None`. The engine passes the items on when it has finished."""
    return _declaring("sink", group, options)
