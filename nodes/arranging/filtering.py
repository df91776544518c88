"""The node that keeps or drops items by rules."""

from collections.abc import Callable
from typing import Annotated, Literal

from pipeloom.engine import ARRANGE, Context, Item, Route, Setting, node
from pipeloom.nodes.machinery.values.comparing import DayFirst, DecimalComma, FieldReader
from pipeloom.nodes.machinery.values.conditions import Match, Rules, deciding_rule, describe_all


@node.each(
    group=ARRANGE,
    summary=lambda settings: "drop if " * (settings["mode"] == "drop") + describe_all(settings),
    icon="filter",
    keywords="keep drop block permit where rule",
    outputs=("rejected",),
    keeps_items=True,
)
def filter_(
    *,
    rules: Rules,
    match: Match = "all",
    mode: Annotated[
        Literal["keep", "drop"],
        Setting(
            "What to do with items that meet the rules",
            label="Action",
            words={"keep": "keep them", "drop": "drop them"},
        ),
    ] = "keep",
    day_first: DayFirst = None,
    decimal_comma: DecimalComma = None,
    ctx: Context,
) -> Callable[[Item], Item | Route]:
    """Keep the items that meet the rules, or drop them. The others leave by `rejected`.

    Text ignores case, and a missing field counts as empty text. Numbers, durations such as 45:00, and dates compare by
    value. A list as the rule's value means any of its parts.

    >>> rows = n.items([{"title": "Python 4"}, {"title": "Rust 2"}])
    >>> list(rows | n.filter(rules=[{"field": "title", "op": "contains", "value": "python"}]))
    [{'title': 'Python 4'}]
    """
    decide = deciding_rule(rules, match, ctx.warn, lambda: FieldReader(day_first, decimal_comma))
    one, none = ("fails", "meets") if match == "all" else ("meets", "fails")
    reasons = [f"{one} the rule: {rule}" for rule in rules]
    reasons.append(f"{none} the rule: {rules[0]}" if len(rules) == 1 else f"{none} every rule")
    keeps_undecided = (match == "all") == (mode == "keep")
    routes = [
        None if (place == len(rules)) == keeps_undecided else Route("rejected", reason)
        for place, reason in enumerate(reasons)
    ]
    return lambda item: routes[decide(item)] or item
