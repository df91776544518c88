"""The modules that make items."""

import re
from collections.abc import Callable
from typing import Any

from pipeloom.engine import shorten
from pipeloom.importing.pipes.addresses import data_format, source
from pipeloom.importing.pipes.conf import Leaf, us_date
from pipeloom.importing.pipes.module import Module
from pipeloom.importing.pipes.names import FEED, STANDARD, Names, plain_names
from pipeloom.importing.values import field_rows

FEED_ITEM = {
    "title": "title", "link": "link", "description": "summary", "pubdate": "published", "author": "author",
    "guid": "id",
}  # fmt: skip
MEDIA = {
    f"{prefix}{part}": f"{element}.{part}"
    for prefix, element in (("mediacontent", "media:content"), ("mediathumb", "media:thumbnail"))
    for part in ("url", "type", "width", "height")
}


def fetch(module: Module) -> None:
    module.conf.ignore("offline")
    if module.conf.flag("delay"):
        module.note("does not wait before it fetches")
    if module.type == "fetchsitefeed":
        module.note("reads the page's main feed only")
    module.add("fetch_feed", {"sources": [source(module, leaf) for leaf in module.conf.leaves("url")]}, Names.of(FEED))


def feedautodiscovery(module: Module) -> None:
    module.conf.ignore("strict", "sort")
    module.add("find_feeds", {"source": source(module)}, Names.of({"link": "url", "href": "url"}))


def fetchdata(module: Module) -> None:
    module.conf.ignore("html5", "offline")
    where, path = source(module), module.get("path")
    format = data_format(module, where)
    if format == "xml":
        if isinstance(path, str):
            steps = (f"[{int(name[:9]) + 1}]" if name.isdecimal() else f"/{name}" for name in path.split(".") if name)
            path = "/*" + "".join(steps)
        module.add("read_xml", {"source": where, "path": path}, Names())
        return
    module.add("fetch_json", {"source": where, "path": path or "@"}, Names())
    if not format:
        module.note("the address does not tell JSON from XML. If it gives XML, use Read XML instead")
    if module.is_read_later("content"):
        module.note('an element that is no object has the field "value" here, not "content"')


def fetchpage(module: Module) -> None:
    conf = module.conf
    start, end, token = (module.markup(conf.leaf(*keys)) for keys in (("from", "start"), ("to", "end"), ("token",)))
    settings = {"source": source(module), "from": start, "to": end, "split": token}
    settings["keep_from"] = not (start and module.shared.is_riko)
    module.add("fetch_page", settings, Names.of({"content": "text" if conf.flag("detag") else "html"}))
    if start or end or token:
        module.note("a marker that the page lacks is an error here, and pieces are trimmed")


def xpathfetchpage(module: Module) -> None:
    module.conf.ignore("html5")
    where, xpath = source(module), module.get("xpath") or "/*"
    if module.conf.flag("useasstring"):
        module.add("fetch_page", {"source": where, "selector": xpath}, Names.of({"content": "html"}))
    else:
        module.add("read_xml", {"source": where, "path": xpath}, Names())
        module.note("links are made absolute")


def fetchtext(module: Module) -> None:
    settings = {"source": source(module), "encoding": module.get("encoding")}
    module.add("read_lines", settings, Names.of({"content": "text"}))


def csv(module: Module) -> None:
    conf = module.conf
    conf.ignore("dedupe")
    columns = [module.setting(leaf) for leaf in conf.leaves("col_name", "col_names")]
    separator, other = conf.text("separator", "delimiter"), conf.text("other_sep")
    header = conf.whole("skip", "skip_rows")
    first = conf.whole("col_row_start", default=1)
    last = max(first, conf.whole("col_row_end"))
    if module.shared.is_riko:
        header += 1 if conf.flag("has_header", True) else 0
    elif conf.word("col_mode") != "custom":
        header, columns = header + last, []
        if last > first:
            module.note(f"the columns are named by row {header} alone")
    if conf.flag("sanitize", module.type == "fetchtable") and not columns:
        module.note('columns keep the names that the header has: "Unit Price", not "unit_price"')
    if conf.text("quotechar") not in ("", '"'):
        module.lost(f'only " can enclose a cell, not {conf.text("quotechar")}')
    separator = other if other and (len(separator) != 1 or not module.shared.is_riko) else separator
    settings = {"source": source(module), "header_row": header, "columns": columns, "encoding": module.get("encoding")}
    settings |= {"separator": "tab" if separator in ("\t", r"\t") else separator, "skip_totals": False}
    module.add("read_table", settings, Names())


def itembuilder(module: Module) -> None:
    names = Names()
    fields = entries_of(module, lambda key: module.write(key, names))
    # The item has no other fields, so it can join a feed's items with no renaming.
    heads = {each["name"].partition(".")[0] for each in fields}
    names.ours |= {theirs: ours for theirs, ours in STANDARD.items() if theirs.partition(".")[0] not in heads}
    names.ours |= plain_names({each["name"]: each["name"] for each in fields if isinstance(each["value"], str)})
    if fields:
        module.add("build_item", {"fields": fields}, names)
    else:
        module.add("items", {"items": [{}]}, names)


def entries_of(module: Module, named: Callable[[str], str]) -> list[dict[str, Any]]:
    rows = [(row.text("key").strip(), module.setting(row.leaf("value"))) for row in module.conf.rows("attrs")]
    for _, value in rows:
        if isinstance(value, str) and re.match("(?i)file:", value):
            module.lost(f"a file that an item names is never opened: put {shorten(value, 200)} in the source itself")
    return [{"name": named(key), "value": value} for key, value in rows if key]


def rssitembuilder(module: Module) -> None:
    def given(keys: dict[str, str]) -> dict[str, Any]:
        leaves = {ours: module.conf.leaf(theirs) for theirs, ours in keys.items()}
        if module.type == "createrss":  # its values are paths, though written as literals
            leaves = {
                ours: Leaf(subkey=each.value) if isinstance(each.value, str) else each for ours, each in leaves.items()
            }
        return {ours: module.setting(leaf) for ours, leaf in leaves.items() if not leaf.is_blank}

    settings = given(FEED_ITEM)
    settings["published"] = us_date(settings.get("published"))
    module.add("build_feed_item", settings | field_rows(given(MEDIA)), Names.of(FEED))


def forever(module: Module) -> None:
    module.add("number_range", {"end": None}, Names())
    module.add("build_item", field_rows({"forever": True}))


def tokenizer(module: Module) -> None:
    conf = module.conf
    separator = module.get("to-str", "delimiter") or ","
    settings = {"separator": separator, "unique": conf.flag("dedupe"), "sort": conf.flag("sort")}
    if module.each:
        settings["field"] = module.read_text(module.each.field or "content")
    else:
        settings["text"] = module.value or ""
    module.value = None
    module.add("split_text", settings, Names.of({conf.text("token_key") or "content": "text"}))


def subelement(module: Module) -> None:
    field = module.read(module.conf.text("path"))
    name = module.conf.text("token_key") or "content"
    module.add("sub_items", {"field": field, "name": name}, module.items.names.within(field))


SOURCES: dict[str, Callable[[Module], None]] = {
    "fetch": fetch,
    "fetchsitefeed": fetch,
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
