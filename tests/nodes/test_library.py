import doctest
from pathlib import Path

import pytest

import pipeloom
from pipeloom import nodes
from pipeloom.engine.declaring.library import library
from pipeloom.engine.declaring.summary import summarise
from pipeloom.reference.nodes import settings_of

every_type = pytest.mark.parametrize("node_type", list(library), ids=lambda each: each.name)


@every_type
def test_the_example_in_its_help_runs(node_type, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"n": nodes, "pipeloom": pipeloom, "Path": Path}
    example = doctest.DocTestParser().get_doctest(node_type.example, names, node_type.name, None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS).run(example)
    assert result.attempted
    assert not result.failed


@every_type
def test_it_explains_itself(node_type):
    assert node_type.help
    assert [setting["name"] for setting in settings_of(node_type.shape) if not setting["help"]] == []
    assert isinstance(summarise(node_type, dict.fromkeys(node_type.shape.parts, 5)), str)


@every_type
def test_no_module_hides_it(node_type):
    assert getattr(nodes, node_type.name) is node_type
