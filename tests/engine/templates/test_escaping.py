"""A value stays one value in a template of JSON."""

import json

import pytest

from pipeloom.engine import Template
from pipeloom.engine.templates.escaping import in_json

TEXT = 'a", "b": "5'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"a": [{% for t in tags %}{{ t }}{{ "," if not loop.last }}{% endfor %}]}', {"a": [TEXT, "5", 5]}),
        (
            '{"a": "{% if tags %}{{ tags.0 }}{% endif %}", "b": {{ tags.0 }}, "c": {{ no }} }',
            {"a": TEXT, "b": TEXT, "c": None},
        ),
        ('{"a": {% if tags %}"{% else %}"{% endif %}{{ tags.0 }}"}', {"a": TEXT}),
    ],
)
def test_a_field_among_statements_needs_no_filter(text, expected):
    assert json.loads(Template(text).renderer({}, in_json)({"tags": [TEXT, "5", 5]})) == expected
