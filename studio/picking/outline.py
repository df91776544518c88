"""Reduces a page to lines of text, each piece of which knows its element. No markup gets past this point."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lxml import etree

from pipeloom.nodes.machinery.pages.contents import BLOCKS, UNSEEN
from pipeloom.nodes.machinery.text.xml_parsing import Element

LINE_STARTERS = frozenset(BLOCKS.split("|"))
LEFT_OUT = frozenset({*UNSEEN.split("|"), "svg", "select", "textarea", "object"})
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
MOST_PIECES = 8000
LONGEST_PIECE = 300


class Piece(NamedTuple):
    """Text that stands directly in one element, or a picture's description."""

    text: str
    element: Element
    before: str
    is_heading: bool
    is_link: bool


@dataclass
class Outline:
    pieces: list[Piece] = field(default_factory=list)
    extents: dict[Element, range] = field(default_factory=dict)
    """The pieces within each element."""
    is_cut: bool = False


def outline_of(root: Element) -> Outline:
    outline, starts = Outline(), []
    pieces = outline.pieces
    gap, headings, links = "", 0, 0
    for event, element, text in _reading(root):
        if event == "text":
            if not (words := " ".join(text.split())):
                gap = gap or " "
            elif len(pieces) == MOST_PIECES:
                outline.is_cut = True
            else:
                words = words if len(words) <= LONGEST_PIECE else words[:LONGEST_PIECE] + "…"
                gap = gap or " " * text[0].isspace()
                pieces.append(Piece(words, element, gap if pieces else "", headings > 0, links > 0))
                gap = " " * text[-1].isspace()
            continue
        step, tag = 1 if event == "start" else -1, element.tag
        headings += step * (tag in HEADINGS)
        links += step * (tag == "a")
        if tag in LINE_STARTERS:
            gap = "\n"
        elif tag in ("td", "th", "button", "img") and gap != "\n":
            gap = "  "
        if event == "start":
            if outline.is_cut:
                break
            starts.append((element, len(pieces)))
        else:
            outline.extents[element] = range(starts.pop()[1], len(pieces))
    outline.extents |= {element: range(start, len(pieces)) for element, start in starts}
    return outline


def _reading(root: Element) -> Iterator[tuple[str, Element, str]]:
    walker = etree.iterwalk(root, events=("start", "end"))
    for event, element in walker:
        yield event, element, ""
        if event == "end":
            if element.tail and (parent := element.getparent()) is not None:
                yield "text", parent, element.tail
        elif element.tag in LEFT_OUT or _is_hidden(element):
            walker.skip_subtree()
        elif element.tag == "img":
            yield "text", element, f"[picture: {alt[:40]}]" if (alt := element.get("alt", "").strip()) else "[picture]"
        elif element.text:
            yield "text", element, element.text


def _is_hidden(element: Element) -> bool:
    """A whole page that a script would reveal is shown all the same."""
    is_marked = element.get("hidden") is not None or "display:none" in element.get("style", "").replace(" ", "")
    return is_marked and element.tag not in ("html", "body")
