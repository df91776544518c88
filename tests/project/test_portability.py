"""The command line does not depend on the system's locale or code page."""

import json
import os

import pytest

from pipeloom.examples import examples
from tests.flows import pipeloom_command

WINDOWS_PIPE = {"PYTHONUTF8": "0", "PYTHONIOENCODING": "cp1252"}
TEXT = "日本語 → é"
EVERY_EXAMPLE = """import pipeloom, pipeloom.examples
flow = pipeloom.nodes.items([
    {"name": name, "items": len(list(pipeloom.run(name, trust=True, dry_run=True)))}
    for name in pipeloom.examples.examples()
])
"""


@pytest.mark.parametrize("system", [WINDOWS_PIPE, {"LC_ALL": "C"}], ids=["cp1252", "C"])
def test_stdout_is_utf_8(system, write):
    nodes = {"rows": {"type": "items", "settings": {"items": [{"word": TEXT}]}}, "out": {"type": "output"}}
    flow = write("a.flow.json", json.dumps({"pipeloom": 1, "name": TEXT, "nodes": nodes, "wires": [["rows", "out"]]}))
    for arguments in (["run", flow], ["run", flow, "-f", "table"], ["runs"]):
        assert TEXT in pipeloom_command(*arguments, env=os.environ | system).stdout


def test_no_example_leaves_a_files_encoding_to_the_locale(write):
    script = write("every_example.py", EVERY_EXAMPLE)
    warning = {"PYTHONWARNDEFAULTENCODING": "1", "PYTHONWARNINGS": "always::EncodingWarning"}
    done = pipeloom_command("run", script, env=os.environ | warning, cwd=script.parent)
    assert [item["name"] for item in done.items] == list(examples()), done.stderr
    warned = [line for line in done.stderr.splitlines() if "EncodingWarning" in line]
    assert [line for line in warned if "site-packages" not in line] == []
