"""Each import contract is broken by the import that it is there to stop."""

import os
import subprocess
import sys

import pytest

WRONG_IMPORTS = {
    "The engine imports nothing above it": ("engine/flow/wrong.py", "pipeloom.nodes"),
    "Nodes import only the engine": ("nodes/wrong.py", "pipeloom.cli.main"),
    "Only the launcher reaches up to the studio": ("pipeloom/cli/wrong.py", "pipeloom.studio"),
    "Qt is only in the studio": ("pipeloom/wrong.py", "PySide6.QtCore"),
    "NodeGraphQt is only in the canvas": ("studio/wrong.py", "NodeGraphQt"),
    "The studio's packages import one way": ("studio/look/wrong.py", "pipeloom.studio.window"),
}


@pytest.fixture(scope="module")
def report(copy_checkout):
    tree = copy_checkout()
    for path, imported in WRONG_IMPORTS.values():
        (tree / path).write_text(f"import {imported}\n")
    command = [sys.executable, "-c", "from importlinter.cli import lint_imports_command as lint; lint()"]
    plain = {**os.environ, "COLUMNS": "200", "TERM": "dumb", "PYTHONUTF8": "1"}
    return subprocess.run(command, cwd=tree, env=plain, capture_output=True, encoding="utf-8").stdout


def test_each_contract_is_broken_by_its_wrong_import(report, pyproject):
    for contract in pyproject["tool"]["importlinter"]["contracts"]:
        path, _ = WRONG_IMPORTS[contract["name"]]
        assert f"{contract['name']} BROKEN" in report
        assert path.removesuffix(".py").replace("/", ".") + " -> " in report
