"""A damaged pipe gives a flow or a message, never a traceback."""

import json
import random

import pytest

from pipeloom.engine.errors import PipeloomError
from tests.importing.pipes.drawing import imported, item, loop, module, pipe
from tests.importing.pipes.mutating import mutated

WHOLE = pipe(
    module("csv", URL={"terminal": "URL"}, skip="1", col_mode="custom", col_name=["title", "day"]),
    loop(module("datebuilder", DATE={"subkey": "day"}), to="pubDate"),
    module("filter", MODE="block", RULE={"field": "y:published.year", "op": "less", "value": "2010"}),
    loop(module("fetchdata", URL={"terminal": "URL"}, path="a.0"), to="more"),
    loop(module("strreplace", RULE={"find": "a", "param": "2", "replace": "b"}), "title", "title"),
    module("regex", RULE={"field": "title", "match": "(a)", "replace": "$1${title}"}),
    module("rename", RULE={"field": "more.0.content", "op": "copy", "newval": "description"}),
    module("union"),
    module("uniq", field="title"),
    module("sort", KEY={"field": "y:repeatcount", "dir": "DESC"}),
    url=module("urlinput", name="url", default="file://rows.csv"),
    extra=item(title="more"),
    wires=["url m0 URL", "url m3 URL", "extra m7 _OTHER"],
)


def test_a_pipe_damaged_at_random(write):
    assert imported(write, WHOLE).is_complete
    chance, outcomes = random.Random(7), set()
    for _ in range(400):
        try:
            outcomes.add(imported(write, mutated(WHOLE, chance)).is_complete)
        except PipeloomError as error:
            outcomes.add(str(error).partition(":")[0])
    assert outcomes == {True, False, "old.json"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"modules": {}}, 'no list of "modules"'),
        ({"PIPE": {"working": "{"}}, "not valid JSON"),
        ({"modules": [{"id": "a"}]}, 'module 1 has no "type"'),
        ({"modules": [{"id": "a", "type": "fetch"}] * 2}, 'two modules have the id "a"'),
        (pipe(item(a="b")) | {"wires": [{"src": {}}]}, "wire 1 does not name its two ends"),
        (pipe(module("reverse"), module("reverse"), wires=["m1 m0 _INPUT"]), "in a circle"),
        (pipe(module("loop")), r"module m0 \(loop\): the loop holds no module"),
        (pipe(module("csv", skip="many")), '"skip" must be a whole number'),
        (pipe(module("filter", RULE={"field": "a", "op": "rhymes"})), 'unknown test "rhymes"'),
        (pipe(module("pipe:old")), "old.json would contain itself"),
    ],
)
def test_the_cause_is_named(write, data, cause):
    with pytest.raises(PipeloomError, match=cause):
        imported(write, data)


@pytest.mark.parametrize("kind", ["join", "yql"])
def test_a_side_input_that_gives_nothing_is_no_wire(write, kind):
    result = imported(write, pipe(item(a="b"), module(kind), empty=module("split"), wires=["empty m1 _OTHER"]))
    assert {wire.source for wire in result.flow.wires} <= result.flow.nodes.keys()
    assert not result.is_complete


def test_sub_pipes_that_multiply_are_refused(write):
    for depth in range(15):
        write(f"pipe_{depth}.json", json.dumps(pipe(*[module(f"pipe:{depth + 1}")] * 4)))
    with pytest.raises(PipeloomError, match="over 1,000 modules"):
        imported(write, pipe(module("pipe:0")))
