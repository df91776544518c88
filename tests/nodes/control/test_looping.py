import json
import threading

import pytest

import pipeloom
from pipeloom import Run, RunFailed
from pipeloom import nodes as n
from pipeloom.engine.errors import InvalidFlow, TrustNeeded
from tests.flows import data_of, template, text_of

FETCH = n.fetch_json(template("{{ url }}"))
PARTS = n.items(template("{{ parts }}"))


def numbered(count):
    return n.items([{"n": k} for k in range(count)])


def setting(**fields):
    return n.set_fields([{"name": name, "value": value} for name, value in fields.items()])


def run(flow, **options):
    running = Run(flow, trust=True, **options)
    return list(running), [str(problem) for problem in running.problems], running.partial


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [{"value": 1}, {"value": 2}]),
        ({"take": "first"}, [{"value": 1}]),
        ({"to": "parts"}, [{"parts": [{"value": 1}, {"value": 2}]}, {"parts": []}]),
        ({"to": "parts", "take": "first", "pick": "value"}, [{"parts": 1}, {"parts": None}]),
    ],
)
def test_results_are_emitted_or_assigned(settings, expected):
    assert list(n.items([{"parts": [1, 2]}, {"parts": []}]) | n.loop(PARTS, **settings)) == expected


def test_items_overlap_and_keep_their_order(web):
    together = threading.Barrier(3, timeout=30)

    def answer(request):
        together.wait()
        request.reply(json.dumps([{"path": request.path}]))

    items = [{"url": web.route(f"/{k}", answer)} for k in range(3)]
    assert [item["path"] for item in n.items(items) | n.loop(FETCH)] == ["/0", "/1", "/2"]


@pytest.mark.parametrize("workers", [1, 2])
def test_paged_loops_inside_loops_finish(web, workers):
    def paged(path, depth):
        rows = [{"url": paged(f"{path}/{k}", depth - 1)} if depth else {"leaf": f"{path}/{k}"} for k in range(3)]
        second = web.page(f"{path}/more", json.dumps({"rows": rows[2:]}))
        return web.page(path, json.dumps({"rows": rows[:2], "next": second}))

    pages = lambda: n.fetch_json(template("{{ url }}"), path="rows", next="next")  # noqa: E731
    flow = n.items([{"url": paged("/r", 2)}]) | n.loop(pages() | n.loop(pages() | n.loop(pages())))
    leaves = [item["leaf"] for item in pipeloom.run(flow, workers=workers)]
    assert leaves == [f"/r/{a}/{b}/{c}" for a in range(3) for b in range(3) for c in range(3)]


def test_a_dead_source_is_named_once_and_the_run_is_partial(web):
    good, dead = {"url": web.page("/good", '[{"n": 1}]')}, {"url": web.url + "/dead"}
    items, problems, partial = run(n.items([good, dead]) | n.loop(FETCH, to="got"))
    assert (items, partial) == ([good | {"got": [{"n": 1}]}, dead], True)
    assert len(problems) == 1
    assert all(part in problems[0] for part in ("loop/fetch_json", "item 2", "404", "kept as it was"))
    assert run(n.items([dead, good]) | n.loop(FETCH))[::2] == ([{"n": 1}], True)
    with pytest.raises(RunFailed, match="every item failed, 2 in all"):
        run(n.items([dead, dead]) | n.loop(FETCH))
    with pytest.raises(RunFailed, match="404"):
        run(n.items([good, dead]) | n.loop(FETCH, on_error="stop"))


def test_any_other_failure_stops_the_run():
    with pytest.raises(RunFailed, match="loop/assert: item 3: too big"):
        list(numbered(4) | n.loop(n.assert_([{"field": "n", "op": "less", "value": 2}], message="too big")))


def test_a_failed_sub_flow_replaces_no_file(web, write):
    old, new = write("dead.jsonl", "old"), write("good.jsonl", "old")
    items = [{"url": web.page("/good", '[{"n": 1}]'), "to": new.name}, {"url": web.url + "/dead", "to": old.name}]
    save = FETCH | n.write_file(template(str(old.parent) + "/{{ inputs.to }}"))
    save = pipeloom.Flow({**save.nodes, "to": n.input().nodes["input"]}, save.wires)
    run(n.items(items) | n.loop(save, inputs={"to": template("{{ to }}")}))
    assert (old.read_text(), new.read_text()) == ("old", '{"n":1}\n')


def test_a_sink_gets_everything_in_order_even_for_the_first_result(tmp_path):
    path = tmp_path / "all.jsonl"
    body = PARTS | n.python() | n.write_file(str(path), append=True)
    flow = n.items([{"parts": [k, -k]} for k in range(1, 30)]) | n.loop(body, take="first") | n.limit(1)
    assert run(flow, dry_run=True)[0] == [{"value": 1}]
    assert not path.exists()
    assert list(flow) == [{"value": 1}]
    assert [json.loads(line)["value"] for line in path.open()] == [each for k in range(1, 30) for each in (k, -k)]


def test_a_sub_flow_that_ends_in_a_sink_passes_items_on_and_needs_trust(write):
    body = data_of(save=("write_file", {"path": "out.jsonl", "append": True}))
    for kind in ("loop", "flow"):
        flow = text_of(["a b out"], a=("items", {"items": [{"n": 1}]}), b=(kind, {"flow": body}), out="output")
        path = write("f.flow.json", flow)
        with pytest.raises(TrustNeeded, match=r"b/save: write .*out\.jsonl"):
            pipeloom.run(path)
        assert list(pipeloom.run(path, trust=True)) == [{"n": 1}]
    assert path.with_name("out.jsonl").read_text() == '{"n":1}\n' * 2


def test_a_field_is_mistyped_only_if_no_item_of_the_whole_loop_has_it():
    items = n.items([{"titles": "a"}, {"title": "b"}])
    wanted = lambda field: n.loop(n.loop(n.filter([{"field": field, "value": "b"}])))  # noqa: E731
    assert run(items | wanted("title")) == ([{"title": "b"}], [], False)
    with pytest.raises(RunFailed, match=r'loop/loop/filter.*no item has the field "titel"'):
        run(items | wanted("titel"))


def test_if_runs_each_side_with_its_own_inputs():
    rules = [{"field": "n", "op": "is", "value": 1}]
    flow = n.if_(rules=rules, then=setting(w=n.input("w")), else_=setting(w="no"), inputs={"w": template("is {{ n }}")})
    assert [item["w"] for item in numbered(3) | flow] == ["no", "is 1", "no"]


def test_repeat_while_is_bounded():
    grow = {"flow": setting(n=template("{{ n + 1 }}")), "rules": [{"field": "n", "op": "less", "value": 3}]}
    assert list(numbered(1) | n.repeat_while(**grow, give="all", max_rounds=3)) == [{"n": 1}, {"n": 2}, {"n": 3}]
    assert list(numbered(1) | n.repeat_while(**grow, max_rounds=2, at_limit="stop")) == [{"n": 2}]
    with pytest.raises(RunFailed, match="still hold after 2 rounds"):
        list(numbered(1) | n.repeat_while(**grow, max_rounds=2))


def test_saved_flows_are_sources_whose_paths_start_at_their_own_folder(write):
    write("parts/rows.json", '[{"n": 1}, {"n": 2}]')
    write("parts/rows.flow.json", text_of(rows=("fetch_json", {"source": "rows.json"})))
    saved = ("flow", {"flow": "parts/rows.flow.json"})
    path = write("main.flow.json", text_of(["a out", "b out"], a=saved, b=saved, out="output"))
    assert [item["n"] for item in pipeloom.run(path)] == [1, 2, 1, 2]


@pytest.mark.parametrize(
    ("flow", "message"),
    [
        (lambda top: numbered(1) | n.flow(top, inputs={"tpo": 1}), 'no input "tpo". Did you mean "top"'),
        (lambda top: numbered(1) | n.loop(top, inputs={"tpo": template("{{ n }}")}), 'no input "tpo"'),
        (lambda top: numbered(1) | n.flow(top), 'input "top" has no default'),
        (lambda top: n.flow(top, inputs={"top": 1}), "nothing is wired into it"),
        (lambda top: numbered(1) | n.flow(numbered(2)), "takes no items"),
    ],
)
def test_a_sub_flow_that_does_not_fit_is_found_before_the_run(flow, message):
    with pytest.raises(InvalidFlow, match=message):
        Run(flow(n.limit(count=n.input("top"))))


def test_a_flow_cannot_run_itself(write):
    with pytest.raises(InvalidFlow, match="would run itself"):
        pipeloom.run(write("me.flow.json", text_of(me=("flow", {"flow": "me.flow.json"}))))


def test_log_tells_of_every_item_even_in_a_loop():
    assert run(numbered(2) | n.loop(n.log("here")))[1] == ["loop/log: #1 here", "loop/log: #2 here"]


def test_too_many_items_fail_the_count():
    assert len(list(numbered(2) | n.assert_count(at_most=2))) == 2
    with pytest.raises(RunFailed, match="at most 2"):
        list(numbered(3) | n.assert_count(at_most=2))


def test_the_bundled_example_needs_no_trust():
    items = list(pipeloom.run("latest-from-each"))
    assert len({item["feed"]["title"] for item in items}) == len(items) > 1


def test_a_loop_can_store_each_result_in_a_copy_of_the_item():
    flow = n.items([{"text": "ebb flow"}, {"text": ""}]) | n.loop(n.split_text(), to="word", take="each", pick="text")
    assert list(flow) == [{"text": "ebb flow", "word": "ebb"}, {"text": "ebb flow", "word": "flow"}]


def test_a_value_node_with_a_field_can_start_a_sub_flow():
    assert list(n.items([{"n": "2"}]) | n.loop(n.convert(field="n", type="number"))) == [{"n": 2}]
