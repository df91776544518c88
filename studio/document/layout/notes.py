"""Notes and frames: `layout["notes"]` holds each as `{"text": ..., "box": [x, y, width, height], "frame": true}`."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from pipeloom.engine.flow.model import Flow, unused_id
from pipeloom.studio.document.layout.geometry import CARD_WIDTH, Point, bounds
from pipeloom.studio.document.layout.places import are_numbers, card_boxes, placed, positions
from pipeloom.studio.document.layout.tidying import tidy

SMALLEST = 96, 40
NOTE_SIZE = 220, 88
PADDING, HEADING = 14, 24


class Note(NamedTuple):
    text: str
    x: float
    y: float
    width: float
    height: float
    is_frame: bool = False

    def holds(self, x: float, y: float, width: float, height: float) -> bool:
        across, down = x + width / 2 - self.x, y + height / 2 - self.y
        is_smaller = width < self.width and height < self.height
        return self.is_frame and is_smaller and 0 < across < self.width and 0 < down < self.height

    def moved(self, across: float, down: float) -> "Note":
        return self._replace(x=self.x + across, y=self.y + down)

    def resized(self, across: float, down: float) -> "Note":
        return self._replace(width=max(self.width + across, SMALLEST[0]), height=max(self.height + down, SMALLEST[1]))


def notes_of(flow: Flow) -> dict[str, Note]:
    """Those that make sense; the rest stay in the file, unseen."""
    return {
        id: Note._make((each["text"], *each["box"], each.get("frame") is True)).resized(0, 0)
        for id, each in _written(flow).items()
        if isinstance(each, dict) and isinstance(each.get("text"), str) and are_numbers(each.get("box"), 4)
    }


def _written(flow: Flow) -> dict[str, object]:
    written = flow.layout.get("notes")
    return dict(written) if isinstance(written, dict) else {}


def with_notes(flow: Flow, changes: Mapping[str, Note | None]) -> Flow:
    """None removes a note."""
    if not changes:
        return flow
    written = _written(flow)
    for id, note in changes.items():
        if note is None:
            written.pop(id, None)
        else:
            box = [round(each) for each in note[1:5]]
            written[id] = {"text": note.text, "box": box, **({"frame": True} if note.is_frame else {})}
    rest = {key: value for key, value in flow.layout.items() if key != "notes"}
    return replace(flow, layout=rest | ({"notes": written} if written else {}))


def add_note(flow: Flow, note: Note) -> tuple[Flow, str]:
    id = unused_id("frame" if note.is_frame else "note", _written(flow))
    return with_notes(flow, {id: note}), id


def frame_around(flow: Flow, ids: Iterable[str], text: str) -> Note:
    left, top, right, bottom = bounds(map(card_boxes(flow).__getitem__, ids))
    x, y = left - PADDING, top - PADDING - HEADING
    return Note(text, x, y, right + PADDING - x, bottom + PADDING - y, is_frame=True)


def with_contents(flow: Flow, ids: Collection[str], note_ids: Collection[str]) -> tuple[list[str], list[str]]:
    """The given nodes and notes, and those that lie in the frames among them."""
    notes = notes_of(flow)
    frames = [notes[id] for id in note_ids]
    return (
        [id for id, box in card_boxes(flow).items() if id in ids or any(frame.holds(*box) for frame in frames)],
        [id for id, note in notes.items() if id in note_ids or any(frame.holds(*note[1:5]) for frame in frames)],
    )


def shifted(flow: Flow, ids: Collection[str], note_ids: Collection[str], across: float, down: float) -> Flow:
    places, notes = positions(flow), notes_of(flow)
    flow = placed(flow, {id: (places[id][0] + across, places[id][1] + down) for id in ids})
    return with_notes(flow, {id: notes[id].moved(across, down) for id in note_ids})


def tidied(flow: Flow) -> Flow:
    """Frames close around their cards again, and notes line up at the right, each level with its nearest card."""
    if not flow.nodes:
        return flow
    before, after = positions(flow), tidy(flow)
    result, margin, floor = placed(flow, after), max(x for x, _ in after.values()) + CARD_WIDTH + 48, float("-inf")

    def level(note: Note) -> float:
        return after[min(before, key=lambda id: _distance(before[id], (note.x, note.y)))][1]

    for id, note in sorted(notes_of(flow).items(), key=lambda pair: level(pair[1])):
        if inside := with_contents(flow, (), [id])[0]:
            result = with_notes(result, {id: frame_around(result, inside, note.text)})
        else:
            y = max(level(note), floor)
            result, floor = with_notes(result, {id: note._replace(x=margin, y=y)}), y + note.height + PADDING
    return result


def _distance(one: Point, other: Point) -> float:
    return abs(one[0] - other[0]) + abs(one[1] - other[1])
