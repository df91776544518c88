"""Each import contract is broken by the import that it is there to stop."""

import ast
import os
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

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


def imports_in(folder):
    """Each of Pipeloom's modules and names that a file below the folder imports, after that file."""
    for path in (Path(__file__).parents[2] / folder).rglob("*.py"):
        for each in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(each, ast.ImportFrom) and each.module.startswith("pipeloom."):
                yield from ((path, each.module, alias.name) for alias in each.names)


def test_nodes_use_only_what_a_plug_in_may():
    deeper = [(path, module) for path, module, _ in imports_in("nodes") if module.startswith("pipeloom.engine.")]
    assert [(path.name, module) for path, module in deeper if path.parent.name != "nodes"] == []


def test_the_folders_of_nodes_import_each_other_one_way():
    folders = TopologicalSorter()
    for path, module, _ in imports_in("nodes"):
        own, other = path.parent.name, re.match(r"pipeloom\.nodes\.(?:machinery\.)?(\w+)", module)
        if other and other[1] != own:
            folders.add(own, other[1])
    assert next(folders.static_order()) == "text"


@pytest.mark.parametrize("folder", ["engine", "nodes", "studio", "pipeloom"])
def test_no_private_name_is_imported(folder):
    assert [(path.name, name) for path, _, name in imports_in(folder) if name.startswith("_")] == []
