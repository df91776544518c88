"""Nodes that run what the user wrote: Python, JavaScript, or a command."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Annotated, Any

from pipeloom.engine import (
    CODE,
    NO_VALUES,
    AnyField,
    Code,
    Context,
    Field,
    Item,
    May,
    Problem,
    Setting,
    Stream,
    Use,
    as_text,
    node,
)

STDOUT = Field("stdout")
Values = Annotated[
    Mapping[str, Any], Setting("What the code can read as `values`, such as wired inputs", advanced=True)
]
Seconds = Annotated[float, Setting("How long one call may take", minimum=0.01, maximum=600, advanced=True)]
Megabytes = Annotated[int, Setting("How much memory the code may use", minimum=1, maximum=16_000, advanced=True)]


def _gist(settings: Mapping[str, Any]) -> str:
    """A leading comment, else the line that says most."""
    lines = [line.strip() for line in settings["code"].splitlines() if line.strip()]
    return str(lines[0].lstrip("#/ ") if lines[0].startswith(("#", "//")) else lines[min(1, len(lines) - 1)])


def _check_python(settings: Mapping[str, Any]) -> None:
    from pipeloom.nodes.machinery.code.python import compiled

    if "code" in settings:
        compiled(settings["code"])


@node.each(group=CODE, summary=_gist, keywords="function script udf custom", may=May.CODE, check=_check_python)
def python(
    *,
    code: Annotated[Code, Setting("Defines a function of the item", multiline=True, fixed=True)] = (
        "def transform(item):\n    return item\n"
    ),
    values: Values = NO_VALUES,
) -> Callable[[Item], Any]:
    r"""Run a Python function on a copy of each item. It returns an item, several, True to keep it, or None to drop it.

    If the code defines several functions, the one named `transform` is called. What it prints goes to stderr.

    >>> list(n.items([{"n": 2}]) | n.python("def square(item):\n    item['n'] **= 2\n    return item"))
    [{'n': 4}]
    """
    from pipeloom.nodes.machinery.code.python import Script

    return Script(code, values).on_item


@node.stream(
    group=CODE,
    summary=_gist,
    keywords="function script udf generator reduce",
    may=May.CODE,
    check=_check_python,
    stands_alone=True,
)
def python_stream(
    items: Stream,
    *,
    code: Annotated[Code, Setting("Defines a function of all the items", multiline=True, fixed=True)] = (
        "def transform(items):\n    for item in items:\n        yield item\n"
    ),
    values: Values = NO_VALUES,
    ctx: Context,
) -> Stream:
    r"""Run a Python function on the whole stream. It yields or returns items; with nothing wired in it is a source.

    >>> total = "def total(items):\n    yield {'sum': sum(item['n'] for item in items)}"
    >>> list(n.items([{"n": 2}, {"n": 3}]) | n.python_stream(total))
    [{'sum': 5}]
    """
    from pipeloom.nodes.machinery.code.breaking_off import sparing_the_last
    from pipeloom.nodes.machinery.code.python import Script

    return sparing_the_last(Script(code, values).on_stream, items, code, ctx)


@node.each(group=CODE, title="JavaScript", summary=_gist, icon="braces", keywords="js execute function", may=May.CODE)
def javascript(
    *,
    code: Annotated[Code, Setting("Defines transform(item)", multiline=True, fixed=True)] = (
        "function transform(item) {\n  return item;\n}\n"
    ),
    to: Annotated[
        AnyField | None, Setting("The field that gets the result; if empty, it replaces the item", label="Store in")
    ] = None,
    values: Values = NO_VALUES,
    seconds: Seconds = 5.0,
    megabytes: Megabytes = 128,
    ctx: Context,
) -> Callable[[Item], Any]:
    """Run the JavaScript function `transform` on each item. It returns an item, a list, true to keep, or null to drop.

    The code reaches neither files nor the network. Dates arrive as ISO 8601 text, and stay dates unless changed.

    >>> list(n.items([{"w": "ebb"}]) | n.javascript("const transform = item => item.w.length", to="size"))
    [{'w': 'ebb', 'size': 3}]
    """
    from pipeloom.nodes.machinery.code.javascript import Interpreter

    interpreter = Interpreter(code, values, seconds, megabytes, ctx.sleep, "transform")
    return (lambda item: to.set(item, interpreter.value_of(item))) if to else interpreter.on_item


@node.stream(
    group=CODE, summary=_gist, icon="combine", keywords="javascript js emit aggregate", may=May.CODE, reads="all"
)
def map_reduce(
    items: Stream,
    *,
    code: Annotated[Code, Setting("Defines map(item, emit) and reduce(key, values)", multiline=True, fixed=True)] = (
        "function map(item, emit) {\n  emit(item.author, 1);\n}\n\n"
        "function reduce(key, values) {\n  return values.length;\n}\n"
    ),
    values: Values = NO_VALUES,
    seconds: Seconds = 5.0,
    megabytes: Megabytes = 128,
    ctx: Context,
) -> Stream:
    """Sum items up in JavaScript: `map` emits values under keys, and `reduce` makes one `{key, value}` of each key's.

    A `map` with a third parameter gets the list of all items there.

    >>> code = "const map = (item, emit) => emit(item.w[0], item.w), reduce = (key, words) => words.join('+')"
    >>> list(n.items([{"w": "ebb"}, {"w": "tide"}, {"w": "eddy"}]) | n.map_reduce(code))
    [{'key': 'e', 'value': 'ebb+eddy'}, {'key': 't', 'value': 'tide'}]
    """
    from pipeloom.nodes.machinery.code.javascript import Interpreter

    return Interpreter(code, values, seconds, megabytes, ctx.sleep, "map", "reduce").map_reduce(items)


def _check_command(uses: Sequence[Use]) -> Iterator[Problem]:
    from pipeloom.nodes.machinery.code.arguments import code_from_data

    return code_from_data(uses)


@node.each(
    group=CODE,
    summary=lambda settings: " ".join(map(as_text, settings["command"])),
    icon="terminal",
    keywords="command run execute program process bash",
    may=May.COMMAND | May.SECRETS,
    check_uses=_check_command,
    stands_alone=True,
)
def shell(
    item: Item,
    *,
    command: Annotated[list[Code], Setting("The program, then each of its arguments", minimum=1)],
    stdin: Annotated[Code | None, Setting("Text for it to read", label="Standard input", multiline=True)] = None,
    to: Annotated[AnyField, Setting("The field that gets its output", label="Store in")] = STDOUT,
    timeout: Annotated[float, Setting("Seconds until it is stopped", minimum=0.01)] = 600.0,
    ctx: Context,
) -> Item:
    """Run a program in the flow's folder, for each item in turn or else once, and store its output in `stdout`.

    No shell reads the arguments, so a value stays one argument. For pipes, write `sh`, `-c`, the script, `--`, and then
    the values, which the script reads as "$1" and "$2". An exit code other than 0 is the item's failure.

    >>> import sys
    >>> shout = n.shell([sys.executable, "-c", "print(input().upper())"], stdin={"template": "{{ w }}"})
    >>> list(n.items([{"w": "ebb"}]) | shout)
    [{'w': 'ebb', 'stdout': 'EBB'}]
    """
    from pipeloom.nodes.machinery.code.arguments import refuse_options
    from pipeloom.nodes.machinery.code.commands import output_of

    refuse_options(command, ctx.uses)
    return to.set(item, ctx.redact(output_of(command, stdin or "", timeout, ctx)))
