from dataclasses import replace

import pytest

import pipeloom
from pipeloom.engine.checking.plan import make_plan
from tests.flows import flow_of, template

ONE = ("items", {"items": [{"title": "a"}]})


def said(flow, **options):
    return [f"{problem.severity} {problem}" for problem in make_plan(flow, **options).problems]


def test_every_problem_is_reported_at_once():
    flow = flow_of(
        ["a b c d out", "d c", "b.rejectd out", "e out", "ghost out"],
        a="fetch_fed",
        b=("filter", {"rules": [{"field": "x", "op": "contain"}, {"feild": "y"}], "mod": "drop"}),
        c=("limit", {"count": -1}),
        d=("limit", {"count": "many"}),
        e="sort",
        out="output",
    )
    assert sorted(said(flow)) == [
        'error a: unknown node type "fetch_fed". Did you mean "fetch_feed"?',
        'error b.rules.0.op: "contain" is not one of the choices. Did you mean "contains"?',
        "error b.rules.1.field: must be set",
        'error b.rules.1: unknown setting "feild". Did you mean "field"?',
        'error b: has no output "rejectd". Did you mean "rejected"?',
        'error b: unknown setting "mod". Did you mean "mode"?',
        "error c.count: must be at least 0, not -1",
        "error c: is part of a cycle (c -> d -> c): remove one of its wires",
        'error d.count: must be a whole number, not "many"',
        "error e.by: must be set",
        "error e: nothing is wired into it",
        'error the wire from "ghost" to "out" names no node "ghost". There are: a, b, c, d, e, out.',
    ]


@pytest.mark.parametrize(
    ("wire", "message"),
    [
        ("value keep", 'keep: takes items, but "value" gives a single value'),
        ("rows keep.match", 'keep.match: takes a single value, but "rows" gives items'),
        ("value keep.rules.0.valu", 'keep: has no input or setting "rules.0.valu". Did you mean "value"?'),
        ("value keep.rules.3.value", "keep.rules.3.value: is wired, but has no such row"),
        ("value keep.on_error", "keep.on_error: takes neither a wire nor a template"),
        ("keep.failed out", 'keep: has no output "failed". Set its on_error to "route"'),
        ("rows value", "value: takes no input"),
        ("keep keep", "keep: is part of a cycle"),
    ],
)
def test_a_wrong_wire_is_named(wire, message):
    nodes = {"rows": ONE, "value": "input", "keep": ("filter", {"rules": [{"field": "title"}]}), "out": "output"}
    errors = make_plan(flow_of(["rows keep out", wire], **nodes)).errors
    assert len(errors) == 1
    assert str(errors[0]).startswith(message)


def test_a_node_wired_to_nothing_is_a_warning_and_is_not_run(tmp_path):
    flow = flow_of(["rows out"], rows=ONE, out="output", spare=("fetch_feed", {"sources": ["gone.xml"]}), odd="sort")
    assert {problem.severity for problem in make_plan(flow).problems} == {"warning"}
    assert "warning spare: is wired to nothing, so it is not run" in said(flow)
    assert list(flow) == [{"title": "a"}]


def test_several_outputs_need_a_choice():
    flow = flow_of(["rows one", "rows tally two"], rows=ONE, tally="count", one="output", two="output")
    assert said(flow) == []
    with pytest.raises(pipeloom.InvalidFlow, match=r"--node \(one, two\)"):
        pipeloom.run(flow)
    assert list(pipeloom.run(flow, node="two")) == list(pipeloom.run(flow, node="tally")) == [{"count": 1}]


def test_a_disabled_node_is_passed_by():
    flow = flow_of(["rows none out"], rows=ONE, none=("limit", {"count": 0}), out="output")
    flow = replace(flow, nodes={**flow.nodes, "none": replace(flow.nodes["none"], disabled=True)})
    assert list(flow) == [{"title": "a"}]


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (("limit", {"count": template("{{ title }}")}), "x.count: this template reads an item's fields"),
        (("limit", {"count": template("{{ inputs.top }}")}), 'x.count: the flow has no input "top"'),
        (("set_fields", {"fields": [{"name": "a", "value": template("{{ a | nope }}")}]}), "No filter named 'nope'"),
        (("set_fields", {"fields": [{"name": "a", "value": template("{{ a ")}]}), "the template is not valid"),
        (("set_fields", {"fields": [{"name": "a", "value": template("{{ secrets.K }}")}]}), "cannot use a secret"),
    ],
)
def test_a_wrong_template_is_found_before_the_run(node, message):
    assert message in "".join(said(flow_of(["rows x"], rows=ONE, x=node)))


@pytest.mark.parametrize(
    ("node", "start"),
    [
        (
            ("filter", {"rules": [{"field": "title", "op": "matches", "value": "\ba\b"}]}),
            "error b.rules.0.value: holds",
        ),
        (("write_file", {"path": "out\new.csv"}), "error b.path: holds the control character \\n"),
        (
            ("set_fields", {"fields": [{"name": "a", "value": "{{ title }}"}]}),
            "warning b.fields.0.value: is plain text",
        ),
    ],
)
def test_text_that_is_not_read_as_it_was_meant_is_pointed_out(node, start):
    (problem,) = said(flow_of(["a b"], a=ONE, b=node))
    assert problem.startswith(start)
