"""The child's answers about the items on each side of a node."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from pipeloom.engine.declaring.shapes import PerItem
from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import Field, as_text, paths_in
from pipeloom.engine.items import Item
from pipeloom.studio.preview.child.job import ChildJob
from pipeloom.studio.preview.child.lineage import feeds_of
from pipeloom.studio.preview.child.pictures import may_fetch_pictures, picture_key
from pipeloom.studio.preview.messages import PAGE, Handed, Place, Slice
from pipeloom.studio.preview.showing import MOST_PARTS, holds, plain

ITEMS_SAMPLED, SAMPLES, LONGEST_SAMPLE = 1000, 20, 2000
MOST_HANDED = 1000


class Row(NamedTuple):
    item: Item
    place: Place
    reason: str = ""
    """Why it was dropped."""
    picture: bytes = b""


class RowPage(NamedTuple):
    total: int
    fields: tuple[str, ...]
    rows: list[Row]


def _side(job: ChildJob, slice: Slice) -> tuple[Sequence[Item], Sequence[int]]:
    """A list of items, and the numbers of those in it that belong to the slice."""
    if slice.side in ("out", "changed"):
        items = job.recording.given(slice.node, slice.port)
        numbers = range(len(items)) if slice.side == "out" else list(job.lineage(slice.node).changed)
    else:
        lineage = job.lineage(slice.node)
        items = lineage.arrivals
        numbers = range(len(items)) if slice.side == "in" else lineage.dropped
    if folded := slice.search.strip().casefold():
        return items, [number for number in numbers if holds(items[number], folded)]
    return items, numbers


def chosen(job: ChildJob, slice: Slice) -> tuple[Sequence[Item], Sequence[int]]:
    found: tuple[Sequence[Item], Sequence[int]] = job.remembered(slice, lambda: _side(job, slice))
    return found


def items_of(job: ChildJob, slice: Slice) -> list[Item]:
    items, numbers = chosen(job, slice)
    return [items[number] for number in numbers]


def page(job: ChildJob, slice: Slice, number: int) -> RowPage:
    items, numbers = chosen(job, slice)
    fields: dict[Any, Any] = {}
    for each in numbers[:ITEMS_SAMPLED]:
        fields.update(items[each])
    lineage = job.lineage(slice.node) if slice.side in ("in", "dropped") else None
    rows = []
    for each in numbers[number * PAGE : (number + 1) * PAGE]:
        place = lineage.source_of(each)[0] if lineage else Place(slice.node, slice.port, each)
        reason = (lineage.fates[each].reason or "dropped") if lineage and slice.side == "dropped" else ""
        rows.append(Row(plain(items[each]), place, reason, picture_key(job, slice.node, items[each])))
    return RowPage(len(numbers), tuple(map(str, islice(fields, MOST_PARTS))), rows)


def counts(job: ChildJob, node: str) -> dict[str, int]:
    lineage = job.lineage(node)
    return {"dropped": len(lineage.dropped), "changed": len(lineage.changed)}


def text_at(job: ChildJob, place: Place, field: str) -> str:
    """The whole text of a field, or with none the item as JSON."""
    item = job.recording.item_at(place)
    return as_text(Field(field).get(item) if field else item)


def arriving(job: ChildJob, node: str) -> dict[str, list[str]]:
    """The fields that come in by any input, each with some of its values."""
    step = job.run.plan.steps.get(node)
    wires = [wire for wires in feeds_of(step).values() for wire in wires] if step else []
    samples: dict[str, dict[str, None]] = {}
    for wire in wires:
        names: set[Any] = set()
        for number, item in enumerate(job.recording.given(wire.source, wire.source_port)[:]):
            if number >= 5 * SAMPLES and names.issuperset(item):
                continue  # further on, only an item with a new field is worth a look
            names.update(item)
            for path in paths_in(item):
                if path in samples or len(samples) < MOST_PARTS:
                    values = samples.setdefault(path, {})
                    if len(values) < SAMPLES and (text := as_text(Field(path).get(item))[:LONGEST_SAMPLE]):
                        values[text] = None
    return {path: list(values) for path, values in samples.items()}


def incoming(job: ChildJob, node: str, index: int) -> Handed:
    """The item at `index`, or none if fewer come in. A node that hands on its whole stream ignores `index`."""
    lineage = job.lineage(node)
    start, end = (index, index + 1) if lineage.step.type.works_per_item else (0, MOST_HANDED)
    items = lineage.arrivals[start:end]
    item = items[0] if items else {}
    try:
        inputs = job.run.settings_of(node, item).get("inputs", {})
        given = {name: each.get(item) if isinstance(each, PerItem) else each for name, each in inputs.items()}
    except PipeloomError:  # the node shows what is wrong, and the sub-flow's defaults stand in
        given = {}
    return Handed(plain(items, bounded=False), plain(given, bounded=False), not may_fetch_pictures(job, node))
