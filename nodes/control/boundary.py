"""Nodes at the edge of a flow: what goes in, and what comes out."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal

from pipeloom.engine import (
    INPUTS,
    OUTPUTS,
    Context,
    Field,
    Named,
    PipeloomError,
    Problem,
    Setting,
    Stream,
    as_flag,
    as_text,
    listed_in,
    marked,
    node,
    shorten,
)
from pipeloom.nodes.machinery.values.comparing import FieldReader, is_missing

Kind = Literal["text", "number", "flag", "date", "list", "any"]


def _input_summary(settings: Mapping[str, Any]) -> str:
    return " = ".join(filter(None, (settings["name"], as_text(settings["default"])))) or settings["kind"]


@node.value(group=INPUTS, summary=_input_summary, role="input", keywords="parameter argument variable ask")
def input_(
    *,
    name: Annotated[
        str, Setting("What templates and the command line call it; by default the node's id", fixed=True, advanced=True)
    ] = "",
    kind: Annotated[
        Kind,
        Setting(
            "What it must be. A list is typed with commas between",
            fixed=True,
            words={"flag": "yes or no", "any": "anything"},
        ),
    ] = "text",
    default: Annotated[Any, Setting("Its value when none is given", fixed=True)] = None,
    label: Annotated[str, Setting("What the form calls it", fixed=True)] = "",
    ctx: Context,
) -> Any:
    """One value that can differ from run to run, such as a search word. Wire it into any setting.

    A form, a query parameter or `-i NAME=VALUE` sets it. A template reads it as `{{ inputs.NAME }}`.

    >>> flow = n.items([{"n": 1}, {"n": 2}]) | n.limit(count=n.input("top", kind="number", default=2))
    >>> list(pipeloom.run(flow, inputs={"top": "1"}))
    [{'n': 1}]
    """
    name = name or ctx.node.rpartition("/")[2]
    value = ctx.inputs.get(name, marked(default, Named))
    if value is None and name not in ctx.inputs:
        raise PipeloomError(f'the input "{name}" has no default: give it a value (on the command line, -i {name}=...)')
    if value is None or kind == "any":
        return value
    if kind == "text":
        return value if isinstance(value, str) else as_text(value)
    if kind == "flag":
        return as_flag(value)
    if kind == "list":
        if not isinstance(value, str):
            return value if isinstance(value, list) else [value]
        return listed_in(value)
    try:
        converted = FieldReader().number(value) if kind == "number" else FieldReader().date(value)
    except PipeloomError:  # it names a setting that an input does not have
        plainly = "1200 or 1.2" if kind == "number" else "2026-03-04"
        raise PipeloomError(f'the input "{name}" can be read two ways: write {shorten(value)} like {plainly}') from None
    if converted is None:
        raise PipeloomError(f'the input "{name}" must be a {kind}, not {shorten(value)}')
    return converted


def _check_items(settings: Mapping[str, Any]) -> Iterator[Problem]:
    if isinstance(settings.get("items"), str):
        yield Problem('must be a list of objects, such as [{"title": "Hello"}]', setting="items")


@node.source(group=INPUTS, summary="{items}", icon="items", keywords="constant literal list data", check=_check_items)
def items(
    *,
    items: Annotated[
        Any, Setting("A list of objects, in JSON", multiline=True, holds="json", example='[{"title": "Hello"}]')
    ] = (),
) -> Stream:
    """The given objects. Anything else in the list becomes `{"value": ...}`.

    >>> list(n.items([{"title": "Hello"}, 5]))
    [{'title': 'Hello'}, {'value': 5}]
    """
    several = isinstance(items, Iterable) and not isinstance(items, Mapping | str)
    given = items if several else () if items is None else (items,)
    return (each if isinstance(each, dict) else {"value": each} for each in given)


@node.value(group=INPUTS, summary="{field}", icon="pick", keywords="first single scalar setting wire", reads="some")
def pick_value(
    items: Stream,
    *,
    field: Annotated[Field, Setting("The field that holds the value")],
    take: Annotated[Literal["first", "last", "all"], Setting("Which item's value; all gives a list")] = "first",
) -> Any:
    """Turn a field of the items into one value, to wire into a setting. Items that lack the field are passed over.

    >>> wanted = n.items([{"top": 1}]) | n.pick_value(field="top")
    >>> list(n.items([{"n": 1}, {"n": 2}]) | n.limit(count=wanted))
    [{'n': 1}]
    """
    values = (value for value in map(field.get, items) if not is_missing(value))
    if take == "all":
        return list(values)
    picked = next(values if take == "first" else iter(deque(values, 1)), None)
    if picked is None:
        raise PipeloomError(f'no item has a value in "{field}"', "field")
    return picked


@node.stream(group=INPUTS, summary="from the flow that runs this one", role="incoming", icon="incoming")
def incoming(items: Stream) -> Stream:
    """The items that are handed to this flow, as by a Loop that runs it. On its own it gives none.

    >>> list(pipeloom.run(n.incoming() | n.limit(count=1), items=[{"n": 1}, {"n": 2}]))
    [{'n': 1}]
    """
    return items


@node.stream(
    group=OUTPUTS, summary=lambda settings: settings["title"] or "the flow's result", role="output", icon="output"
)
def output(
    items: Stream,
    *,
    title: Annotated[str, Setting("The title of the feed or page")] = "",
    link: Annotated[str, Setting("The address of its site")] = "",
    description: Annotated[str, Setting("What it is about")] = "",
) -> Stream:
    """The flow's result. A feed from a single source keeps that source's title, link and description unless set here.

    >>> list(n.items([{"n": 1}]) | n.output(title="Numbers"))
    [{'n': 1}]
    """
    return items
