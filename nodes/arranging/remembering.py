"""Nodes that remember items from run to run."""

from collections import deque
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import chain, islice
from math import inf
from typing import Annotated, Any, Literal

from pipeloom.engine import ARRANGE, Context, Field, Item, May, Novelty, Setting, Spool, Stream, as_text, node
from pipeloom.nodes.machinery.values.keys import SameBy, evened


def _key_by(fields: Sequence[Field]) -> Callable[[Item], str]:
    from pipeloom.nodes.machinery.values.identity import identity

    def by_fields(item: Item) -> str:
        texts = [_as_key(field.get(item)) for field in fields]
        return repr(texts) if any(texts) else identity(item)

    return by_fields if fields else identity


def _as_key(value: Any) -> str:
    """Alike where Unique sees no difference. The key of a list or an object has no lasting spelling."""
    return key if isinstance(key := evened(value), str) else as_text(value).strip()


def _newest_first(items: Stream, count: int) -> Stream:
    """Any order but that of rising dates may be the flow's own choice, and stays."""
    source, rising, latest = iter(items), Spool(), deque[Item](maxlen=count)
    first = last = -inf
    for item in source:
        rising.add(item)
        if not isinstance(date := item.get("published"), datetime) or date.timestamp() < last:
            return chain(rising, source)
        last = date.timestamp()
        first = first if latest else last
        latest.append(item)
    return reversed(latest) if first < last else rising


@node.stream(
    group=ARRANGE,
    summary=lambda settings: (
        f"by {', '.join(settings['fields'])}" if settings["fields"] else "not seen in an earlier run"
    ),
    icon="sparkles",
    keywords="seen unread fresh alert once since last run",
    may=May.CLAIM,
)
def only_new(
    items: Stream,
    *,
    fields: SameBy = (),
    max_per_run: Annotated[int | None, Setting("Leave any more for later runs", minimum=1)] = None,
    first_run: Annotated[
        Literal["all", "quiet"],
        Setting(
            "So that a new flow need not announce all that is there already",
            words={"all": "give every item", "quiet": "only note them as seen"},
        ),
    ] = "all",
    shared_as: Annotated[str, Setting("Flows that give the same name share what is seen", advanced=True)] = "",
    remember_days: Annotated[
        int, Setting("Forget an item that no source has listed for this long", minimum=1, advanced=True)
    ] = 365,
    ctx: Context,
) -> Stream:
    """Keep the items that no earlier run has delivered. Dates play no part.

    An item counts as seen once it has reached the end of the flow or was filtered out on the way. One that failed or
    was cut off by a Limit comes again. A preview or a dry run uses nothing up.

    >>> (n.items([{"id": 1}, {"id": 2}]) | n.only_new()).save("new.flow.json")
    >>> len(list(pipeloom.run("new.flow.json"))), len(list(pipeloom.run("new.flow.json")))
    (2, 0)
    """
    state = ctx.state
    novelty = Novelty(ctx, _key_by(fields), remember_days, shared_as)
    is_first = not state.get(ctx.node, "has run")
    if is_first:
        ctx.at_end(lambda succeeded: state.put(ctx.node, "has run", succeeded))
    if is_first and first_run == "quiet":
        ctx.note(f"a quiet first run notes {novelty.pass_over(items):,} items as seen and gives none")
        return ()
    return islice(novelty.new(items), max_per_run)


@node.stream(
    group=ARRANGE,
    summary="last {count}",
    icon="archive",
    keywords="history accumulate remember archive backlog retain earlier runs",
    may=May.KEEP,
    reads="all",
)
def keep_last(
    items: Stream,
    *,
    count: Annotated[int, Setting("How many items to give and keep", minimum=1, maximum=10_000)] = 100,
    fields: SameBy = (),
    ctx: Context,
) -> Stream:
    """Give this run's items and then those of earlier runs, so that a feed has history.

    An item that comes again replaces its old copy. The first `count` stay; items that come oldest first are turned
    round, so that the newest do. A preview or a dry run keeps nothing.

    >>> for id in (1, 2, 3):
    ...     (n.items([{"id": id}]) | n.keep_last(2)).save("history.flow.json")
    ...     print([item["id"] for item in pipeloom.run("history.flow.json")])
    [1]
    [2, 1]
    [3, 2]
    """
    from pipeloom.nodes.machinery.streams.keeping import restored, stored

    key = _key_by(fields)

    def filled(chosen: dict[str, Item], more: Stream) -> dict[str, Item]:
        for item in more:  # to the end, so that Only New counts the rest as left out on purpose
            if len(chosen) < count:
                chosen.setdefault(key(item), item)
        return chosen

    present = filled({}, _newest_first(items, count))
    while True:
        version, before = ctx.state.kept(ctx.node)
        result = list(filled(dict(present), restored(before)).values())
        # Stored now, not at the end: an item must be kept before Only New can count it as seen.
        if not ctx.keeps or ctx.state.keep(ctx.node, version, stored(result, ctx.redact)):
            return result
