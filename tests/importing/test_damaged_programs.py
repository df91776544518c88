"""A damaged job, workflow, configuration or list gives a flow or a message, never a traceback."""

import copy
import random

import pytest

from pipeloom import PipeloomError
from pipeloom.importing.bingdog.tasks import TASKS
from pipeloom.importing.legs.job import ACTIONS
from tests.importing.bingdog.test_workflows import in_turn, records, task
from tests.importing.converting import imported
from tests.importing.legs.test_jobs import each, step
from tests.importing.pipes.mutating import ODD, places

ROUNDS = 60
CHECK = step("WD_XPATH_CHECK/h/x", "more", x="//a")
ROUND = [
    step("WD_GET_HTML/h", "p"),
    step("ECHO/p"),
    CHECK,
    step("IF/more/a/b", a=[step("WD_CLICK/h/x", x="//a")], b=[]),
]
JOB = [
    step("WD_VISIT/url", "h"),
    step("LOOP_WHILE/c/b", c=[CHECK], b=ROUND),
    step("FETCH/u", "p", u="page.html"),
    step("EXTRACT_HTML_XPATH_FIRST/p/s/v", "x", s="//a", v=".*"),
    step("EXTRACT_HTML_XPATH_FIRST/p/s/v", "y", [step("REPLACE_REGEX/$v/a/b", a="(a)", b="$1")], s="//b", v=".*"),
    step("GENERATE/${1}/${3}", "all"),
    each(
        "all",
        "e",
        step("CHECK_EXIST_CREATE/x/e", "old"),
        step("IF/old/a/b", a=[], b=[step("TO_FILE/k/p", k=["e"], p="a")]),
    ),
    step("ADD_JOB/j/d/l/k", "id", j="old", d="", l=["a"], k=["url"]),
]
WORKFLOW = in_turn(
    copy=task("FileCopy", parameters={"v": "$w", "w": {"a": 1}}, source_file="$v", dist_file="b", bean="w"),
    run=task("ShellExecution", statement="cat <<A \"$(echo '$v')\"\n$v\nA", content="said"),
    rows=task("Blank", source_file="a", dist_file="c", sheet_index="0", sub_task_list=records("XlsReader", "name")),
    parse=task("JsonTransfer", text="[$said]", content="all", sub_task_list=records("JsonList", "name", list=["add"])),
) | in_turn(
    name=task("FieldMapping", data_object="record", content="row", mapping={"a": "0", "b": "c"}),
    line=task("ContentReplacement", text="$a $v", bean="row", content="said", container="last"),
    add=task("FileWriter", dist_file="c$said", content="said"),
)
PLUCK = '[[pluck]]\nactivators = ["<b>", "a"]\ndeactivator = "<"\nlimit = 2\npermanent = 1\nname = "b"\n'
OPML = '<opml><head><title>A</title></head><outline text="B"><outline xmlUrl="a.xml"/></outline></opml>'


def damaged(data, chance):
    if isinstance(data, str):
        start = chance.randrange(len(data))
        odd = chance.choice([each for each in ODD if isinstance(each, str) and each != "\ud800"] + list('<>"&[]=\n'))
        return data[:start] + odd + data[start + chance.randrange(6) :]
    data = copy.deepcopy(data)
    for _ in range(chance.randint(1, 4)):
        (holder, key), (other, other_key) = chance.choices(list(places(data)), k=2)
        if key == "action" and isinstance(holder[key], str):
            holder[key] = "/".join([chance.choice(list(ACTIONS)), *holder[key].split("/")[1:]])
        elif key == "class_name":
            holder[key] = f"bingdog.task|task.{chance.choice(list(TASKS))}"
        else:
            holder[key] = copy.deepcopy(chance.choice([other[other_key], chance.choice(ODD)]))
    return data


@pytest.mark.parametrize("whole", [JOB, WORKFLOW, PLUCK, OPML], ids=["legs", "bingdog", "pluck", "OPML"])
def test_a_file_damaged_at_random(tmp_path, whole):
    assert imported(tmp_path, whole).flow.nodes
    chance, refused = random.Random(7), 0
    for _ in range(ROUNDS):
        try:
            imported(tmp_path, damaged(whole, chance))
        except PipeloomError as error:
            refused += str(error).startswith("old.json: ")
    assert refused < ROUNDS


def test_a_queued_job_whose_name_no_file_can_have(tmp_path):
    assert not imported(tmp_path, step("ADD_JOB/j/d/l/k", j="\ud800", d="", l=[], k=[])).is_complete


def test_a_program_that_multiplies_is_refused_quickly(tmp_path):
    tasks = {f"t{number}": task("Blank", sub_task_list={"list": [f"t{number + 1}"] * 2}) for number in range(60)}
    with pytest.raises(PipeloomError, match="too many steps"):
        imported(tmp_path, tasks)
    parameters = {f"v{number}_": f"$v{number + 1}_" * 9 for number in range(40)}
    with pytest.raises(PipeloomError, match="too long"):
        imported(tmp_path, {"a": task("ShellExecution", statement="echo $v0_", parameters=parameters)})
