"""legs jobs, imported and run."""

import json
from contextlib import closing

import pytest

from pipeloom import PipeloomError
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.services.store import open_store
from pipeloom.importing import import_file
from pipeloom.service.submitting import submit
from pipeloom.service.worker import Worker
from tests.corpus import CORPUS, corpus_files, needs_corpus
from tests.importing.converting import imported, run, told, types
from tests.nodes.sources.test_browser import HTML, needs_chromium

PAGE = '<base href="https://a.example/"><h1> Tea </h1><a href="/p/1">One</a><a href="/p/2">Two</a>'


def step(action, yields=None, transform=None, **values):
    return {"action": action, "yields": yields, "transform": transform, "values": values}


def result(folder, *steps, **inputs):
    return [item["value"] for item in run(imported(folder, steps), **inputs)]


def each(list, name, *steps, yields=None):
    return step(f"MAP_PAR/{list}/n/steps", yields, n=name, steps=[*steps])


def worked_off(flow, **inputs):
    submit(flow, inputs, trust=True)
    with closing(open_store()) as store:
        Worker(store, labels=["desk"], trusting=True).work(until_empty=True)
        return [each.outcome for each in store.history(limit=100)]


@pytest.mark.parametrize("path", corpus_files("legs/jobs/*.json"))
def test_every_sample_imports_whole_but_the_one_that_is_not_json(path, tmp_path):
    if path.name == "matimop_old.json":
        with pytest.raises(PipeloomError, match="not valid JSON at line"):
            import_file(path, tmp_path)
    else:
        made = import_file(path, tmp_path)
        assert (made.format, made.is_complete, make_plan(made.flow).problems) == ("legs", True, [])


@needs_corpus
@pytest.mark.parametrize("number", range(7))
def test_the_unit_cases_of_legs_pass(number, tmp_path):
    case = json.loads((CORPUS / "legs/expected.json").read_text())[number]
    made = imported(tmp_path, case["steps"])
    state = {name: value for name, value in case["state"].items() if name in make_plan(made.flow).inputs}
    if case.get("fails"):
        with pytest.raises(PipeloomError, match='"missing"'):
            run(made, **state)
    else:
        assert run(made, **state) == [{"value": case["result"]}]


@pytest.mark.parametrize(
    ("action", "arguments", "expected"),
    [
        ("EXTRACT_HTML_XPATH", [PAGE, "//a/@href", ".*"], ["/p/1", "/p/2"]),
        ("EXTRACT_HTML_XPATH", [PAGE, "//i", ".*"], []),
        ("EXTRACT_HTML_XPATH_FIRST", [PAGE, "//a", ".*"], "One"),
        ("EXTRACT_HTML_XPATH_FIRST", [PAGE, "//i", ".*"], ""),
        ("EXTRACT_JSOUP", [PAGE, "h1", ".*"], ["Tea"]),
        ("EXTRACT_XML_XPATH", ["<r><n><a>1</a><b>2</b></n></r>", "//n/string-join((a,b),'|')", ".*"], ["1|2"]),
        ("JSONPATH", ['{"a": [{"p": 1}, {"b": {"p": 9}}]}', "$..p"], [1, 9]),
        ("JSONPATH", ['{"a": {"p": 1}}', "$.a.p"], [1]),
        ("EXTRACT_REGEX", ["a.b-7", r"\Qa.b\E-(\d)"], "7"),
        ("EXTRACT_REGEX", ["a-7 and more", r"a-(\d)"], None),
        ("REPLACE_REGEX", ["a1 a2", r"a(\d)", r"$10\$\n"], "10$n 20$n"),
        ("REPLACE_REGEX", ["<&>", "^(.*)$", "<b>{{ x }}{$1}</b>"], "<b>{{ x }}{<&>}</b>"),
        ("REPLACE_REGEX", ["abc&", r"[a-c&&[^b]]|\x{26}\z", "x"], "xbxx"),
        ("EXTRACT_REGEX", ["a1", r"([a-c&&[^b]])\d"], "a"),
        ("SPLIT", [",a, b,,c,,", ","], ["", "a", " b", "", "c"]),
        ("SPLIT", ["a}b", "}"], ["a", "b"]),
        ("TRIM", [" a "], "a"),
        ("CAST", ["12", "Int"], 12),
        ("CAST", [12, "String"], "12"),
        ("CAST", [12, "Other"], 12),
        ("GENERATE", [1, 4], [1, 2, 3]),
        ("FILTER", [["ab", "Ab", "abc", 7], "ab|7"], ["ab", 7]),
        ("IS_STRINGS_EQUAL", [1, "1"], True),
        ("IS_STRING_DIFFERENT", ["a", "A"], True),
        ("GET_MAP_KEY", [{"a b": [1]}, "a b"], [1]),
        ("ECHO", [{"template": "{{ 1 + 1 }}"}], {"template": "{{ 1 + 1 }}"}),
    ],
)
@pytest.mark.parametrize("source", ["values", "inputs"])
def test_an_action_gives_what_legs_gives(tmp_path, action, arguments, expected, source):
    values = {f"v{place}": each for place, each in enumerate(arguments)}
    written = "/".join(["io.legs.specialized.Any", action, *values])
    inputs = {"v0": values.pop("v0")} if source == "inputs" else {}
    assert result(tmp_path, step(written, **values), **inputs) == [expected]


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        (step("REPLACE_REGEX/t/r/n", t="a", r="(.*)", n="[$1]"), "replaced once"),
        (step("EXTRACT_JSOUP/t/s/v", t=PAGE, s="tbody tr", v=""), "take it out of the selector"),
    ],
)
def test_a_step_that_may_give_something_else_is_named(tmp_path, changed, words):
    assert words in told(imported(tmp_path, changed))


def test_the_state_wins_over_values_and_inner_steps_leave_it_alone(tmp_path):
    steps = [
        step('TRIM/${" outer "}', "x"),
        each("${[1, 2]}", "x", step("CAST/x/t", "x", t="String"), yields="texts"),
        step('IF/${"TRUE"}/a/b', a=[step('TRIM/${"inner"}', "x")], b=[]),
        step("ECHO/x", "y", [step("REPLACE_REGEX/$v/a/b", a="o", b="O"), step("SPLIT/$v/c", c="t")], x="lost"),
        step("AS_JSON/keys", keys=["x", "texts", "y"]),
    ]
    assert json.loads(*result(tmp_path, *steps)) == {"x": "outer", "texts": ["1", "2"], "y": ["Ou", "er"]}


def test_a_name_that_nothing_sets_is_named_since_it_may_be_a_slip(tmp_path):
    assert "is an input: Word." in told(imported(tmp_path, [step('TRIM/${"a"}', "word"), step("ECHO/Word")]))


def test_elements_stay_whole_and_in_order(tmp_path):
    elements = [{"a": 1}, [1, [2]], "", 3]
    assert result(tmp_path, each("all", "e", step("ECHO/e"), yields="r"), step("ECHO/r"), all=elements) == [elements]
    nested = each("rows", "row", each("row", "cell", step("CAST/cell/t", t="Int")), yields="r")
    assert result(tmp_path, nested, step("ECHO/r"), rows=[["1", "2"], []]) == [[[1, 2], []]]


@pytest.mark.parametrize(("flag", "expected"), [("True", "yes"), (1, "yes"), ("yes", "no"), (False, "no")])
def test_if_gives_the_result_of_its_branch(tmp_path, flag, expected):
    branch = step("IF/flag/a/b", "r", a=[step('ECHO/${"yes"}')], b=[step('ECHO/${"no"}')])
    assert result(tmp_path, branch, step("DEBUG"), step("ECHO/r"), flag=flag) == [expected]


def test_a_scraper_keeps_its_state_across_fetches_and_writes_in_order(tmp_path, web):
    web.page("/", PAGE + '<a href="/p/1">Again</a>')
    web.page("/p/1", "first\n"), web.page("/p/2", "second\n")
    fresh = [
        step("REPLACE_REGEX/link/a/b", "url", a="^(.*)$", b=web.url + "$1"),
        step("FETCH_RAW/url", "body"),
        step("TO_FILE/keys/path", keys=["link", "body"], path="out/pages.txt"),
    ]
    job = [
        step("FETCH/url", "page", url=web.url),
        step("EXTRACT_HTML_XPATH_FIRST/page/s/v", "title", s="//h1", v=".*"),
        step("EXTRACT_HTML_XPATH_FIRST/page/s/v", "price", s="//b", v=".*"),
        step("EXTRACT_HTML_XPATH/page/s/v", "links", s="//a/@href", v=".*"),
        step("TO_FILE_AS_JSON/keys/path", keys=["title", "price"], path="out/pages.txt"),
        step("TO_FILE/keys/path", keys=["links"], path="out/pages.txt"),
        each("links", "link", step("CHECK_EXIST_CREATE/n/link", "old", n="shop"), step("IF/old/a/b", a=[], b=fresh)),
    ]
    made = imported(tmp_path, job, into=tmp_path / "flows")
    assert types(made).count("extract") == 2 and "if" not in types(made)
    run(made), run(made)
    head = '{"title":"Tea","price":""}\n/p/1\n/p/2\n/p/1\n'
    assert (tmp_path / "out/pages.txt").read_text() == f"{head}/p/1first\n/p/2second\n{head}"


def test_a_value_is_seen_from_its_second_time_in_one_run_and_in_later_runs(tmp_path):
    job = each("all", "e", step("CHECK_EXIST_CREATE/n/e", n="shop"))
    assert result(tmp_path, job, all=["a", "b", "a"]) == [False, False, True]
    assert result(tmp_path, job, all=["c", "b"]) == [False, True]


def test_loop_while_repeats_until_the_check_fails(tmp_path, web):
    answers = iter(["more", "more", "done"])
    web.route("/", lambda request: request.reply(next(answers)))
    check = [step("FETCH_RAW/url", "said"), step("IS_STRINGS_EQUAL/said/w", w="more")]
    body = [step("TO_FILE/k/p", k=["mark"], p="rounds.txt")]
    assert result(tmp_path, step("LOOP_WHILE/c/b", c=check, b=body), step("ECHO/mark"), url=web.url, mark="x") == ["x"]
    assert (tmp_path / "rounds.txt").read_text() == "xx"


def test_javascript_gets_the_arguments_that_legs_gave_it(tmp_path):
    map = "function map(item, collection, emitter) { emitter.emit(item % 2, item * collection.length) }"
    steps = [
        step("MAP_REDUCE/${[1, 2, 3]}/m/r", "groups", m=map, r="function reduce(key, values) { return values }"),
        step("EXECUTE/groups/js", js="function executor(value) { return [value, value[1].length] }"),
    ]
    assert result(tmp_path, *steps) == [[{"1": [3, 9], "0": [6]}, 2]]


def test_a_job_queues_another_which_queues_itself(tmp_path, web):
    for name, links in {"a": "b c", "b": "a c", "c": "a"}.items():
        web.page(f"/{name}", links)
    add = step("ADD_JOB/j/d/l/k", j="walk", d="Walks", l=["desk"], k=["name"])
    walk = [
        step("REPLACE_REGEX/name/a/b", "url", a="^(.*)$", b=web.url + "/$1"),
        step("FETCH_RAW/url", "links", [step("SPLIT/$v/c", c=" ")]),
        each("links", "name", step("CHECK_EXIST_CREATE/n/name", "old", n="w"), step("IF/old/a/b", a=[], b=[add])),
    ]
    imported(tmp_path, walk, "walk.json")
    made = imported(tmp_path, [step("CHECK_EXIST_CREATE/n/name", n="w"), add])
    assert worked_off(made.flow, name="a") == ["done"] * 4
    assert sorted(request.path for request in web.requests) == ["/a", "/b", "/c"]


def test_a_job_can_be_queued_again_and_planned(tmp_path):
    imported(tmp_path, step("TO_FILE/k/p", k=["word"], p=str(tmp_path / "said.txt")), "say.json")
    add = step("ADD_JOB/j/d/l/k", "id", j="say", d="", l=[], k=["word"])
    made = imported(tmp_path, [step('TRIM/${"hi"}', "word"), add, step("QUEUE/id"), step("PLAN/c/id", c="0 6 * * *")])
    assert made.flow.schedule == "0 6 * * *"
    assert worked_off(made.flow) == ["done"] * 3
    assert (tmp_path / "said.txt").read_text() == "hihi"


@needs_chromium
def test_a_browser_pages_through_results(tmp_path, web):
    page = """<select><option>a<option>b</select><p></p><button onclick="turn()">Next</button><script>
    let n = 0; function turn() { const $ = name => document.querySelector(name);
    $("p").textContent = $("select").value + ++n; $("button").hidden = n == 3 }</script>"""
    web.page("/list", page, headers=HTML), web.page("/", "<iframe name=list src=/list></iframe>", headers=HTML)
    check, click = step("WD_XPATH_CHECK/h/x", "more", x="//button"), step("WD_CLICK/h/x", x="//button")
    body = [
        check,
        step("IF/more/a/b", a=[click], b=[]),
        step("WD_GET_HTML/h", "html"),
        step("EXTRACT_HTML_XPATH/html/s/v", "texts", s="//p", v=".*"),
        step("TO_FILE/k/p", k=["texts"], p="seen.txt"),
    ]
    steps = [
        step("WD_VISIT/url", "h", url=web.url),
        step("TRIM/choice", "option"),
        step("WD_IFRAME_SWITCH_BYNAMEORID/h/n", n="list"),
        step("WD_WAIT_UNTIL_SELECTOR/h/x", x="//select"),
        step("WD_SELECT_DROPDOWN/h/x/option", x="//select"),
        step("LOOP_WHILE/c/b", c=[check], b=body),
        check,
        step("WD_GET_HTML/h", "last", [step("EXTRACT_HTML_XPATH_FIRST/$v/s/v", s="//p", v=".*")]),
        step("WD_CLOSE/h"),
        step("AS_JSON/k", k=["more", "last", "option"]),
    ]
    assert json.loads(*result(tmp_path, *steps, choice=" b")) == {"more": False, "last": "b3", "option": "b"}
    assert (tmp_path / "seen.txt").read_text() == "b1\nb2\nb3\n"


@pytest.mark.parametrize(
    ("odd", "advice"),
    [
        (step("org.desk.Own/SHOUT/x"), "no such action"),
        (step("TRIM/a/b"), "must be written TRIM/text"),
        ({"yields": "x"}, 'needs an "action"'),
        (step("IF/x/y/z"), "known only in a run"),
        (step("WD_CLICK/h/x"), "Browser node"),
        (step("QUEUE/x"), "legs' own store"),
        (step("ADD_JOB/j/d/l/k", j="absent", d="", l=[], k=[]), "absent.json"),
        (step("ADD_JOB/j/d/l/k", j="../old", d="", l=[], k=[]), "not a file's name"),
    ],
)
def test_what_cannot_be_carried_over_is_a_placeholder_that_keeps_the_step(tmp_path, odd, advice):
    made = imported(tmp_path, [step("DEBUG"), odd])
    (kept,) = [node.settings["kept"] for node in made.flow.nodes.values() if node.type == "placeholder"]
    assert kept == odd and not made.is_complete and advice in told(made)
