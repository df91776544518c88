"""No template builds much more than its limit, and ordinary ones give what Jinja itself gives."""

import subprocess
import sys
from datetime import datetime
from pathlib import Path

import jinja2
import pytest

from pipeloom.engine import PipeloomError, Template, as_text

needs_cap = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
ITEM = {
    "title": " Tide <b>tables</b> at www.pier.example ",
    "price": 4.567,
    "tags": ["sea", "Air", "sea"],
    "rows": [{"a": 2, "b": "x"}, {"a": 1, "b": "y"}, {"a": 3, "b": "x"}],
    "day": datetime(2026, 3, 14, 16, 5),
}


def rendered(text, **fields):
    return Template(text).renderer({})(ITEM | fields)


def strained(*texts):
    program = Path(__file__).with_name("straining.py")
    return subprocess.run([sys.executable, program, *texts], capture_output=True, text=True, check=True).stdout


def repeated(step, start="long"):
    return f"{{% set s = namespace(v={start}) %}}{{% for i in range(9999) %}}{{% set s.v = {step} %}}{{% endfor %}}"


@needs_cap
def test_every_allowed_filter_method_test_and_operator_stays_within_a_cap_on_memory():
    assert strained() == "done\n"


@needs_cap
def test_nor_do_they_get_past_it_together():
    texts = [
        "{{ ('a ' * 9999) | wordwrap(1, wrapstring=long) }}",
        "{{ ('a' * 9999).translate({97: long}) }}",
        "{{ (1).to_bytes(9999999999, 'big') }}",
        "{{ '{:{}{}}'.format('a', '99999', '99999') }}",
        "{{ '%((a)b)9999999999s' % {'(a)b': 1} }}",
        "{{ [long] * 9999 }}",
        "{{ [(long | safe).upper] * 9999 }}",
        "{{ range(9999) | map(attribute='a', default=long) | join }}",
        "{{ range(9999) | groupby('a', default=long) | length }}",
        "{{ [] | batch(9999, long) | list }}{{ [1] | batch(9999, long) | list }}",
        "{{ " + " ~ ".join(["long"] * 3000) + " }}",
        "{{ long }}" * 3000,
        "{{ 'a' * 900000 }}" * 300,
        "".join(f"{{% set a{n} = 'a' * 900000 %}}" for n in range(300)),
        "{% set s = namespace() %}{% set all = [s] * 9999 %}{% set s.a = long %}{{ all }}",
        "{% macro m(text) %}{{ m(text[1:]) }}{% endmacro %}{{ m(long * 9) }}",
        "{% autoescape true %}{{ ('<' * 9999) | replace('&' | safe, long) }}{% endautoescape %}",
        repeated("[s.v, s.v]") + "{{ s.v }}",
        repeated("{'a': s.v, 'b': s.v}") + "{{ s.v }}",
        repeated("namespace(before=s.v, text=long ~ i)"),
        repeated("cycler(s.v, long[1:])"),
        repeated("s.v * s.v", start="3"),
    ]
    assert strained(*texts) == "done\n"


@pytest.mark.parametrize(
    "text",
    [
        "{{ title | trim | title | truncate(20) | center(30) | indent(2, true) }}|{{ title | striptags | e }}",
        "{{ title | wordwrap(9, wrapstring='/') }} {{ title | urlize }} {{ title | urlencode | wordcount }}",
        "{{ title.strip().lower().replace(' ', '-').split('-')[1:3] | join('+') }} {{ '-'.join(tags | select) }}",
        "{{ '%05.1f %s%%' % (price, 3) }} {{ '%(b)s' | format(b=1) }} {{ '{:>{}.1f} {a}'.format(price, 6, a=1) }}",
        "{{ ('<i>{}</i>' | safe).format(title) }} {{ '{b}'.format_map(rows[1]) }} {{ rows[0].get('c', 2 ** 70 - 1) }}",
        "{{ rows | selectattr('a', 'odd') | sort(attribute='b,a', reverse=true) | map(attribute='a') | sum }}",
        "{{ tags | unique | reject('in', ['Air']) | map('upper') | reverse | first }} {{ [[1], [2]] | sum(start=[]) }}",
        "{{ day.strftime('%d %b') }} {{ day.date().isoformat() }} {{ (day - day.replace(day=1)).total_seconds() }}",
        "{% for b, all in rows | groupby('b') %}{{ loop.cycle('+', '-') ~ b }}{{ all | length }}{% endfor %}",
        "{% for row in tags | batch(2, '') %}{{ row }}{% endfor %}{% for k, v in rows[0].items() %}{{ k }}{% endfor %}",
        "{% macro m(a) %}{{ a }}{{ caller() }}{% endmacro %}{% call m(1) %}{{ price | round(1) }}{% endcall %}",
        "{% set j = joiner() %}{% for t in [tags] recursive %}{{ j() }}{{ t if t is string else loop(t) }}{% endfor %}",
        "{% set a, b = 1, dict(c=2) %}{% filter upper %}x{{ a }}{{ b | tojson(1) }}{% endfilter %}",
    ],
)
def test_an_ordinary_template_gives_what_jinja_gives(text):
    assert as_text(rendered(text)) == jinja2.Environment(finalize=as_text).from_string(text).render(ITEM)


@pytest.mark.parametrize(("start", "step"), [("''", "s.v ~ line"), ("[]", "s.v + [line]")])
def test_only_what_is_still_in_use_counts(start, step, monkeypatch):
    monkeypatch.setenv("PIPELOOM_TEMPLATE_MEGABYTES", "5")
    text = repeated(step, start) + "{{ s.v | length }}"
    assert rendered(text, line="a") == "9999"


def test_a_field_that_is_larger_than_the_limit_can_still_be_looked_at(monkeypatch):
    monkeypatch.setenv("PIPELOOM_TEMPLATE_MEGABYTES", "0.1")
    assert rendered("{{ body[:3] }} {{ body | length }} {{ body.count('b') }}", body="a" * 10**6) == "aaa 1000000 0"
    with pytest.raises(PipeloomError, match="TEMPLATE_MEGABYTES"):
        rendered("{{ body }}{{ body }}", body="a" * 60_000)


def test_what_is_not_allowed_is_named():
    with pytest.raises(PipeloomError, match='cannot use the method "translate"'):
        rendered("{{ title.translate({}) }}")
    with pytest.raises(PipeloomError, match="No filter named 'pprint'"):
        Template("{{ title | pprint }}")


def test_loops_and_numbers_are_refused_just_past_their_limits():
    def loops(depth):
        return "{% for i in [1] %}" * depth + "x" + "{% endfor %}" * depth

    assert (rendered(loops(19)), len(str(rendered("{{ 10 ** 307 }}")))) == ("x", 308)
    for text, cause in [(loops(22), "nested too deeply"), ("{{ 10 ** 309 }}", "too large")]:
        with pytest.raises(PipeloomError, match=cause):
            rendered(text)
