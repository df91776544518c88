"""bingdog workflows, imported and run."""

import json
import random
import shutil

import pytest

from pipeloom import PipeloomError, Run
from pipeloom import nodes as n
from pipeloom.importing import import_file
from tests.corpus import corpus_files
from tests.flows import pipeloom_command
from tests.importing.converting import imported, run, told, types
from tests.mariadb import mariadb, mariadb_server  # noqa: F401

pytestmark = pytest.mark.skipif(not shutil.which("sh"), reason="needs sh")
PARTS_OF_MORE = ("csv_fetch", "init_parameters")
"""The README's single tasks that name a task which is not there."""


def task(name, **settings):
    return {"class_name": f"bingdog.task|task.{name}Task", **settings}


def in_turn(**tasks):
    ids = list(tasks)
    return {id: {**tasks[id], "next_task": following} for id, following in zip(ids, [*ids[1:], ""], strict=True)}


def records(handler, unit, **more):
    return {
        "handler": f"bingdog.taskhandler|taskhandler.{handler}TaskHandler",
        "unit_task": unit,
        "unit_param_key": "record",
        **more,
    }


@pytest.mark.parametrize("path", corpus_files("bingdog/*.json", "bingdog/tasks/*.json"))
def test_every_sample_imports(path, tmp_path):
    made = import_file(path, tmp_path)
    assert (made.format, made.is_complete) == ("bingdog", path.stem not in PARTS_OF_MORE)


def test_quotes_are_downloaded_and_loaded_into_a_database(tmp_path, web, write, mariadb):  # noqa: F811
    rows = "日期,名称,收盘\r\n2026-03-02,指数,10.5\r\n2026-03-03,指数,11.25\r\n"
    web.page("/quotes", rows.encode("gbk"))
    write("app/tables.sql", "create table $db.daily_$year (code text, day date, close decimal(6, 2));\n")
    parameters = {"app": "app", "work": "work files", "code": "000001", "year": "2026", "db": mariadb.name}
    parameters |= {"site": web.url, "socket": str(mariadb.socket)}
    script = "$work/load_$code.sql"
    workflow = in_turn(
        begin=task("Blank", parameters=parameters),
        tables=task("FileCopy", source_file="$app/tables.sql", dist_file=script, write_mode="w"),
        download=task(
            "ShellExecution", statement='curl -s "$site/quotes?code=$code" | iconv -f gbk -t utf-8 > $work/$code.csv'
        ),
        rows=task("Blank", source_file="$work/$code.csv", dist_file=script, sub_task_list=records("CsvReader", "name")),
        load=task("ShellExecution", statement=f"mariadb --no-defaults -u root --socket=$socket < {script}"),
    ) | in_turn(
        name=task("FieldMapping", data_object="record", content="quote", mapping={"day": "0", "close": "2"}),
        insert=task(
            "ContentReplacement",
            text="insert into $db.daily_$year values ('$code', '$day', $close);\n",
            bean="quote",
            content="sql",
        ),
        add=task("FileWriter", dist_file=script, content="sql"),
    )
    flow = tmp_path / "flows/quotes.flow.json"
    assert pipeloom_command("import", write("quotes.json", json.dumps(workflow)), "-o", flow).returncode == 0
    assert not web.requests and not (tmp_path / "work files").exists()
    assert "trust" in pipeloom_command("run", flow).stderr
    done = pipeloom_command("run", flow, "--trust")
    assert done.returncode == 0, done.stderr
    loaded = [tuple(map(str, row)) for row in mariadb.sql("select * from daily_2026")]
    assert loaded == [("000001", "2026-03-02", "10.50"), ("000001", "2026-03-03", "11.25")]


@pytest.mark.parametrize(
    "statement",
    [
        "printf %s [$v]",
        'printf %s "[$v]"',
        "printf %s '[$v]'",
        'printf %s "[$(printf %s $v)]"',
        'printf %s "[`printf %s $v`]"',
        "# it's a comment\n(printf %s [\\$v])",
        ": $((1 + (2))) \\' \"'<<A\"; printf %s [$v]",
        "cat <<-END\n[$v]\n\tEND\n: '$v'",
        ": <<'END'\nit's\nEND\nprintf %s [$v]",
    ],
)
def test_a_value_reaches_the_shell_as_it_is_however_it_is_quoted(tmp_path, write, statement):
    marks = ["'", '"', "`", "$(touch made)", ";", " ", "*", "\\", "-n", "$1", "{{ 1 }}", "\n", "&", "#"]
    value = "".join(random.Random(statement).sample(marks, len(marks))) + "."
    write("value.txt", value)
    workflow = in_turn(
        read=task("FileReader", source_file="value.txt", content="v"),
        say=task("ShellExecution", statement=statement, content="said"),
    )
    assert [item["said"] for item in run(imported(tmp_path, workflow))] == [f"[{value}]"]
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("statement", ["echo $(($v + 1))", "echo $((($v) + 1))", "cat <<'END'\n$v\nEND"])
def test_a_place_that_cannot_take_an_argument_gives_a_placeholder(tmp_path, statement):
    made = imported(tmp_path, {"a": task("ShellExecution", statement=statement, parameters={"v": "1"})})
    assert "placeholder" in types(made) and "shell" not in types(made)


def test_children_hand_back_only_through_the_container(tmp_path):
    children = {"handler": "bingdog.taskhandler|taskhandler.FileWriterTaskHandler", "list": ["one", "two"]}
    (tmp_path / "out.txt").write_text("old")
    workflow = (
        in_turn(
            parent=task(
                "Blank",
                parameters={"v": "outer", "gone": "x"},
                sub_task_list=children,
                dist_file="out.txt",
                write_mode="w",
            ),
            remove=task("ParameterRemove", content="gone"),
            unpack=task("ContainerUnpack", container="kept", content="back"),
            back_in=task("FileReader", source_file="out.txt", content="file"),
            text=task("ContentReplacement", text="<b>$v $back $gone {{ $file }}</b>", content="line"),
            end=task("FileWriter", dist_file="end.txt", content="line"),
        )
        | in_turn(
            one=task("ShellExecution", statement="echo '<inner>' >&2", content="v", container="kept"),
            save=task("FileWriter", dist_file="out.txt", content="v", write_mode="w"),
        )
        | {"two": task("FileWriter", dist_file="out.txt", content="v", write_mode="w")}
    )
    run(imported(tmp_path, workflow))
    assert (tmp_path / "end.txt").read_text() == "<b>outer <inner> $gone {{ <inner>outer }}</b>"


def test_a_failing_record_is_named_and_the_others_go_on(tmp_path):
    listed = '[{"name": "$word"}, {"name": "bad"}, {"name": "rice"}]'
    workflow = in_turn(
        parse=task("JsonTransfer", parameters={"word": "tea"}, text=listed, content="all"),
        each=task("Blank", content="all", sub_task_list=records("JsonList", "test")),
        last=task("ContainerUnpack", container="last", content="last"),
        end=task("ShellExecution", statement="cat names.txt; echo $last", content="said"),
    ) | in_turn(
        test=task(
            "ShellExecution", statement="test $name != bad && echo $name", bean="record", content="n", container="last"
        ),
        add=task("FileWriter", dist_file="names.txt", content="n"),
    )
    running = Run(imported(tmp_path, workflow).flow, trust=True)
    assert [item["said"] for item in running] == ["tearicerice"]
    assert [each.severity for each in running.problems] == ["partial"]


def test_a_workbook_gives_a_file_for_each_row_with_outer_values(tmp_path):
    list(n.items([{"id": "a", "size": 1}, {"id": "b", "size": 2}]) | n.write_file(str(tmp_path / "rows.xlsx")))
    workflow = in_turn(
        unit=task("ShellExecution", statement="echo kg", content="unit"),
        each=task("Blank", source_file="rows.xlsx", threading_size=2, sub_task_list=records("XlsReader", "name")),
    ) | in_turn(
        name=task("FieldMapping", data_object="record", content="row", mapping={"id": 0, "the size": "1"}),
        line=task("ContentReplacement", text="$the size $unit", bean="row", content="line"),
        save=task("FileWriter", dist_file="out/$id.txt", bean="row", content="line", write_mode="w"),
    )
    run(imported(tmp_path, workflow, into=tmp_path / "flows"))
    assert {path.name: path.read_text() for path in (tmp_path / "out").iterdir()} == {"a.txt": "1 kg", "b.txt": "2 kg"}


def test_a_file_that_the_rounds_added_to_can_be_replaced_afterwards(tmp_path, write):
    write("rows.csv", "a\n1\n")
    workflow = in_turn(
        each=task("Blank", parameters={"v": "x"}, source_file="rows.csv", sub_task_list=records("CsvReader", "add")),
        anew=task("FileWriter", parameters={"v": "y"}, dist_file="out.txt", content="v", write_mode="w"),
    ) | {"add": task("FileWriter", dist_file="out.txt", content="v")}
    run(imported(tmp_path, workflow))
    assert (tmp_path / "out.txt").read_text() == "y"


def test_a_bean_whose_keys_come_from_data_fills_in_a_file(tmp_path, write):
    write("form.txt", "<b>$name</b> $items $unit $other")
    workflow = in_turn(
        parse=task("JsonTransfer", parameters={"unit": "kg"}, text='{"name": "a&b", "items": 2}', content="key"),
        copy=task("FileCopy", source_file="form.txt", dist_file="out.txt", bean="key"),
    )
    run(imported(tmp_path, workflow))
    assert (tmp_path / "out.txt").read_text() == "<b>a&b</b> 2 kg $other"


def test_what_nothing_puts_in_the_container_is_an_input(tmp_path):
    workflow = in_turn(
        unpack=task("ContainerUnpack", container="kept", content="word"),
        say=task("ShellExecution", statement="echo $word", content="said"),
    )
    assert [item["said"] for item in run(imported(tmp_path, workflow), kept="tea")] == ["tea"]


def test_the_start_is_found_or_asked_for(tmp_path):
    workflow = {name: task("ShellExecution", statement=f"echo {name}") for name in ("up", "down")}
    with pytest.raises(PipeloomError, match=r'old.json: could start at "up" or "down".*--start'):
        imported(tmp_path, workflow)
    with pytest.raises(PipeloomError, match='Did you mean "down"'):
        imported(tmp_path, workflow, start="dwon")
    made = imported(tmp_path, workflow, start="down")
    assert run(made) == [{"stdout": "down"}] and '"up" is never reached' in told(made)
    workflow["down"]["next_task"] = "up"
    assert run(imported(tmp_path, workflow)) == [{"stdout": "up"}]


@pytest.mark.parametrize(
    ("odd", "advice"),
    [
        ({"class_name": "desk|desk.BlankTask"}, "Python node"),
        (task("Blank", next_task="a"), "without end"),
        (task("Blank", next_task="b"), "no such task"),
        (task("Blank", sub_task_list={"handler": "desk|desk.Rows", "unit_task": "a"}), "desk.Rows"),
        (task("FileCopy", source_file="a"), "dist_file"),
    ],
)
def test_what_cannot_be_carried_over_is_a_placeholder(tmp_path, odd, advice):
    made = imported(tmp_path, {"a": odd}, start="a")
    assert "placeholder" in types(made) and not made.is_complete and advice in told(made)


@pytest.mark.parametrize(
    ("first", "is_told"),
    [
        (task("FileReader", source_file="log.txt", content="old"), True),
        (task("ShellExecution", statement="cat log.txt", content="old"), True),
        (task("FileReader", source_file="form.txt", content="old"), False),
    ],
)
def test_the_report_says_when_a_record_may_miss_what_an_earlier_one_wrote(tmp_path, first, is_told):
    workflow = {
        "rows": task("Blank", source_file="rows.csv", sub_task_list=records("CsvReader", "first")),
        **in_turn(first=first, save=task("FileWriter", content="old", dist_file="log.txt")),
    }
    assert ("rows: a record may not see what an earlier one wrote" in told(imported(tmp_path, workflow))) == is_told


def test_a_closing_total_is_a_record_like_any_other(tmp_path):
    (tmp_path / "in.csv").write_text("good,cost\ntea,1\nrice,2\nsalt,4\nTotal,7\n")
    tasks = {"rows": task("Blank", source_file="in.csv", sub_task_list=records("CsvReader", "name"))} | in_turn(
        name=task("FieldMapping", data_object="record", content="row", mapping={"cost": "1"}),
        line=task("ContentReplacement", text="$cost;", bean="row", content="line"),
        add=task("FileWriter", dist_file="out.txt", content="line"),
    )
    run(imported(tmp_path, tasks))
    assert (tmp_path / "out.txt").read_text() == "1;2;4;7;"
