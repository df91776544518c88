"""What holds for any flow, shown on seeded random ones."""

import json
import random
import time

import pytest

import pipeloom
from pipeloom import PipeloomError, Run, node
from pipeloom import nodes as n
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.declaring.library import library
from pipeloom.engine.flow.file import dump_flow, flow_from_data
from pipeloom.engine.queueing.packing import pack, unpack
from pipeloom.engine.trust.needs import needs_of
from pipeloom.examples import examples
from tests.engine.running.test_running import Seen, counting, numbers, wired
from tests.flows import template

TEXTS = ["", "title", "a.b", 'é"\\\n\u2028😀', "https://a.example/?a=1", "../a.csv", "(", "x" * 90]
TEMPLATES = ["{{ title }}", "{{ inputs.n0 }}", "{{ secrets.KEY }}/a", "{% if a %}b{% endif %}", "{{ 1 + }}"]


def random_value(dice, shape, depth):
    if dice.random() < 0.1:
        return template(dice.choice(TEMPLATES))
    some = range(dice.randrange(3))
    match shape.kind:
        case "list":
            return [random_value(dice, shape.element, depth) for _ in some]
        case "mapping":
            return {dice.choice(TEXTS): random_value(dice, shape.element, depth) for _ in some}
        case "record":
            return random_settings(dice, shape, depth)
        case "flow":
            return random_flow(dice, depth - 1) if depth else "other.flow.json"
    choices = {"integer": [0, 1, 7], "number": [0.5, 1e9], "flag": [True, False], "choice": shape.choices}
    return dice.choice(choices.get(shape.kind, TEXTS + [None, 1.5, [1], {"a": {}}] * (shape.kind == "any")))


def random_settings(dice, shape, depth):
    chosen = (name for name, part in shape.parts.items() if part.required or dice.random() < 0.3)
    return {name: random_value(dice, shape.parts[name], depth) for name in chosen}


def random_flow(dice, depth=2, first=None):
    kinds = [*filter(None, [first]), *dice.choices(list(library), k=dice.randrange(1, 4))]
    nodes = {}
    for place, kind in enumerate(kinds):
        settings = random_settings(dice, kind.shape, depth)
        nodes[f"n{place}"] = {"type": kind.name} | ({"settings": settings} if settings else {})
    ends = [
        (id, ["", "", "", ".after", *(f".{name}" for name in kind.shape.parts)])
        for id, kind in zip(nodes, kinds, strict=True)
    ]
    wires = [[dice.choice(list(nodes)), id + dice.choice(ports)] for id, ports in ends if dice.random() < 0.6]
    return {"nodes": nodes, "wires": wires}


@pytest.mark.parametrize("seed", range(3))
def test_any_flow_of_real_nodes_saves_and_loads_unchanged_and_can_be_checked(seed, tmp_path):
    dice, path = random.Random(seed), tmp_path / "a.flow.json"
    for kind in library:
        data = {"pipeloom": 1, **random_flow(dice, first=kind)}
        path.write_text(text := dump_flow(flow_from_data(data)), encoding="utf-8")
        assert json.loads(text) == data and dump_flow(pipeloom.load(path)) == text
        plan = make_plan(pipeloom.load(path))
        needs = needs_of(plan, everything=True)
        if not plan.errors:  # a worker has to find the very needs that were agreed to
            assert needs_of(make_plan(unpack(pack(plan))), everything=True) == needs


@node.each(parallel=True)
def uneven(item, *, refuses: int = 0):
    time.sleep(random.random() / 5000)
    if item["n"] % 11 == refuses:
        raise PipeloomError("refused")
    return [item, {"n": item["n"] + 1}] if item["n"] % 5 == 0 else item


def worked(given, refuses, policy):
    made = ([k] * (policy == "keep") if k % 11 == refuses else [k, k + 1][: 1 + (k % 5 == 0)] for k in given)
    return [k for each in made for k in each]


def random_graph(dice, folder):
    """A flow, and as plain lists what each of its ports gives and each of its files holds."""
    nodes, wires, files = {"s": counting(dice.choice([0, 12, 40]))}, [], {}
    lists = {"s": numbers(nodes["s"])}
    for index in range(dice.randrange(2, 8)):
        id, feeds = f"n{index}", dice.choices(list(lists), k=dice.choice([1, 1, 2]))
        wires += [f"{feed} {id}" for feed in feeds] + [f"{file} {id}.after" for file in files if dice.random() < 0.3]
        given, k = [k for feed in feeds for k in lists[feed]], dice.randrange(11)
        kind = dice.choice(["limit", "write", "skip", "keep", "route", "loop", "first"])
        inner = uneven(refuses=k, on_error="skip")
        if kind == "limit":
            nodes[id], lists[id] = n.limit(k), given[:k]
        elif kind == "write":
            nodes[id], lists[id], files[id] = n.write_file(str(folder / id), "json"), given, given
        elif kind == "loop":
            nodes[id], lists[id] = n.loop(n.loop(inner)), worked(given, k, "skip")
        elif kind == "first":
            nodes[id], lists[id] = n.loop(inner, take="first"), [each for each in given if each % 11 != k]
        else:
            nodes[id], lists[id] = uneven(refuses=k, on_error=kind), worked(given, k, kind)
            lists |= {f"{id}.failed": [each for each in given if each % 11 == k]} if kind == "route" else {}
    return wired([*wires, f"{id} out"], **nodes, out=n.output()), lists | {"out": lists[id]}, files


@pytest.mark.parametrize("seed", range(40))
def test_loops_errors_sinks_and_after_wires_give_what_plain_lists_give(seed, tmp_path):
    flow, lists, files = random_graph(random.Random(seed), tmp_path)
    quietly, seen = {"on_problem": lambda _: None}, Seen()
    list(Run(flow, preview=True, watchers=[seen], **quietly))
    assert {end: numbers(seen.items.get(end, [])) for end in lists} == lists
    assert not list(tmp_path.iterdir())
    for workers in (1, 8):
        assert numbers(Run(flow, workers=workers, **quietly)) == lists["out"]
        assert {path.name: numbers(json.loads(path.read_bytes())) for path in tmp_path.iterdir()} == files
        for path in tmp_path.iterdir():
            path.unlink()


@pytest.mark.parametrize("name", examples())
def test_an_example_gives_the_same_on_one_worker_on_the_pool_and_in_a_preview(name):
    flow, seen = pipeloom.load(name), Seen()
    serial = Run(flow, trust=True, dry_run=True, workers=1)
    items = list(serial)
    list(Run(flow, trust=True, preview=True, watchers=[seen]))
    assert items and items == list(Run(flow, trust=True, dry_run=True)) == seen.items[serial.plan.result]
