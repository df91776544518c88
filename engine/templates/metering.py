"""Holds a template to its limits of time and size, which Jinja's sandbox leaves to its user."""

import re
from collections.abc import Callable, Iterator, Sized
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from time import thread_time
from typing import Any

from jinja2 import nodes, pass_context, pass_eval_context
from jinja2.filters import do_format, do_replace, sync_do_join, sync_do_map
from jinja2.nodes import EvalContext
from jinja2.runtime import Context

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.limits import MEGABYTE, Limit

TEMPLATE_SECONDS = Limit("TEMPLATE_SECONDS", 5)
TEMPLATE_MEGABYTES = Limit("TEMPLATE_MEGABYTES", 50)
WIDENING = frozenset({"batch", "center", "expandtabs", "indent", "ljust", "rjust", "round", "slice", "tojson", "zfill"})
"""The filters and methods that build something as large as a number says."""
WIDEST = 99_999
WIDE_PLACE = re.compile(r"%(?:\(\w*\))?[-+ #]*(?:\d*\.)?(?:\d{6}|\*)|\{[^{}:]*:[^{}]{0,20}\d{6}")
TOO_LONG = "the template builds over {} MB of text: shorten it"
TOO_WIDE = f"the template asks for a width or count of over {WIDEST:,}"


@dataclass
class _Budget:
    """What one rendering has left."""

    deadline: float
    characters: float


_budget: ContextVar[_Budget] = ContextVar("budget")


def on_budget(render: Callable[[dict[str, Any]], str]) -> Callable[[dict[str, Any]], str]:
    """Gives each rendering of a `metered` template its own time and room."""

    def rendered(variables: dict[str, Any]) -> str:
        _budget.set(_Budget(thread_time() + TEMPLATE_SECONDS.value, TEMPLATE_MEGABYTES.value * MEGABYTE))
        return render(variables)

    return rendered


def metered(tree: nodes.Template) -> nodes.Template:
    """The template with `meter` on all that it prints or assigns, and on each turn of a loop and call of a macro."""

    def through(value: nodes.Expr, is_printed: bool = False) -> nodes.Expr:
        return nodes.Filter(value, "_meter", [nodes.Const(is_printed)], [], None, None)

    for node in list(tree.find_all((nodes.Output, nodes.Assign, nodes.For, nodes.Macro, nodes.CallBlock))):
        if isinstance(node, nodes.Output):
            node.nodes = [each if isinstance(each, nodes.TemplateData) else through(each, True) for each in node.nodes]
        elif isinstance(node, nodes.Assign):
            node.node = through(node.node)  # type: ignore[arg-type]
        elif isinstance(node, nodes.For | nodes.Macro | nodes.CallBlock):
            literal = "".join(each.data for each in node.find_all(nodes.TemplateData))
            node.body.insert(0, nodes.ExprStmt(through(nodes.Const(literal), True)))
            if isinstance(node, nodes.For):
                node.iter = through(node.iter)  # type: ignore[arg-type]
    tree.set_lineno(1).set_environment(tree.environment)  # type: ignore[arg-type]
    return tree


@pass_context  # or Jinja would call it while compiling
def meter(_: Context, value: Any, is_printed: bool) -> Any:
    budget = _budget.get()
    size = _size(value)
    if size > budget.characters:
        raise TEMPLATE_MEGABYTES.refusal(TOO_LONG)
    if thread_time() > budget.deadline:
        raise TEMPLATE_SECONDS.refusal("the template took over {} s on one item: simplify it")
    if is_printed:
        budget.characters -= size
    return value


def narrowed(filter: Callable[..., Any]) -> Callable[..., Any]:
    """One of the widening filters, which now refuses a huge number for anything but the value."""
    skipped = 1 + hasattr(filter, "jinja_pass_arg")

    @wraps(filter)
    def checked(*args: Any, **kwargs: Any) -> Any:
        check_width(*args[skipped:], *kwargs.values())
        return filter(*args, **kwargs)

    return checked


def check_growth(name: str, text: Any, *arguments: Any) -> None:
    """Refuses a `join` or `replace` that multiplies two large things. For a join, `text` goes between the parts."""
    size = 0
    if name == "replace" and len(arguments) > 1:
        size = str(text).count(str(arguments[0])) * len(str(arguments[1]))
    elif name == "join" and arguments and isinstance(arguments[0], Sized):
        size = len(str(text)) * len(arguments[0])
    if size > WIDEST and size > TEMPLATE_MEGABYTES.value * MEGABYTE:
        raise TEMPLATE_MEGABYTES.refusal(TOO_LONG)


@pass_eval_context
def join(context: EvalContext, value: Any, d: Any = "", attribute: Any = None) -> str:
    check_growth("join", d, parts := list(value))
    return sync_do_join(context, parts, d, attribute)


@pass_eval_context
def replace(context: EvalContext, text: Any, old: Any, new: Any, count: int | None = None) -> str:
    check_growth("replace", text, old, new)
    return do_replace(context, text, old, new, count)


@pass_context
def map_(context: Context, value: Any, *args: Any, **kwargs: Any) -> Iterator[Any]:
    room = TEMPLATE_MEGABYTES.value * MEGABYTE
    for each in sync_do_map(context, value, *args, **kwargs):
        if (room := room - _size(each)) < 0:
            raise TEMPLATE_MEGABYTES.refusal(TOO_LONG)
        yield each


def format_(pattern: Any, *args: Any, **kwargs: Any) -> str:
    check_places(pattern)
    return do_format(pattern, *args, **kwargs)


FILTERS: dict[str, Any] = {"_meter": meter, "join": join, "replace": replace, "map": map_, "format": format_}


def _size(value: Any) -> int:
    return len(value) if isinstance(value, str) else 8 * len(value) if isinstance(value, list | tuple) else 0


def check_width(*arguments: Any) -> None:
    if any(isinstance(each, int) and abs(each) > WIDEST for each in arguments):
        raise PipeloomError(TOO_WIDE)


def check_places(pattern: Any) -> None:
    """Refuses a format such as %999999999s."""
    if isinstance(pattern, str) and WIDE_PLACE.search(pattern):
        raise PipeloomError(TOO_WIDE)
