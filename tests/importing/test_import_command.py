"""What every importer shares: the command, its report, paths, and the message for a file that cannot be read."""

import json

import pytest

from pipeloom.engine.errors import PipeloomError
from pipeloom.importing import import_file
from tests.flows import pipeloom_command, rss
from tests.importing.pipes.drawing import item, module, pipe


def test_an_imported_flow_reads_the_same_file_from_its_new_folder_and_has_no_trust(write, tmp_path):
    write("old/saved feed.xml", rss("Ebb"))
    old, new = (
        write("old/pipe.txt", json.dumps(pipe(module("fetch", URL="file://saved%20feed.xml")))),
        "new/a.flow.json",
    )
    assert pipeloom_command("import", old, "-o", new, cwd=tmp_path).returncode == 0
    assert "../old/saved feed.xml" in (tmp_path / new).read_text()
    assert pipeloom_command("run", tmp_path / new).returncode == 2
    assert [each["title"] for each in pipeloom_command("run", tmp_path / new, "--trust").items] == ["Ebb"]


def test_a_placeholder_is_named_by_import_and_by_check(write, tmp_path):
    old, new = write("old.json", json.dumps(pipe(module("yql", yqlquery="select 1")))), tmp_path / "a.flow.json"
    imported, checked = pipeloom_command("import", old, "-o", new), pipeloom_command("check", new)
    assert (imported.returncode, checked.returncode) == (3, 2)
    assert "to do: yql: Use Fetch JSON, Read XML" in imported.stderr
    assert "error: yql: Use Fetch JSON, Read XML" in checked.stderr


def test_the_old_file_is_never_replaced(write):
    old = write("old.json", text := json.dumps(pipe(item(a="b"))))
    assert pipeloom_command("import", old, "-o", old, "--force").returncode == 2
    assert old.read_text() == text


def test_an_edited_flow_is_replaced_only_by_force(write):
    old, new = write("old.json", json.dumps(pipe(item(a="b")))), write("a.flow.json", "edited")
    refused = pipeloom_command("import", old, "-o", new)
    assert (refused.returncode, new.read_text()) == (2, "edited")
    assert "--force" in refused.stderr
    assert pipeloom_command("import", old, "-o", new, "--force").returncode == 0
    assert pipeloom_command("run", new).items == [{"a": "b"}]


def test_a_broken_file_leaves_the_flow_that_was_there(write):
    done = pipeloom_command("import", write("old.json", '{"modules": [,]}'), "-o", new := write("a.flow.json", "kept"))
    assert (done.returncode, new.read_text()) == (2, "kept")
    assert "old.json: not valid JSON at line 1, column 14" in done.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("Dear reader", "none of the formats .* riko"),
        ('{"pipeloom": 1}', "a Pipeloom flow already"),
        ('{"modules": [1,\n]}', "line (1, column 15|2, column 1): remove the comma before ]"),
        ("{ // a pipe\n}", 'found "// a pipe"'),
        (b'{"name": "\xff"}', "not UTF-8"),
        pytest.param('{"a":' * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_file_in_no_known_format_says_why(write, tmp_path, content, cause):
    with pytest.raises(PipeloomError, match=f"^old: .*{cause}"):
        import_file(write("old", content), tmp_path)


def test_a_fault_that_came_along_is_in_the_report(write, tmp_path):
    broken = pipe(item(a="b"), module("regex", RULE={"field": "a", "match": "("}))
    (fault,) = import_file(write("old.json", json.dumps(broken)), tmp_path).report
    assert (fault.severity, fault.node) == ("partial", "replace")
