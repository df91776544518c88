"""The node that takes text from between literal markers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal

from pipeloom.engine import (
    EXTRACT,
    PLAIN_HTTP,
    Context,
    Field,
    Http,
    Item,
    May,
    PipeloomError,
    Problem,
    Request,
    Setting,
    Source,
    Stream,
    Timeout,
    as_text,
    node,
)
from pipeloom.nodes.machinery.plucking.query import MAX_MEGABYTES, Query, name_problems
from pipeloom.nodes.machinery.plucking.scanner import as_result, captures, captures_in, gathered
from pipeloom.nodes.machinery.text.settings import Encoding


def _check(settings: Mapping[str, Any]) -> Iterator[Problem]:
    if settings.get("source") == "" and settings.get("field", "wired") is None:
        yield Problem("is empty: give a file or URL, or the `field` of each item to search", setting="source")
    elif settings.get("source") and settings.get("field"):
        yield Problem("is set, and so is `source`: clear one of them", setting="field")
    yield from name_problems(settings.get("queries", ()))


@node.each(
    group=EXTRACT,
    summary=lambda settings: as_text(settings["field"] or settings["source"]),
    icon="scissors",
    keywords="between markers cut scrape substring grep activator deactivator",
    may=lambda settings: May.NOTHING if settings.get("field") else May.LOAD,
    check=_check,
    stands_alone=True,
    on_error="stop",
)
def pluck(
    item: Item,
    *,
    source: Annotated[Source, Setting("A file or URL to search", example="https://shop.example/")] = "",
    field: Annotated[Field | None, Setting("The field of each item to search, in place of a source")] = None,
    queries: Annotated[Sequence[Query], Setting("What to capture; each searches the whole text", minimum=1)],
    gives: Annotated[
        Literal["fields", "lists", "items"],
        Setting("A field for each query; the same, but always a list; or an item for each capture"),
    ] = "fields",
    max_megabytes: Annotated[
        float, Setting("The longest capture to keep", minimum=0.001, advanced=True)
    ] = MAX_MEGABYTES,
    encoding: Encoding = "",
    timeout: Timeout = 30.0,
    http: Http = PLAIN_HTTP,
    ctx: Context,
) -> Item | Stream:
    """Take the text between literal markers, from a source or from a field, with no parsing.

    Each query sets the field of its name: to "" with no capture, to a text with one, and to a list with several. With
    `gives` at "items", each capture is an item with the query's `name` and the `text`.

    >>> page = n.items([{"html": "<a href='/tea'>Tea</a> <a href='/rice'>Rice</a>"}])
    >>> links = {"name": "links", "activators": ["<a", "href='"], "deactivator": "'"}
    >>> [item["links"] for item in page | n.pluck(field="html", queries=[links])]
    [['/tea', '/rice']]
    """
    found: Iterable[tuple[str, str]]
    if not field:
        found = _in_source(source, Request(timeout=timeout, options=http), encoding, queries, max_megabytes, ctx)
    elif (value := field.get(item)) is None:
        raise PipeloomError(f"the item has no {field} to search", "field")
    else:
        found = captures_in(as_text(value).encode(errors="replace"), queries, ctx.warn, ctx.partial, max_megabytes)
    if gives == "items":
        rest = field.drop(item) if field else item
        return ({**rest, "name": name, "text": text} for name, text in found)
    lists = gathered(found, queries)
    return {**item, **(lists if gives == "lists" else as_result(lists))}


def _in_source(
    source: Source, request: Request, encoding: str, queries: Sequence[Query], max_megabytes: float, ctx: Context
) -> Iterator[tuple[str, str]]:
    from pipeloom.nodes.machinery.text.chunks import chunks_of
    from pipeloom.nodes.machinery.text.decoding import as_utf8
    from pipeloom.nodes.machinery.text.telling import naming

    with ctx.open(source, request) as stream, naming(source):
        chunks = as_utf8(chunks_of(stream), ctx.note, encoding, getattr(stream, "content_type", ""))
        yield from captures(chunks, queries, ctx.warn, ctx.partial, max_megabytes)
