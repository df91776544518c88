"""Nodes that gather items into groups, and that spread an item's list into items."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, product
from typing import Annotated, Any, Literal

from pipeloom.engine import ARRANGE, AnyField, Field, Item, PipeloomError, Problem, Setting, Stream, node
from pipeloom.nodes.machinery.streams.members import Members
from pipeloom.nodes.machinery.values.comparing import DayFirst, DecimalComma, FieldReader, Places, is_blank, is_missing
from pipeloom.nodes.machinery.values.keys import evened, label_for

STUDIED = 1000
Groups = Iterable[tuple[tuple[Any, ...], Sequence[Any]]]
"""The key of each group that an item is in, with the values that stand for it."""


@dataclass(frozen=True)
class Total:
    op: Annotated[
        Literal["count", "sum", "mean", "min", "max", "collect", "distinct", "first", "last"],
        Setting("What to work out; collect and distinct give lists", label="Total", words={"mean": "average"}),
    ] = "count"
    field: Annotated[Field | None, Setting("Of which field; count and collect take whole items if empty")] = None
    name: Annotated[str, Setting("The field for the result; like sum_price if empty")] = ""

    def check(self) -> Iterator[Problem]:
        if not self.field and self.op not in ("count", "collect"):
            yield Problem(f"must be set for {self.op}", setting="field")


def _group_summary(settings: Mapping[str, Any]) -> str:
    totals = ", ".join(f"{each.get('op', 'count')} {each.get('field') or ''}".strip() for each in settings["totals"])
    return f"{totals} by {', '.join(settings['by'])}" if settings["by"] else totals


@node.stream(
    group=ARRANGE, summary=_group_summary, icon="sigma", keywords="aggregate summarise sum average mean total pivot"
)
def group(
    items: Stream,
    *,
    by: Annotated[
        Sequence[Field], Setting("One group for each value of these; with none, one group of all", label="Group by")
    ] = (),
    totals: Annotated[Sequence[Total], Setting("What to work out for each group")] = (Total(),),
    ignore_case: Annotated[bool, Setting("Group capitals and small letters alike")] = False,
    places: Places = None,
    day_first: DayFirst = None,
    decimal_comma: DecimalComma = None,
) -> Stream:
    """Give one item for each group, with its count, sums, means, extremes or values.

    Groups come in the order they first appear, and an item belongs to a group for each element of a list such as
    `tags`. Empty values are passed over. Sums are exact, also of amounts written as text. Sums, means, extremes and
    `distinct` take each element of a list.

    >>> rows = n.items([{"shop": "a", "price": "$0.10"}, {"shop": "a", "price": "$0.20"}])
    >>> list(rows | n.group(by=["shop"], totals=[{"op": "count"}, {"op": "sum", "field": "price"}]))
    [{'shop': 'a', 'count': 2, 'sum_price': 0.3}]
    """
    from pipeloom.nodes.machinery.streams.totals import tally

    names = [*map(str, by), *(each.name or "_".join(filter(None, (each.op, each.field))) for each in totals)]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise PipeloomError(f'two results would be called "{twice}". Give one another name.', "totals")
    source = iter(items)
    first = list(islice(source, STUDIED))
    tallies, steps = [], []
    for index, total in enumerate(totals):
        reader = FieldReader(day_first, decimal_comma)
        reader.study(map(total.field.get, first) if total.field else ())
        tallies.append(tally(total.op, reader, places))
        steps.append((index, total.field and total.field.get, tallies[-1].add))
    groups_of = _grouper(by, ignore_case)
    members = Members(lambda item: [key for key, _ in groups_of(item)])
    groups: dict[tuple[Any, ...], tuple[Sequence[Any], list[Any]]] = {} if by else {(): ((), [None] * len(totals))}
    for number, item in enumerate(members.noting(chain(first, source)), 1):
        for key, shown in groups_of(item):
            states = (groups.get(key) or groups.setdefault(key, (shown, [None] * len(totals))))[1]
            for index, get, add in steps:
                if get and is_blank(value := get(item)):
                    continue
                try:
                    states[index] = add(states[index], value if get else dict(item))
                except PipeloomError as error:
                    raise PipeloomError(f"item {number}: {error}", error.setting or f"totals.{index}.field") from None
    for key, (shown, states) in groups.items():
        results = (each.result(state) for each, state in zip(tallies, states, strict=True))
        yield members.standing_for(key, dict(zip(names, (*map(label_for, shown), *results), strict=True)))


def _grouper(by: Sequence[Field], ignore_case: bool) -> Callable[[Item], Groups]:
    getters = [field.get for field in by]

    def by_one(item: Item) -> Groups:
        if type(value := getters[0](item)) is str:
            return (((evened(value, ignore_case),), (value,)),)
        return _groups_of([value], ignore_case)

    return by_one if len(by) == 1 else lambda item: _groups_of([get(item) for get in getters], ignore_case)


def _groups_of(values: list[Any], ignore_case: bool) -> Groups:
    if list not in map(type, values):
        return ((tuple([evened(value, ignore_case) for value in values]), values),)
    choices = ((value or [None]) if type(value) is list else [value] for value in values)
    return {tuple([evened(part, ignore_case) for part in shown]): shown for shown in product(*choices)}.items()


@node.each(
    group=ARRANGE, summary="{field}", icon="list-tree", keywords="subelement sub-element explode unnest flatten list"
)
def sub_items(
    *,
    field: Annotated[Field, Setting("The field that holds the list or object", example="enclosures")],
    keep: Annotated[Sequence[Field], Setting("Fields of the outer item to copy into each new one")] = (),
    name: Annotated[AnyField, Setting("The field for an element that is no object", advanced=True)] = Field("value"),  # noqa: B008
    whole: Annotated[
        bool, Setting("Put every element there, even an object, a list or nothing", advanced=True)
    ] = False,
) -> Callable[[Item], Stream]:
    """Turn the elements of a list, or an object inside the item, into items of their own.

    A kept field whose name the element also uses arrives as `outer_NAME`.

    >>> list(n.items([{"title": "A", "tags": ["x", "y"]}]) | n.sub_items(field="tags", keep=["title"]))
    [{'title': 'A', 'value': 'x'}, {'title': 'A', 'value': 'y'}]
    """

    def spread(item: Item) -> Stream:
        value = field.get(item)
        for element in value if whole and isinstance(value, list) else _elements(value):
            inner = element if isinstance(element, dict) and not whole else name.set({}, element)
            yield {f"outer_{each}" if each in inner else str(each): each.get(item) for each in keep} | inner

    return spread


def _elements(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for part in value:
            yield from _elements(part)
    elif not is_missing(value):
        yield value
