"""Holds a template to its limits of time and size, which Jinja's sandbox leaves to its user."""

import re
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from time import thread_time
from typing import Any

from jinja2 import nodes, pass_context
from jinja2.runtime import Context

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.limits import MEGABYTE, TEMPLATE_MEGABYTES, TEMPLATE_SECONDS

WIDENING = frozenset({"batch", "center", "expandtabs", "indent", "ljust", "rjust", "round", "slice", "tojson", "zfill"})
"""The filters and methods that build something as large as a number says."""
WIDEST = 99_999
WIDE_PLACE = re.compile(r"%(?:\(\w*\))?[-+ #]*(?:\d*\.)?(?:\d{6}|\*)|\{[^{}:]*:[^{}]{0,20}\d{6}")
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
    size = len(value) if isinstance(value, str) else 8 * len(value) if isinstance(value, list | tuple) else 0
    if size > budget.characters:
        raise TEMPLATE_MEGABYTES.refusal("the template builds over {} MB of text: shorten it")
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


def check_width(*arguments: Any) -> None:
    if any(isinstance(each, int) and abs(each) > WIDEST for each in arguments):
        raise PipeloomError(TOO_WIDE)


def check_places(pattern: Any) -> None:
    """Refuses a format such as %999999999s."""
    if isinstance(pattern, str) and WIDE_PLACE.search(pattern):
        raise PipeloomError(TOO_WIDE)
