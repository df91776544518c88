"""A flow that is built in Python and never saved remembers from one start to the next."""

import subprocess
import sys
from datetime import date

import pytest

import pipeloom
from pipeloom import nodes as n

SCRIPT = """
import sys
from pipeloom import nodes as n
print(*(item["id"] for item in n.items([{{"id": id}} for id in sys.argv[1:]]) | n.only_new({})))
"""


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True, **options)


def test_a_script_gives_each_item_once_from_any_folder_and_apart_from_other_scripts(write, tmp_path, home):
    one, other = (write(name, SCRIPT.format("")) for name in ("one.py", "other.py"))
    runs = [python(one, "a", cwd=tmp_path), python(one, "b", "a", cwd=home), python(other, "a")]
    assert [(run.stdout, run.stderr) for run in runs] == [("a\n", ""), ("b\n", ""), ("a\n", "")]


def test_a_shared_set_holds_across_scripts_and_sessions(write):
    code = SCRIPT.format("shared_as='desk'")
    assert [python(write("one.py", code), "a").stdout, python("-c", code, "a", "b").stdout] == ["a\n", "b\n"]


TOPICS = """
import sys
from datetime import datetime
from pipeloom import nodes as n
for topic in {topics}:
    rules = [dict(field="name", op="contains", value=topic), dict(field="day", op="before", value=datetime.now())]
    print(*(row["name"] for row in n.read_table("{table}") | n.only_new() | n.filter(rules){more}), end=";")
"""


@pytest.fixture
def watch(write, tmp_path):
    """Adds rows to a table, and runs a script on it."""
    listed = []

    def run(names, topics, *arguments, more="", table="rows.csv"):
        listed.extend(names.split())
        write(table, "name,day\n" + "".join(f"{name},2020-01-01\n" for name in listed))
        return python(write("one.py", TOPICS.format(topics=topics, more=more, table=table)), *arguments, cwd=tmp_path)

    return run


def test_an_edit_to_the_script_keeps_the_state_and_so_does_undoing_it(watch):
    runs = [watch("ab1", ["a"]), watch("ab2", ["b"]), watch("ab3", ["b"], more=" | n.limit(9)"), watch("ab4", ["a"])]
    assert [(run.stdout, run.stderr) for run in runs] == [(f"ab{k};", "") for k in (1, 2, 3, 4)]


def test_like_flows_of_one_script_each_keep_their_own_state_through_edits(watch):
    assert watch("a1 b1", ["a", "b"]).stdout == "a1;b1;"
    assert watch("a2 b2", ["b", "a"], more=" | n.limit(9)").stdout == "b2;a2;"
    assert watch("a3 b3 c3", ["c", "b", "a"], more=" | n.limit(9)").stdout == "c3;b3;a3;"


def test_other_settings_from_the_same_script_are_another_flow_and_say_so(watch):
    watch("a1 b1", "sys.argv[1:]", "a")
    other, again = (watch("", "sys.argv[1:]", "b") for _ in range(2))
    assert (other.stdout, "remembers nothing yet" in other.stderr) == ("b1;", True)
    assert (again.stdout, again.stderr) == (";", "")


def test_a_flow_with_other_sources_takes_over_no_state(watch):
    assert [watch("a1", ["a"]).stdout, watch("", ["a"], table="other.csv").stdout] == ["a1;", "a1;"]


def test_flows_for_several_days_withhold_nothing_from_each_other():
    new = n.items([{"id": day, "day": date(2026, 3, day)} for day in (1, 2)]) | n.only_new()
    for day in (1, 2):
        rule = {"field": "day", "op": "is", "value": date(2026, 3, day)}
        assert [row["id"] for row in new | n.filter([rule])] == [day]


def test_flows_of_one_script_withhold_nothing_from_each_other():
    @pipeloom.source
    def rows(desk):
        return [{"id": 1}]

    sources = [rows("news"), rows("sport"), n.items([{"id": 1, "name": "a"}]), n.items([{"id": 1, "price": 5}])]
    for expected in (1, 0):
        assert [len(list(source | n.only_new())) for source in sources] == [expected] * 4
