"""Tells which item users' code took from a stream and then left unused, so that after Only New it comes again."""

import ast
import inspect
from collections.abc import Callable, Iterator
from itertools import takewhile
from textwrap import dedent
from typing import Any

from pipeloom.engine import Context, Item, Stream, origin_of
from pipeloom.nodes.machinery.values.identity import marks

READ_ONE_TOO_MANY = ("takewhile", "zip")
STUCK = (
    "the code stopped reading at its first item and did not give that item, so Only New will give it again. "
    "If it was used, give the item itself, changed as you like, or take it with next(items)."
)


def sparing_the_last(work: Callable[[Iterator[Item]], Stream], items: Stream, code: Any, ctx: Context) -> Stream:
    """What `work` makes of the items. `code` is its text or its function.

    Code that leaves a loop may have taken the last item only to look at it, and then give what it made of the others.
    So that item counts as used only if it is given itself: a repeat costs less than a loss.
    """
    if not ctx.follows_claims:
        yield from work(iter(items))
        return
    may_break_off = _may_break_off(code)
    unused: Item | None = None
    taken = 0

    def noted() -> Iterator[Item]:
        nonlocal unused, taken
        for unused in items:
            taken += 1
            yield unused
        unused = None

    for made in work(noted()):
        if unused is not None and (not may_break_off or _is_same(made, unused)):
            unused = None
        yield made
    if unused is not None and (origin := origin_of(unused)) and origin.claims:
        ctx.put_back(unused)
        if taken == 1:
            ctx.warn(STUCK)


def _is_same(made: Any, item: Item) -> bool:
    if not isinstance(made, dict):
        return False
    return origin_of(made) is origin_of(item) or item.items() <= made.items() or marks(made) == marks(item)


def _may_break_off(code: Any) -> bool:
    """Whether it can leave a loop before it has yielded for the item in hand."""
    try:
        tree = ast.parse(dedent(code if isinstance(code, str) else inspect.getsource(code)))
    except (OSError, TypeError, SyntaxError):  # a function whose text is not to be had
        return True
    for part in ast.walk(tree):
        if isinstance(part, ast.For | ast.While):
            before_yield = takewhile(lambda statement: not _is_yield(statement), part.body)
            if any(isinstance(each, ast.Break | ast.Return) for step in before_yield for each in ast.walk(step)):
                return True
        elif isinstance(part, ast.Call) and ast.unparse(part.func).endswith(READ_ONE_TOO_MANY):
            return True
    return False


def _is_yield(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Yield | ast.YieldFrom)
