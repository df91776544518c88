"""Imports a file that a test writes, and runs the flow."""

import json

from pipeloom import Run
from pipeloom.importing import import_file


def imported(folder, content, name="old.json", into=None, start=None):
    (path := folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    (into := into or folder).mkdir(exist_ok=True)
    return import_file(path, into, start)


def run(result, **inputs):
    assert result.is_complete, result.report
    return list(Run(result.flow, inputs=inputs, trust=True))


def types(result):
    return [node.type for node in result.flow.nodes.values()]


def told(result):
    return "\n".join(map(str, result.report))
