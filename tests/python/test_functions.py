import asyncio
import json
import os
import threading

import pytest

import pipeloom
from pipeloom import RunFailed, Stream
from pipeloom import nodes as n
from tests.corpus import CORPUS, needs_corpus
from tests.flows import rss

ROWS = n.items([{"n": 1}, {"n": 2}, {"n": 3}])


@pipeloom.sink
def write_json(path, data):
    path.write_text(json.dumps(data))


@needs_corpus
def test_whole_values_pass_between_pandas_functions(tmp_path):
    import pandas

    read = pipeloom.source(lambda path: pandas.read_csv(path))
    setosa = pipeloom.filter(lambda table: table[table["class"] == "Iris-setosa"])
    petal_length = pipeloom.filter(lambda table: table["petallength"])
    mean = pipeloom.transformer(lambda column: column.mean())

    flow = read(CORPUS / "tables" / "iris.csv") | (setosa | petal_length | mean)
    assert flow.value == pytest.approx(1.464)
    assert (flow | write_json(tmp_path / "mean.json")).value == json.loads((tmp_path / "mean.json").read_text())


def test_functions_and_nodes_mix(tmp_path):
    @pipeloom.source
    def upto(last):
        yield from ({"n": k} for k in range(last + 1))

    @pipeloom.transformer
    def scaled(item, by=10):
        item["n"] *= by
        return item

    odd = pipeloom.filter(lambda item: item["n"] % 2)
    flow = upto(9) | odd | scaled | n.limit(2) | scaled(by=2) | write_json(tmp_path / "a.json")
    assert flow.value == json.loads((tmp_path / "a.json").read_text()) == [{"n": 20}, {"n": 60}]
    assert n.merge(ROWS | scaled, ROWS).value[::3] == [{"n": 10}, {"n": 1}]


def test_a_function_of_the_stream_gets_all_items():
    @pipeloom.transformer
    def total(items: Stream):
        return sum(item["n"] for item in items)

    assert (ROWS | total).value == 6
    assert (ROWS | total | pipeloom.transformer(lambda number: number / 4)).value == 1.5


def test_a_sink_given_its_data_runs_at_once(tmp_path):
    write_json(tmp_path / "a.json", data=1)
    write_json(tmp_path / "b.json", 2)
    assert [(tmp_path / name).read_text() for name in ("a.json", "b.json")] == ["1", "2"]
    with pytest.raises(TypeError):
        write_json(tmp_path / "c.json", indent=2)


def test_a_failure_names_the_function_and_keeps_its_cause():
    @pipeloom.transformer
    def inverse(item):
        return {"n": 1 / (item["n"] - 2)}

    with pytest.raises(RunFailed, match="inverse: item 2: ZeroDivisionError") as caught:
        list(ROWS | inverse)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_heavy_work_goes_to_other_processes_in_order():
    @pipeloom.transformer(processes=True)
    def where(item, power):
        return {"n": item["n"] ** power, "process": os.getpid()}

    items = (ROWS | where(2)).value
    assert [item["n"] for item in items] == [1, 4, 9]
    assert os.getpid() not in {item["process"] for item in items}


def test_async_for_leaves_the_event_loop_free(web):
    released = threading.Event()
    url = web.route("/", lambda request: (released.wait(), request.reply(rss("a", "b"))))

    async def read():
        asyncio.get_running_loop().call_later(0.05, released.set)
        return [item["title"] async for item in n.fetch_feed([url])]

    assert asyncio.run(read()) == ["a", "b"]


def test_cancelling_the_task_stops_the_run():
    closed = threading.Event()

    @pipeloom.source
    def endless():
        try:
            while True:
                yield {}
        finally:
            closed.set()

    async def read():
        async with asyncio.timeout(0.3):
            return [item async for item in endless | n.count()]

    with pytest.raises(TimeoutError):
        asyncio.run(read())
    assert closed.wait(30)


def test_a_function_that_is_not_yet_a_node_says_what_to_write():
    def double(item):
        return item

    with pytest.raises(TypeError, match=r"double is a plain function: put @pipeloom\.transformer"):
        n.items([{}]) | double
    with pytest.raises(TypeError, match=r"@node\.each\(\) with its brackets"):
        pipeloom.node.each(double)
