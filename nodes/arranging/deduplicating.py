"""The node that drops a story told before."""

from collections.abc import Callable
from typing import Annotated

from pipeloom.engine import ARRANGE, Field, Item, Route, Setting, as_text, node, shorten


@node.each(
    group=ARRANGE,
    summary="same link or similar headline",
    icon="copy-minus",
    keywords="near duplicates dedupe fuzzy similar uniq tracking",
    outputs=("repeats",),
)
def unique_stories(
    *,
    similarity: Annotated[
        float, Setting("The share of the longer headline's words that the shorter must have", minimum=0.5, maximum=1)
    ] = 0.7,
    days: Annotated[
        float, Setting("Headlines published further apart than this are different stories", minimum=0, maximum=36500)
    ] = 3,
    title: Annotated[Field | None, Setting("The headline's field, if not title or name", advanced=True)] = None,
    link: Annotated[Field | None, Setting("The link's field, if not link or url", advanced=True)] = None,
) -> Callable[[Item], Item | Route]:
    """Keep the first telling of each story, and send later ones to `repeats`.

    A story is the same if its link is, apart from tracking parameters, or if another site has its headline, apart from
    case, punctuation, the site's name and a few added words. Headlines that differ in a number, a currency, a denial
    or a replaced word, such as "Episode 12" and "Episode 13", are different stories.

    >>> titles = ["Harbour bridge reopens after storm", "UPDATE: Harbour Bridge reopens after the storm"]
    >>> list(n.items([{"title": title} for title in titles]) | n.unique_stories())
    [{'title': 'Harbour bridge reopens after storm'}]
    """
    from pipeloom.nodes.machinery.streams.stories import Stories
    from pipeloom.nodes.machinery.values.identity import LINK_FIELDS, TITLE_FIELDS, first_text

    stories = Stories(similarity, days)

    def first_only(item: Item) -> Item | Route:
        headline = as_text(title.get(item)) if title else first_text(item, TITLE_FIELDS)
        address = as_text(link.get(item)).strip() if link else first_text(item, LINK_FIELDS)
        if not (found := stories.earlier(item, headline, address)):
            return item
        story, evidence = found
        return Route("repeats", f"repeats item {story.number}, {shorten(story.title or story.link)}, by its {evidence}")

    return first_only
