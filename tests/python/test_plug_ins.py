import json
import os
import subprocess
import sys

import pytest

from tests.flows import pipeloom_command, text_of

SHOUT = '''
from pipeloom.engine import TEXT, node

@node.value(group=TEXT)
def shout(text: str):
    """Say it louder."""
    return text.upper() + "!"

@node.stream()
def limit(items):
    return []
'''


@pytest.fixture(autouse=True)
def installed(write, tmp_path, monkeypatch):
    write("site/loud.py", SHOUT)
    write("site/broken.py", "import not_there")
    write("site/loud-1.0.dist-info/METADATA", "Name: loud\nVersion: 1.0\n")
    write("site/loud-1.0.dist-info/entry_points.txt", "[pipeloom.nodes]\nbroken = broken\nloud = loud\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)


def test_a_plug_in_is_listed_and_a_broken_one_is_reported():
    done = pipeloom_command("nodes", "--json")
    assert "shout" in [each["type"] for each in json.loads(done.stdout)]
    assert "skipped the plug-in broken: ModuleNotFoundError" in done.stderr
    assert 'skipped "limit" of the plug-in loud' in done.stderr
    assert "### shout\n\nSay it louder." in pipeloom_command("nodes", "--markdown").stdout


def test_a_flow_uses_it_and_can_be_saved(write, tmp_path):
    nodes = {"a": ("items", {"items": [{"t": "hi"}]}), "b": ("shout", {"field": "t"}), "c": "limit"}
    assert pipeloom_command("run", write("a.flow.json", text_of(["a b c"], **nodes))).items == [{"t": "HI!"}]
    program = "from pipeloom import nodes as n; n.shout('hi').save('b.flow.json')"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert pipeloom_command("run", tmp_path / "b.flow.json").items == [{"value": "HI!"}]


def test_a_node_with_no_example_is_explained_without_one():
    assert "Example" not in pipeloom_command("nodes", "shout").stdout
    assert "Example" in pipeloom_command("nodes", "sort").stdout


def test_an_export_for_another_machine_names_the_nodes_that_it_lacks(write, tmp_path):
    nodes = {"a": ("items", {"items": [{"t": "hi"}]}), "b": ("shout", {"field": "t"})}
    flow = write("a.flow.json", text_of(["a b"], **nodes))
    done = pipeloom_command("export", flow, "--to", "docker", "--install", "git+file:///a", "-o", tmp_path / "image")
    assert "to requirements.txt: shout.\n" in done.stderr
