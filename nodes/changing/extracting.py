"""Nodes that pick values out of the HTML, XML or JSON in a field."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Annotated, Any, Literal

from pipeloom.engine import (
    ABSENT,
    EXTRACT,
    AnyField,
    Field,
    Item,
    PipeloomError,
    Problem,
    Setting,
    as_text,
    is_url,
    node,
)
from pipeloom.nodes.machinery.pages.settings import AttributeName, FieldSelector, selector_problems
from pipeloom.nodes.machinery.text.json_paths import JsonPath, all_matches
from pipeloom.nodes.machinery.text.json_reading import json_in_text

MARKUP_FIELDS = ("html", "body", "content", "summary")
ADDRESS_FIELDS = ("base", "url", "link")
MayFindNothing = Annotated[bool, Setting("Finding nothing is no error: the field stays missing")]


def _check(settings: Mapping[str, Any]) -> Iterator[Problem]:
    yield from selector_problems(settings.get("selector", ""), "selector")
    if settings.get("selector") == "" and settings.get("fields") == []:
        yield Problem("is empty: give a CSS selector or an XPath, or add `fields`", setting="selector")


def _summary(settings: Mapping[str, Any]) -> str:
    return settings["selector"] or ", ".join(field["name"] for field in settings["fields"])


@node.each(group=EXTRACT, summary=_summary, keywords="css xpath selector scrape html xml jsoup parse", check=_check)
def extract(
    item: Item,
    *,
    selector: Annotated[str, Setting("CSS, or XPath 1 or 2", example="h2 a")] = "",
    field: Annotated[
        Field | None, Setting("The field with the HTML or XML; if empty, html, body, content or summary")
    ] = None,
    attribute: AttributeName = "",
    to: Annotated[AnyField, Setting("The field that gets the result", label="Store in")] = Field("value"),  # noqa: B008
    matches: Annotated[
        Literal["first", "all", "each"], Setting("Store the first match, a list of all, or give an item for each")
    ] = "first",
    fields: Annotated[Sequence[FieldSelector], Setting("Several fields to find within a match")] = (),
    optional: MayFindNothing = False,
    markup: Annotated[Literal["auto", "html", "xml"], Setting("What the field holds", advanced=True)] = "auto",
    keep_links: Annotated[bool, Setting("Leave relative links as they are written", advanced=True)] = False,
) -> Item | list[Item]:
    """Pick text, markup or attributes out of a field's HTML or XML, by CSS or XPath.

    Links are made absolute against the item's `base`, `url` or `link`. Each of `fields` is looked for within the match,
    so one that a match lacks is missing from that item alone. An item made for `each` match has the incoming item's
    fields, less the markup that was searched.

    >>> page = n.items([{"html": "<li><b>Tea</b> <i>3</i><li><b>Rice</b>"}])
    >>> [item["value"] for item in page | n.extract("b", matches="all")]
    [['Tea', 'Rice']]
    >>> fields = [{"name": "name", "selector": "b"}, {"name": "price", "selector": "i"}]
    >>> list(page | n.extract("li", matches="each", fields=fields))
    [{'name': 'Tea', 'price': '3'}, {'name': 'Rice'}]
    """
    from pipeloom.nodes.machinery.pages.fields import contents_of, fields_within, never_found, nothing_found
    from pipeloom.nodes.machinery.pages.selectors import selector_for
    from pipeloom.nodes.machinery.pages.trees import parse_markup

    field = field or next((Field(name) for name in MARKUP_FIELDS if item.get(name)), None)
    text = field.get(item) if field else None
    if not field or text is None:
        if optional:
            return [] if matches == "each" else item
        raise PipeloomError(f"the item has no {field or ' or '.join(MARKUP_FIELDS)} to search", "field")
    address = next((url for name in ADDRESS_FIELDS if is_url(url := as_text(item.get(name)))), "")
    tree = parse_markup(as_text(text), address, markup)
    tree = replace(tree, base="") if keep_links else tree
    search = selector_for(selector.strip() or "/*")
    found = search.find(tree) if optional else search.require(tree)
    onto = field.drop(item) if matches == "each" else item
    if fields and found:
        elements = search.elements(tree)[: 1 if matches == "first" else None]
        made = [fields_within(tree, each, fields, None if matches == "all" else onto) for each in elements]
        if not optional and (errors := never_found(made, fields)):
            raise errors[0]
        return to.set(item, made) if matches == "all" else made
    contents = contents_of(tree, found, attribute)
    values = list(islice(contents, 1 if matches == "first" else None))
    if not values and not optional:
        raise PipeloomError(nothing_found(selector, attribute), "selector")
    if matches == "each":
        return [to.set(onto, value) for value in values]
    return to.set(item, values[0] if matches == "first" else values) if values else item


def _check_path(settings: Mapping[str, Any]) -> None:
    if settings.get("jsonpath"):
        all_matches(settings.get("path", "$"), {})
    else:
        JsonPath(settings.get("path", ""))


@node.value(group=EXTRACT, summary="{path}", icon="json", keywords="parse decode jmespath", check=_check_path)
def extract_json(
    data: Annotated[Any, Setting("JSON text, or an object or list")],
    *,
    path: Annotated[str, Setting("A dotted path or JMESPath; all of the JSON if empty", example="offers.0.price")] = "",
    optional: MayFindNothing = False,
    jsonpath: Annotated[
        bool, Setting("Read the path as JSONPath, and give a list of its matches", label="JSONPath", advanced=True)
    ] = False,
) -> Any:
    """Parse JSON, or pick a value out of it by a dotted path or JMESPath.

    >>> replies = n.items([{"body": '{"offers": [{"price": 4}, {"price": 7}]}'}])
    >>> [item["prices"] for item in replies | n.extract_json(field="body", path="offers[*].price", to="prices")]
    [[4, 7]]
    """
    if isinstance(data, str):
        data = None if (optional or not path) and not data.strip() else json_in_text(data)
    if jsonpath:
        return all_matches(path, data)
    if not optional:
        return JsonPath(path).require(data)
    return None if (found := JsonPath(path).find(data)) is ABSENT else found
