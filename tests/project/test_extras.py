"""Without an extra, the message gives a command that installs exactly that extra's libraries."""

import json
import os
import shlex
import sys

import pytest

from tests.flows import pipeloom_command


@pytest.mark.skipif(os.name != "posix", reason="reads the command as a POSIX shell does")
@pytest.mark.parametrize(
    ("extra", "module", "arguments"),
    [
        ("studio", "PySide6", ["studio"]),
        ("redis", "redis", ["runs", "--queue", "QUEUE"]),
        ("browser", "playwright", ["run", "page.flow.json", "--trust"]),
    ],
)
def test_a_missing_extra_is_named_with_its_command(pyproject, write, web, extra, module, arguments):
    nodes = {"page": {"type": "browser", "settings": {"source": web.url}}, "out": {"type": "output"}}
    write("page.flow.json", json.dumps({"pipeloom": 1, "nodes": nodes, "wires": [["page", "out"]]}))
    folder = write("sitecustomize.py", f"import sys; sys.modules[{module!r}] = None").parent
    arguments = [web.url.replace("http", "redis") if word == "QUEUE" else word for word in arguments]
    done = pipeloom_command(*arguments, cwd=folder, env=os.environ | {"PYTHONPATH": str(folder)})
    command = shlex.split(done.stderr.partition("Run: ")[2].splitlines()[0])
    assert done.returncode
    assert command == [sys.executable, "-m", "pip", "install", *pyproject["project"]["optional-dependencies"][extra]]
