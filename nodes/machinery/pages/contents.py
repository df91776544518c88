"""What a match holds: its text, its HTML or one of its attributes, with links made absolute."""

import re
from copy import copy
from typing import Any

from lxml import etree

from pipeloom.nodes.machinery.pages.trees import Attribute, Found, MarkupTree
from pipeloom.nodes.machinery.text.markup import absolute, xml_safe
from pipeloom.nodes.machinery.text.xml_parsing import Element, attributes_of, text_of

LINKS = frozenset(
    {"href", "src", "action", "poster", "cite", "data-src", "data-href", "data-original", "data-lazy-src"}
)
LINK_SETS = frozenset({"srcset", "data-srcset", "data-lazy-srcset"})
IN_LINK_SET = re.compile(r"([^\s,]\S*?)(,+(?=\s|$)|\s[^,]*|$)")
VERBATIM = frozenset({"script", "style", "pre", "textarea"})
UNSEEN = "head|title|script|style|template|iframe|noembed|noframes"
BLOCKS = (
    "address|article|aside|blockquote|br|caption|dd|details|div|dl|dt|fieldset|figcaption|figure|footer|form|h1|h2|h3|"
    "h4|h5|h6|header|hr|legend|li|main|nav|ol|option|p|pre|section|summary|table|tr|ul"
)
SORT_KEY = "span[@style][contains(translate(@style, ' ', ''), 'display:none')][ancestor::td or ancestor::th]"
"""Sortable tables hide one beside a cell's value."""
FILLS_CELL = "normalize-space(ancestor::td[1]) = normalize-space()"
"""A tick that is all there is in a cell is its value."""
ICON = f"[starts-with(@class, 'material-icons') or starts-with(@class, 'material-symbols')][not({FILLS_CELL})]"
"""An icon font draws a word such as "chevron_right" as a picture."""
ANCHOR_SIGN = "a[@class = 'headerlink'][string-length(normalize-space()) = 1]"
"""The "¶" after each heading of a manual or changelog."""
SPOKEN = ("sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text")
"""Classes of text that is for screen readers alone. In a link or a heading it is a hint such as "opens in a new
window", and counts only where there is no other text. Elsewhere it is often the value, such as "4 of 5 stars"."""
IN_TITLE = "ancestor::a or ancestor::h1 or ancestor::h2 or ancestor::h3 or ancestor::h4"
IS_SPOKEN = " or ".join(f"contains(@class, '{name}')" for name in SPOKEN)
# No text holds this noncharacter, so it can mark the end of a line while white space is collapsed.
BREAK = "\ufdd0"
# A style sheet, as it walks the tree in C and lets other threads run meanwhile.
READING = f"""<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
<output method="text" encoding="utf-8"/>
<param name="aloud"/>
<template match="span"><if test="not(@class and ({IS_SPOKEN})) or contains(@class, 'not-sr-only') or $aloud
or not({IN_TITLE}) or {FILLS_CELL}"><apply-templates/></if></template>
<template match="{UNSEEN}"/>
<template match="{BLOCKS}">{BREAK}<apply-templates/>{BREAK}</template>
<template match="td|th|button"><apply-templates/><text> </text></template>
<template match="{SORT_KEY}|i{ICON}|span{ICON}|{ANCHOR_SIGN}|svg/desc[not({FILLS_CELL})]"/>
<template match="sup[translate(., '0123456789', '') = '']"
><value-of select="translate(., '0123456789', '⁰¹²³⁴⁵⁶⁷⁸⁹')"/></template>
<template match="pre" priority="1">{BREAK}<variable name="text"><apply-templates/></variable
><value-of select="translate($text, '&#10;', '{BREAK}')"/>{BREAK}</template>
</stylesheet>"""
read_out = etree.XSLT(etree.XML(READING))


def content(tree: MarkupTree, found: Found, attribute: str = "") -> Any:
    """A match's text or, as `attribute` says, its "html", its "inner_html" or that attribute. None if it has none."""
    if isinstance(found, Attribute):
        return attribute_value(tree, *found)
    if not isinstance(found, Element):
        return xml_safe(found).strip() if isinstance(found, str) else found
    if attribute in ("", "text"):
        return text_line(found) if tree.is_html else text_of(found)
    if attribute in ("html", "inner_html"):
        return html_of(tree, found, inner=attribute == "inner_html")
    name = attribute.removeprefix("@")
    prefix, _, local = name.rpartition(":")
    if tree.is_html:
        name = name.lower()
    elif prefix:
        name = f"{{{found.nsmap.get(prefix, 'http://www.w3.org/XML/1998/namespace')}}}{local}"
    value = found.get(name)
    return None if value is None else attribute_value(tree, name, value)


def attribute_value(tree: MarkupTree, name: str, value: str) -> str | None:
    """None for a link that is empty or would run a script."""
    value = xml_safe(value)
    if name in LINKS:
        return absolute(value, tree.base)
    if name in LINK_SETS:
        return IN_LINK_SET.sub(lambda match: (absolute(match[1], tree.base) or "") + match[2], value)
    return value


def text_line(element: Element) -> str:
    """What a reader sees of an HTML element, on one line. Code keeps its lines."""
    if element.tag in VERBATIM:
        return xml_safe(text_of(element))
    return _collapsed(_read(element).replace(BREAK, " ") if len(element) else element.text or "")


def text_lines(element: Element) -> str:
    """What a reader sees of an HTML element, with a line for each paragraph, heading, list entry and table row."""
    if not len(element):
        return text_line(element)
    lines = map(str.strip, _read(element).split(BREAK))
    return "\n".join(map(_collapsed, filter(None, lines)))


def _read(element: Element) -> str:
    text = str(read_out(element))
    return text if text.replace(BREAK, "").strip() else str(read_out(element, aloud="1"))


def _collapsed(text: str) -> str:
    """With single spaces between its words. Most text has them already, and cutting it into words is slow."""
    return text.strip() if text.isprintable() and "  " not in text else xml_safe(" ".join(text.split()))


def title_of(tree: MarkupTree) -> str | None:
    titles = (title for title in tree.root.iter("title") if next(title.iterancestors("svg"), None) is None)
    return next(map(text_line, titles), None) or None


def html_of(tree: MarkupTree, element: Element, inner: bool = False) -> str:
    """The markup, not sanitised: its classes are still there for a further selector."""
    if tree.is_html:
        element = copy(element)  # lxml's copy is a deep one
        for each in element.iter("*"):
            for name, value in attributes_of(each):
                if name in LINKS or name in LINK_SETS:
                    each.set(name, attribute_value(tree, name, value) or "")
    markup = etree.tostring(element, method="html" if tree.is_html else "xml", encoding="unicode", with_tail=False)
    if inner:
        markup = markup[markup.find(">") + 1 : markup.rfind("<")]
    return xml_safe(markup)
