"""Large flows: a row's count is that of its nodes, in a chain or side by side."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import pairwise
from operator import or_
from typing import Any

import pipeloom
from benchmarks.wide.measuring import Row
from benchmarks.wide.sample import stories
from pipeloom import nodes as n
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.flow.file import flow_from_data
from pipeloom.engine.flow.model import Flow
from pipeloom.engine.trust.needs import needs_of

ITEMS = list(stories(10))
FEWER = 1000


def flow_of(count: int, node: Callable[[int], Any], wires: Callable[[list[str]], Iterable[Any]]) -> Flow:
    middle = {f"n{number}": node(number) for number in range(count)}
    nodes = {"start": {"type": "items", "settings": {"items": ITEMS}}, **middle, "end": {"type": "output"}}
    return flow_from_data({"pipeloom": 1, "nodes": nodes, "wires": [*map(list, wires(list(nodes)))]})


def side_by_side(ids: list[str]) -> Iterator[tuple[str, str]]:
    for id in ids[1:-1]:
        yield from ((ids[0], id), (id, ids[-1]))


def setter(number: int) -> Any:
    return {"type": "set_fields", "settings": {"fields": [{"name": "step", "value": number}]}}


def writer(number: int) -> Any:
    return {"type": "write_file", "settings": {"path": f"{number}.csv"}}


def saved_and_loaded(flow: Flow) -> Iterable[str]:
    flow.save("job.flow.json")
    return pipeloom.load("job.flow.json").nodes


def shape_rows(shape: str, wires: Callable[[list[str]], Iterable[Any]]) -> Iterator[Row]:
    tasks: dict[str, Callable[[int], Iterable[Any]]] = {
        "check": lambda count: make_plan(flow_of(count, setter, wires)).raise_errors().steps,
        "check disabled": lambda count: (
            make_plan(flow_of(count, lambda k: setter(k) | {"disabled": True}, wires)).steps
        ),
        "run": lambda count: pipeloom.run(flow_of(count, setter, wires)),
        "trust list": lambda count: map(str, needs_of(make_plan(flow_of(count, writer, wires)))),
        "save and load": lambda count: saved_and_loaded(flow_of(count, setter, wires)),
    }
    for name, task in tasks.items():
        yield Row(f"flows: {name}, {shape}", lambda it, task=task: task(it.count), fewer=FEWER, holds=True)


ROWS = [
    *shape_rows("chain", pairwise),
    *shape_rows("side by side", side_by_side),
    Row("flows: compose a chain", lambda it: reduce(or_, map(n.limit, range(it.count))).nodes, fewer=FEWER, holds=True),
    Row(
        "flows: compose a merge",
        lambda it: n.merge(*(n.items(ITEMS) | n.limit(k) for k in range(it.count // 2))).nodes,
        fewer=FEWER,
        holds=True,
    ),
]
