"""Cuts a page's source into items, at markers of plain text and by a selector."""

from html import escape

from pipeloom.engine import Item, PipeloomError, as_text, shorten
from pipeloom.nodes.machinery.pages.contents import content, html_of, text_lines, title_of
from pipeloom.nodes.machinery.pages.selectors import selector_for
from pipeloom.nodes.machinery.pages.trees import Found, MarkupTree, parse_html
from pipeloom.nodes.machinery.text.charsets import is_binary
from pipeloom.nodes.machinery.text.xml_parsing import Element


def page_items(source: str, address: str, selector: str = "", parts: list[str] | None = None) -> list[Item]:
    """An item for the page, or for each of these parts of its source; with a selector, for each match in them."""
    if not source.strip():
        raise PipeloomError("the page is empty")
    if is_binary(source[:1000].encode(errors="replace")) or source.count("\0", 0, 1000) > 5:
        raise PipeloomError("this is a PDF, picture or other binary file, not a web page")
    page = parse_html(source, address)
    shared = {"url": address, "title": title_of(page)}
    if page.base not in ("", address):  # a part has lost the <base> that its links depend on
        shared["base"] = page.base
    parts = [source] if parts is None else parts
    trees = (page if part == source else parse_html(part, page.base) for part in parts)
    if not selector.strip():
        return [
            {**shared, "html": part, "text": text_lines(tree.root)} for part, tree in zip(parts, trees, strict=True)
        ]
    search = selector_for(selector)
    matches = [(tree, match) for tree in trees for match in search.find(tree)]
    if not matches:
        raise search.no_match(page)
    return [shared | _html_and_text(tree, match) for tree, match in matches]


def _html_and_text(tree: MarkupTree, match: Found) -> Item:
    if isinstance(match, Element):
        return {"html": html_of(tree, match), "text": text_lines(match)}
    text = as_text(content(tree, match))
    return {"html": escape(text), "text": text}


def between(source: str, start: str, end: str, keep_start: bool) -> str:
    """From the first `start` up to the next `end`. An empty marker stands for that end of the page."""
    _require(source, start, "from")
    before, _, rest = source.partition(start) if start else ("", "", source)
    _require(rest, end, "to", " after the `from` marker" if end in before + start else "")
    inside = rest.partition(end)[0] if end else rest
    return start + inside if keep_start else inside


def pieces(source: str, separator: str) -> list[str]:
    """The parts between separators, trimmed, less the blank ones."""
    _require(source, separator, "split")
    return list(filter(None, map(str.strip, source.split(separator)))) if separator else [source]


def _require(source: str, marker: str, setting: str, where: str = "") -> None:
    if marker not in source:
        hint = ", though it has that in another case" if marker.lower() in source.lower() else ""
        raise PipeloomError(f"the page's source has no {shorten(marker)}{where}{hint}", setting)
