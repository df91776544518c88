"""Turns a user's plain function into a source, transformer, filter or sink, with one decorator."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, update_wrapper
from typing import Any, Literal

from pipeloom.engine import Context, Item, Route, Stream, node
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.items import is_whole, value_of, whole

Purpose = Literal["source", "transformer", "filter", "sink"]
Applied = Callable[[Any], Any]


class Function:
    """Call it with its other arguments to get a flow of one node; with none, it stands in a chain as it is."""

    def __init__(self, purpose: Purpose, function: Callable[..., Any], processes: bool = False) -> None:
        update_wrapper(self, function)
        self.function, self._purpose, self._processes = function, purpose, processes
        self._signature = inspect.signature(function)
        names = list(self._signature.parameters)
        if purpose != "source" and not names:
            raise TypeError(f"a {purpose} needs a parameter for its data")
        self._data = "" if purpose == "source" else "data" if "data" in names else names[0]

    def __or__(self, other: Flow | Callable[[], Flow]) -> Flow:
        return self._flow(partial(self._call, (), {})) | other

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Given its data as well, it is just the plain function."""
        names = list(self._signature.parameters)
        if self._data in keywords or (self._data and 0 < names.index(self._data) < len(arguments)):
            return self.function(*arguments, **keywords)
        self._bind(arguments, keywords, None)  # a wrong argument shows here, where it was written
        flow = self._flow(partial(self._call, arguments, keywords))
        # The arguments are no settings, yet they tell this flow's state from that of a call with others.
        label = repr([each for each in (*arguments, *keywords.values()) if isinstance(each, str | int | float)])
        return replace(flow, nodes={id: replace(each, label=label) for id, each in flow.nodes.items()})

    def _bind(self, arguments: tuple[Any, ...], keywords: dict[str, Any], data: Any) -> inspect.BoundArguments:
        if self._data == next(iter(self._signature.parameters), None):
            return self._signature.bind(data, *arguments, **keywords)
        return self._signature.bind(*arguments, **keywords, **({self._data: data} if self._data else {}))

    def _call(self, arguments: tuple[Any, ...], keywords: dict[str, Any], data: Any) -> Any:
        if self._processes:
            from loky import get_reusable_executor

            bound = self._bind(arguments, keywords, data)
            return get_reusable_executor().submit(self.function, *bound.args, **bound.kwargs).result()
        if self._data and not (arguments or keywords):
            return self.function(data) if self._data != "data" else self.function(data=data)
        bound = self._bind(arguments, keywords, data)
        return self.function(*bound.args, **bound.kwargs)

    def _flow(self, call: Applied) -> Flow:
        options: dict[str, Any] = {"name": getattr(self.function, "__name__", "function").strip("<>")}
        annotation = self._signature.parameters[self._data].annotation if self._data else None
        lazily = annotation == Stream or (isinstance(annotation, str) and annotation.endswith("Stream"))
        if self._purpose == "source":
            return node.source(**options)(lambda: _as_stream(call(None)))()
        if self._purpose == "sink":
            return node.sink(**options)(lambda items: call(items if lazily else value_of(items)))()
        if lazily:

            def transform(items: Stream, *, ctx: Context) -> Stream:
                from pipeloom.nodes.machinery.code.breaking_off import sparing_the_last

                return sparing_the_last(lambda taken: _as_stream(call(taken)), items, self.function, ctx)

            return node.stream(**options)(transform)()
        apply = partial(_transformed if self._purpose == "transformer" else _filtered, call)
        return node.each(**options, parallel=self._processes)(lambda: apply)()


def _as_stream(result: Any) -> Stream:
    if isinstance(result, Iterator):
        return (each if isinstance(each, dict) else {"value": each} for each in result)
    if isinstance(result, list) and all(isinstance(each, dict) for each in result):
        return result
    return [result if isinstance(result, dict) else whole(result)]


def _transformed(call: Applied, item: Item) -> Stream | Item | None:
    if is_whole(item):
        return _as_stream(call(item["value"]))
    result = call(dict(item))  # a copy, since another branch may hold the item too
    if result is None or isinstance(result, dict):
        return result
    return _as_stream(iter(result)) if isinstance(result, Iterator | list) else {"value": result}


def _filtered(call: Applied, item: Item) -> Stream | Item | Route:
    result = call(item["value"] if is_whole(item) else item)
    if is_whole(item) and hasattr(result, "__len__"):
        return _as_stream(result)
    return item if result else Route(reason="the function said no")


def source(function: Callable[..., Any]) -> Function:
    """The function yields items or returns a list of them. Anything else that it returns is one whole value."""
    return Function("source", function)


def transformer(function: Callable[..., Any] | None = None, *, processes: bool = False) -> Any:
    """The function gets each item, or a whole value, and returns what takes its place; None drops an item.

    If its parameter is annotated `Stream`, it gets all the items at once. `processes` spreads items over the cores.
    """
    return Function("transformer", function, processes) if function else partial(transformer, processes=processes)


def filter(function: Callable[..., Any] | None = None, *, processes: bool = False) -> Any:
    """The function says whether to keep an item. Given a whole value, such as a table, it returns the part to keep."""
    return Function("filter", function, processes) if function else partial(filter, processes=processes)


def sink(function: Callable[..., Any]) -> Function:
    """The function gets the list of items, or a whole value, as its parameter `data` (or else its first)."""
    return Function("sink", function)
