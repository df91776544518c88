"""Runs XPath 2, which sees the one tree that it is given and nothing else."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from decimal import Decimal
from time import thread_time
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
from elementpath.datatypes import Integer
from lxml import etree

from pipeloom.engine import Limit
from pipeloom.nodes.machinery.pages.trees import Attribute, MarkupTree
from pipeloom.nodes.machinery.text.xml_parsing import Element

# unparsed-text() and environment-variable() came with XPath 3, which this parser does not know.
READS_OUTSIDE = ("doc", "doc-available", "collection")
XPATH_SECONDS = Limit("XPATH_SECONDS", 10)
MOST_VALUES = 1_000_000
MOST_CHARACTERS = 100_000_000
TOKENS: dict[str, Any] = dict(XPath2Parser.symbol_table)


class TooMuch(Exception):
    """Not a ValueError, which some XPath functions would take for a value that is no number."""


@dataclass
class SearchAllowance:
    """What one search has left."""

    deadline: float
    values: int = MOST_VALUES
    characters: int = MOST_CHARACTERS

    def spend(self, values: int = 0, characters: int = 0) -> None:
        self.values -= values
        self.characters -= characters
        if self.values < 0:
            raise TooMuch(f"its ranges hold more than {MOST_VALUES:,} numbers")
        if self.characters < 0:
            raise TooMuch(f"it builds more than {MOST_CHARACTERS:,} characters of text")
        if thread_time() > self.deadline:
            raise TooMuch(XPATH_SECONDS.refusal("it takes more than {} s: simplify it"))


_allowance: ContextVar[SearchAllowance] = ContextVar("_allowance")


@contextmanager
def _bounded() -> Iterator[None]:
    _allowance.set(SearchAllowance(thread_time() + XPATH_SECONDS.value))
    try:
        yield
    except TooMuch as error:
        raise ValueError(str(error)) from None


def _range(token: Any, context: XPathContext | None = None) -> Any:
    start, stop = token.get_operands(context, cls=Integer)
    if start is None or stop is None:
        return []
    _allowance.get().spend(values=max(0, stop + 1 - start))
    return list(range(start, stop + 1))


def _built_text(token: Any, context: XPathContext | None = None) -> Any:
    text = TOKENS[token.symbol].evaluate(token, context)
    _allowance.get().spend(characters=len(text))
    return text


BOUNDED = {
    name: type(TOKENS[name].__name__, (TOKENS[name],), {"evaluate": evaluate})
    for name, evaluate in {"to": _range, **dict.fromkeys(("concat", "string-join", "replace"), _built_text)}.items()
}


class TimedContext(XPathContext):
    def __copy__(self) -> XPathContext:
        """Every turn of a loop or a predicate makes a copy."""
        _allowance.get().spend()
        return super().__copy__()


class ClosedParser(XPath2Parser):
    """Parsing already evaluates what it can, so the functions must be gone by then."""

    symbol_table = {name: token for name, token in (TOKENS | BOUNDED).items() if name not in READS_OUTSIDE}  # noqa: RUF012


@_bounded()
def compile_xpath2(path: str, namespaces: dict[str, str]) -> Callable[[MarkupTree, Element], Any]:
    """Compiling and searching raise ValueError."""
    try:
        expression = ClosedParser(namespaces).parse(path)
    except (ElementPathError, ArithmeticError, RecursionError) as error:
        raise ValueError(_cause(error)) from None
    try:
        list(expression.select(TimedContext(etree.Element("html"))))
    except (ElementPathError, ArithmeticError, RecursionError) as error:
        if "XPST" in str(getattr(error, "code", "")):  # a fault of the expression, whatever the tree
            raise ValueError(_cause(error)) from None

    def plain(value: Any, tree: MarkupTree) -> Any:
        if isinstance(value, AttributeNode):
            return Attribute(value.name or "", value.string_value)
        if isinstance(value, ElementNode):
            return value.value
        if isinstance(value, DocumentNode):
            return tree.root
        if isinstance(value, XPathNode):
            return value.string_value
        return float(value) if isinstance(value, Decimal) else value

    @_bounded()
    def search(tree: MarkupTree, element: Element) -> Any:
        if tree.xpath2_nodes is None:
            tree.xpath2_nodes = get_node_tree(tree.root.getroottree())
        try:
            context = TimedContext(tree.xpath2_nodes, item=element)
            found = [plain(value, tree) for value in expression.select(context)]
        except (ElementPathError, ArithmeticError, RecursionError) as error:
            raise ValueError(_cause(error)) from None
        return found[0] if len(found) == 1 else found

    return search


def _cause(error: Exception) -> str:
    return str(getattr(error, "message", error))
