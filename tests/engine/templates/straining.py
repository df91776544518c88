"""A program that strains templates in little memory, and prints each one that runs out of it."""

import os
import resource
import sys
from datetime import datetime, timedelta
from itertools import product

from pipeloom.engine import Template, as_text
from pipeloom.engine.templates.allowed import FILTERS, METHODS
from pipeloom.engine.templates.sandbox import SANDBOX

# Any two of these sizes multiply to more than the cap.
MANY, LONG = 3000, "b" * 100_000
TEXTS = ["a\t<\n" * MANY, "www.a.example " * MANY, "%(a)s{a}{0}" * MANY, "%999999999s", "{:999999999}", "%(a)s" * MANY]
DEEP = [0] * MANY
for _ in range(20):
    DEEP = [DEEP]
OTHERS = [[0] * MANY, [LONG, [LONG]], {"a": LONG}, DEEP, 5, datetime(2026, 3, 14), timedelta(1)]
ARGUMENTS = [
    (),
    *product([1, "a", LONG, 99_999, 10**10, "a," * 50_000, "%999999999Y", [0] * MANY, {"a": LONG}, {97: LONG}]),
    *product([1, "a", "", 99_999], [LONG, 10**10]),
    (1, True, LONG),
    (None, False, None, LONG),
    (False, False, "a," * 50_000),
    ("default", LONG, True),
    ("center", 99_999),
]


def runs_out(text, items):
    render = Template(text).renderer({})
    for item in items:
        try:
            as_text(render(item))
        except MemoryError:
            return True
        except Exception:  # a refusal, or arguments that do not suit
            pass
    return False


def calls():
    names = {name for methods in METHODS.values() for name in methods} | {"format", "format_map"}
    yield from (f"value | {name}(*arguments)" for name in FILTERS)
    yield from (f"value.{name}(*arguments)" for name in sorted(names))
    yield from (f"value is {name}(*arguments)" for name in SANDBOX.tests if name.isidentifier())
    yield from (f"value {operator} arguments[0]" for operator in ("+", "-", "*", "**", "%", "~"))


if __name__ == "__main__":
    os.environ |= {"PIPELOOM_TEMPLATE_MEGABYTES": "1", "PIPELOOM_TEMPLATE_SECONDS": "60"}
    resource.setrlimit(resource.RLIMIT_DATA, (150 << 20,) * 2)
    for text in sys.argv[1:]:
        if runs_out(text, [{"long": LONG}]):
            print(text)
    for call in () if sys.argv[1:] else calls():
        items = [{"value": value, "arguments": each} for value, each in product(TEXTS + OTHERS, ARGUMENTS)]
        again = "{% set s = namespace(v=value) %}{% for _ in range(40) %}{% set value = s.v %}{% set s.v = CALL %}"
        small = [{"value": value, "arguments": each} for value in ('"&%\\', [["a"]]) for each in [(), (2,), (None,)]]
        if runs_out("{{ " + call + " }}", items) or runs_out(
            again.replace("CALL", call) + "{% endfor %}{{ s.v }}", small
        ):
            print(call)
    print("done")
