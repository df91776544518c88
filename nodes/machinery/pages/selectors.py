"""Finds things in a tree by CSS, XPath 1 or XPath 2, told apart by their spelling."""

import re
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from lxml import etree

from pipeloom.engine import PipeloomError
from pipeloom.nodes.machinery.pages.trees import Attribute, Found, MarkupTree
from pipeloom.nodes.machinery.text.xml_parsing import Element

QUOTED = r""""[^"]*"|'[^']*'"""
ONLY_XPATH = re.compile(r"[/(@$]|\.(?:$|[./\[])")
FROM_ANYWHERE = re.compile(rf"{QUOTED}|((?:^|[(,|]|\b(?:in|return|then|else)\s)\s*)//")
CALL = re.compile(r"([^\W\d][\w:.-]*)\s*\(")
PREFIX = re.compile(r"([^\W\d][\w.-]*):(?=[\w*])")
XPATH1_CALLS = frozenset(
    """and boolean ceiling comment concat contains count div false floor id lang last local-name mod name namespace-uri
    node normalize-space not number or position processing-instruction round starts-with string string-length substring
    substring-after substring-before sum text translate true""".split()  # noqa: SIM905
)

Search = Callable[[MarkupTree, Element], Any]


class Selector:
    """Any thread may use one. `selector_for` keeps them, so that each is compiled once."""

    def __init__(self, text: str, setting: str = "selector") -> None:
        self.text = text.strip()
        self.setting = setting
        self.is_css = False
        self._threads = threading.local()
        if not self.text:
            raise PipeloomError("is empty: give a CSS selector or an XPath", setting)
        css_fault = None
        if not ONLY_XPATH.match(self.text):
            from cssselect import SelectorError

            try:
                self._paths = {is_html: _from_css(self.text, is_html) for is_html in (True, False)}
                self.is_css = True
            except SelectorError as error:
                css_fault = error
        if not self.is_css:
            self._paths = dict.fromkeys((True, False), self.text)
        self._prefixes = sorted({*PREFIX.findall(re.sub(QUOTED, "", self._paths[False]))} - {"xml", "xs", "fn"})
        try:
            self._search(MarkupTree(etree.Element("html")), False)
        except ValueError as error:
            kinds = f"neither CSS ({css_fault}) nor XPath" if css_fault else "not valid XPath"
            raise PipeloomError(f'"{self.text}" is {kinds} ({error})', setting) from None

    def find(self, tree: MarkupTree, within: Element | None = None) -> list[Found]:
        """The matches in document order. With `within`, an XPath that starts with `//` stays inside that element."""
        try:
            result = self._search(tree, within is not None)(tree, tree.root if within is None else within)
        except (etree.XPathError, ValueError) as error:
            raise PipeloomError(f'"{self.text}" does not work as XPath: {error}', self.setting) from None
        if not isinstance(result, list):
            return [] if result == "" or result != result else [_plain(result)]  # XPath's two ways to say "nothing"
        if self.is_css:
            # `div` inside a <div> means an inner one; the element itself serves only if there is none.
            return result[1:] if len(result) > 1 and result[0] is within else result
        return [each if type(each) is Element else _plain(each) for each in result]

    def require(self, tree: MarkupTree) -> list[Found]:
        """The matches. Finding none is an error, so that a changed page is never taken for an empty one."""
        if found := self.find(tree):
            return found
        raise self.no_match(tree)

    def no_match(self, tree: MarkupTree) -> PipeloomError:
        hint = ""
        if "tbody" in self.text and tree.root.find(".//tbody") is None:
            hint = ". Leave out tbody: browsers add it, but the page has none"
        return PipeloomError(f'"{self.text}" matches nothing{hint}', self.setting)

    def elements(self, tree: MarkupTree) -> list[Element]:
        """As `require`, for a selector whose matches are searched further."""
        found = self.require(tree)
        elements = [each for each in found if isinstance(each, Element)]
        if len(elements) < len(found):
            raise PipeloomError(f'"{self.text}" must find elements, but finds text or attributes', self.setting)
        return elements

    def _search(self, tree: MarkupTree, is_inside: bool) -> Search:
        # lxml lets one thread at a time into a compiled XPath, so each thread has its own.
        compiled: dict[tuple[object, ...], Search] = self._threads.__dict__.setdefault("compiled", {})
        key = (tree.is_html, is_inside, *map(tree.prefixes.get, self._prefixes))
        if key not in compiled:
            path = self._paths[tree.is_html]
            if is_inside and not self.is_css:
                path = FROM_ANYWHERE.sub(lambda match: match[0] if match[1] is None else f"{match[1]}.//", path)
            namespaces = {prefix: tree.prefixes.get(prefix, "urn:undeclared") for prefix in self._prefixes}
            compiled[key] = _compiled(path, namespaces)
        return compiled[key]


@lru_cache(512)
def selector_for(text: str, setting: str = "selector") -> Selector:
    """`setting` is the one that its errors name."""
    return Selector(text, setting)


def _from_css(text: str, is_html: bool) -> str:
    from cssselect import GenericTranslator, HTMLTranslator

    translator: Any = HTMLTranslator() if is_html else GenericTranslator()
    # As cssselect spells `+`, libxml2 tests every later sibling, which is quadratic over a table's rows.
    translator.xpath_direct_adjacent_combinator = lambda left, right: left.join(
        "/following-sibling::*[1]/self::", right
    )
    return str(translator.css_to_xpath(f":scope {text}" if text[0] in ">+~" else text))


def _compiled(path: str, namespaces: dict[str, str]) -> Search:
    """libxml2 is many times faster, so it takes all that it can. It only notices an unknown function on reaching it."""
    bare = re.sub(QUOTED, "", path)
    if "$" not in bare and XPATH1_CALLS.issuperset(call.rpartition("::")[2] for call in CALL.findall(bare)):
        try:
            xpath = etree.XPath(path, namespaces=namespaces, regexp=False)
            xpath(etree.Element("html"))
        except etree.XPathError:
            pass
        else:
            return lambda _, element: xpath(element)
    from pipeloom.nodes.machinery.pages.xpath2 import compile_xpath2

    return compile_xpath2(path, namespaces)


def _plain(value: Any) -> Found:
    """lxml's strings hold on to the whole tree, and all its numbers are floats."""
    if isinstance(value, str):
        name = getattr(value, "attrname", None)
        return Attribute(name, str(value)) if name else str(value)
    if type(value) is float and value.is_integer():
        return int(value)
    return value if isinstance(value, Found) else str(value)
