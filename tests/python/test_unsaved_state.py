"""A flow that is built in Python and never saved remembers from one start to the next."""

import subprocess
import sys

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


def test_changed_settings_start_afresh_and_say_so_once(write):
    python(write("one.py", SCRIPT.format("")), "a")
    changed, again = (python(write("one.py", SCRIPT.format("fields=['id']")), "a") for _ in range(2))
    assert (changed.stdout, "remembers nothing yet" in changed.stderr) == ("a\n", True)
    assert (again.stdout, again.stderr) == ("\n", "")


def test_flows_of_one_script_withhold_nothing_from_each_other():
    @pipeloom.source
    def rows(desk):
        return [{"id": 1}]

    sources = [rows("news"), rows("sport"), n.items([{"id": 1, "name": "a"}]), n.items([{"id": 1, "price": 5}])]
    for expected in (1, 0):
        assert [len(list(source | n.only_new())) for source in sources] == [expected] * 4
