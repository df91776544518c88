"""What each of Yahoo's modules becomes, by what the flow then gives."""

import json
from urllib.parse import parse_qs

import pytest

from pipeloom.engine.checking.plan import make_plan
from tests.importing.pipes.drawing import imported, item, loop, module, pipe, run, types

FEED = """<rss version="2.0"><channel><title>Coast</title>
<item><title>Ebb</title><description>low water</description><guid>e</guid><category>sea</category>
<pubDate>Tue, 02 Mar 2010 08:00:00 GMT</pubDate><enclosure url="https://coast.example/e.mp3"/></item>
<item><title>Flood</title><description>high water</description><pubDate>Sat, 03 Apr 2010 08:00:00 GMT</pubDate></item>
<item><title>Ebb</title><description>again</description><pubDate>Mon, 03 May 2010 08:00:00 GMT</pubDate></item>
</channel></rss>"""
TITLE = {"subkey": "title"}


@pytest.fixture
def feed(write):
    write("coast.xml", FEED)
    return module("fetch", URL="file://coast.xml")


def rule(field, op, value):
    return module("filter", MODE="permit", COMBINE="and", RULE={"field": field, "op": op, "value": value})


def column(items, field):
    return [each.get(field) for each in items]


@pytest.mark.parametrize(
    ("field", "op", "value", "summaries"),
    [
        ("description", "contains", "WATER", ["low water", "high water"]),
        ("y:title", "doesnotcontain", "ebb", ["high water"]),
        ("title.content", "is", "ebb", []),
        ("title", "is not", "Ebb", ["high water"]),
        ("title", "matches", "^F", ["high water"]),
        ("title", "is", "", ["low water", "high water", "again"]),
        ("y:id.value", "is", "e", ["low water"]),
        ("category", "is", "sea", ["low water"]),
        ("enclosure.url", "contains", ".mp3", ["low water"]),
        ("pubDate", "after", "04/01/2010", ["high water", "again"]),
        ("y:published.utime", "before", "-1 day", ["low water", "high water", "again"]),
        ("pubDate", "after", "+2 days", []),
        ("pubDate", "contains", "Apr 2010", ["high water"]),
        ("pubDate", "matches", r"^(Sat|\QMon,\E)", ["high water", "again"]),
        ("y:published.month", "greater", "4", ["again"]),
        ("y:published.day_of_week", "is", "2", ["low water"]),
        ("y:published.utime", "less", "1268000000", ["low water"]),
    ],
)
def test_a_filter_reads_yahoos_names_for_feed_fields(write, feed, field, op, value, summaries):
    assert column(run(write, pipe(feed, rule(field, op, value))), "summary") == summaries


def test_data_keeps_its_own_names_until_it_meets_a_feed(write, feed):
    write("rows.json", '[{"description": "still water"}, {"description": "dry"}]')
    data, water = module("fetchdata", URL="file://rows.json"), rule("description", "contains", "water")
    assert run(write, pipe(data, water)) == [{"description": "still water"}]
    mixed = pipe(data, module("union"), water, feed=feed, wires=["feed m1 _OTHER"])
    assert column(run(write, mixed), "summary") == ["still water", "low water", "high water"]


def test_a_union_reads_its_inputs_in_the_order_of_their_numbers(write):
    wires = ["a m0 _OTHER10", "b m0 _OTHER2", "c m0 _INPUT"]
    items = run(write, pipe(module("union"), a=item(n="a"), b=item(n="b"), c=item(n="c"), wires=wires))
    assert column(items, "n") == ["c", "b", "a"]


def test_repeats_are_counted_if_the_pipe_asks_for_the_count(write, feed):
    unique, by_count = module("uniq", field="title"), module("sort", KEY={"field": "y:repeatcount", "dir": "ASC"})
    assert column(run(write, pipe(feed, unique, by_count)), "y:repeatcount") == [1, 2]
    assert types(imported(write, pipe(feed, unique))) == ["fetch_feed", "unique", "output"]


@pytest.mark.parametrize(
    ("settings", "title"),
    [
        ({"match": "a", "replace": "-"}, "A-a\na"),
        ({"match": "a", "replace": "-", "globalmatch": "1"}, "A--\n-"),
        ({"match": "a", "replace": "-", "casematch": "8"}, "-aa\na"),
        ({"match": "(.*)", "replace": "[$1]"}, "[Aaa]\na"),
        ({"match": "(.*)", "replace": "[$1]", "singlelinematch": "2"}, "[Aaa\na]"),
        ({"match": "^a", "replace": "-", "multilinematch": "4"}, "Aaa\n-"),
        ({"match": "A", "replace": "${unit-price} "}, "$1 <b> aa\na"),
        ({"match": "(A)", "replace": "<i>$1${unit-price}</i>"}, "<i>A$1 <b></i>aa\na"),
        ({"match": "(A)", "replace": "$1(${title})"}, "A(Aaa\na)aa\na"),
        ({"match": "A", "replace": "&lt;hr&gt;"}, "<hr>aa\na"),
        ({"match": "(A)", "replace": r"\/$$1\.\$1\\/\n"}, "/$A.$1\\/\naa\na"),
        ({"match": r"\x{41}\Q.\E?", "replace": "$${unit-price}"}, "$$1 <b>aa\na"),
    ],
)
def test_regex_flags_groups_and_fields(write, settings, title):
    source, regex = (
        item(title="Aaa\na", **{"unit-price": "$1 <b>"}),
        module("regex", RULE={"field": "title"} | settings),
    )
    assert run(write, pipe(source, regex)) == [{"title": title, "unit-price": "$1 <b>"}]


@pytest.mark.parametrize(
    ("settings", "severity", "words"),
    [
        ({"match": "(.*)", "replace": "[$1]", "globalmatch": "1"}, "note", "replaced once"),
        ({"match": "(a)", "replace": r"\U$1"}, "partial", "Tidy Text"),
    ],
)
def test_a_replacement_that_works_otherwise_is_named(write, settings, severity, words):
    (told,) = imported(write, pipe(item(title="a"), module("regex", RULE={"field": "title"} | settings))).report
    assert told.severity == severity and words in told.message


def test_a_feeds_date_is_spelled_as_in_rss_wherever_it_is_text(write, feed):
    copy = module("rename", RULE={"field": "pubDate", "op": "copy", "newval": "day"})
    cut = module("regex", RULE={"field": "day", "match": r"^\w+, (\d+ \w+).*", "replace": "$1"})
    weekday = loop(module("substr", from_="0", length="3"), on="pubDate", to="weekday")
    year = loop(module("dateformat", format="%Y"), on="pubDate", to="pubDate")
    joined = loop(module("strconcat", part=[{"subkey": each} for each in ("weekday", "day", "pubDate")]), to="all")
    items = run(write, pipe(feed, copy, cut, weekday, year, joined))
    assert column(items, "all") == ["Tue02 Mar2010", "Sat03 Apr2010", "Mon03 May2010"]


@pytest.mark.parametrize("op", ["copy", "rename"])
def test_an_element_that_an_entry_lacks_wipes_out_no_other(write, feed, op):
    rename = module("rename", RULE={"field": "guid", "op": op, "newval": "description"})
    assert column(run(write, pipe(feed, rename)), "summary") == ["e", "high water", "again"]


def test_of_two_elements_copied_to_one_the_last_that_is_there_counts(write, feed):
    rename = module("rename", RULE=[{"field": old, "op": "copy", "newval": "title"} for old in ("description", "guid")])
    assert column(run(write, pipe(feed, rename)), "title") == ["e", "high water", "again"]


@pytest.mark.parametrize(("value", "found"), [("1.5", ["1.50", "1.5"]), ("1.50", ["1.50", "1.5"]), ("007", ["007"])])
def test_a_number_is_the_same_with_trailing_zeros(write, value, found):
    write("rows.json", json.dumps([{"n": each} for each in ("1.50", "1.5", "15", "007")]))
    items = run(write, pipe(module("fetchdata", URL="file://rows.json"), rule("n", "is", value)))
    assert column(items, "n") == found


def test_rename_rules_work_in_turn(write):
    steps = [("a", "rename", "b"), ("b", "copy", "c.d"), ("gone", "rename", ""), ("y:title", "rename", "head")]
    rename = module("rename", RULE=[{"field": old, "op": op, "newval": new} for old, op, new in steps])
    items = run(write, pipe(item(a="1", gone="2", title="T"), rename))
    assert items == [{"b": "1", "c": {"d": "1"}, "title": "T", "head": "T"}]


@pytest.mark.parametrize(
    ("scalar", "given", "value"),
    [
        (module("strregex", RULE={"match": r"(\w)b", "replace": "$1"}), "ebb ab", "eb ab"),
        (module("strreplace", RULE={"find": ".", "param": "1", "replace": "$1"}), "a.b.c", "a$1b.c"),
        (module("strreplace", RULE={"find": ".", "param": "2", "replace": "$1"}), "a.b.c", "a.b$1c"),
        (module("strreplace", RULE={"find": ".", "param": "3", "replace": "$1"}), "a.b.c", "a$1b$1c"),
        (module("substr", from_="1", length="2"), "tide", "id"),
        (module("simplemath", OP="power", OTHER="2"), "3", 9),
        (module("dateformat", format="%d %b %R"), "04/03/2010 09:30", "03 Apr 09:30"),
    ],
)
def test_a_scalar_module_works_on_a_wire_and_in_a_loop(write, scalar, given, value):
    text = module("textinput", name="text", default=given)
    wired = pipe(item(x={"terminal": "1"}), text=text, scalar=scalar, wires=["text scalar _INPUT", "scalar m0 1"])
    assert run(write, wired) == [{"x": value}]
    assert run(write, pipe(item(a=given), loop(scalar, "a", "b"))) == [{"a": given, "b": value}]
    assert run(write, pipe(item(a=given), loop(scalar, "a"))) == [{"content": value}]
    assert "loop" not in types(imported(write, pipe(item(a=given), loop(scalar, "a", "b"))))


@pytest.mark.parametrize(
    ("scalar", "value"),
    [
        (module("strregex", RULE={"match": "x", "replace": "${b}!"}), "$1!.x"),
        (module("strregex", RULE={"match": "(x)", "replace": "$1${b}[${a}]"}), "x$1[x.x].x"),
        (module("strconcat", part=[{"subkey": "a.content"}, {"subkey": "b.value"}]), "x.x$1"),
        (module("strconcat", part=""), ""),
    ],
)
def test_a_scalar_module_in_a_loop_reads_other_fields(write, scalar, value):
    assert column(run(write, pipe(item(a="x.x", b="$1"), loop(scalar, "a", "c"))), "c") == [value]


@pytest.mark.parametrize(
    ("field", "severity"),
    [("y:published.day_ordinal_suffix", "partial"), ("y:id.permalink", "partial"), ("media:credit.content", "note")],
)
def test_a_field_that_may_be_missing_here_is_named(write, feed, field, severity):
    first = imported(write, pipe(feed, rule(field, "is", "a"))).report[0]
    assert (first.node, first.severity) == ("filter", severity)
    assert field in first.message


def test_a_part_of_a_built_date_is_read(write):
    day = module("datebuilder", DATE="01/02/1970")
    wired = pipe(item(at={"terminal": "1", "subkey": "utime"}), day=day, wires=["day m0 1"])
    assert run(write, wired) == [{"at": 86400}]
    month = loop(module("strconcat", part={"subkey": "day.month_name"}), to="month")
    assert column(run(write, pipe(item(a="b"), loop(day, to="day"), month)), "month") == ["January"]


@pytest.mark.parametrize("start", ["{{ 1 + 1 }}", "{% x", "<br>", "{", ""])
def test_joined_text_stays_as_it_is(write, start):
    joined = loop(module("strconcat", part=[start, TITLE, {"subkey": "now"}]), to="x")
    assert column(run(write, pipe(item(title="<b>&", now="!"), joined)), "x") == [f"{start}<b>&!"]


def test_a_url_is_built_with_its_port_and_segments(write):
    url = module("urlbuilder", BASE="api.example", PORT="81", PATH=["a/b", ""], PARAM={"key": "q", "value": TITLE})
    assert column(run(write, pipe(item(title="x&y"), loop(url, to="u"))), "u") == ["http://api.example:81/a/b?q=x%26y"]


def test_a_loop_keeps_the_names_and_the_wires_of_its_module(write, feed):
    fetch = module("fetch", URL={"terminal": "1_URL"})
    copy = module("rename", RULE={"field": "found.1.description", "op": "copy", "newval": "second"})
    others = {"url": module("urlinput", name="url", default="file://coast.xml"), "wires": ["url embedded 1_URL"]}
    assert column(run(write, pipe(item(a="b"), loop(fetch, to="found"), copy, **others)), "second") == ["high water"]
    assert column(run(write, pipe(item(a="b"), loop(fetch, part="first"), **others)), "summary") == ["low water"]
    assert len(run(write, pipe(item(a="b"), loop(fetch), **others))) == 3


def test_a_sub_pipe_gets_its_inputs(write):
    word = module("textinput", name="Word", default="none")
    write("pipe_echo.json", json.dumps(pipe(item(description={"terminal": "1"}), word=word, wires=["word m0 1"])))
    assert run(write, pipe(module("pipe:echo", Word="ebb"))) == [{"summary": "ebb"}]
    echo = loop(module("pipe:echo", Word=TITLE), to="echo", part="first")
    items = run(write, pipe(item(title="tide"), echo, rule("echo.description", "is", "tide")))
    assert items == [{"title": "tide", "echo": {"summary": "tide"}}]


def test_a_count_can_be_the_result(write, feed):
    assert run(write, pipe(feed, module("count"))) == [{"count": 3}]


def test_elements_and_terms_become_items(write):
    write("shop.xml", "<shop><shelf><good>tea</good><good>rice</good></shelf></shop>")
    shelf = module("fetchdata", URL="shop.xml", path="shelf")
    assert column(run(write, pipe(shelf, module("subelement", path="good"))), "content") == ["tea", "rice"]
    terms = run(write, pipe(item(title="Lighthouse"), loop(module("termextraction", mode="list"), "title")))
    assert [each["content"].lower() for each in terms] == ["lighthouse"]


def test_parts_of_a_page_come_as_markup_or_as_fields(write):
    write("page.html", '<html><body><p id="a">ebb</p></body></html>')
    assert run(write, pipe(module("xpathfetchpage", URL="page.html", xpath="//p"))) == [{"id": "a", "content": "ebb"}]
    strings = module("xpathfetchpage", URL="page.html", xpath="//p", useAsString="true")
    assert column(run(write, pipe(strings, rule("content", "contains", "<p"))), "html") == ['<p id="a">ebb</p>']


@pytest.mark.parametrize(
    ("settings", "row"),
    [
        ({"skip": "1", "col_mode": "row", "col_name": "stale"}, {"good": "tea", "cost": "4"}),
        ({"skip": "2", "col_mode": "custom", "col_name": ["a", "b"]}, {"a": "tea", "b": "4"}),
    ],
)
def test_columns_are_named_by_a_row_or_by_hand(write, settings, row):
    write("prices.csv", "Prices\ngood|cost\ntea|4\n")
    assert run(write, pipe(module("csv", URL="prices.csv", separator="other", other_sep="|", **settings))) == [row]


def test_a_web_service_gets_all_items_in_one_post(write, web):
    url = web.page("/service", '{"list": [{"n": 2}]}', headers={"Content-Type": "application/json"})
    service = pipe(item(n="1"), module("webservice", URL=url, path="list"))
    imported(write, service)
    assert not web.requests
    assert run(write, service) == [{"n": 2}]
    (request,) = web.requests
    assert json.loads(parse_qs(request.body.decode())["data"][0]) == {"items": [{"n": "1"}]}


@pytest.mark.parametrize("kind", ["yql", "geotag", "locationbuilder", "flickr", "pipe:gone", "pipe:../old"])
def test_a_retired_service_keeps_its_settings_and_wires_in_a_placeholder(write, kind):
    retired = module(kind, query="select *", place={"terminal": "place"})
    result = imported(write, pipe(item(a="b"), retired, town=module("textinput", name="town"), wires=["town m1 place"]))
    (lost,), (error,) = result.report, make_plan(result.flow).errors
    assert (lost.severity, lost.node, lost.message) == ("partial", error.node, error.message)
    assert result.flow.nodes[lost.node].settings["kept"]["query"] == "select *"
    assert result.flow.upstream(lost.node) == {"build_item", "town", lost.node}


@pytest.mark.parametrize("kind", ["privateinput", "privatestring"])
def test_a_private_value_stays_out_of_the_flow(write, kind):
    result = imported(write, pipe(item(a={"terminal": "1"}), key=module(kind, default="s3cret"), wires=["key m0 1"]))
    assert "s3cret" not in repr(result)
    assert not result.is_complete


def test_what_is_left_out_is_named(write):
    result = imported(write, pipe(item(a="b"), module("reverse", twice="yes"), wires=["gone m1 _INPUT"]))
    assert [str(each) for each in result.report] == [
        'reverse: the setting twice ("yes") is left out',
        "the wire from gone to m1 is left out: the pipe has no such module",
    ]


def test_an_unfinished_branch_does_not_stop_the_flow(write):
    unfinished = pipe(item(a="b"), a=module("reverse"), b=module("reverse"), wires=["a b _INPUT"])
    assert run(write, unfinished) == [{"a": "b"}]


@pytest.mark.parametrize("wrap", [lambda reply: reply, lambda reply: {"query": {"results": {"json": reply}}}])
def test_a_wrapped_export_gives_its_name(write, wrap):
    reply = {"PIPE": {"name": "Tides", "description": None, "working": json.dumps(pipe(item(a="b")))}}
    result = imported(write, wrap(reply))
    assert (result.format, result.flow.name, types(result)) == ("Yahoo! Pipes", "Tides", ["build_item", "output"])


@pytest.mark.parametrize(
    ("places", "positions"),
    [
        ([[10, 20], ["350", "420"]], {"build_item": [0, 0], "output": [0, 130]}),
        ([[10, 420], [50, 20]], None),
        ([[10, 20], [30, 25]], None),
        ([[10, 20], ["left", None]], None),
    ],
)
def test_a_layout_is_kept_if_it_suits_the_cards(write, places, positions):
    layout = [{"id": f"m{index}", "xy": place} for index, place in enumerate(places)]
    assert imported(write, pipe(item(a="b")) | {"layout": layout}).flow.layout.get("positions") == positions
