"""Items as a self-contained web page: cards for feed items, and a table for anything else."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime
from decimal import Decimal
from html import escape
from itertools import chain, count, islice
from typing import Any, BinaryIO

from pipeloom.engine import About, Item, as_text, is_url
from pipeloom.nodes.machinery.text.encoding import text_writer
from pipeloom.nodes.machinery.text.markup import sanitise
from pipeloom.nodes.machinery.writing.columns import cell, column_batches, tabulated
from pipeloom.nodes.machinery.writing.entries import added_fields, are_entries, source_of

POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src http: https: data:; media-src http: https:; "
    "base-uri 'none'; form-action 'self'"
)
STYLE = """
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1c2330; --faint: #5d6778; --line: #dfe3ea;
  --accent: #2a62c4 }
@media (prefers-color-scheme: dark) { :root { --page: #14171d; --card: #1d222b; --ink: #e6e9ef; --faint: #9aa4b5;
  --line: #313947; --accent: #86b1ff } }
* { box-sizing: border-box }
body { margin: 0 auto; padding: 2.5rem 1.25rem; max-width: 48rem; background: var(--page); color: var(--ink);
  font: 1rem/1.55 system-ui, sans-serif; overflow-wrap: break-word }
body.rows { max-width: none; width: fit-content; min-width: min(48rem, 100%) }
body > header { margin-bottom: 1.75rem }
h1 { margin: 0; font-size: 1.9rem; line-height: 1.2; letter-spacing: -.02em }
a { color: var(--accent) }
h1 a, h2 a { color: inherit; text-decoration: none }
h1 a:hover, h2 a:hover { color: var(--accent) }
header p, footer, dt, summary, .tags { color: var(--faint) }
header p { margin: .3rem 0 0 }
article, table { background: var(--card); border: 1px solid var(--line); border-radius: .7rem }
article { margin-bottom: 1rem; padding: 1.15rem 1.4rem; overflow-x: auto }
article > header h2 { margin: 0; font-size: 1.2rem; line-height: 1.3 }
article > header p, footer, dl, summary, table { font-size: .875rem }
article > :not(header) { margin: .7rem 0 0 }
.text > :first-child { margin-top: 0 }
.text > :last-child { margin-bottom: 0 }
.text :is(h1, h2, h3) { font-size: 1.05rem }
img, video { max-width: 100%; height: auto; border-radius: .4rem }
audio { display: block; width: 100% }
pre { overflow-x: auto }
blockquote { margin-inline: 0; padding-left: 1rem; border-left: 3px solid var(--line) }
summary { cursor: pointer }
dl { display: grid; grid-template-columns: auto 1fr; gap: .1rem 1rem }
dd { margin: 0; min-width: 0 }
.tags span { display: inline-block; padding: 0 .6rem; border: 1px solid var(--line); border-radius: 1rem;
  font-size: .8rem }
table { width: 100%; border-spacing: 0 }
th, td { padding: .45rem .85rem; max-width: 36rem; text-align: left; vertical-align: top; white-space: pre-line }
.rows th { position: sticky; top: 0; background: var(--card); border-radius: .7rem .7rem 0 0 }
td { border-top: 1px solid var(--line) }
.number { text-align: right; font-variant-numeric: tabular-nums }
footer { margin-top: 1.25rem }
"""
NUMBERS = (int, float, Decimal)


def write_html(items: Iterable[Item], out: BinaryIO, about: About) -> None:
    stream = iter(items)
    first = list(islice(stream, 20))
    as_cards = are_entries(first) or not first
    numbers = count()
    counted = (item for item, _ in zip(chain(first, stream), numbers, strict=False))
    write = text_writer(out)
    write(_top(about, "cards" if as_cards else "rows"))
    for text in map(_card, counted) if as_cards else _table(counted):
        write(text)
    total = next(numbers)
    write(f"</main>\n<footer>{total or 'No'} item{'s' * (total != 1)}</footer>\n</body>\n</html>\n")


def with_controls(page: bytes, controls: str) -> bytes:
    """A written page with more HTML, such as a form, between its heading and its items."""
    return page.replace(b"<main>", controls.encode(errors="replace") + b"<main>", 1)


def _top(about: About, layout: str) -> str:
    title = about.title or about.name or "Items"
    description = f"<p>{escape(about.description)}</p>" if about.description else ""
    return f"""<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title>
<style>{STYLE}</style>
</head>
<body class="{layout}">
<header><h1>{_link(title, about.link)}</h1>{description}</header>
<main>
"""


def _link(text: str, url: Any) -> str:
    return f'<a href="{escape(url)}">{escape(text)}</a>' if isinstance(url, str) and is_url(url) else escape(text)


def _value(value: Any) -> str:
    text = as_text(value)
    return _link(text, text if " " not in text else None)


def _card(entry: Item) -> str:
    link = entry.get("link")
    title = as_text(entry.get("title") or link or "Untitled")
    byline = (escape(source_of(entry)), escape(as_text(entry.get("author"))), _time(entry.get("published")))
    parts = [f'<header><h2 dir="auto">{_link(title, link)}</h2><p>{" · ".join(filter(None, byline))}</p></header>']
    bodies = dict.fromkeys(as_text(entry.get(name)) for name in ("summary", "content"))
    for index, body in enumerate(filter(None, bodies)):
        text = f'<div class="text" dir="auto">{sanitise(body)}</div>'
        parts.append(f"<details><summary>Full text</summary>{text}</details>" if index else text)
    parts += map(_enclosure, _listed(entry.get("enclosures")))
    if added := added_fields(entry):
        pairs = (f"<dt>{escape(str(name))}</dt><dd>{_value(cell(value))}</dd>" for name, value in added.items())
        parts.append(f"<dl>{''.join(pairs)}</dl>")
    if tags := [f"<span>{escape(as_text(tag))}</span>" for tag in _listed(entry.get("tags"))]:
        parts.append(f'<p class="tags">{" ".join(tags)}</p>')
    return f"<article>{''.join(parts)}</article>\n"


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _time(value: Any) -> str:
    if not isinstance(value, date):
        return escape(as_text(value))
    clock = f", {value:%H:%M %Z}".rstrip() if isinstance(value, datetime) else ""
    return f'<time datetime="{value.isoformat()}">{value.day} {value:%b %Y}{escape(clock)}</time>'


def _enclosure(enclosure: Any) -> str:
    url, kind = (enclosure.get("url"), enclosure.get("type")) if isinstance(enclosure, dict) else (enclosure, "")
    if not isinstance(url, str) or not is_url(url):
        return ""
    kind = as_text(kind).partition("/")[0]
    if kind == "image":
        return f'<img src="{escape(url)}" alt="" loading="lazy">'
    if kind in ("audio", "video"):
        return f'<{kind} src="{escape(url)}" controls preload="none"></{kind}>'
    return f"<p>{_link(url.partition('?')[0].rpartition('/')[2] or url, url)}</p>"


def _table(items: Iterable[Item]) -> Iterator[str]:
    with tabulated(column_batches(items)) as (names, batches):
        rows = chain.from_iterable(batches)
        first = list(islice(rows, 1))
        aligned = [' class="number"' * (type(value) in NUMBERS) for row in first for value in row]
        heads = (f"<th{align}>{escape(name)}</th>" for name, align in zip(names, aligned, strict=True))
        yield f"<table>\n<thead><tr>{''.join(heads)}</tr></thead>\n<tbody>\n"
        for row in chain(first, rows):
            yield f"<tr>{''.join(map(_table_cell, row))}</tr>\n"
        yield "</tbody>\n</table>\n"


def _table_cell(value: Any) -> str:
    return f'<td class="number">{value}</td>' if type(value) in NUMBERS else f"<td>{_value(value)}</td>"
