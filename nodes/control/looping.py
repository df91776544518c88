"""Nodes that run a sub-flow: for each item, by a rule, again and again, or once."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Annotated, Any, Literal

from pipeloom.engine import (
    CONTROL,
    NO_VALUES,
    AnyField,
    Argument,
    Context,
    Item,
    PerItem,
    PipeloomError,
    Setting,
    Spool,
    Stream,
    SubFlow,
    did_you_mean,
    node,
    paths_in,
)
from pipeloom.nodes.machinery.values.conditions import Match, Rules, condition, describe_all

ItemInputs = Annotated[Mapping[str, PerItem[Argument]], Setting("Values for the flow's inputs, by name")]
OneAtATime = Annotated[bool, Setting("Finish each item before starting the next", advanced=True, fixed=True)]


def _overlaps(settings: Mapping[str, Any]) -> bool:
    """Threads only help a sub-flow that waits, and would shuffle what it adds to one file or table."""
    flows = [flow for name in ("flow", "then", "else") if (flow := settings.get(name))]
    return any(flow.waits for flow in flows) and not (settings["one_at_a_time"] or any(flow.appends for flow in flows))


def _runner(flow: SubFlow, inputs: Mapping[str, PerItem[Any]], ctx: Context) -> Callable[[Item], Iterator[Item]]:
    getters = [(name, value.get) for name, value in inputs.items() if name in flow.inputs]

    def run(item: Item) -> Iterator[Item]:
        yield from ctx.run_flow(flow, (item,), {name: get(item) for name, get in getters})
        if not flow.has_result:  # it ends in a sink, and those pass their items on
            yield item

    return run


def flow_name(flow: Any) -> str:
    if isinstance(flow, Mapping):
        kinds = [each["type"] for each in flow["nodes"].values() if each["type"] not in ("incoming", "input", "output")]
        return flow.get("name") or " → ".join(kinds).replace("_", " ")
    return flow if isinstance(flow, str) else ""


@node.each(
    group=CONTROL,
    summary=lambda settings: flow_name(settings["flow"]) + (f" into {settings['to']}" if settings["to"] else ""),
    icon="repeat",
    keywords="for each foreach map par embed sub-flow subpipe assign emit annotate",
    parallel=_overlaps,
)
def loop(
    *,
    flow: Annotated[SubFlow, Setting("What to run on each item")],
    to: Annotated[
        AnyField | None, Setting("The field that gets the results; if empty, they replace the item", label="Store in")
    ] = None,
    take: Annotated[
        Literal["all", "first", "each"],
        Setting("Which results; all are stored as one list, each in a copy of the item"),
    ] = "all",
    pick: Annotated[AnyField | None, Setting("Take only this field of each result")] = None,
    inputs: ItemInputs = NO_VALUES,
    one_at_a_time: OneAtATime = False,
    ctx: Context,
) -> Callable[[Item], Item | Stream]:
    """Run a sub-flow on each item. Its results replace the item, or are stored in one of its fields.

    Items are worked on side by side, and keep their order. If a source in the sub-flow does not answer, the run is
    partial, and an item that was to store the results stays as it was.

    >>> sentences = n.items([{"words": [{"w": "tide"}, {"w": "ebb"}]}])
    >>> first_word = n.items({"template": "{{ words }}"}) | n.sort(by=[{"field": "w"}])
    >>> [item["first"] for item in sentences | n.loop(first_word, to="first", take="first", pick="w")]
    ['ebb']
    """
    run = _runner(flow, inputs, ctx)
    has_effects = flow.has_effects

    def first(item: Item) -> list[Item]:
        results = run(item)
        found = list(islice(results, 1))
        if has_effects:
            deque(results, 0)
        return found

    def picked(result: Item) -> Any:
        if pick and not pick.is_in(result):
            ctx.warn(f'a result has no field "{pick}".{did_you_mean(pick, paths_in(result))}', "pick")
        return pick.get(result) if pick else result

    results = first if take == "first" else run
    if to and take == "first":
        return lambda item: to.set(item, next(map(picked, first(item)), None))
    if to and take == "each":
        return lambda item: (to.set(item, picked(result)) for result in run(item))
    if to:
        return lambda item: to.set(item, list(map(picked, run(item))))
    return (lambda item: (pick.set({}, picked(each)) for each in results(item))) if pick else results


@node.each(group=CONTROL, summary=describe_all, icon="split", keywords="branch condition else when", parallel=_overlaps)
def if_(
    *,
    rules: Rules,
    match: Match = "all",
    then: Annotated[SubFlow | None, Setting("What to run on an item that meets the rules")] = None,
    else_: Annotated[SubFlow | None, Setting("What to run on any other item")] = None,
    inputs: ItemInputs = NO_VALUES,
    one_at_a_time: OneAtATime = False,
    ctx: Context,
) -> Callable[[Item], Item | Stream]:
    """Run one sub-flow on each item that meets the rules, and another on the rest. The results keep the items' order.

    With no sub-flow for its side, an item passes on as it is. To get two streams instead, use Filter's two outputs.

    >>> big = [{"field": "n", "op": "greater", "value": 5}]
    >>> list(n.items([{"n": 9}, {"n": 1}]) | n.if_(rules=big, then=n.set_fields([{"name": "n", "value": 5}])))
    [{'n': 5}, {'n': 1}]
    """
    meets = condition(rules, match, ctx.warn)
    yes, no = (_runner(flow, inputs, ctx) if flow else lambda item: item for flow in (then, else_))
    return lambda item: yes(item) if meets(item) else no(item)


@node.each(
    group=CONTROL,
    summary=describe_all,
    icon="refresh-cw",
    keywords="loop while until again poll next page",
    feeds_back=True,
    parallel=_overlaps,
)
def repeat_while(
    *,
    flow: Annotated[SubFlow, Setting("What to run in each round; its last result is the next round's item")],
    rules: Rules,
    match: Match = "all",
    give: Annotated[Literal["last", "all"], Setting("The item as it ends up, or the results of all rounds")] = "last",
    max_rounds: Annotated[int, Setting("The most rounds for one item", minimum=1)] = 100,
    at_limit: Annotated[Literal["fail", "stop"], Setting("What happens if the rules still hold by then")] = "fail",
    inputs: ItemInputs = NO_VALUES,
    one_at_a_time: OneAtATime = False,
    ctx: Context,
) -> Callable[[Item], Stream]:
    """Run a sub-flow on an item, then on its result, for as long as that meets the rules.

    The rules are tested before each round. A round that gives nothing ends the repeating.

    >>> double = n.set_fields([{"name": "n", "value": {"template": "{{ n * 2 }}"}}])
    >>> list(n.items([{"n": 3}]) | n.repeat_while(double, rules=[{"field": "n", "op": "less", "value": 20}]))
    [{'n': 24}]
    """
    meets, run = condition(rules, match, ctx.warn), _runner(flow, inputs, ctx)

    def repeat(item: Item) -> Stream:
        for _ in range(max_rounds):
            ctx.sleep()
            if not meets(item):
                break
            result = None
            for result in run(item):
                if give == "all":
                    yield result
            if result is None:
                break
            item = result
        else:
            if at_limit == "fail" and meets(item):
                advice = 'Raise max_rounds, or set at_limit to "stop".'
                raise PipeloomError(f"the rules still hold after {max_rounds:,} rounds. {advice}", "max_rounds")
        if give == "last":
            yield item

    return repeat


@node.stream(
    group=CONTROL,
    summary=lambda settings: flow_name(settings["flow"]),
    icon="workflow",
    keywords="sub-flow subpipe pipe include call reuse saved",
    stands_alone=True,
)
def flow(
    items: Stream = (),
    *,
    flow: Annotated[SubFlow, Setting("The flow to run")],
    inputs: Annotated[Mapping[str, Argument], Setting("Values for the flow's inputs, by name")] = NO_VALUES,
    ctx: Context,
) -> Stream:
    """Run another flow as one node. The items that are wired in go to its open input; with none it is a source.

    >>> (n.incoming() | n.limit(count=n.input("top", kind="number"))).save("top.flow.json")
    >>> list(n.items([{"n": 1}, {"n": 2}]) | n.flow("top.flow.json", inputs={"top": 1}))
    [{'n': 1}]
    """
    if flow.has_result:
        yield from ctx.run_flow(flow, items, inputs)
        return
    passed, stream = Spool(), iter(items)
    deque(ctx.run_flow(flow, (passed.add(item) or item for item in stream), inputs), 0)  # type: ignore[func-returns-value]
    reads_items = False
    for item in passed:
        reads_items = True
        yield item
    for item in stream:
        if reads_items:  # but it stopped short of this one
            ctx.put_back(item)
        yield item
