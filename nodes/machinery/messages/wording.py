"""What a message or a digest says about its items, as plain text and as HTML."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from pipeloom.engine import Item, as_text, is_url
from pipeloom.nodes.machinery.text.markup import plain_text
from pipeloom.nodes.machinery.values.identity import LINK_FIELDS, TITLE_FIELDS, first_text
from pipeloom.nodes.machinery.writing.entries import added_fields, are_entries, source_of

LONGEST_TITLE = 250
LONGEST_TEXT = 500
MOST_FIELDS = 30


class Passage(NamedTuple):
    title: str
    link: str
    byline: str
    text: str


class Message(NamedTuple):
    title: str
    text: str
    html: str


def passage_of(item: Item, title: str, text: str) -> Passage:
    """With no `title` or `text`, the item's own. A `text` that is given stands alone, without link or byline."""
    title = " ".join((title or first_text(item, TITLE_FIELDS)).split())
    if text:
        return Passage(title, "", "", text)
    link = first_text(item, LINK_FIELDS)
    link = link if is_url(link) and len(link.split()) == 1 else ""
    lines, byline, fields = [], "", item
    if are_entries([item]):
        lines = [_short(plain_text(first_text(item, ("summary", "content"))))]
        names = (source_of(item), as_text(item.get("author")), as_text(item.get("published"))[:10])
        byline, fields = " · ".join(filter(None, names)), added_fields(item)
    texts = {name: as_text(value) for name, value in fields.items()}
    rows = [f"{name}: {_short(value)}" for name, value in texts.items() if value.strip() not in ("", title, link)]
    return Passage(title, link, byline, "\n".join(filter(None, lines + rows[:MOST_FIELDS])))


def chat_message(passages: Sequence[Passage], heading: str) -> Message:
    if len(passages) == 1:
        (passage,) = passages
        title = passage.title or heading
        return Message(
            title, _lines(passage.text, passage.link), _broken(_lines(escape(passage.text), _link(passage.link, "")))
        )
    # A list has room for each item's title and link only, unless its text is all that it has.
    short = [passage._replace(text="") if passage.link and passage.title else passage for passage in passages]
    text = "\n\n".join(_lines(passage.title, passage.text, passage.link) for passage in short)
    html = "\n\n".join(_lines(_link(passage.link, passage.title), escape(passage.text)) for passage in short)
    return Message(f"{heading}: {len(passages):,} items", text, _broken(html))


def digest(passages: Sequence[Passage], heading: str, subject: str) -> Message:
    """Styles are inline, as mail programs drop style sheets. Nothing in it loads from the web."""
    usual = (passages[0].title or heading) if len(passages) == 1 else f"{heading}: {len(passages):,} items"
    text = "\n\n".join(_lines(passage.title, passage.byline, passage.text, passage.link) for passage in passages)
    html = (
        '<div style="max-width:40em;font:16px/1.5 system-ui,sans-serif">'
        f'<h1 style="font-size:22px">{escape(heading)}</h1>{"".join(map(_card, passages))}</div>'
    )
    return Message(subject or usual, text, html)


def _card(passage: Passage) -> str:
    parts = (
        ("h2", "font-size:18px", _link(passage.link, passage.title)),
        ("p", "font-size:14px;color:#6b7585", escape(passage.byline)),
        ("p", "font-size:16px", _broken(escape(passage.text))),
    )
    inner = "".join(
        f'<{tag} dir="auto" style="margin:0 0 4px;{css}">{html}</{tag}>' for tag, css, html in parts if html
    )
    return f'<div style="padding:14px 0;border-top:1px solid #d5dae2">{inner}</div>'


def _link(url: str, text: str) -> str:
    return f'<a href="{escape(url)}">{escape(text or url)}</a>' if url else escape(text)


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))


def _broken(html: str) -> str:
    return html.replace("\n", "<br>")


def _short(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT].rsplit(" ", 1)[0] + "…"
