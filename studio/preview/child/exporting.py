"""The items of a slice in an output format: to look at, to copy or to save."""

from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from typing import Any

from msgspec import structs

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.items import Item
from pipeloom.engine.services import files
from pipeloom.nodes.machinery.writing.files import FileFiller
from pipeloom.nodes.machinery.writing.formats import extension_of, format_for
from pipeloom.studio.preview.child.charting import chart
from pipeloom.studio.preview.child.job import ChildJob
from pipeloom.studio.preview.child.listing import items_of
from pipeloom.studio.preview.messages import Slice

ITEMS_SHOWN, CHARACTERS_SHOWN, LONGEST_LINE = 100, 40_000, 2000
MOST_COPIED = 10_000_000


def _settings(job: ChildJob, node: str) -> Any:
    """Those of a node that writes files; none for any other."""
    step = job.run.plan.steps.get(node)
    return job.run.settings_of(node, {}) if step and step.type.name == "write_file" and node in job.run.stats else {}


def _own_format(job: ChildJob, node: str, items: list[Item]) -> str:
    from pipeloom.nodes.machinery.writing.entries import are_entries

    if settings := _settings(job, node):
        if settings["format"] or settings["text"].varies or settings["text"].get({}):
            return str(settings["format"] or "text")
        with suppress(PipeloomError):
            return format_for(settings["path"].get(items[0] if items else {}))
    return "rss" if are_entries(items[:ITEMS_SHOWN]) else "csv"


def _encoded(job: ChildJob, node: str, items: list[Item], format: str) -> bytes:
    layout, step = FileFiller(job.run.about, "utf-8", "", str, "", ""), job.run.plan.steps.get(node)
    if step and step.type.role == "output" and node in job.run.stats:
        layout = replace(layout, about=structs.replace(job.run.about, **job.run.settings_of(node, {})))
    elif (settings := _settings(job, node)) and format == _own_format(job, node, items):
        own = {name: settings[name] for name in ("separator", "header", "footer")}
        layout = replace(layout, text=settings["text"].get, **own)
    out = BytesIO()
    layout.fill(out, format, items)
    return out.getvalue()


def written(job: ChildJob, slice: Slice, format: str) -> tuple[str, str, bool]:
    """The format (with none given, the one that suits), the start of the text, and whether there is more."""
    items = items_of(job, slice)
    format = format or _own_format(job, slice.node, items)
    if format == "xlsx":
        return format, "An Excel workbook is not text. Save it to look at it.", False
    try:
        text = _encoded(job, slice.node, items[:ITEMS_SHOWN], format).decode()
    except PipeloomError as error:
        return format, str(error), False
    start = "\n".join(line[:LONGEST_LINE] for line in text[:CHARACTERS_SHOWN].split("\n"))
    return format, start, len(start) < len(text) or len(items) > ITEMS_SHOWN


def _exported(job: ChildJob, slice: Slice, format: str, charted: str) -> tuple[bytes, int]:
    if charted:
        _, is_count, bars = chart(job, slice, charted)
        label, measure = ("value", "items") if is_count else ("item", "value")
        items = [{label: bar.label, measure: int(bar.size) if bar.size % 1 == 0 else bar.size} for bar in bars]
    else:
        items = items_of(job, slice)
    return _encoded(job, slice.node, items, format), len(items)


def copied(job: ChildJob, slice: Slice, format: str, charted: str) -> tuple[str, int]:
    """All the items as text, or with `charted` the bars of that field; and how many they are."""
    data, count = _exported(job, slice, "tsv" if format == "xlsx" else format, charted)
    if len(data) > MOST_COPIED:
        raise PipeloomError("That is too much for the clipboard. Save it instead.")
    return data.decode(), count


def save(job: ChildJob, slice: Slice, format: str, charted: str, path: str) -> int:
    """An extension that names another format wins over `format`."""
    if not path.lower().endswith(extension_of(format)):
        with suppress(PipeloomError):
            format = format_for(path)
    data, count = _exported(job, slice, format, charted)
    files.save(path, data)
    return count
