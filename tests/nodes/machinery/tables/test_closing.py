import pytest

from pipeloom import Run
from pipeloom import nodes as n
from tests.flows import pipeloom_command, text_of


def read(path, **settings):
    problems = []
    with Run(n.read_table(str(path), **settings), trust=True, on_problem=problems.append) as items:
        names = [item["name"] for item in items]
    return names, [(problem.severity, problem.message) for problem in problems]


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        ("a;1.5|b;2|Total;3.5", "Total"),
        ("a;1.000,50|b;2,25-|Summe;998,25|Prices in euros;", "Summe"),
        ("a;1|b;2|Subtotal;3|c;4|d;4|e;1|f;1|g;1|Grand total:;14", "Grand total:"),
        ("Total Oil;7|b;2|TOTAL;9", "TOTAL"),
    ],
)
def test_a_closing_total_is_left_out_and_named(write, rows, total):
    path = write("a.csv", "name;amount\n" + rows.replace("|", "\n"))
    every = [row.partition(";")[0] for row in rows.split("|")]
    assert read(path, skip_totals=False) == (every, [])
    names, problems = read(path)
    assert names == [name for name in every if name != total]
    assert any(severity == "note" and total in message for severity, message in problems)


def test_a_row_that_is_no_sum_stays(write):
    path = write("a.csv", "name,amount\nShell,1\nEsso,2\nTotal,4\n")
    names, ((_, message),) = read(path)
    assert (names, "kept the row" in message) == (["Shell", "Esso", "Total"], True)


@pytest.mark.parametrize(
    ("last", "is_named"), [("Source: the shop", True), (",3", True), ("c", False), ("c d,3", False)]
)
def test_a_closing_row_that_may_be_no_data_stays_and_is_named(write, last, is_named):
    names, problems = read(write("a.csv", f"name,amount\na,1\nb,2\n{last}\n"))
    assert (len(names), [severity for severity, _ in problems]) == (3, ["warning"] * is_named)


def test_a_pipe_is_checked_too(write):
    flow = write("a.flow.json", text_of(table=("read_table", {"source": "-"})))
    done = pipeloom_command("run", flow, input="name,amount\na,1\nb,2\nTotal,3\n")
    assert ([item["name"] for item in done.items], "left out" in done.stderr) == (["a", "b"], True)
