"""Runs XPath 2, which sees the one tree that it is given and nothing else."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from elementpath import (
    AttributeNode,
    DocumentNode,
    ElementNode,
    ElementPathError,
    XPath2Parser,
    XPathContext,
    XPathNode,
    get_node_tree,
)
from lxml import etree

from pipeloom.nodes.feeds.parsing import Element
from pipeloom.nodes.pages.trees import Tree

# unparsed-text() and environment-variable() came with XPath 3, which this parser does not know.
READS_OUTSIDE = ("doc", "doc-available", "collection")


class ClosedParser(XPath2Parser):
    """Parsing already evaluates what it can, so the functions must be gone by then."""

    symbol_table = {name: token for name, token in XPath2Parser.symbol_table.items() if name not in READS_OUTSIDE}  # noqa: RUF012


def compile_xpath2(
    path: str, namespaces: dict[str, str], attribute: Callable[[str, str], Any]
) -> Callable[[Tree, Element], Any]:
    """Compiling and searching raise ValueError. `attribute` makes the result for an attribute's name and value."""
    try:
        expression = ClosedParser(namespaces).parse(path)
    except (ElementPathError, ArithmeticError, RecursionError) as error:
        raise ValueError(_cause(error)) from None
    try:
        list(expression.select(XPathContext(etree.Element("html"))))
    except (ElementPathError, ArithmeticError, RecursionError) as error:
        if "XPST" in str(getattr(error, "code", "")):  # a fault of the expression, whatever the tree
            raise ValueError(_cause(error)) from None

    def plain(value: Any, tree: Tree) -> Any:
        if isinstance(value, AttributeNode):
            return attribute(value.name or "", value.string_value)
        if isinstance(value, ElementNode | DocumentNode):
            return value.value if isinstance(value, ElementNode) else tree.root
        if isinstance(value, XPathNode):
            return value.string_value
        return float(value) if isinstance(value, Decimal) else value

    def search(tree: Tree, element: Element) -> Any:
        if tree.xpath2_nodes is None:
            tree.xpath2_nodes = get_node_tree(tree.root.getroottree())
        try:
            context = XPathContext(tree.xpath2_nodes, item=element)
            found = [plain(value, tree) for value in expression.select(context)]
        except (ElementPathError, ArithmeticError, RecursionError) as error:
            raise ValueError(_cause(error)) from None
        return found[0] if len(found) == 1 else found

    return search


def _cause(error: Exception) -> str:
    return str(getattr(error, "message", error))
