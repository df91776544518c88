"""A million rows need no more memory than their job does."""

import json
import subprocess
import sys

import pytest

from tests.flows import command, text_of

ROWS = 1_000_000
STREAMING = {
    "keep": ("filter", {"rules": [{"field": "name", "op": "not_contains", "value": "nobody"}]}),
    "change": ("replace", {"rules": [{"field": "town", "find": r"(\d+)", "with": "no. $1", "regex": True}]}),
}
SORTING = {"order": ("sort", {"by": [{"field": "amount", "descending": True}]})}


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak as Linux reports it")
@pytest.mark.timeout(600)
@pytest.mark.parametrize(("middle", "megabytes", "first"), [(STREAMING, 100, "0"), (SORTING, 400, "999999")])
def test_a_million_rows(middle, megabytes, first, root, write, tmp_path):
    with open(tmp_path / "in.csv", "w") as table:
        table.write("id,name,town,amount,day\n")
        table.writelines(f"{k},Customer {k},Town {k % 977},{k * 7919 % ROWS},2026-03-14\n" for k in range(ROWS))
    nodes = {"read": ("read_table", {"source": "in.csv"}), **middle, "write": ("write_file", {"path": "out.jsonl"})}
    flow = write("big.flow.json", text_of([" ".join(nodes)], **nodes))
    stopwatch = [sys.executable, "-S", root / "benchmarks" / "stopwatch.py", tmp_path / "stdout"]
    _, _, peak = subprocess.check_output([*stopwatch, *command("run", flow, "--trust")]).split()
    assert float(peak) < megabytes
    with open(tmp_path / "out.jsonl", "rb") as result:
        assert json.loads(next(result))["amount"] == first
        assert 1 + sum(1 for _ in result) == ROWS
