"""Filters and operators spell a value as a plain placeholder does."""

from datetime import UTC, datetime

import pytest

from pipeloom import RunFailed
from pipeloom import nodes as n

ITEM = {"tags": ["x", "y"], "day": datetime(2026, 1, 2, tzinfo=UTC), "size": 12345, "is_new": True, "gaps": ["x", None]}


def rendered(template, item):
    return next(iter(n.items([item]) | n.set_fields([{"name": "made", "value": {"template": template}}])))["made"]


@pytest.mark.parametrize("item", [{"author": None}, {}], ids=["null", "absent"])
@pytest.mark.parametrize(
    ("template", "expected"),
    [
        *(
            (f"[{{{{ author | {each} }}}}]", "[]")
            for each in ("upper", "title", "trim", "safe", "e", "string", "striptags", "urlencode", "truncate(5)")
        ),
        ("{{ author | replace('o', '0') }}", ""),
        ("{{ 'a-b' | replace('-', author) }}", "ab"),
        ("{{ author | default('Desk') }}", "Desk"),
        ("{{ author | length }}", 0),
        ("{{ author | wordcount }}", 0),
        ("{{ author | join(', ') }}", ""),
        ("{{ 'by ' ~ author }}", "by "),
        ("{{ 'by %s' | format(author) }}", "by "),
        ("{{ 'by %s' % author }}", "by "),
        ("{{ 'by {}'.format(author) }}", "by "),
        ("{{ 'x' in author }}", False),
        ("{% for name in author %}x{% endfor %}", ""),
    ],
)
def test_a_null_field_is_a_missing_one(template, expected, item):
    assert rendered(template, item) == expected


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ tags | upper }}", "X, Y"),
        ("{{ day | string }}", "2026-01-02T00:00:00+00:00"),
        ("{{ size | truncate(9) }}", "12345"),
        ("{{ 'new: ' ~ is_new }}", "new: true"),
        ("{{ gaps | join('/') }}", "x/"),
        ("{{ gaps.1 | tojson }}", "null"),
    ],
)
def test_other_values_are_spelt_as_people_write_them(template, expected):
    assert rendered(template, ITEM) == expected


@pytest.mark.parametrize("kind", ["int", "float"])
def test_a_number_that_cannot_be_read_is_not_taken_for_zero(kind):
    with pytest.raises(RunFailed, match='"1,200" is not a plain number'):
        rendered(f"{{{{ price | {kind} }}}}", {"price": "1,200"})
    assert rendered(f"{{{{ price | {kind}(7) }}}}", {"price": "1,200"}) == 7
    items = [{"price": " 12 "}, {"price": ""}, {"price": None}, {}]
    assert [rendered(f"{{{{ price | {kind} }}}}", item) for item in items] == [12, 0, 0, 0]
