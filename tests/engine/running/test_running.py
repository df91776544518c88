import itertools
import random
import threading
import time
import tracemalloc
from dataclasses import replace

import pytest

from pipeloom import Flow, PipeloomError, Run, RunFailed, node
from pipeloom import nodes as n
from pipeloom.engine import Context, May, Stream, SubFlow
from pipeloom.engine.errors import Cancelled
from pipeloom.engine.flow.model import Wire
from pipeloom.engine.items import origin_of
from pipeloom.engine.running.watching import Watcher
from tests.flows import flow_of, rss, template


@node.source()
def counting(*, to: int | None = None, pad: int = 0):
    return ({"n": k, **({"pad": str(k).ljust(pad)} if pad else {})} for k in itertools.islice(itertools.count(), to))


@node.each(parallel=True)
def jittery(item):
    time.sleep(random.random() / 2000)
    return [item, {"n": item["n"] + 100}] if item["n"] % 7 == 0 else item


@node.each()
def picky(item):
    if item["n"] == 1:
        raise PipeloomError("does not like 1")
    return {**item, "ok": True}


@node.each(parallel=True)
def repeat(item, *, flow: SubFlow, ctx: Context):
    return ctx.run_flow(flow, [item])


def numbers(items):
    return [item["n"] for item in items]


def wired(wires, **nodes):
    chains = [wire.split() for wire in wires]
    return Flow(
        {id: next(iter(flow.nodes.values())) for id, flow in nodes.items()},
        tuple(Wire.between(a, b) for chain in chains for a, b in itertools.pairwise(chain)),
    )


def test_the_first_of_an_endless_source_ends_and_closes_it():
    closed = []

    @node.source()
    def endless():
        try:
            yield from ({"n": k} for k in itertools.count())
        finally:
            closed.append(True)

    @node.source()
    def afterwards():
        return [{"n": len(closed)}]

    assert numbers(n.merge(endless() | n.limit(3), afterwards())) == [0, 1, 2, 1]


def test_the_pool_keeps_order_and_reads_little_ahead():
    run = Run(counting() | jittery() | n.limit(5), trust=True)
    assert numbers(run) == [0, 100, 1, 2, 3]
    assert run.stats["counting"].given < 100
    assert run.stats["counting"].state == "stopped"


def test_parallel_work_really_overlaps():
    together = threading.Barrier(8, timeout=20)

    @node.each(parallel=True)
    def meet(item):
        together.wait()
        return item

    assert numbers(counting(8) | meet()) == list(range(8))


def test_sources_start_together(web):
    together = threading.Barrier(3, timeout=20)
    urls = [
        web.route(f"/{name}", lambda request, name=name: (together.wait(), request.reply(rss(name)))) for name in "abc"
    ]
    assert [item["title"] for item in n.merge(*(n.fetch_feed([url]) for url in urls))] == ["a", "b", "c"]


def test_a_fork_neither_blocks_nor_holds_its_items_in_memory():
    source = counting(30_000, pad=1000)
    tracemalloc.start()
    try:
        assert list(n.merge(source, source) | n.count()) == [{"count": 60_000}]
        assert tracemalloc.get_traced_memory()[1] < 12_000_000
    finally:
        tracemalloc.stop()


def test_a_fork_carries_what_cannot_be_pickled():
    rows = n.items([{"lock": threading.Lock()}] * 3500)
    assert list(n.merge(rows, rows) | n.count()) == [{"count": 7000}]


def test_a_side_output_is_lazy_too():
    flow = wired(
        ["all none", "none.rejected top"],
        all=counting(),
        none=n.filter([{"field": "n", "op": "less", "value": 0}]),
        top=n.limit(2),
    )
    assert numbers(flow) == [0, 1]


@pytest.mark.parametrize("seed", range(40))
def test_any_graph_gives_what_plain_lists_give(seed):
    dice = random.Random(seed)
    nodes, wires = {"s": counting(dice.choice([0, 30, 2500]))}, []
    lists = {"s": numbers(nodes["s"])}
    for index in range(dice.randrange(2, 9)):
        id, feeds = f"n{index}", dice.choices(list(lists), k=dice.choice([1, 1, 2]))
        wires += [f"{feed} {id}" for feed in feeds]
        given, bound = [k for feed in feeds for k in lists[feed]], dice.randrange(40)
        kind = dice.choice(["limit", "filter", "sort", "unique"] + ["jittery"] * (len(given) < 200))
        if kind == "filter":
            lists[f"{id}.rejected"] = [k for k in given if k <= bound]
        nodes[id], lists[id] = {
            "limit": (n.limit(bound), given[:bound]),
            "filter": (n.filter([{"field": "n", "op": "greater", "value": bound}]), [k for k in given if k > bound]),
            "sort": (n.sort([{"field": "n", "descending": True}]), sorted(given, reverse=True)),
            "unique": (n.unique(["n"]), list(dict.fromkeys(given))),
            "jittery": (jittery(), [j for k in given for j in ([k, k + 100] if k % 7 == 0 else [k])]),
        }[kind]
    flow, seen = wired(wires, **nodes), Seen()
    for workers in (1, 8):
        assert numbers(Run(flow, node=id, workers=workers)) == lists[id]
    list(Run(flow, preview=True, watchers=[seen]))
    assert {end: numbers(seen.items.get(end, [])) for end in lists} == lists


class Seen(Watcher):
    def __init__(self):
        self.items, self.reasons = {}, []

    def gave(self, node, port, item):
        self.items.setdefault(f"{node}.{port}".rstrip("."), []).append(item)

    def dropped(self, node, item, reason):
        self.reasons.append((origin_of(item).token, node, reason))


def test_an_item_keeps_its_origin_through_changes_forks_and_sorting():
    seen = Seen()
    changed = (
        counting(3000) | n.rename([{"field": "n", "to": "m"}]) | n.filter([{"field": "m", "op": "is_not", "value": 1}])
    )
    list(Run(n.merge(changed, changed) | n.sort([{"field": "m"}]), watchers=[seen]))
    assert [origin_of(item).token for item in seen.items["sort"]] == [
        ("counting", item["m"]) for item in seen.items["sort"]
    ]
    assert seen.reasons == [(("counting", 1), "filter", 'fails the rule: m is not "1"')]


def test_a_preview_runs_whatever_is_not_behind_a_fault():
    seen = Seen()
    flow = wired(
        ["s bad after_bad", "s fails", "s fine"],
        s=counting(3),
        bad=n.limit(-1),
        after_bad=n.merge(),
        fails=picky(),
        fine=n.count(),
    )
    run = Run(flow, preview=True, watchers=[seen])
    list(run)
    assert {id: len(items) for id, items in seen.items.items()} == {"s": 3, "fails": 1, "fine": 1}
    assert {problem.node for problem in run.problems if problem.severity == "error"} == {"bad", "fails"}


def test_a_chain_of_a_thousand_nodes_runs():
    nodes = {"n0": counting()} | {f"n{k}": n.limit(2000 - k) if k % 2 else n.unique(["n"]) for k in range(1, 1000)}
    assert numbers(wired([" ".join([*nodes, "top"])], **nodes, top=n.limit(3))) == [0, 1, 2]


@pytest.mark.parametrize("workers", [1, 2])
def test_a_loop_inside_a_loop_finishes(workers):
    flow = counting(6) | repeat(repeat(jittery()))
    assert numbers(Run(flow, workers=workers)) == [0, 100, 1, 2, 3, 4, 5]


def test_an_error_names_node_and_item_once():
    with pytest.raises(RunFailed) as caught:
        list(n.items([{"n": 0}, {"n": 1, "title": "One"}]) | picky() | n.sort([{"field": "n"}]) | n.limit())
    assert str(caught.value) == 'picky: item 2 "One": does not like 1'


@pytest.mark.parametrize(("policy", "expected"), [("skip", [0, 2]), ("keep", [0, 1, 2]), ("route", [0, 2])])
def test_error_policies(policy, expected):
    run = Run(counting(3) | picky(on_error=policy))
    assert numbers(run) == expected
    assert run.partial
    assert [(problem.node, problem.item) for problem in run.problems] == [("picky", "item 2")]
    stats = run.stats["picky"]
    assert (stats.received, stats.given, stats.failed) == (3, len(expected), 1)


def test_a_routed_item_carries_its_error():
    flow = wired(["s picky", "picky.failed out"], s=counting(3), picky=picky(on_error="route"), out=n.output())
    assert list(flow) == [{"n": 1, "error": "does not like 1"}]


def test_a_node_is_charged_only_its_own_time():
    @node.source()
    def slow():
        time.sleep(0.3)
        yield {"n": 1}

    run = Run(slow() | n.limit() | jittery(), timed=True)
    list(run)
    assert run.stats["slow"].seconds >= 0.3
    assert 0 <= run.stats["limit"].seconds < run.stats["slow"].seconds
    assert 0 <= run.stats["jittery"].seconds < run.stats["slow"].seconds


def test_a_dead_source_beside_a_live_one_makes_the_run_partial(web):
    dead = n.fetch_feed([web.url + "/gone"]) | n.count()
    run = Run(n.merge(dead, n.fetch_feed([web.page("/", rss("a"))])), trust=True)
    assert [item["title"] for item in run] == ["a"]
    assert run.partial
    assert "/gone" in str(run.problems)


def test_dead_sources_alone_never_look_empty(web, write):
    old = write("out.jsonl", "old")
    dead = n.merge(n.fetch_feed([web.url + "/a"]), n.fetch_feed([web.url + "/b"])) | n.write_file(old)
    with pytest.raises(RunFailed, match="404"):
        list(n.merge(dead, counting(1)))
    assert old.read_text() == "old"


def test_a_source_per_item_fails_only_if_none_answered(web):
    web.page("/1", '[{"n": 1}]')
    fetch = n.fetch_json(template(web.url + "/{{ n }}"))
    assert numbers(counting(3) | fetch) == [1]
    for _ in ("not found", "not JSON"):
        with pytest.raises(RunFailed, match="every item failed, 1 in all"):
            list(counting(1) | fetch)
        web.page("/0", "<html>")


def test_a_write_followed_by_a_limit_still_writes_all(tmp_path):
    assert numbers(counting(2500) | n.write_file(tmp_path / "all.jsonl") | n.limit(2)) == [0, 1]
    assert len((tmp_path / "all.jsonl").read_text().splitlines()) == 2500


def test_an_effect_followed_by_a_limit_still_sees_all_but_not_in_a_dry_run():
    sent = []

    @node.each(may=May.COMMAND, summary="shout")
    def send(item):
        sent.append(item["n"])
        return item

    flow = counting(50) | send() | n.limit(1)
    dry = Run(flow, trust=True, dry_run=True)
    assert (numbers(dry), sent) == ([0], [])
    assert list(map(str, dry.problems)) == ["send: would run for 50 items: shout"]
    assert (numbers(flow), sent) == ([0], list(range(50)))


def test_a_failure_anywhere_replaces_no_file(tmp_path, write):
    old = write("out.jsonl", "old")
    with pytest.raises(RunFailed):
        list(counting(3) | n.write_file(old) | picky())
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.jsonl", "old")]


def test_an_after_wire_finishes_the_file_first(tmp_path):
    path = tmp_path / "rows.jsonl"
    flow = wired(
        ["s write read.after", "read picky out"],
        s=counting(3),
        write=n.write_file(path),
        read=n.fetch_json(path),
        picky=picky(),
        out=n.output(),
    )
    run = Run(flow, trust=True)
    with pytest.raises(RunFailed, match="does not like 1"):
        list(run)
    assert run.committed == [str(path)]


@pytest.mark.parametrize("stuck", ["working", "waiting"])
def test_a_run_can_be_cancelled_from_another_thread(stuck, web):
    run = Run(
        counting() | n.count() if stuck == "working" else n.fetch_feed([web.silence("/")], timeout=500), trust=True
    )
    threading.Timer(0.2, run.cancel).start()
    with pytest.raises(Cancelled):
        list(run)


def test_a_node_gets_only_the_services_it_declared(tmp_path):
    @node.sink()
    def sly(items: Stream, *, ctx: Context):
        with ctx.create(str(tmp_path / "x")):
            pass

    with pytest.raises(RunFailed, match=r"does not declare may=May.WRITE"):
        list(counting(1) | sly())


def test_a_value_node_works_on_a_setting_a_wire_or_each_item():
    @node.value()
    def double(number: float):
        return number * 2

    assert list(double(2)) == [{"value": 4}]
    assert list(double(2) | double()) == [{"value": 8}]
    assert list(n.items([{"n": "2"}, {}]) | double(field="n")) == [{"n": 4}, {}]
    assert list(counting(2) | double(template("{{ n + 1 }}"), to="m")) == [{"n": 0, "m": 2}, {"n": 1, "m": 4}]


def test_a_flow_cannot_contain_itself(tmp_path):
    path = tmp_path / "self.flow.json"
    flow_of(a="incoming").save(path)
    flow = replace(counting(1) | repeat(path.name), path=path)
    with pytest.raises(PipeloomError, match="cannot contain itself"):
        list(flow)


def test_many_workers_parse_on_one_thread():
    @node.each(parallel=True)
    def parsed(item, *, ctx):
        return {"thread": ctx.parsing(lambda: time.sleep(0.002) or threading.get_ident())}

    threads = [item["thread"] for item in counting(40) | parsed()]
    assert len(threads) == 40
    assert len(set(threads)) == 1
