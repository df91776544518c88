"""Nodes that watch a stream and leave it as it is."""

from collections.abc import Callable
from contextlib import nullcontext
from itertools import count
from typing import Annotated, Literal

from pipeloom.engine import CONTROL, Context, Item, PerItem, PipeloomError, Setting, Stream, as_text, node, shorten
from pipeloom.nodes.machinery.values.conditions import Match, Rules, deciding_rule, describe_all

NO_MESSAGE = PerItem.fixed("")


@node.each(group=CONTROL, summary=describe_all, icon="shield-check", keywords="verify values validate require expect")
def assert_(
    *,
    rules: Rules,
    match: Match = "all",
    message: Annotated[PerItem[str], Setting("What to say of an item that fails; by default, the rule")] = NO_MESSAGE,
    ctx: Context,
) -> Callable[[Item], Item]:
    """Stop the run at an item that does not meet the rules, so that nothing is written from bad data.

    >>> list(n.items([{"price": -1}]) | n.assert_([{"field": "price", "op": "at_least", "value": 0}]))
    Traceback (most recent call last):
    pipeloom.engine.errors.RunFailed: assert: item 1: fails the rule: price ≥ 0 (price is "-1")
    """
    decide = deciding_rule(rules, match, ctx.warn)

    def check(item: Item) -> Item:
        place = decide(item)
        if (place < 0) == (match == "all"):
            return item
        rule = rules[place]
        found = "missing" if (value := rule.field.get(item)) is None else shorten(value)
        cause = "meets none of the rules" if place < 0 else f"fails the rule: {rule} ({rule.field} is {found})"
        raise PipeloomError(message.get(item) or cause)

    return check


@node.stream(
    group=CONTROL,
    summary=lambda settings: (
        f"at least {settings['at_least']}"
        + (f", at most {settings['at_most']}" if settings["at_most"] is not None else "")
    ),
    icon="list-checks",
    keywords="expect empty enough verify",
)
def assert_count(
    items: Stream,
    *,
    at_least: Annotated[int, Setting("The fewest items that are right", minimum=0)] = 1,
    at_most: Annotated[int | None, Setting("The most; if empty, any number", minimum=0)] = None,
) -> Stream:
    """Stop the run if there are too few items or too many, so that a good file is not replaced by an empty one.

    >>> list(n.items([]) | n.assert_count(at_least=1))
    Traceback (most recent call last):
    pipeloom.engine.errors.RunFailed: assert_count: expected at least 1, but got 0
    """
    seen = 0
    for seen, item in enumerate(items, 1):
        if at_most is not None and seen > at_most:
            raise PipeloomError(f"expected at most {at_most:,}, but got more")
        yield item
    if seen < at_least:
        raise PipeloomError(f"expected at least {at_least:,}, but got {seen:,}")


@node.each(group=CONTROL, summary="{message}", icon="scroll-text", keywords="print echo debug trace", stands_alone=True)
def log(
    *,
    message: Annotated[PerItem[str], Setting("What to say of each item; by default, the whole item")] = NO_MESSAGE,
    level: Annotated[Literal["note", "warning"], Setting("How much it matters")] = "note",
    ctx: Context,
) -> Callable[[Item], Item]:
    """Put a numbered line in the run's log for each item that passes.

    >>> run = pipeloom.Run(n.items([{"n": 7}]) | n.log({"template": "saw {{ n }}"}))
    >>> list(run), str(run.problems[0])
    ([{'n': 7}], 'log: #1 saw 7')
    """
    say = ctx.note if level == "note" else ctx.warn
    numbers = ctx.shared(("log", ctx.node), lambda: nullcontext(count(1)))
    has_message = message.varies or message.get({})

    def tell(item: Item) -> Item:
        say(f"#{next(numbers)} {message.get(item) if has_message else as_text(item)}")
        return item

    return tell
