"""What the window's commands do to the selection on a canvas."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pipeloom.engine.errors import PipeloomError
from pipeloom.studio.canvas.scene.cards import HALF_CARD, TEXT_LEFT
from pipeloom.studio.document.collapsing import collapse, expand
from pipeloom.studio.document.edits import change_node, remove
from pipeloom.studio.document.layout.notes import NOTE_SIZE, Note, add_note, frame_around, notes_of, tidied, with_notes

if TYPE_CHECKING:
    from pipeloom.studio.canvas.canvas import Canvas


def delete(canvas: Canvas, step: str = "Delete") -> None:
    """A frame goes without what is in it."""
    document = canvas.document
    flow = remove(document.flow, document.selection, document.selected_wires)
    document.edit(step, with_notes(flow, dict.fromkeys(document.selected_notes)))


def cut(canvas: Canvas) -> None:
    canvas.select_contents()
    canvas.receiver.copy()
    delete(canvas, "Cut")


def switch(canvas: Canvas) -> None:
    """Disable the selected nodes; enable them if all are disabled."""
    flow, ids = canvas.document.flow, canvas.document.selection
    disabled = not all(flow.nodes[id].disabled for id in ids)
    for id in ids:
        flow = change_node(flow, id, disabled=disabled)
    canvas.document.edit("Disable" if disabled else "Enable", flow)


def rename(canvas: Canvas) -> None:
    """Type over the selected node's name, or the selected note's text."""
    document, id = canvas.document, canvas.document.current or ""

    def keep_name(text: str) -> None:
        if id in document.flow.nodes and (name := " ".join(text.split())) != document.name_of(id):
            document.edit("Rename", change_node(document.flow, id, label=name))

    def keep_text(text: str) -> None:
        if note := notes_of(document.flow).get(item.id):
            height = note.height if note.is_frame else max(note.height, item.height_for(text))
            document.edit("Write", with_notes(document.flow, {item.id: note._replace(text=text, height=height)}))

    if id:
        canvas.reveal(card := canvas.drawing.cards[id])
        area = card.area.adjusted(TEXT_LEFT - 8, 4, -6, 0)
        area.setHeight(28)
        canvas.type_over(area, card.face.title, "Name", keep_name)
    elif document.selected_notes:
        canvas.reveal(item := canvas.drawing.notes[document.selected_notes[0]])
        canvas.type_over(item.text_area.translated(item.pos()), item.note.text, "Note", keep_text)


def write_note(canvas: Canvas) -> None:
    """Beside the selected node, or else where a paste would land."""
    corner = canvas.landing() - HALF_CARD
    if id := canvas.document.current:
        corner = canvas.drawing.cards[id].area.adjusted(0, 0, 32, 0).topRight()
    _add(canvas, Note("", corner.x(), corner.y(), *NOTE_SIZE))


def draw_frame(canvas: Canvas) -> None:
    _add(canvas, frame_around(canvas.document.flow, canvas.document.selection, "Frame"))


def _add(canvas: Canvas, note: Note) -> None:
    flow, id = add_note(canvas.document.flow, note)
    canvas.document.edit("Add frame" if note.is_frame else "Add note", flow)
    canvas.document.select(notes=[id])
    rename(canvas)


def tidy_up(canvas: Canvas) -> None:
    canvas.document.edit("Tidy up", tidied(canvas.document.flow))
    canvas.zoom_to_fit()


def fold(canvas: Canvas) -> None:
    canvas.select_contents()
    document = canvas.document
    try:
        flow, id = collapse(document.flow, document.selection)
    except PipeloomError as error:
        return canvas.refused.emit(str(error))
    if not document.trust.pasted.isdisjoint(document.selection):
        document.trust.distrust([id])
    document.edit(
        "Collapse", with_notes(flow, {key: None for key in document.selected_notes if notes_of(flow)[key].is_frame})
    )
    document.select([id])


def unfold(canvas: Canvas) -> None:
    document, [id] = canvas.document, canvas.document.selection
    try:
        flow, ids, _ = expand(document.flow, id)
    except PipeloomError as error:
        return canvas.refused.emit(str(error))
    if id in document.trust.pasted:
        document.trust.distrust(ids.values())
    document.edit("Expand", flow)
    document.select(ids.values())
