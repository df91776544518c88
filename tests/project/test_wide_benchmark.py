"""The wide benchmark covers the whole library, and gives no figures for contenders that did different work."""

import subprocess
import sys
from typing import get_args

import pytest

from benchmarks.wide.measuring import Cost, Disagreement, Row, check_agreement
from benchmarks.wide.sample import Sample
from benchmarks.wide.table import ROWS, Line, completed
from pipeloom.nodes.machinery.writing.formats import Format


@pytest.mark.parametrize(("name", "given"), [("limit", 10), ("slug", 20)])
def test_a_node_that_has_no_row_is_timed_with_its_defaults(name, given, tmp_path):
    row = next(row for row in completed([]) if row.name == name)
    sample = Sample(20, tmp_path, None, None)
    sample.prepare()
    assert len(list(row.ours(sample))) == given


def test_every_output_format_has_a_row():
    assert {f"write_file: {format}" for format in get_args(Format)} <= {row.name for row in ROWS}


@pytest.mark.parametrize(
    ("ours", "theirs", "complaint"),
    [((2, [1, 2]), (2, [2, 1]), "by hand it is 2"), ((9, [1]), (8, [1]), "8 items"), ((0, []), (0, []), "no item")],
)
def test_results_that_differ_or_are_empty_are_refused(ours, theirs, complaint):
    with pytest.raises(Disagreement, match=complaint):
        check_agreement(Cost(1, 1, *ours), Cost(1, 1, *theirs))


@pytest.mark.parametrize(
    ("seconds", "megabytes", "holds", "faults"),
    [(10, 5, False, []), (100, 5, False, ["time grows"]), (10, 500, False, ["memory grows"]), (10, 500, True, [])],
)
def test_growth_beyond_the_need_is_a_fault(seconds, megabytes, holds, faults):
    row = Row("any", iter, holds=holds)
    smaller = Line(row, 100, Cost(1, 5, 100, []), None, None)
    assert Line(row, 1000, Cost(seconds, megabytes, 1000, []), None, smaller).faults == faults


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmark needs Linux")
def test_the_command_prints_a_line_for_each_chosen_row(root):
    command = [sys.executable, "-m", "benchmarks.wide", "^join$|^(read_table|write_file): csv$", "--sizes", "20"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [line.split(" | ")[:2] for line in done.stdout.splitlines()[2:5]] == [
        ["| join", "20"],
        ["| read_table: csv", "20"],
        ["| write_file: csv", "20"],
    ]
