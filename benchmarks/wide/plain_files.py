"""Each file format written and read by hand. The writers also make the readers' inputs."""

import csv
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import datetime
from email.utils import format_datetime, parsedate_to_datetime
from functools import partial
from html import escape
from itertools import chain, count
from pathlib import Path

import nh3
from lxml import etree, html

from benchmarks.wide.sample import Item, stories

Items = Iterable[Item]
NAMES = list(next(stories(1)))
EXTRAS = NAMES[5:]
ATOM = "{http://www.w3.org/2005/Atom}"


def _as_text(start: str, each: Callable[[Item], str], end: str = "", between: str = "") -> Callable[[Items, str], None]:
    def write(items: Items, path: str) -> None:
        with open(path, "w", encoding="utf-8") as out:
            out.write(start)
            out.writelines((between if place else "") + each(item) + "\n" for place, item in enumerate(items))
            out.write(end)

    return write


def _tags(item: Item, names: Iterable[str]) -> str:
    return "".join(f"<{name}>{escape(str(item[name]))}</{name}>" for name in names)


def _rss_item(item: Item) -> str:
    date = format_datetime(datetime.fromisoformat(item["published"]))
    text = f"<description>{escape(nh3.clean(item['summary']))}</description><guid>{escape(item['id'])}</guid>"
    return f"<item>{_tags(item, ['title', 'link', *EXTRAS])}<pubDate>{date}</pubDate>{text}</item>"


def _atom_entry(item: Item) -> str:
    date = datetime.fromisoformat(item["published"]).isoformat()
    text = f'<link href="{escape(item["link"])}"/><summary type="html">{escape(nh3.clean(item["summary"]))}</summary>'
    return f"<entry>{_tags(item, ['id', 'title', *EXTRAS])}<updated>{date}</updated>{text}</entry>"


def _json_entry(item: Item) -> str:
    entry = {"id": item["id"], "url": item["link"], "title": item["title"], "content_html": nh3.clean(item["summary"])}
    date = datetime.fromisoformat(item["published"]).isoformat()
    return json.dumps({**entry, "date_published": date, "_more": {name: item[name] for name in EXTRAS}})


def _point(item: Item) -> Item:
    return {"type": "Point", "coordinates": [item["lon"], item["lat"]]}


def _card(item: Item) -> str:
    heading = f'<h2><a href="{escape(item["link"])}">{escape(item["title"])}</a></h2>'
    more = "".join(f"<dt>{name}</dt><dd>{escape(str(item[name]))}</dd>" for name in EXTRAS)
    day = datetime.fromisoformat(item["published"])
    return f"<article>{heading}<time>{day:%d %B %Y}</time>{nh3.clean(item['summary'])}<dl>{more}</dl></article>"


def _write_csv(items: Items, path: str, delimiter: str = ",") -> None:
    with open(path, "w", encoding="utf-8", newline="") as out:
        csv.writer(out, delimiter=delimiter).writerows(chain([NAMES], map(dict.values, items)))


def _write_xlsx(items: Items, path: str) -> None:
    from xlsxwriter import Workbook

    with Workbook(path, {"constant_memory": True, "strings_to_urls": False}) as book:
        sheet = book.add_worksheet()
        for place, cells in enumerate(chain([NAMES], map(dict.values, items))):
            sheet.write_row(place, 0, cells)


def _write_db(items: Items, path: str) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE stories ({', '.join(NAMES)})")
        database.executemany(f"INSERT INTO stories VALUES (:{', :'.join(NAMES)})", items)


def _write_files(items: Items, path: str) -> None:
    Path(path).mkdir()
    for item in items:
        Path(path, f"{item['id']}.txt").write_text(item["title"], encoding="utf-8")


PAGE = '<!doctype html><meta charset="utf-8"><title>Stories</title><body>'
WRITERS: dict[str, Callable[[Items, str], None]] = {
    "csv": _write_csv,
    "tsv": partial(_write_csv, delimiter="\t"),
    "xlsx": _write_xlsx,
    "db": _write_db,
    "files": _write_files,
    "jsonl": _as_text("", json.dumps),
    "json": _as_text("[", json.dumps, "]", ","),
    "geojson": _as_text(
        '{"type": "FeatureCollection", "features": [',
        lambda item: json.dumps({"type": "Feature", "geometry": _point(item), "properties": item}),
        "]}",
        ",",
    ),
    "rss": _as_text('<rss version="2.0"><channel><title>Stories</title>', _rss_item, "</channel></rss>"),
    "atom": _as_text(f'<feed xmlns="{ATOM[1:-1]}"><title>Stories</title>', _atom_entry, "</feed>"),
    "jsonfeed": _as_text('{"version": "https://jsonfeed.org/version/1.1", "items": [', _json_entry, "]}", ","),
    "html": _as_text(PAGE, _card),
    "table.html": _as_text(
        f"{PAGE}<table><tr><th>{'<th>'.join(NAMES)}",
        lambda item: "<tr>" + "".join(f"<td>{escape(str(value))}" for value in item.values()),
        "</table>",
    ),
    "xml": _as_text("<stories>", lambda item: f"<story>{_tags(item, NAMES)}</story>", "</stories>"),
    "opml": _as_text(
        "<opml><body>",
        lambda item: f'<outline text="{escape(item["title"])}" xmlUrl="{escape(item["link"])}"/>',
        "</body></opml>",
    ),
    "txt": _as_text("", lambda item: item["title"]),
}


def _read_csv(path: str, delimiter: str = ",") -> Iterator[Item]:
    with open(path, encoding="utf-8-sig", newline="") as file:
        yield from _named(csv.reader(file, delimiter=delimiter))


def _named(rows: Iterator[Iterable[object]]) -> Iterator[Item]:
    names = list(next(rows))
    return (dict(zip(names, row, strict=False)) for row in rows)


def _read_xlsx(path: str) -> Iterator[Item]:
    from python_calamine import CalamineWorkbook

    return _named(iter(CalamineWorkbook.from_path(path).get_sheet_by_index(0).iter_rows()))


def _read_db(path: str) -> Iterator[Item]:
    with closing(sqlite3.connect(path)) as database:
        yield from _named(chain([NAMES], database.execute("SELECT * FROM stories")))


def _lines(path: str) -> Iterator[str]:
    with open(path, encoding="utf-8") as file:
        yield from file


def _elements(path: str, tag: str) -> Iterator[etree._Element]:
    for _, element in etree.iterparse(path, tag=tag):
        yield element
        element.clear()


def _entries(path: str, tag: str, summary: str, date: str, read_date: Callable[[str], datetime]) -> Iterator[Item]:
    for entry in _elements(path, tag):
        item = {child.tag.removeprefix(ATOM): child.text or child.get("href") for child in entry}
        yield {**item, "summary": nh3.clean(item[summary]), "published": read_date(item[date])}


def _read_jsonfeed(path: str) -> Iterator[Item]:
    for entry in json.loads(Path(path).read_bytes())["items"]:
        yield {
            **entry,
            "content": nh3.clean(entry["content_html"]),
            "published": datetime.fromisoformat(entry["date_published"]),
        }


READERS: dict[str, Callable[[str], Items]] = {
    "csv": _read_csv,
    "tsv": partial(_read_csv, delimiter="\t"),
    "xlsx": _read_xlsx,
    "db": _read_db,
    "jsonl": lambda path: map(json.loads, _lines(path)),
    "json": lambda path: json.loads(Path(path).read_bytes()),
    "geojson": lambda path: (each["properties"] for each in json.loads(Path(path).read_bytes())["features"]),
    "rss": lambda path: _entries(path, "item", "description", "pubDate", parsedate_to_datetime),
    "atom": lambda path: _entries(path, f"{ATOM}entry", "summary", "updated", datetime.fromisoformat),
    "jsonfeed": _read_jsonfeed,
    "html": lambda path: (
        {"title": link.text, "link": link.get("href")} for link in html.parse(path).iterfind(".//h2/a")
    ),
    "table.html": lambda path: _named([cell.text_content() for cell in row] for row in html.parse(path).iter("tr")),
    "xml": lambda path: ({child.tag: child.text for child in story} for story in _elements(path, "story")),
    "opml": lambda path: ({"title": it.get("text"), "url": it.get("xmlUrl")} for it in _elements(path, "outline")),
    "txt": lambda path: ({"text": text.rstrip("\n"), "line": line} for text, line in zip(_lines(path), count(1))),
}
