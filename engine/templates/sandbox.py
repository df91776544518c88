"""Jinja's sandbox, set up for items. Imported only for templates that go beyond plain placeholders."""

from collections.abc import Callable, Iterator, MutableMapping
from functools import lru_cache
from typing import Any

from jinja2 import ChainableUndefined, TemplateSyntaxError, Undefined, meta, nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import as_text
from pipeloom.engine.templates.metering import (
    FILTERS,
    WIDENING,
    check_growth,
    check_places,
    check_width,
    metered,
    narrowed,
    on_budget,
)

LARGEST_PRODUCT = 10_000_000
TOO_DEEP = "the template is nested too deeply"


class Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "%"})

    def __init__(self, finalize: Callable[[Any], str] = as_text) -> None:
        super().__init__(undefined=ChainableUndefined, keep_trailing_newline=True, finalize=finalize)
        self.policies["json.dumps_kwargs"] = {"default": as_text, "ensure_ascii": False}
        self.filters |= {name: narrowed(self.filters[name]) for name in WIDENING & self.filters.keys()}
        self.filters |= FILTERS
        del self.globals["lipsum"]

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(text := getattr(function, "__self__", None), str):
            check_growth(function.__name__, text, *args)
            if function.__name__ in WIDENING:
                check_width(*args, *kwargs.values())
        return super().call(context, function, *args, **kwargs)

    def wrap_str_format(self, value: Any) -> Callable[..., str] | None:
        if wrapped := super().wrap_str_format(value):
            check_places(value.__self__)
        return wrapped

    def getattr(self, obj: Any, attribute: str) -> Any:
        """A field called `items` or `values` wins over the dict method."""
        return obj[attribute] if isinstance(obj, dict) and attribute in obj else super().getattr(obj, attribute)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%":
            size = 0
            check_places(left)
        elif operator == "**":
            size = right * left.bit_length() * 10 if isinstance(left, int) and isinstance(right, int) else 0
        else:
            sequence, times = (right, left) if isinstance(left, int) else (left, right)
            size = len(sequence) * times if isinstance(sequence, str | list | tuple) and isinstance(times, int) else 0
            if isinstance(sequence, int) and isinstance(times, int):
                size = (sequence.bit_length() + times.bit_length()) * 10
            if isinstance(sequence, str) and sequence.replace(".", "", 1).strip().lstrip("-").isdecimal():
                raise PipeloomError(f'"{sequence}" is text, so * would repeat it: add `| float` after the field')
        if size > LARGEST_PRODUCT:
            raise PipeloomError(f"the result of {operator} in the template is too large")
        return super().call_binop(context, operator, left, right)

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Jinja copies these for each item, which takes microseconds from its own ChainMap."""
        return {**self.globals, **(d or {})}


SANDBOX = Sandbox()


def names_in(text: str) -> Iterator[tuple[str, str]]:
    """Each variable that a template reads, bare and with every key that it spells out."""
    try:
        tree = SANDBOX.parse(text)
        variables = meta.find_undeclared_variables(tree)
    except TemplateSyntaxError as error:
        raise PipeloomError(f"the template is not valid: {error.message}") from None
    except RecursionError:
        raise PipeloomError(TOO_DEEP) from None
    yield from ((variable, "") for variable in variables)
    for found in tree.find_all((nodes.Getattr, nodes.Getitem)):
        holder = found.node  # type: ignore[attr-defined]
        if isinstance(holder, nodes.Name) and holder.name in variables:
            key = found.attr if isinstance(found, nodes.Getattr) else getattr(found.arg, "value", "")  # type: ignore[attr-defined]
            yield holder.name, str(key)


def compile_expression(source: str) -> Callable[[dict[str, Any]], Any]:
    try:
        evaluate = SANDBOX.compile_expression(source, undefined_to_none=False)
    except (RecursionError, SyntaxError):
        raise PipeloomError(TOO_DEEP) from None

    def value(variables: dict[str, Any]) -> Any:
        result = evaluate(variables)
        if isinstance(result, Iterator):  # filters such as `map` are lazy
            return list(result)
        return None if isinstance(result, Undefined) else result

    return value


@lru_cache(maxsize=256)
def compile_template(text: str, escape: Callable[[Any, str, str], str] | None) -> Callable[[dict[str, Any]], str]:
    # Statements hide where a placeholder lands, so each is escaped as in the strictest place: a URL's query.
    sandbox = Sandbox(lambda value: escape(value, "?", "")) if escape else SANDBOX
    try:
        return on_budget(sandbox.from_string(metered(sandbox.parse(text))).render)
    except (RecursionError, SyntaxError):  # Python itself allows only 20 loops in one another
        raise PipeloomError(TOO_DEEP) from None
