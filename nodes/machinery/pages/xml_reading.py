"""Reads the elements at a path of an XML document as items, without holding a large one whole."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from lxml import etree

from pipeloom.engine import Item, PipeloomError, did_you_mean
from pipeloom.nodes.machinery.pages.elements import as_item, name_of
from pipeloom.nodes.machinery.pages.selectors import Selector, selector_for
from pipeloom.nodes.machinery.pages.trees import MarkupTree, first_tag, is_page, not_xml, parse_html, parse_xml
from pipeloom.nodes.machinery.text.crowding import refuse_crowded_xml
from pipeloom.nodes.machinery.text.telling import Tell
from pipeloom.nodes.machinery.text.xml_parsing import Element, safe_parser

HELD_WHOLE = 2_000_000
"""A document of up to so many characters is parsed in one go, which lets its slips be mended."""
NAME = r"(?:\*|[^\W\d][\w.-]*(?::[\w.-]+)?)"
PLAIN_PATH = re.compile(rf"/{{0,2}}{NAME}(?:/{NAME})*")


def xml_items(texts: Iterable[str], path: str, address: str, tell: Tell) -> Iterator[Item]:
    """`path` is names with dots or slashes between them, any selector, or empty for the elements that repeat."""
    rest, path = iter(texts), path.strip()
    start = _take(rest, HELD_WHOLE)
    is_plain = not path or PLAIN_PATH.fullmatch(path)
    if is_page(start):
        if not path:
            raise PipeloomError("this is a web page, not XML. To read a part of it, give a selector", "path")
        tree = parse_html("".join([start, *rest]), address)
    elif is_plain and len(start) >= HELD_WHOLE and (opening := first_tag(start)):
        return _streamed(start.lstrip(), rest, opening[0][1:], path, tell)
    else:
        tree = parse_xml("".join([start, *rest]), address)
    if tree.is_html or not is_plain:
        found = selector_for(path, "path").require(tree)
    elif not (found := _by_names(path or _repeating(tree.root, tell)).find(tree)):
        raise _nothing_at(path, _names_in(tree.root))
    return (as_item(tree, each) for each in found)


def _take(texts: Iterator[str], size: int) -> str:
    taken = []
    while size > 0 and (text := next(texts, None)) is not None:
        taken.append(text)
        size -= len(text)
    return "".join(taken)


def _by_names(path: str) -> Selector:
    """Names are compared as spelt, which needs no namespace to be known in advance."""
    names = path.strip("/").split("/" if "/" in path else ".")
    steps = "/".join(name if name == "*" else f"*[name()='{name}']" for name in names)
    return selector_for(("/" if re.match("/[^/]", path) else "/descendant::") + steps, "path")


def _streamed(text: str, rest: Iterator[str], root_name: str, path: str, tell: Tell) -> Iterator[Item]:
    """Searches the tree as it grows, and cuts away what is finished."""
    parser = safe_parser(etree.XMLPullParser, events=("start",), tag=f"{{*}}{root_name.rpartition(':')[2]}")
    tree, names, count, size = None, set[str](), 0, 0
    seen = b""
    while True:
        seen = seen[max(0, seen.rfind(b"<")) :] + (part := text.encode())  # a tag may span several parts
        refuse_crowded_xml(seen)
        try:
            parser.feed(part) if text else parser.close()
        except etree.XMLSyntaxError as error:
            raise not_xml(error) from None
        roots = [element for _, element in parser.read_events()]
        if tree is None:
            tree = MarkupTree(roots[0], is_html=False)
            path, names = path or _repeating(tree.root, tell), _names_in(tree.root)
        unfinished = list(_last_descendants(tree.root)) if text else []
        before = count
        for match in _by_names(path).find(tree):
            if match in unfinished:
                del unfinished[unfinished.index(match) :]
                size = 2 * size if count == before else 0  # or one huge match would be searched over and over
                break
            count += 1
            yield as_item(tree, match)
        if not text:
            break
        for element in unfinished:
            del element[:-1]
        size = max(size, HELD_WHOLE // 8)
        text = _take(rest, size)
    if not count:
        raise _nothing_at(path, names)


def _last_descendants(element: Element) -> Iterator[Element]:
    """The elements that a parser may still be in."""
    yield element
    for last in islice(reversed(element), 1):
        yield from _last_descendants(last)


def _repeating(root: Element, tell: Tell) -> str:
    """The path of the outermost records that repeat; failing that, of the one record inside any wrappers."""
    level = [(f"/{name_of(root)}", root)]
    while level:
        # A repeated element with nothing but text is a field of a record, unless its parent holds nothing else.
        children = [(f"{path}/{name_of(child)}", child) for path, parent in level for child in parent]
        is_list = len({path for path, _ in children}) == 1
        counts = Counter(path for path, child in children if is_list or len(child) or child.attrib)
        if counts and max(counts.values()) > 1:
            path = max(counts, key=counts.__getitem__)
            break
        level = [(path, child) for path, child in children if len(child)]
    else:
        path = f"/{name_of(root)}"
        while len(root) == 1 and (len(root[0]) or root[0].attrib):
            root = root[0]
            path += f"/{name_of(root)}"
    tell(f"read the elements at {path}; set `path` for others")
    return path


def _names_in(root: Element) -> set[str]:
    return {name_of(element) for element in islice(chain([root], root.iterdescendants("*")), 10_000)}


def _nothing_at(path: str, names: set[str]) -> PipeloomError:
    unknown = [name for name in re.split("[/.]", path) if name not in (*names, "", "*")]
    hint = did_you_mean(unknown[0], sorted(names)) if unknown else ""
    return PipeloomError(f'the XML has nothing at "{path}".{hint}', "path")
