"""Turns an element into an item: its attributes and children become fields, and its own text `content`."""

from typing import Any

from pipeloom.engine import Item, PipeloomError
from pipeloom.nodes.machinery.pages.contents import attribute_value, content
from pipeloom.nodes.machinery.pages.trees import Found, MarkupTree
from pipeloom.nodes.machinery.text.xml_parsing import Element, attributes_of


def as_item(tree: MarkupTree, found: Found) -> Item:
    try:
        value = _value(tree, found) if isinstance(found, Element) else content(tree, found)
    except RecursionError:
        raise PipeloomError("the tags are nested too deeply to make an item. Choose an inner element", "path") from None
    return value if isinstance(value, dict) else {"content": value}


def name_of(element: Element) -> str:
    """As the document spells it: `dc:creator`."""
    tag = element.tag
    if tag[0] != "{":
        return tag
    local = tag.rpartition("}")[2]
    return f"{element.prefix}:{local}" if element.prefix else local


def _value(tree: MarkupTree, element: Element) -> Any:
    attributes = attributes_of(element)
    if not attributes and not len(element):
        return content(tree, element) if tree.is_html else (element.text or "").strip()
    item: Item = {}
    has_text = bool(element.text and element.text.strip())
    for child in element:
        name, value = name_of(child), _value(tree, child)
        if name not in item:
            item[name] = value
        elif type(item[name]) is list:
            item[name].append(value)
        else:
            item[name] = [item[name], value]
        has_text = has_text or bool(child.tail and child.tail.strip())
    own = {}
    for name, value in attributes:
        spelt = _attribute_name(element, name) if name[0] == "{" else name
        own[f"@{spelt}" if spelt in item else spelt] = attribute_value(tree, name, value) if tree.is_html else value
    item = own | item if own else item
    if has_text:
        item["#text" if "content" in item else "content"] = content(tree, element)
    return item


def _attribute_name(element: Element, name: str) -> str:
    namespace, _, local = name[1:].partition("}")
    prefix = next((prefix for prefix, each in element.nsmap.items() if prefix and each == namespace), "xml")
    return f"{prefix}:{local}"
