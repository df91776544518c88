"""The command line does not depend on the system's locale, code page or build of Python."""

import json
import os
import re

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


def test_no_pattern_meets_the_possessive_repeat_fault_of_debians_python(root):
    """Before 3.11.5, a round of `(...)*+` that fails keeps what it read. With an empty last branch none fails."""
    faulty = re.compile(r"(?<!\|)\)(?:[*+?]|\{[^ ]*?\})\+")
    assert faulty.search("(?:ab?c)*+") and faulty.search("(?:a){0,9}+") and not faulty.search("(?:ab?c|)*+")
    sources = {path for folder in ("engine", "nodes", "pipeloom", "studio") for path in (root / folder).rglob("*.py")}
    lines = (line for path in sources for line in path.read_text(encoding="utf-8").splitlines())
    assert [f"{line}: end the group with |" for line in lines if faulty.search(line)] == []
