"""Nodes that remember items from run to run."""

from collections.abc import Sequence
from itertools import islice
from typing import Annotated, Literal

from pipeloom.engine import ARRANGE, Context, Field, Item, May, Setting, Stream, as_text, node


@node.stream(
    group=ARRANGE,
    summary=lambda settings: "by " + (", ".join(settings["fields"]) or "identity"),
    icon="sparkles",
    keywords="seen unread fresh alert once since last run",
    may=May.REMEMBER,
)
def only_new(
    items: Stream,
    *,
    fields: Annotated[Sequence[Field], Setting("Items are the same if these agree; with none, id, link and title tell")] = (),
    max_per_run: Annotated[int | None, Setting("Leave any more for later runs", minimum=1)] = None,
    first_run: Annotated[
        Literal["all", "quiet"], Setting("Whether the first run gives all items, or only notes them as seen")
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
    from pipeloom.nodes.values.identity import identity
    from pipeloom.nodes.values.novelty import Novelty

    def by_fields(item: Item) -> str:
        texts = [as_text(field.get(item)) for field in fields]
        return repr(texts) if any(texts) else identity(item)

    state = ctx.state
    novelty = Novelty(ctx, state.seen(ctx.node, shared_as), by_fields if fields else identity, remember_days)
    is_first = not state.get(ctx.node, "has run")
    if is_first:
        ctx.at_end(lambda succeeded: state.put(ctx.node, "has run", succeeded))
    if is_first and first_run == "quiet":
        ctx.note(f"a quiet first run notes {novelty.pass_over(items):,} items as seen and gives none")
        return ()
    return islice(novelty.new(items), max_per_run)
