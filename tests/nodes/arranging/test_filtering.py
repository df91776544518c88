from datetime import UTC, datetime, timedelta

import pytest

from pipeloom import InvalidFlow, Run, RunFailed
from pipeloom import nodes as n
from pipeloom.engine.checking.plan import make_plan
from tests.flows import template

NOON = datetime(2026, 3, 14, 12, tzinfo=UTC)


def kept(values, op, value="", **settings):
    rule = {"field": "x", "op": op, "value": value}
    return [item["x"] for item in n.items([{"x": each} for each in values]) | n.filter([rule], **settings)]


@pytest.mark.parametrize(
    ("op", "value", "yes", "no"),
    [
        ("contains", "STRASSE", "Die Straße", "Weg"),
        ("contains", "é", "cafe\u0301", "cafe"),
        ("contains", ["a", "b"], "B", "c"),
        ("is", "News", ["tech", " news"], ["newsletter"]),
        ("is", "5", 5.0, 50),
        ("is", 501, "501.0", "00501"),
        ("is", "2026-03-14", NOON, NOON + timedelta(days=1)),
        ("is", 1200, "$1,200", "$1.20"),
        ("is", 2.5, "2,50", "25"),
        ("is", 2.5, "2.50", "2.05"),
        ("is", 0.00001, "0.00001", "0.0001"),
        ("is", ".5", "0.5", "5"),
        ("is", "-.5", "-0.50", ".5"),
        ("is", 500, "500", "5E2"),
        ("is", 3, "3", "12,500"),
        ("contains", "it's on", "It’s\xa0on", "its on"),
        ("contains", "istanbul", "İstanbul", "Ankara"),
        ("greater", "£1m", "£5m", "£900k"),
        ("is", True, "TRUE", False),
        ("is_not", "a", None, "A"),
        ("starts_with", "ad:", "AD: buy", "bad: x"),
        ("ends_with", ".mp3", "a.MP3", "mp3.txt"),
        ("matches", r"^v\d+$", "V12", "v1a"),
        ("not_matches", "a|b", "c", "B"),
        ("greater", 9, "10", "n/a"),
        ("greater", "1000", "$1,200.50", None),
        ("less", 0, "(12.50)", "3"),
        ("at_least", 2, "2", "1,5"),
        ("at_most", "2026-03-14", "13 March 2026", "15 March 2026"),
        ("after", "2026-03-14 13:00 CET", "Sat, 14 Mar 2026 12:01:00 GMT", NOON),
        ("before", "2 days ago", NOON.replace(year=2001), NOON.replace(year=2999)),
        ("exists", "", 0, ""),
        ("missing", "", [], False),
    ],
)
def test_each_op(op, value, yes, no):
    assert kept([yes, no], op, value) == [yes]
    assert kept([yes, no], op, value, mode="drop") == [no]


@pytest.mark.parametrize(
    ("match", "mode", "expected"),
    [("all", "keep", ["ab"]), ("any", "keep", ["ab", "a"]), ("all", "drop", ["a", "c"]), ("any", "drop", ["c"])],
)
def test_several_rules(match, mode, expected):
    rules = [{"field": "x", "value": "a"}, {"field": "x", "value": "b"}]
    assert [
        item["x"] for item in n.items([{"x": x} for x in ("ab", "a", "c")]) | n.filter(rules, match, mode)
    ] == expected


def test_a_rule_can_compare_two_fields():
    rows = n.items([{"a": "10", "b": "9"}, {"a": "1", "b": "2"}, {"a": "1"}])
    assert list(rows | n.filter([{"field": "a", "op": "greater", "value": template("{{ b }}")}])) == [
        {"a": "10", "b": "9"}
    ]


def test_case_03_day_and_month_are_never_swapped_in_silence():
    with pytest.raises(RunFailed, match=r"filter.day_first: item 1: .04/03/26. could have"):
        kept(["04/03/26"], "before", "2026-03-10")
    assert kept(["04/03/26"], "before", "2026-03-10", day_first=True) == ["04/03/26"]
    assert kept(["25/03/26", "04/03/26"], "before", "2026-03-10") == ["04/03/26"]


def test_thousands_and_decimals_are_never_swapped_in_silence():
    assert kept(["12,5", "1.234"], "greater", 100) == ["1.234"]
    for values in (["1,234"], ["1.234", "12,5"]):
        with pytest.raises(RunFailed, match=r"filter.decimal_comma"):
            kept(values, "greater", 100)


def test_case_06_a_duration_is_a_number_of_seconds():
    assert kept(["45:00", "9:59", "1:00:00"], "greater", 600) == ["45:00", "1:00:00"]


@pytest.mark.parametrize("node", [n.unique(["titel"]), n.filter([{"field": "titel"}]), n.sort([{"field": "titel"}])])
def test_case_08_a_mistyped_field_is_named(node):
    with pytest.raises(RunFailed, match=r'no item has the field "titel". Did you mean "title"\?'):
        list(n.items([{"title": "a"}, {"title": "b"}]) | node)


def test_a_field_that_is_merely_absent_is_a_warning():
    run = Run(
        n.items([{"itunes:episodeType": "full"}]) | n.filter([{"field": "itunes:episode", "op": "is_not", "value": 1}])
    )
    assert len(list(run)) == 1
    assert [problem.severity for problem in run.problems] == ["warning"]


def test_asking_whether_a_field_exists_is_no_typo():
    assert list(n.items([{"title": "a"}]) | n.filter([{"field": "titles", "op": "exists"}])) == []


def test_case_26_bad_patterns():
    with pytest.raises(InvalidFlow, match=r'filter.rules.0.value: "\(" is not a valid pattern'):
        kept([], "matches", "(")
    (warning,) = make_plan(n.items() | n.filter([{"field": "x", "op": "matches", "value": "ads|"}])).problems
    assert (warning.severity, warning.setting) == ("warning", "rules.0.value")
    assert "matches everything" in warning.message


def test_a_runaway_pattern_is_stopped(monkeypatch):
    monkeypatch.setenv("PIPELOOM_REGEX_SECONDS", "0.05")
    with pytest.raises(RunFailed, match="took over"):
        kept(["a" * 60 + "!"], "matches", "(a|aa)+$")


def test_case_27_empty_is_not_missing():
    rows = [{"x": ""}, {}, {"x": "SPAM"}]
    assert list(n.items(rows) | n.filter([{"field": "x", "op": "not_contains", "value": "spam"}])) == rows[:2]


def from_table(write, text, node):
    return list(n.read_table(str(write("table.csv", text))) | node)


def computing(**settings):
    return [
        n.sort([{"field": "x"}], **settings),
        n.filter([{"field": "x", "op": "greater", "value": 1000}], **settings),
        n.group(totals=[{"op": "sum", "field": "x", "name": "x"}], **settings),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "k;x\na;1.234\nb;999\nc;12.000\n",
        "k;x\na;1.234\nc;12.000\n",
        "k;x;cost;rate\na;1.234;2,50;0.5\n",
        "k\tx\na\t1.234\nb\t999\n",
        "k\tx\na\t999 €\nb\t1.234 €\n",
    ],
)
def test_a_point_that_may_mark_thousands_is_asked_about(write, text):
    for node in computing():
        with pytest.raises(RunFailed, match=r'decimal_comma: .*"1.234( €)?" could mark thousands'):
            from_table(write, text, node)


def test_the_setting_says_that_points_mark_thousands(write):
    results = [from_table(write, "k;x\na;1.234\nb;999\nc;12.000\n", node) for node in computing(decimal_comma=True)]
    assert [[item["x"] for item in items] for items in results] == [
        ["999", "1.234", "12.000"],
        ["1.234", "12.000"],
        [14233],
    ]


@pytest.mark.parametrize(
    "text",
    ["k,x\na,1.234\nb,5.678\nc,12.500\nd,0\n", "k;x\n0.5;1.234\n1.5;5.678\n2.5;12.500\n", "x\n1.234\n0.178\n18\n"],
)
def test_measurements_with_three_decimals_need_no_setting(write, text):
    assert [from_table(write, text, node) for node in computing()][1:] == [[], [{"x": 19.412}]]


@pytest.mark.parametrize("name", ["out.csv", "out.json", "out.xlsx"])
def test_a_doubtful_number_is_written_as_the_text_that_it_was(write, tmp_path, name):
    path = str(tmp_path / name)
    from_table(write, "k;x\na;1.234\n", n.write_file(path))
    assert list((n.fetch_json if "json" in name else n.read_table)(path)) == [{"k": "a", "x": "1.234"}]


@pytest.mark.parametrize(
    ("values", "bound", "message"),
    [
        (["03/25/2026", "25/03/2026", "03/04/2026"], "2026-01-01", 'day_first: .*"25/03/2026".*"03/25/2026"'),
        (["2.5", "1,5", "1.234"], 1, 'decimal_comma: .*"1,5".*"2.5"'),
        (["1.234,5", "1,234.5"], 1, 'decimal_comma: .*"1.234,5".*"1,234.5"'),
    ],
)
def test_values_that_contradict_each_other_are_both_named(values, bound, message):
    rows = n.items([{"x": x} for x in values])
    rule, total = {"field": "x", "op": "greater", "value": bound}, {"op": "max", "field": "x"}
    for node in (n.sort([{"field": "x"}]), n.filter([rule]), n.group(totals=[total])):
        with pytest.raises(RunFailed, match=message):
            list(rows | node)
    assert list(rows | n.group(totals=[{"op": "collect", "field": "x"}])) == [{"collect_x": values}]


def test_a_date_that_contradicts_the_setting_is_not_dropped():
    with pytest.raises(RunFailed, match=r'the setting has the day first, but "03/25/2026"'):
        kept(["03/25/2026"], "after", "2026-01-01", day_first=True)


def test_a_rule_may_have_the_month_first():
    assert kept(["2026-03-24", "2026-03-26"], "after", "03/25/2026") == ["2026-03-26"]


@pytest.mark.parametrize(("op", "kept"), [("exists", ["2"]), ("missing", [""])])
def test_a_heading_in_another_case_exists(op, kept):
    rows = n.items([{"Qty": "2"}, {"Qty": ""}]) | n.filter(rules=[{"field": "qty", "op": op}])
    assert [item["qty"] for item in rows] == kept


@pytest.mark.parametrize("wanted", ["2026-03-14", "14 March 2026", "14/03/2026"])
def test_a_date_is_the_same_day_however_it_is_written(wanted):
    same = ["2026-03-14T09:00:00Z", "March 14, 2026", "14.03.2026"]
    rows = n.items([{"day": day} for day in [*same, "2026-03-15", "soon", None]])
    assert [item["day"] for item in rows | n.filter([{"field": "day", "op": "is", "value": wanted}])] == same


@pytest.mark.parametrize(("op", "value", "kinds"), [("greater", 1, "numbers"), ("after", "2020-01-01", "dates")])
def test_values_that_a_rule_cannot_read_do_not_vanish_in_silence(op, value, kinds):
    def said(*values):
        run = Run(n.items([{"v": each} for each in values]) | n.filter([{"field": "v", "op": op, "value": value}]))
        assert list(run) == []
        return [problem.message.partition(",")[0] for problem in run.problems]

    assert said("five", "soon") == [f'some values of "v" cannot be read as {kinds}']
    assert said(" ", None) == []


def test_a_day_as_the_bound_includes_all_its_hours():
    assert kept([NOON], "at_most", "2026-03-14") == kept([NOON], "at_least", "2026-03-14") == [NOON]
    assert kept([NOON], "greater", "2026-03-14") == kept([NOON], "at_most", "2026-03-14 00:00") == []


def test_lists_blanks_and_combining_accents_are_judged_as_they_look():
    assert kept([[1, 9], [2]], "greater", 5) == [[1, 9]]
    assert kept([" ", 0], "exists") == [0]
    assert kept(["cafe\u0301"], "matches", "é$") == ["cafe\u0301"]


def test_no_text_contains_a_field_that_is_empty():
    rows = [{"title": "Tide", "word": "id"}, {"title": "Ebb", "word": None}]
    assert list(n.items(rows) | n.filter([{"field": "title", "value": template("{{ word }}")}])) == rows[:1]


def test_a_comma_that_decides_whether_a_number_is_the_one_sought_must_be_settled():
    with pytest.raises(RunFailed, match="thousands or decimals"):
        kept(["12,500"], "is", 12.5)


def test_a_date_may_be_given_as_a_distance_from_now():
    past, near, far = (datetime.now(UTC) + timedelta(days) for days in (-3, 1, 3))
    assert kept([past, near, far], "before", "+2 days") == [past, near]
    assert kept([past, near, far], "after", "-2 days") == [near, far]


@pytest.mark.parametrize("op", ["is", "at_least"])
def test_a_named_day_is_the_whole_day(op):
    start = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(1)
    found = kept([start - timedelta(hours=1), start, f"{start:%Y-%m-%d}"], op, "yesterday")
    assert found == [start, f"{start:%Y-%m-%d}"] or datetime.now(UTC) - start >= timedelta(2)  # midnight has passed


@pytest.mark.parametrize("op", ["contains", "not_contains", "starts_with", "matches"])
def test_a_search_for_nothing_is_named_unless_an_input_is_left_empty(op):
    def warnings(**value):
        run = Run(n.items([{"x": "a"}]) | n.filter([{"field": "x", "op": op, **value}]))
        list(run)
        return [str(problem) for problem in run.problems]

    assert warnings() == ["filter.rules.0.value: is empty, so the rule treats every item alike"]
    assert warnings(value=n.input("word", default="")) == []
