"""The arrow keys: they go from card to card; with Shift they gather, with Ctrl move, and with Alt resize a note."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, Qt

from pipeloom.studio.canvas.scene.cards import Card
from pipeloom.studio.canvas.scene.note_items import NoteItem
from pipeloom.studio.document.layout.notes import notes_of, shifted, with_contents, with_notes

if TYPE_CHECKING:
    from pipeloom.studio.canvas.canvas import Canvas

Key = Qt.Key
Modifier = Qt.KeyboardModifier
ARROWS = {Key.Key_Left: (-1, 0), Key.Key_Right: (1, 0), Key.Key_Up: (0, -1), Key.Key_Down: (0, 1)}
STEP = 8


def steer(canvas: Canvas, key: Qt.Key, modifiers: Modifier) -> None:
    document, (across, down) = canvas.document, ARROWS[key]
    flow, nodes, notes = document.flow, document.selection, document.selected_notes
    if modifiers & Modifier.ControlModifier:
        moved = shifted(flow, *with_contents(flow, nodes, notes), across * STEP, down * STEP)
        document.edit("Move", moved, merge=("nudge", nodes, notes))
    elif modifiers & Modifier.AltModifier:
        resized = {id: notes_of(flow)[id].resized(across * STEP, down * STEP) for id in notes}
        document.edit("Resize", with_notes(flow, resized), merge=("resize", notes))
    elif item := _next(canvas, across, down):
        if not modifiers & Modifier.ShiftModifier:
            nodes = notes = ()
        if isinstance(item, Card):
            document.select([*(id for id in nodes if id != item.id), item.id], notes=notes)
        else:
            document.select(nodes, notes=[*notes, item.id])
        canvas.reveal(item)


def _next(canvas: Canvas, across: int, down: int) -> Card | NoteItem | None:
    """The nearest in that direction. Up and down keep to the wires where there are some."""
    document, drawing = canvas.document, canvas.drawing
    items: list[Card | NoteItem] = [*drawing.cards.values(), *drawing.notes.values()]
    if document.selection:
        here: Card | NoteItem = drawing.cards[document.selection[-1]]
    elif document.selected_notes:
        here = drawing.notes[document.selected_notes[-1]]
    elif document.selected_wires:
        wire = document.selected_wires[0]
        return drawing.cards.get(wire.target if across + down > 0 else wire.source)
    else:
        return min(items, key=lambda item: (item.y(), item.x()), default=None)
    if down > 0:
        wired = {wire.target for wire in drawing.wires if wire.source == here.id}
    else:
        wired = {wire.source for wire in drawing.wires if wire.target == here.id}

    def ahead(item: Card | NoteItem) -> float:
        return QPointF.dotProduct(item.pos() - here.pos(), QPointF(across, down))

    def distance(item: Card | NoteItem) -> tuple[bool, float]:
        aside = abs(QPointF.dotProduct(item.pos() - here.pos(), QPointF(down, across)))
        return not (down and isinstance(item, Card) and item.id in wired), ahead(item) + 2 * aside

    return min((item for item in items if ahead(item) > 0), key=distance, default=None)
