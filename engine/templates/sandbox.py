"""Jinja's sandbox, set up for items. Imported only for templates that go beyond plain placeholders."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from types import GeneratorType
from typing import Any

from jinja2 import ChainableUndefined, Template, TemplateSyntaxError, Undefined, meta, nodes, utils
from jinja2.ext import Extension
from jinja2.lexer import Token, TokenStream
from jinja2.parser import Parser
from jinja2.runtime import Context, LoopContext, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment, safe_range

from pipeloom.engine.errors import PipeloomError, did_you_mean
from pipeloom.engine.fields import ABSENT, as_text, find
from pipeloom.engine.templates.allowed import FILTERS, METHODS, Forecast, listed
from pipeloom.engine.templates.budget import PART, built, reserve, spend, tick
from pipeloom.engine.templates.escaping import ends_in_quotes, in_json
from pipeloom.engine.templates.metering import (
    METERS,
    OPERATORS,
    Formatter,
    MarkupFormatter,
    Metering,
    metered_filter,
    operated,
)
from pipeloom.engine.templates.numerals import compared, is_among
from pipeloom.engine.templates.spelling import MISSING, MISUSES, as_field, misuse, spelt, taking_fields

TOO_DEEP = "the template is nested too deeply"


class Namespace(utils.Namespace):
    def __repr__(self) -> str:
        """Without what it holds, which may grow after a list that has it was measured."""
        return "<Namespace>"


def _is_in(value: Any, seq: Any) -> bool:
    tick()  # `select` may search a long list for each part of another
    return is_among(value, seq)


GLOBALS: dict[str, Any] = {
    "range": safe_range,
    "dict": dict,
    "cycler": utils.Cycler,
    "joiner": utils.Joiner,
    "namespace": Namespace,
}
METERED_FILTERS = {name: taking_fields(name, metered_filter(name)) for name in FILTERS}
METERED_TESTS: dict[str, Any] = {
    "in": _is_in,
    # On a text, Jinja's own would fill in a format.
    "odd": lambda value: operated("%", value, 2) == 1,
    "even": lambda value: operated("%", value, 2) == 0,
    "divisibleby": lambda value, num: operated("%", value, num) == 0,
}
COMPARISONS = {
    "eq": "== eq equalto",
    "ne": "!= ne",
    "gt": "> gt greaterthan",
    "gteq": ">= ge",
    "lt": "< lt lessthan",
    "lteq": "<= le",
}
METERED_TESTS |= {name: partial(compared, op) for op, names in COMPARISONS.items() for name in names.split()}


class ReadWhole(Extension):
    def filter_stream(self, stream: TokenStream) -> list[Token]:
        """Or the stack of a deeply nested template may run out within the lexer, where Python prints a traceback."""
        return list(stream)


class Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(OPERATORS)

    def __init__(self, finalize: Callable[[Any], str] = spelt) -> None:
        super().__init__(
            undefined=ChainableUndefined, extensions=[ReadWhole], keep_trailing_newline=True, finalize=finalize
        )
        self.policies["json.dumps_kwargs"] = {"default": as_text, "ensure_ascii": False}
        self.filters = METERED_FILTERS | METERS
        self.tests |= METERED_TESTS
        self.globals = dict(GLOBALS)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if (owner := getattr(function, "__self__", None)) is not None:
            kwargs.pop("_loop_vars", None)  # Jinja's own, for functions that take the context
            kwargs.pop("_block_vars", None)
            if not (forecast := _forecast(owner if isinstance(owner, type) else type(owner), function.__name__)):
                return function(*args, **kwargs)
            args = tuple([list(each) if type(each) is GeneratorType else each for each in args])
            reserve(forecast(owner, *args, **kwargs))
            return built(function(*args, **kwargs))
        if function is MISSING:  # a method of an empty field, as in `published.strftime(...)`
            return MISSING
        if isinstance(function, Undefined) and isinstance(text := function._undefined_obj, str):
            raise misuse(TypeError(f'it has no method "{function._undefined_name}"'), text)
        if function in GLOBALS.values() or isinstance(function, (Macro, LoopContext, utils.Joiner, Format, Undefined)):
            spend(PART * (len(args) + len(kwargs)))
            if function is Namespace and args:
                args = (dict(*args),)
                spend(2 * listed(args[0]))
            if isinstance(function, LoopContext) and args:
                reserve(listed(args[0]))
            result = context.call(function, *args, **kwargs)
            return result if function is safe_range else built(result)
        raise PipeloomError(f"a template cannot call a value of type {type(function).__name__}")

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        return operated(operator, left, right)

    def wrap_str_format(self, value: Any) -> Callable[..., str] | None:
        if callable(value) and getattr(value, "__name__", "") in ("format", "format_map"):
            return Format(self, value) if isinstance(getattr(value, "__self__", None), str) else None
        return None

    def getattr(self, obj: Any, attribute: str) -> Any:
        """A field called `items` or `values` wins over the dict method. `enclosures.url` is a list, as elsewhere."""
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        if obj is None or isinstance(obj, Undefined):
            return MISSING
        if type(obj) is list and not hasattr(obj, attribute):
            tick()
            return MISSING if (found := find(obj, attribute)) is ABSENT else built(found)
        return super().getattr(obj, attribute)


class Format:
    """Stands in for a text's `format` or `format_map`."""

    def __init__(self, sandbox: Sandbox, method: Any) -> None:
        self._text, self._takes_map = method.__self__, method.__name__ == "format_map"
        escape = getattr(self._text, "escape", None)
        self._formatter = MarkupFormatter(sandbox, escape=escape) if escape else Formatter(sandbox)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return type(self._text)(self._formatter.vformat(self._text, args, args[0] if self._takes_map else kwargs))


@lru_cache(maxsize=1024)
def _forecast(kind: type, method: str) -> Forecast:
    methods = next((each for kinds, each in METHODS.items() if issubclass(kind, kinds)), {})
    if method not in methods:
        raise PipeloomError(f'a template cannot use the method "{method}".{did_you_mean(method, methods)}')
    return methods[method]


SANDBOX = Sandbox()


class Scope(Context):
    """All that an expression needs of a context. Making a whole one takes longer than most expressions do."""

    environment, eval_ctx = SANDBOX, nodes.EvalContext(SANDBOX)

    def __init__(self, variables: dict[str, Any]) -> None:
        self.parent, self.vars = variables, {}

    def resolve_or_missing(self, key: str) -> Any:
        return self.parent[key] if key in self.parent else GLOBALS.get(key, utils.missing)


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
    """To be called on a budget."""

    def parse() -> nodes.Template:
        parser = Parser(SANDBOX, source, state="variable")
        expression = parser.parse_expression()
        if not parser.stream.eos:
            raise PipeloomError("the template is not valid: chunk after expression")
        return nodes.Template([nodes.Assign(nodes.Name("_result", "store"), expression)])

    evaluate = _compiled(SANDBOX, parse).root_render_func

    def value(variables: dict[str, Any]) -> Any:
        try:
            for _ in evaluate(scope := Scope(variables)):
                pass
            return as_field(scope.vars["_result"])
        except MISUSES as error:
            raise misuse(error) from None

    return value


@lru_cache(maxsize=256)
def compile_template(text: str, escape: Callable[[Any, str, str], str] | None) -> Callable[[dict[str, Any]], str]:
    """To be called on a budget."""
    # Statements hide where a placeholder lands, so each is escaped as in the strictest place: a URL's query.
    sandbox = Sandbox(lambda value: escape(value, "?", "")) if escape else SANDBOX
    template = _compiled(
        sandbox, lambda: _with_json_values(sandbox.parse(text)) if escape is in_json else sandbox.parse(text)
    )

    def rendered(variables: dict[str, Any]) -> str:
        try:
            return "".join(template.root_render_func(template.new_context(GLOBALS | variables, shared=True)))
        except MISUSES as error:
            raise misuse(error) from None

    return rendered


def _with_json_values(tree: nodes.Template) -> nodes.Template:
    """Adds `tojson` to each field outside quotes, unless it depends on the statements where the quotes are."""
    bodies = [
        [data.data for statement in body for data in statement.find_all(nodes.TemplateData)]
        for block in tree.find_all((nodes.If, nodes.For))
        for body in (block.body, block.else_)  # type: ignore[attr-defined]
    ]
    is_moved = any(tree.find_all((nodes.Macro, nodes.CallBlock, nodes.AssignBlock, nodes.FilterBlock, nodes.Block)))
    if is_moved or any(ends_in_quotes("".join(body)) for body in bodies):
        return tree
    is_quoted, own = (
        False,
        {each.target.name for each in tree.find_all(nodes.Assign) if isinstance(each.target, nodes.Name)},
    )
    for output in tree.find_all(nodes.Output):
        for place, each in enumerate(output.nodes):
            if isinstance(each, nodes.TemplateData):
                is_quoted ^= ends_in_quotes(each.data)
            elif (
                not is_quoted
                and isinstance(each, (nodes.Getattr, nodes.Getitem, nodes.Name))
                and getattr(each, "name", "") not in own
            ):
                value = nodes.Filter(each, "default", [nodes.Const(None)], [], None, None)
                output.nodes[place] = nodes.Filter(value, "tojson", [], [], None, None)
    return tree


def _compiled(sandbox: Sandbox, parse: Callable[[], nodes.Template]) -> Template:
    try:
        return sandbox.from_string(Metering().visit(parse()).set_lineno(1).set_environment(sandbox))
    except (RecursionError, SyntaxError):  # Python itself allows only 20 loops in one another
        raise PipeloomError(TOO_DEEP) from None
