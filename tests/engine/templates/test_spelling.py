"""Filters and operators spell a value as a plain placeholder does."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest

from pipeloom import Run, RunFailed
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


ROW = ITEM | {"ten": "10", "nine": "9", "none_yet": None, "files": [{"size": "10"}, {"size": "9"}], "order": {}}
ROW["price"] = Decimal("2.25")


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("ten > nine", True),
        ("ten == 10", True),
        ("ten != 10.0", False),
        ("nine < ten <= 10", True),
        ("nine < ten < 10", False),
        ("'007' == '7'", False),
        ("'b' > 'a'", True),
        ("none_yet > 1", False),
        ("[nine, ten] | max", "10"),
        ("[ten, nine] | sort", ["9", "10"]),
        ("['b', '1', 'A'] | sort", ["1", "A", "b"]),
        ("files | min(attribute='size')", {"size": "9"}),
        ("files | selectattr('size', 'gt', 9)", [{"size": "10"}]),
        ("(files + [{}]) | sum(attribute='size')", 19),
        ("ten in [5, 10]", True),
        ("10 not in [nine, ten]", False),
        ("'010' in [ten]", False),
        ("[nine, '', ten, none_yet] | max", "10"),
        ("[ten, '', nine] | sort", ["9", "10", ""]),
        ("day == '2026-01-02'", True),
        ("'2026-01-01' < day < '2026-01-02T00:30'", True),
        ("'2026-01-02' < '2026-01-10'", True),
        ("price * 1.1", Decimal("2.475")),
        ("price | round(1)", 2.3),
        ("2.5 | round", 3),
        ("2.675 | round(2)", 2.68),
        ("'2.61' | round(1, 'ceil')", 2.7),
        ("none_yet | round", None),
    ],
)
def test_numbers_count_by_value_even_as_text(expression, expected):
    assert rendered(f"{{{{ {expression} }}}}", ROW) == expected


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ day.year }}", 2026),
        ("[{{ none_yet.strftime('%Y') }}{{ absent.split(' ')[0] }}]", "[]"),
        ("{{ files.size | join('+') }}", "10+9"),
        ("{{ files | map(attribute='name') }}", [None, None]),
        ("{{ [absent, {'a': absent}] }}", [None, {"a": None}]),
        ("{{ files.0.keys() }}", ["size"]),
        ("{{ ten | join(', ') }}", "10"),
        ("{{ 'in %s' | format(tags) }}", "in x, y"),
        ("[{{ not_a_number }}]", "[]"),
    ],
)
def test_an_expression_reads_and_gives_values_as_a_field_does(template, expected):
    assert rendered(template, ROW | {"not_a_number": float("nan")}) == expected


@pytest.mark.parametrize(
    ("template", "advice"),
    [
        ("{{ ten + nine }}", r"are text: add `\| float`"),
        ("{{ ten / 2 }}", r"a value is text .* `\| float`"),
        ("{% if none_yet + 1 %}{% endif %}", "a field has no value"),
        ("{{ '%.2f' | format(ten) }}", "a value is text"),
        ("{{ ten.strftime('%Y') }}", "a value is text .* Parse Date"),
        ("{{ day > 'soon' }}", "a value is text"),
        ("{{ '$' ~ ten > '$9' }}", "would be ordered as text"),
        ("{{ [ten, '1,200'] | max }}", "would be ordered as text"),
        ("{{ '1 200,50 €' > '900 €' }}", "would be ordered as text"),
        ("{{ '14/03/2026' > '2/12/2025' }}", "would be ordered as text"),
        ("{{ none_yet | abs }}", "a field has no value"),
        ("{{ none_yet / 2 }}", "a field has no value"),
        ("{{ absent - 1 }}", "a field has no value"),
        ("{{ day.date ~ '!' }}", r"write date\(\)"),
        ("{{ (order.items) }}", '"items" is no field here'),
        ("{{ size / 0 }}", "cannot be worked out: division by zero"),
    ],
)
def test_what_has_no_right_answer_is_refused_with_advice(template, advice):
    with pytest.raises(RunFailed, match=advice):
        rendered(template, ROW)


def test_a_mistyped_field_is_noticed_in_an_expression_too():
    def problems(template):
        run = Run(n.items([{"title": "Tide"}]) | n.set_fields([{"name": "made", "value": {"template": template}}]))
        list(run)
        return [problem.message for problem in run.problems]

    with pytest.raises(RunFailed, match='Did you mean "title"'):
        problems("{{ titel | upper }}")
    assert problems("{% if titel %}x{% endif %}") == ['no item has the field "titel". Did you mean "title"?']
    assert problems("{{ author | default('Desk') }}{% for i in range(2) %}{{ i }}{{ loop.index }}{% endfor %}") == []


@pytest.mark.parametrize(
    "codes", [["978-1-40", "978-3-16"], ["2025.12.01", "2026.03.14"], ["020 7946 0001", "020 7946 0018"]]
)
def test_codes_and_dates_that_start_with_the_year_are_ordered_as_text(codes):
    assert rendered("{{ codes | sort | join(';') }}", {"codes": codes[::-1]}) == ";".join(codes)
