"""Finds named fields within each match, so that one which a match lacks stays missing from that item alone."""

from collections.abc import Iterable, Sequence
from typing import Any

from pipeloom.engine import Item, PipeloomError
from pipeloom.nodes.machinery.pages.contents import content
from pipeloom.nodes.machinery.pages.selectors import selector_for
from pipeloom.nodes.machinery.pages.settings import FieldSelector
from pipeloom.nodes.machinery.pages.trees import Found, MarkupTree
from pipeloom.nodes.machinery.text.xml_parsing import Element


def contents_of(tree: MarkupTree, matches: Iterable[Found], attribute: str) -> Iterable[Any]:
    """The content of each match that has the attribute."""
    return (value for match in matches if (value := content(tree, match, attribute)) is not None)


def fields_within(tree: MarkupTree, match: Element, fields: Sequence[FieldSelector], onto: Item | None = None) -> Item:
    """The fields of one match, set on a copy of `onto`. One that is not found is taken out of that copy."""
    item = onto or {}
    for number, field in enumerate(fields):
        found: list[Found] = [match]
        if field.selector.strip():
            found = selector_for(field.selector, f"fields.{number}.selector").find(tree, match)
        values = contents_of(tree, found, field.attribute)
        value = (list(values) or None) if field.all else next(iter(values), None)
        item = field.name.drop(item) if value is None else field.name.set(item, value)
    return item


def never_found(items: Sequence[Item], fields: Sequence[FieldSelector]) -> list[PipeloomError]:
    """An error for each field that none of the items has: its selector is mistyped, or the page has changed."""
    return [
        PipeloomError(nothing_found(field.selector or ".", field.attribute), f"fields.{number}.selector")
        for number, field in enumerate(fields)
        if not any(map(field.name.is_in, items))
    ]


def nothing_found(selector: str, attribute: str) -> str:
    having = "" if attribute in ("", "text", "html", "inner_html") else f' with the attribute "{attribute}"'
    return f'"{selector}" matches nothing{having}'
