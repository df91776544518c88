"""Takes a part out of a flow, as the text of a flow file, and puts such a part into another."""

from collections.abc import Collection, Container, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pipeloom.engine.flow.file import dump_flow, parse_flow
from pipeloom.engine.flow.model import Flow, unused_id
from pipeloom.studio.document.document import is_bundled
from pipeloom.studio.document.layout.geometry import COLUMN, Point, bounds
from pipeloom.studio.document.layout.notes import add_note, notes_of, with_contents, with_notes
from pipeloom.studio.document.layout.places import card_boxes, placed, positions
from pipeloom.studio.document.relocating import relocated
from pipeloom.studio.document.settings import input_names, set_setting


class Insertion(NamedTuple):
    flow: Flow
    ids: dict[str, str]
    """The new id of each node of the part."""
    notes: list[str]


def part_of(flow: Flow, ids: Collection[str], note_ids: Collection[str] = ()) -> Flow:
    """Some nodes and notes, with what lies in their frames and the wires among them."""
    ids, note_ids = with_contents(flow, ids, note_ids)
    nodes, places, notes = {id: flow.nodes[id] for id in ids}, positions(flow), notes_of(flow)
    wires = tuple(wire for wire in flow.wires if wire.source in nodes and wire.target in nodes)
    part = Flow(nodes, wires, layout={"positions": {id: list(places[id]) for id in ids}}, path=flow.path)
    return with_notes(part, {id: notes[id] for id in note_ids})


def text_of(part: Flow) -> str:
    """`layout.folder` says where its relative paths start, and is left out if it has none."""
    if relocated(part, None, only_existing=part.path is None) == part:
        return dump_flow(part)
    return dump_flow(replace(part, layout={**part.layout, "folder": part.folder.resolve().as_posix()}))


def part_in(text: str, home: Path | None) -> Flow:
    """The flow in a text, with its paths as the flow file `home` would write them. Raises InvalidFlow."""
    part = parse_flow(text)
    folder = part.layout.get("folder")
    if not isinstance(folder, str) or not folder.isprintable():
        return part
    part = replace(part, path=Path(folder, "part"))
    return relocated(part, home, only_existing=is_bundled(Path(folder)))


def extent(flow: Flow) -> tuple[float, float, float, float]:
    """The left, top, right and bottom of its cards and notes."""
    boxes = [*card_boxes(flow).values(), *(note[1:5] for note in notes_of(flow).values())] or [(0, 0, 0, 0)]
    return bounds(boxes)


def inserted(
    flow: Flow, part: Flow, corner: Point, *, taken: Iterable[str] = (), over: Container[str] = ()
) -> Insertion:
    """The part goes to `corner`, or as far to the right of it as covers no card but those in `over`."""
    part = placed(part, {})
    left, top, right, bottom = extent(part)
    x, y = corner
    for other_x, other_y, width, height in sorted(box for id, box in card_boxes(flow).items() if id not in over):
        if y - height < other_y < y + bottom - top and x - width < other_x < x + right - left:
            x = other_x + COLUMN
    ids: dict[str, str] = {}
    used, names = {*flow.nodes, *taken}, input_names(flow)
    for id in part.nodes:
        ids[id] = unused_id(id, used)
        used.add(ids[id])
    nodes = {**flow.nodes, **{ids[id]: node for id, node in part.nodes.items()}}
    inner = (wire for wire in part.wires if wire.source in ids and wire.target in ids)
    wires = dict.fromkeys(wire._replace(source=ids[wire.source], target=ids[wire.target]) for wire in inner)
    places = positions(flow) | {ids[id]: (a + x - left, b + y - top) for id, (a, b) in positions(part).items()}
    written = {id: list(place) for id, place in places.items()}
    flow = placed(
        replace(flow, nodes=nodes, wires=(*flow.wires, *wires), layout={**flow.layout, "positions": written}), {}
    )
    for id, name in input_names(part).items():
        # Templates call an input by its name, so it keeps that name unless another input has it.
        names[ids[id]] = name = unused_id(name, names.values())
        flow = set_setting(
            flow, ids[id], ("name",), "" if name == ids[id] and "name" not in part.nodes[id].settings else name
        )
    notes = []
    for note in notes_of(part).values():
        flow, id = add_note(flow, note.moved(x - left, y - top))
        notes.append(id)
    return Insertion(flow, ids, notes)
