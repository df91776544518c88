"""Compares a page's text with what was last delivered, and tells the difference."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from difflib import SequenceMatcher
from hashlib import sha256
from html import escape
from itertools import pairwise
from mimetypes import guess_type
from typing import Any

from pipeloom.engine import Context, Document, Item, shorten
from pipeloom.nodes.machinery.pages.cutting import page_items
from pipeloom.nodes.machinery.text.decoding import page_source

NOT_HTML = re.compile(r"text/(?:plain|csv|markdown)|json|javascript|(?<!xhtml)[/+]xml", re.IGNORECASE)
HTML_START = re.compile(r"<(?:!doctype\s+)?html", re.IGNORECASE)
CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:]]>|\Z)", re.DOTALL)


def watched_parts(document: Document, address: str, selector: str) -> list[Item]:
    """Read as HTML, a plain text, JSON or XML would lose all that looks like a tag, and any change in that."""
    source = page_source(document)
    kind = document.content_type or guess_type(address)[0] or ""
    if not NOT_HTML.search(kind) or HTML_START.search(source, 0, 200):
        return page_items(source, address, selector)
    parts = page_items(CDATA.sub(lambda data: escape(data[1]), source), address, selector)
    return parts if selector.strip() else [parts[0] | {"text": "\n".join(source.strip().splitlines())}]


def change(ctx: Context, watched: str, page: Item, text: str, quiet_start: bool) -> list[Item]:
    """One item if the text is new. `watched` tells this page and part from the node's others."""
    state, name, now = ctx.state, _digest(watched), datetime.now(UTC)
    last = state.get(ctx.node, name)

    def keep(is_due: bool) -> None:
        if is_due:
            state.put(ctx.node, name, {"text": text, "since": now.isoformat()})

    if last is None and quiet_start:
        ctx.note(f"the first run gives nothing, and notes what {page['url']} says: {shorten(text)}")
        ctx.at_end(keep)
        return []
    previous, since = (last["text"], last["since"]) if last else ("", "")
    if last and text == previous:
        return []
    item = {
        # The same if it has to come again, but new when a page goes back and forth between two texts.
        "id": f"change:{_digest(name, since, text)}",
        "title": f"Changed: {page['title'] or page['url']}",
        "link": page["url"],
        "published": now,
        **_difference(previous.splitlines(), text.splitlines()),
        "text": text,
        "previous": previous,
    }
    if ctx.dry_run:
        return [item]
    claim = ctx.claim()
    ctx.at_end(lambda _: keep(claim.is_settled))
    return [claim.attach(item)]


def _difference(old: list[str], new: list[str]) -> Item:
    # difflib alone takes the square of the number of changes, so it gets only the stretches between landmarks.
    stretches = pairwise([(-1, -1), *_landmarks(old, new), (len(old), len(new))])
    lines = [line for (a, b), (c, d) in stretches for line in _changed_lines(old[a + 1 : c], new[b + 1 : d])]
    return {
        "summary": "".join(f"<p><{tag}>{escape(line)}</{tag}></p>" for tag, line in lines),
        "diff": "\n".join(f"{'+' if tag == 'ins' else '-'} {line}" for tag, line in lines),
        "added": [line for tag, line in lines if tag == "ins"],
        "removed": [line for tag, line in lines if tag == "del"],
    }


def _landmarks(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The places in each text of lines that both hold just once: as many as stand in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: place for place, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    runs: list[Any] = []  # for each length, the run that ends earliest: its last two places, and the run before them
    for place, line in enumerate(old):
        if line in places:
            length = bisect(runs, places[line], key=lambda run: run[1])
            runs[length : length + 1] = [(place, places[line], runs[length - 1] if length else None)]
    found, run = [], runs[-1] if runs else None
    while run:
        found.append(run[:2])
        run = run[2]
    return found[::-1]


def _changed_lines(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    if old == new:
        return
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield from (("del", line) for line in old[old_start:old_end])
            yield from (("ins", line) for line in new[new_start:new_end])


def _digest(*texts: str) -> str:
    return sha256(ascii(texts).encode()).hexdigest()[:32]
