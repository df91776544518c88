"""Stores a flow with every node under the version in pyproject.toml, for every later release to open."""

import shutil
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

from packaging.version import Version

import pipeloom
from pipeloom.engine.checking.plan import make_plan
from pipeloom.engine.declaring.library import library
from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.engine.flow.model import Flow, Node, Wire

ROOT = Path(__file__).resolve().parents[1]


def store(stored: Path, version: str) -> list[str]:
    """Start from the newest release's folder. Gives what is still wrong with the flow, such as an empty setting."""
    if not (stored / version).exists():
        shutil.copytree(max(stored.glob("[0-9]*"), key=lambda folder: Version(folder.name)), stored / version)
    path = stored / version / "every-node.flow.json"
    flow = pipeloom.load(path)
    used = {node.type for node in flow.nodes.values()}
    for node_type in library.built_in():
        if node_type.name not in used:
            flow = with_node(flow, node_type)
    flow.save(path)
    return [str(error) for error in make_plan(flow).errors]


def with_node(flow: Flow, node_type: NodeType) -> Flow:
    """Every setting that has a plain default is written out, so that a release that drops one is found out."""
    name, defaults = node_type.name, {setting: part.default for setting, part in node_type.shape.parts.items()}
    settings = {setting: value for setting, value in defaults.items() if isinstance(value, str | int | float)}
    wires = (*(Wire("items", name, target_port=port) for port in node_type.inputs), Wire(name, "output"))
    return replace(flow, nodes={**flow.nodes, name: Node(name, settings)}, wires=flow.wires + wires)


if __name__ == "__main__":
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    sys.exit("\n".join(store(ROOT / "tests" / "stored", project["version"])) or None)
