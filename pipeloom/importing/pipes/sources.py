"""The modules that make items."""

import re
from collections.abc import Callable
from typing import Any

from pipeloom.engine.fields import shorten
from pipeloom.importing.pipes.addresses import data_format, source
from pipeloom.importing.pipes.conf import Leaf
from pipeloom.importing.pipes.names import FEED, STANDARD, Names
from pipeloom.importing.pipes.step import Step, us_date

FEED_ITEM = {
    "title": "title", "link": "link", "description": "summary", "pubdate": "published", "author": "author",
    "guid": "id",
}  # fmt: skip
MEDIA = {
    f"{prefix}{part}": f"{element}.{part}"
    for prefix, element in (("mediacontent", "media:content"), ("mediathumb", "media:thumbnail"))
    for part in ("url", "type", "width", "height")
}


def fetch(step: Step) -> None:
    step.conf.ignore("offline")
    if step.conf.flag("delay"):
        step.changed("does not wait before it fetches")
    step.add("fetch_feed", {"sources": [source(step, leaf) for leaf in step.conf.leaves("url")]}, Names.of(FEED))


def fetchsitefeed(step: Step) -> None:
    fetch(step)
    step.changed("reads the page's main feed only")


def feedautodiscovery(step: Step) -> None:
    step.conf.ignore("strict", "sort")
    step.add("find_feeds", {"source": source(step)}, Names.of({"link": "url", "href": "url"}))


def fetchdata(step: Step) -> None:
    step.conf.ignore("html5", "offline")
    where, path = source(step), step.get("path")
    format = data_format(step, where)
    if format == "xml":
        if isinstance(path, str):
            steps = (f"[{int(name[:9]) + 1}]" if name.isdecimal() else f"/{name}" for name in path.split(".") if name)
            path = "/*" + "".join(steps)
        step.add("read_xml", {"source": where, "path": path}, Names())
        return
    step.add("fetch_json", {"source": where, "path": path or "@"}, Names())
    if not format:
        step.changed("the address does not tell JSON from XML. If it gives XML, use Read XML instead")
    if step.is_read_later("content"):
        step.changed('an element that is no object has the field "value" here, not "content"')


def fetchpage(step: Step) -> None:
    conf = step.conf
    start, end, token = (step.markup(conf.leaf(*keys)) for keys in (("from", "start"), ("to", "end"), ("token",)))
    settings = {"source": source(step), "from": start, "to": end, "split": token}
    settings["keep_from"] = not (start and step.shared.is_riko)
    step.add("fetch_page", settings, Names.of({"content": "text" if conf.flag("detag") else "html"}))
    if start or end or token:
        step.changed("a marker that the page lacks is an error here, and pieces are trimmed")


def xpathfetchpage(step: Step) -> None:
    step.conf.ignore("html5")
    where, xpath = source(step), step.get("xpath") or "/*"
    if step.conf.flag("useasstring"):
        step.add("fetch_page", {"source": where, "selector": xpath}, Names.of({"content": "html"}))
    else:
        step.add("read_xml", {"source": where, "path": xpath}, Names())
        step.changed("links are made absolute")


def fetchtext(step: Step) -> None:
    step.add("read_lines", {"source": source(step), "encoding": step.get("encoding")}, Names.of({"content": "text"}))


def csv(step: Step) -> None:
    conf = step.conf
    conf.ignore("dedupe")
    columns = [step.setting(leaf) for leaf in conf.leaves("col_name", "col_names")]
    separator, other = conf.text("separator", "delimiter"), conf.text("other_sep")
    header = conf.whole("skip", "skip_rows")
    first = conf.whole("col_row_start", default=1)
    last = max(first, conf.whole("col_row_end"))
    if step.shared.is_riko:
        header += conf.flag("has_header", True)
    elif conf.word("col_mode") != "custom":
        header, columns = header + last, []
        if last > first:
            step.changed(f"the columns are named by row {header} alone")
    if conf.flag("sanitize", step.type == "fetchtable") and not columns:
        step.changed('columns keep the names that the header has: "Unit Price", not "unit_price"')
    if conf.text("quotechar") not in ("", '"'):
        step.lost(f'only " can enclose a cell, not {conf.text("quotechar")}')
    separator = other if other and (len(separator) != 1 or not step.shared.is_riko) else separator
    settings = {"source": source(step), "header_row": header, "columns": columns, "encoding": step.get("encoding")}
    step.add("read_table", settings | {"separator": "tab" if separator in ("\t", r"\t") else separator}, Names())


def itembuilder(step: Step) -> None:
    names = Names()
    fields = entries_of(step, lambda key: step.write(key, names))
    # The item has no other fields, so it can join a feed's items with no renaming.
    heads = {each["name"].partition(".")[0] for each in fields}
    names.ours |= {theirs: ours for theirs, ours in STANDARD.items() if theirs.partition(".")[0] not in heads}
    if fields:
        step.add("build_item", {"fields": fields}, names)
    else:
        step.add("items", {"items": [{}]}, names)


def entries_of(step: Step, named: Callable[[str], str]) -> list[dict[str, Any]]:
    rows = [(row.text("key").strip(), step.setting(row.leaf("value"))) for row in step.conf.rows("attrs")]
    for _, value in rows:
        if isinstance(value, str) and re.match("(?i)file:", value):
            step.lost(
                f"a file that an item names is never opened: put {shorten(value, 200)} in the source's own setting"
            )
    return [{"name": named(key), "value": value} for key, value in rows if key]


def rssitembuilder(step: Step) -> None:
    def given(keys: dict[str, str]) -> dict[str, Any]:
        leaves = {ours: step.conf.leaf(theirs) for theirs, ours in keys.items()}
        if step.type == "createrss":  # its values are paths, though written as literals
            leaves = {
                ours: Leaf(subkey=each.value) if isinstance(each.value, str) else each for ours, each in leaves.items()
            }
        return {ours: step.setting(leaf) for ours, leaf in leaves.items() if not leaf.is_blank}

    settings = given(FEED_ITEM)
    settings["published"] = us_date(settings.get("published"))
    settings["fields"] = [{"name": name, "value": value} for name, value in given(MEDIA).items()]
    step.add("build_feed_item", settings, Names.of(FEED))


def forever(step: Step) -> None:
    step.add("number_range", {"end": None}, Names())
    step.add("build_item", {"fields": [{"name": "forever", "value": True}]})


def tokenizer(step: Step) -> None:
    conf = step.conf
    settings = {"separator": step.get("to-str", "delimiter") or ",", "unique": conf.flag("dedupe")}
    if step.each:
        settings["field"] = step.read(step.each.field or "content")
    else:
        settings["text"] = step.value or ""
    step.value = None
    step.add(
        "split_text", settings | {"sort": conf.flag("sort")}, Names.of({conf.text("token_key") or "content": "text"})
    )


def subelement(step: Step) -> None:
    field = step.read(step.conf.text("path"))
    name = step.conf.text("token_key") or "content"
    step.add("sub_items", {"field": field, "name": name}, step.items.names.within(field))


SOURCES: dict[str, Callable[[Step], None]] = {
    "fetch": fetch,
    "fetchsitefeed": fetchsitefeed,
    "feedautodiscovery": feedautodiscovery,
    "fetchdata": fetchdata,
    "fetchpage": fetchpage,
    "xpathfetchpage": xpathfetchpage,
    "fetchtext": fetchtext,
    "csv": csv,
    "fetchtable": csv,
    "itembuilder": itembuilder,
    "rssitembuilder": rssitembuilder,
    "createrss": rssitembuilder,
    "forever": forever,
    "stringtokenizer": tokenizer,
    "tokenizer": tokenizer,
    "subelement": subelement,
}
