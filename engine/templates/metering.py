"""Puts all that a template can build on its budget: its filters, operators, literals, loops and output."""

import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import wraps
from operator import add, floordiv, mod, mul, sub, truediv
from types import GeneratorType
from typing import Any

from jinja2 import nodes, pass_context, pass_eval_context
from jinja2.filters import FILTERS as JINJA_FILTERS
from jinja2.filters import do_format, make_attrgetter, sync_do_join
from jinja2.runtime import Context, markup_join, str_join
from jinja2.sandbox import SandboxedEscapeFormatter, SandboxedFormatter
from jinja2.visitor import NodeTransformer

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import as_text
from pipeloom.engine.templates.allowed import CHOOSING, FILTERS, REARRANGING, formatted, listed, width_of
from pipeloom.engine.templates.budget import (
    LONGEST_NUMBER,
    PART,
    SMALL,
    TOO_LARGE,
    built,
    printed,
    reserve,
    size_of,
    spend,
    tick,
)
from pipeloom.engine.templates.numerals import as_number, by_value, compared, is_among, is_numeral, rounded
from pipeloom.engine.templates.spelling import misuse, or_empty, or_missing, spelt

SEQUENCES = (str, bytes, list, tuple)
COMPUTED = (nodes.Name, nodes.Filter, nodes.Call, nodes.BinExpr)
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {"+": add, "-": sub, "*": mul, "**": pow, "%": mod}
OPERATORS |= {"/": truediv, "//": floordiv}


class Metering(NodeTransformer):
    """Sends what Jinja would compile to plain Python through the filters in METERS."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        super().generic_visit(node)
        match node:
            case nodes.Output():
                node.nodes = [n if isinstance(n, nodes.TemplateData) else _through(n, "_printed") for n in node.nodes]
            case nodes.Assign(target=nodes.NSRef() | nodes.Tuple()):
                node.node = _through(node.node, "_stored")
            case nodes.For() | nodes.Macro() | nodes.CallBlock():
                literal = "".join(each.data for each in node.find_all(nodes.TemplateData))
                node.body.insert(0, nodes.ExprStmt(_through(nodes.Const(literal), "_turn")))
                if isinstance(node, nodes.For):
                    node.iter = _through(node.iter, "_unpacked")
            case nodes.Call() | nodes.Filter() | nodes.Test() if node.dyn_args:
                node.dyn_args = _through(node.dyn_args, "_unpacked")
            case nodes.Compare(ops=operands):
                steps = [part for each in operands for part in (nodes.Const(each.op), each.expr)]
                return nodes.Filter(node.expr, "_compared", steps, [], None, None)
            case nodes.Concat():
                return _through(nodes.List(node.nodes), "_concatenated")
            case nodes.Getitem(arg=nodes.Slice()):
                return _through(node, "_rearranged")
            case nodes.List() | nodes.Dict() | nodes.Tuple(ctx="load") if any(node.find_all(COMPUTED)):
                return _through(node, "_built")
        return node


def _through(value: Any, meter: str) -> nodes.Expr:
    return nodes.Filter(value, meter, [], [], None, None)


def _stored(value: Any) -> Any:
    spend(PART * 2)
    return value


def _turn(literal: str) -> None:
    tick()
    spend(len(literal))


def _unpacked(value: Any) -> Any:
    tick()
    reserve(listed(value))
    return or_missing(value)


def _rearranged(value: Any) -> Any:
    return built(value) if isinstance(value, (str, bytes)) else built(value, listed(value), with_parts=False)


@pass_eval_context
def _concatenated(context: nodes.EvalContext, parts: list[Any]) -> str:
    reserve(sum(map(size_of, parts)))
    return built((markup_join if context.autoescape else str_join)(map(spelt, parts)))


def _compared(left: Any, op: str, right: Any, *further: Any) -> bool:
    holds = is_among(left, or_missing(right)) == (op == "in") if op in ("in", "notin") else compared(op, left, right)
    return holds and (not further or _compared(right, *further))


# A template can name these too, so none takes a size on trust.
METERS: dict[str, Any] = {"_built": lambda value: built(value), "_printed": printed}
METERS |= {meter.__name__: meter for meter in (_stored, _turn, _unpacked, _rearranged, _concatenated, _compared)}


def _replace(text: Any, old: Any, new: Any, count: int | None = None) -> str:
    """Jinja's may escape the text first, and so find more than was forecast."""
    return str(text).replace(as_text(old), as_text(new), -1 if count is None else count)


@pass_context
def _sum(context: Context, parts: Iterable[Any], attribute: Any = None, start: Any = 0) -> Any:
    """Jinja's could not be stopped while it adds lists, which takes quadratic time."""
    for part in parts if attribute is None else map(make_attrgetter(context.environment, attribute), parts):
        if isinstance(start, SEQUENCES):
            start = operated("+", start, part)
        elif part:
            number = as_number(part) if is_numeral(part) else part
            start = start + number if type(number) is type(start) else operated("+", start, number)
    return start


@pass_context
def _join(context: Context, parts: Iterable[Any], d: Any = "", attribute: Any = None) -> str:
    if isinstance(parts, str):  # a field that is a list in most items may hold its only part bare
        return parts
    values = parts if attribute is None else map(make_attrgetter(context.environment, attribute), parts)
    return sync_do_join(context.eval_ctx, map(spelt, values), d)


def _format(pattern: Any, /, *values: Any, **named: Any) -> str:
    return do_format(pattern, *map(or_empty, values), **{name: or_empty(value) for name, value in named.items()})


OWN_FILTERS: dict[str, Any] = {"replace": _replace, "sum": _sum, "join": _join, "format": _format, "round": rounded}
OWN_FILTERS |= {name: by_value(JINJA_FILTERS[name]) for name in ("sort", "min", "max")}


def metered_filter(name: str) -> Callable[..., Any]:
    filter: Any = OWN_FILTERS.get(name) or JINJA_FILTERS[name]
    if not (forecast := FILTERS[name]):
        return filter  # type: ignore[no-any-return]
    place, is_lazy = int(hasattr(filter, "jinja_pass_arg")), name in CHOOSING
    count = _rearranged if name in REARRANGING else built

    @wraps(filter)
    def metered(*args: Any, **kwargs: Any) -> Any:
        if type(args[place]) is GeneratorType:
            args = (*args[:place], list(args[place]), *args[place + 1 :])
        if (size := forecast(*args[place:], **kwargs)) > SMALL:
            reserve(size)
        result = filter(*args, **kwargs)
        if type(result) is str:
            return built(result, result.__sizeof__())
        if is_lazy:
            return result
        return count(list(result) if isinstance(result, Iterator) else result)

    return metered


def operated(operator: str, left: Any, right: Any) -> Any:
    if isinstance(left, (int, float)) and isinstance(right, (int, float)):
        if operator == "**" and type(left) is int and right * (left.bit_length() - 1) > LONGEST_NUMBER:
            raise PipeloomError(TOO_LARGE)
        result = OPERATORS[operator](left, right)
        if type(result) is int and result.bit_length() > LONGEST_NUMBER:
            raise PipeloomError(TOO_LARGE)
        return result
    if {type(left), type(right)} == {Decimal, float}:  # a price from a database, times 1.2
        left, right = Decimal(str(left)), Decimal(str(right))
    size = 0
    if operator == "+":
        if is_numeral(left) and is_numeral(right):
            raise PipeloomError(f'"{left}" and "{right}" are text: add `| float` after each, or join them with ~')
        reserve(size := size_of(left) + size_of(right))
    elif operator == "%" and isinstance(left, SEQUENCES):
        right = tuple(map(or_empty, right)) if type(right) is tuple else or_empty(right)
        reserve(formatted(left, right))
    elif operator == "*":
        sequence, times = (right, left) if isinstance(left, int) else (left, right)
        if is_numeral(sequence):
            raise PipeloomError(f'"{sequence}" is text, so * would repeat it: add `| float` after the field')
        if isinstance(sequence, SEQUENCES) and isinstance(times, int):
            reserve(size := times * (size_of(sequence) - size_of(sequence[:0])))
    try:
        result = OPERATORS[operator](left, right)
    except TypeError as error:
        raise misuse(error, left, right) from None
    return built(result, max(size, 0) if isinstance(result, (list, tuple)) else 0)


class Formatter(SandboxedFormatter):
    """For `str.format`, whose widths may themselves be filled in."""

    def format_field(self, value: Any, spec: str) -> str:
        reserve(512 * len(spec))  # for a date
        for digits in re.findall(r"\d{6,}", spec):
            width_of(int(digits))
        return printed(super().format_field(or_empty(value), spec))  # type: ignore[no-any-return]


class MarkupFormatter(Formatter, SandboxedEscapeFormatter):
    pass
