"""What came in, was dropped and was changed; following an item; problems; and what others ask of the preview."""

import json
import random
from itertools import pairwise

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from pipeloom.engine.flow.file import flow_from_data
from pipeloom.engine.flow.model import Wire
from pipeloom.examples import examples
from pipeloom.studio.preview.child import differences, listing, tracing
from pipeloom.studio.preview.child.job import ChildJob
from pipeloom.studio.preview.messages import Handed, Place, Slice, Start
from tests.studio.previewing import answer, cell, chain, open_tab, right_click, tabs
from tests.studio.user import FRUIT, LEFT, PLAIN, node

KEEP = node("filter", rules=[{"field": "name", "value": "pl"}])
SHOUT = node("replace", rules=[{"field": "name", "find": "plum", "with": "<b>damson</b>"}])


def template(text):
    return {"template": text}


def flow_of(**nodes):
    return {"pipeloom": 1, "nodes": nodes, "wires": [list(pair) for pair in pairwise(nodes)]}


def previewed(**nodes):
    """The child's side alone."""
    reports = []
    job = ChildJob(Start(flow_from_data(flow_of(**nodes)), trusted=True), {}, reports.append)
    job.work()
    assert (reports[-1].state, reports[-1].problems) == ("done", ())
    return job, reports[-1]


def test_a_node_shows_what_came_in_and_what_it_dropped_with_the_rule(studio):
    user = chain(studio, rows=FRUIT, keep=KEEP, top=node("limit", count=1))
    assert [user.results.wire_count(wire) for wire in user.flow.wires] == [3, 2]
    user.select("keep")
    open_tab(user, "Dropped 1")
    assert tabs(user) == ["In 3", "Out 2", "Dropped 1"] and user.sees("name") == ["pear"]
    assert user.preview.items.index(0, 0).data() == 'fails the rule: name contains "pl"'
    assert user.preview.time.text().endswith("s")
    open_tab(user, "In 3")
    assert user.sees("name") == ["apple", "pear", "plum"]
    user.select("top")
    open_tab(user, "Dropped 1")
    assert user.sees("name") == ["plum"] and user.preview.items.row(0).reason == "left out by Limit: first 1"


def test_a_change_is_highlighted_and_stays_text(studio):
    user = chain(studio, rows=FRUIT, shout=SHOUT)
    open_tab(user, "Changed 1")
    text = user.preview.views["Changes"].text
    user.until(lambda: "plum<b>damson</b>" in text.toPlainText())
    assert text.document().find("plum").charFormat().fontStrikeOut()


def test_differences_name_fields_that_came_and_went_and_mark_single_words():
    rows = node("items", items=[{"a": "the old grey boat", "b": 1}])
    edit = node("replace", rules=[{"field": "a", "find": "old", "with": "new"}])
    job, _ = previewed(rows=rows, edit=edit, name=node("rename", rules=[{"field": "b", "to": "c"}]))
    [edited], [named] = (differences.differences(job, Slice(id, "changed"), 0) for id in ("edit", "name"))
    assert edited.fields == [
        (("same", "a"), [("same", "the "), ("old", "old"), ("new", "new"), ("same", " grey boat")])
    ]
    assert named.fields == [(("old", "b"), [("old", "1")]), (("new", "c"), [("new", "1")])]


def test_a_picked_item_is_followed_through_edits(studio):
    user = chain(studio, rows=FRUIT, shout=SHOUT, keep=KEEP, out=node("output"))
    user.select("rows")
    right_click(*cell(user, 2, "name"))
    user.pick("Follow This Item")
    user.until(lambda: user.results.trace)
    assert user.results.trace.marks == {"rows": "passed", "shout": "changed", "keep": "dropped"}
    assert user.results.trace.wires == {Wire("rows", "shout"), Wire("shout", "keep")}
    assert "is changed by Replace and is dropped by Filter (fails the rule" in user.preview.following.story.text()
    user.select("keep")
    user.fill("rules.0.value", "dam")
    user.until(lambda: user.results.trace.marks.get("out") == "passed")
    user.push(user.preview.following.stop)
    assert user.results.trace is None


def test_a_search_finds_an_item_anywhere_and_goes_to_where_it_was_dropped(studio):
    user = chain(studio, rows=FRUIT, keep=KEEP, out=node("output"))
    user.press("Ctrl+Shift+F")
    user.type("PEAR")
    assert user.sees("name") == [] and "No item here" in user.preview.empty.text()
    user.press("Return")
    user.until(lambda: user.document.current == "keep")
    assert user.sees("name") == ["pear"] and user.preview.items.slice.side == "dropped"
    user.type("x")
    user.press("Return")
    user.until(lambda: "No item anywhere" in user.preview.following.story.text())
    user.press("Escape")
    assert not user.preview.following.isVisible() and not user.preview.search.isVisible()


@pytest.mark.parametrize("seed", range(4))
def test_each_piece_of_a_split_item_is_followed_on_its_own(seed):
    chance = random.Random(seed)
    numbers = chance.sample(range(10_000), 2400 if seed == 0 else 30)
    job, _ = previewed(
        rows=node("items", items=[{"t": " ".join(map(str, numbers[start::3]))} for start in range(3)]),
        split=node("split_text", field="t"),
        big=node("filter", rules=[{"field": "text", "op": "greater", "value": 3000}]),
        back=node("reverse"),
        order=node("sort", by=[{"field": "text"}]),
        top=node("limit", count=5),
    )
    kept = sorted(number for number in numbers if number > 3000)
    assert [len(listing.items_of(job, Slice(id, "changed"))) for id in ("back", "order", "top")] == [0, 0, 0]
    assert [int(item["text"]) for item in listing.items_of(job, Slice("top", "dropped"))] == kept[5:]
    for place, item in chance.sample(list(enumerate(listing.items_of(job, Slice("split")))), 30):
        marks, number = tracing.trace(job, tracing.followed_at(job, Place("split", "", place))).marks, int(item["text"])
        lost = [] if number in kept[:5] else ["top"] if number in kept else ["big"]
        assert [id for id, mark in marks.items() if mark == "dropped"] == lost


def test_items_that_go_into_a_count_are_not_called_dropped():
    job, _ = previewed(rows=FRUIT, total=node("count"))
    assert listing.counts(job, "total") == {"dropped": 0, "changed": 0}
    assert tracing.trace(job, tracing.find(job, "pear")[0]).end == Slice("total", "in")


def test_a_problem_in_the_list_leads_to_its_setting(studio):
    user = chain(studio, rows=FRUIT, top=node("limit", count=-1), out=node("output"))
    user.push(user.preview.problem_switch)
    problems = user.preview.problems
    assert problems.item(0).text().startswith("Limit: Count")
    QTest.mouseClick(problems.viewport(), LEFT, PLAIN, problems.visualItemRect(problems.item(0)).center())
    assert user.document.current == "top"
    user.press("Ctrl+A")
    user.type("2")
    assert user.sees("name") == ["apple", "pear"] and not problems.isVisible()


def test_only_refresh_asks_the_server_again(studio, web):
    user = chain(studio, rows=node("fetch_json", source=web.page("/a", '[{"n": 1}]')), top=node("limit"))
    user.push(user.banner.accept)
    assert user.sees("n") == [1]
    web.page("/a", '[{"n": 2}]')
    user.select("top")
    user.fill("count", "3")
    assert user.sees("n") == [1]
    user.push(user.preview.refresher)
    assert user.sees("n") == [2] and len(web.requests) == 2


def test_run_this_step_does_only_that_step(studio, tmp_path):
    user = chain(studio, rows=FRUIT, **{name: node("write_file", path=f"{name}.csv") for name in "abc"})
    user.push(user.banner.accept)
    user.settle()
    user.select("b")
    assert user.preview.step.isVisible() and not list(tmp_path.glob("*.csv"))
    user.push(user.preview.step)
    user.until(lambda: user.results.run.report.state == "done")
    assert (tmp_path / "b.csv").read_text().split() == ["name,n", "apple,3", "pear,1", "plum,2"]
    assert [path.name for path in tmp_path.glob("*.csv")] == ["b.csv"]


def test_inputs_arriving_fields_and_a_sub_flows_items_are_at_hand(studio):
    inner = flow_of(set=node("set_fields", fields=[{"name": "x", "value": 1}]))
    inner["nodes"]["word"] = node("input", name="word", default="")
    nodes = {"rows": FRUIT, "top": node("limit"), "n": node("input", name="n", kind="number", default=1)}
    nodes["each"] = node("loop", flow=inner, inputs={"word": template("{{ name }}!")})
    user = studio(nodes, [["rows", "top"], ["n", "top.count"], ["top", "each"]])
    user.results.set_inputs({"n": "2"})
    user.until(lambda: user.results.arriving("each") == {"name": ["apple", "pear"], "n": ["3", "1"]})
    [(items, inputs, _)] = answer(user, lambda take: user.results.request_incoming("each", 1, take))
    assert (items, inputs) == ([{"name": "pear", "n": 1}], {"word": "pear!"})


def test_an_input_from_an_outer_flows_data_opens_no_file(studio, write):
    write("secret.csv", "a,b\n1,2\n")
    user = studio({"path": node("input", name="path"), "rows": node("read_table")}, [["path", "rows.source"]])
    user.results.set_incoming(Handed([{}], {"path": "secret.csv"}))
    user.settle()
    assert "never opened as a path" in user.results.problems("rows")[0].message
    user.results.set_inputs({"path": "secret.csv"})
    assert user.sees("a") == ["1"]


def test_a_page_is_loaded_for_a_node_that_cannot_run_yet(studio, write):
    page = write("a.html", "<p>Tide</p>")
    user = chain(studio, page=node("fetch_page", source="a.html", selector="p[["))
    assert answer(user, lambda take: user.results.request_page("page", take)) == (str(page), "<p>Tide</p>")


@pytest.mark.parametrize("name", examples())
def test_every_example_previews_without_a_problem(studio, name):
    user = studio(examples()[name])
    user.settle()
    problems = [each for id in ("", *user.flow.nodes) for each in user.results.problems(id) if each.severity != "note"]
    assert (user.results.report.state, problems) == ("done", []) and user.preview.items.rowCount()


def test_only_the_pages_that_are_wanted_are_fetched(web):
    for n in range(300):
        web.page(f"/{n}", f"<title>Page {n}</title><p>text</p>")
    entries = "".join(f"<item><title>Story {n:03}</title><link>{web.url}/{n}</link></item>" for n in range(300))
    job, report = previewed(
        news=node("fetch_feed", sources=[web.page("/feed", f"<rss><channel>{entries}</channel></rss>")]),
        keep=node("filter", rules=[{"field": "title", "op": "not_contains", "value": "299"}]),
        order=node("sort", by=[{"field": "title", "descending": True}]),
        pages=node("fetch_page", source=template("{{ link }}")),
        top=node("limit", count=2),
    )
    assert [item["title"] for item in listing.items_of(job, Slice("top"))] == ["Page 298", "Page 297"]
    assert len(web.requests) < 50 and report.cut_off == {"pages"} and report.outputs["order"][""].total == 299
    assert list(tracing.trace(job, tracing.find(job, "page 297")[0]).marks.values())[-2:] == ["changed", "passed"]


def test_paged_loops_inside_loops_preview(web):
    def pages(request):
        path, _, page = request.path.partition("?")
        request.reply(
            json.dumps(
                {
                    "items": [{"id": f"{page}-{n}"} for n in (1, 2)],
                    "next": None if "more" in page else f"{path}?{page}more",
                }
            )
        )

    source = web.route("/list", pages)
    fetch = node("fetch_json", source=template(source + "?{{ id }}"), path="items", next="next")
    inner = flow_of(
        get=fetch,
        each=node(
            "loop",
            flow=flow_of(
                get=node(
                    "fetch_json",
                    source=template(source + "?{{ id | replace('more', 'm') }}"),
                    path="items",
                    next="next",
                )
            ),
        ),
    )
    _, report = previewed(rows=node("items", items=[{"id": "a"}, {"id": "b"}]), each=node("loop", flow=inner))
    assert report.outputs["each"][""].total == 2 * 4 * 4 and not report.cut_off


@pytest.mark.parametrize("kind", ["numbers", "sub-flow", "pages"])
def test_the_first_five_of_an_endless_source_preview_as_partial(studio, web, kind):
    def page(request):
        number = int(request.path.partition("?")[2] or 1)
        request.reply(
            json.dumps({"items": [{"number": number * 5 - n} for n in (4, 3, 2, 1, 0)], "next": f"/p?{number + 1}"})
        )

    endless = {
        "numbers": node("number_range", end=None),
        "sub-flow": node("flow", flow=flow_of(numbers=node("number_range", end=None))),
        "pages": node("fetch_json", source=web.route("/p", page), path="items", next="next"),
    }
    user = chain(studio, endless=endless[kind], top=node("limit", count=5))
    user.document.accept_trust()
    QApplication.processEvents()
    assert user.sees("number") == [1, 2, 3, 4, 5] and user.preview.notice.text().startswith("Partial")
