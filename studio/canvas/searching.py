"""The searches that open on the canvas: for a node to add, a node to wire to, and a wire to select."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QPointF, QSize

from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.engine.flow.model import AFTER, MAIN, Wire
from pipeloom.studio.canvas.adding import add_at, add_next, show_added
from pipeloom.studio.canvas.scene.cards import HALF_CARD, Port
from pipeloom.studio.document.edits import add_node, fits_into, splice
from pipeloom.studio.document.layout.geometry import CARD_HEIGHT, CARD_WIDTH
from pipeloom.studio.document.layout.places import free_place
from pipeloom.studio.document.wiring import connect, gives_value, open_ports, port_label
from pipeloom.studio.look.icons import icon, tile
from pipeloom.studio.look.node_search import search_nodes
from pipeloom.studio.look.search_popup import Choice, SearchPopup
from pipeloom.studio.look.widgets import menu_text, popup_menu

if TYPE_CHECKING:
    from pipeloom.studio.canvas.canvas import Canvas

SIZE = QSize(340, 320)


def search_here(canvas: Canvas, point: QPoint) -> None:
    _search_nodes(canvas, point, "Add a node", lambda _: True, lambda chosen: add_at(canvas, chosen, point))


def search_next(canvas: Canvas) -> None:
    """For a node that goes into the selected wire, or else under the selected node."""
    document = canvas.document
    if len(document.selected_wires) == 1:
        [wire] = document.selected_wires
        middle = canvas.drawing.wires[wire].count.scenePos()

        def insert(node_type: NodeType) -> None:
            corner = middle - HALF_CARD
            flow, id = add_node(document.flow, node_type, (corner.x(), corner.y()))
            show_added(canvas, node_type, splice(flow, wire, id), id)

        fits = partial(fits_into, document.plan, wire=wire)
        _search_nodes(canvas, canvas.mapFromScene(middle), "Put a node into the wire", fits, insert)
    elif document.selection:
        _search_nodes(
            canvas, _under_selection(canvas), "Add the next node", lambda _: True, partial(add_next, canvas), True
        )
    else:
        search_here(canvas, canvas.mapFromScene(canvas.landing()))


def search_for_end(canvas: Canvas, anchor: Port, point: QPoint) -> None:
    """For a node at the loose end of a wire that was let go at `point`."""
    document, id, key = canvas.document, anchor.card.id, anchor.key
    is_backwards, carries_value = anchor.is_input, anchor.carries_value
    corner = canvas.aligned(canvas.mapToScene(point) - QPointF(CARD_WIDTH / 2, CARD_HEIGHT * is_backwards))

    def fits(node_type: NodeType) -> bool:
        if is_backwards:
            return node_type.role != "output" and (node_type.kind == "value") == carries_value
        return bool(node_type.inputs) and node_type.role != "incoming"

    def add(node_type: NodeType) -> None:
        flow, new = add_node(document.flow, node_type, free_place(document.flow, (corner.x(), corner.y())))
        if is_backwards:
            wires = [Wire(new, id, MAIN, key)]
        else:
            ports = open_ports(flow, document.plan, id, key, new, rare=False)
            wires = [Wire(id, new, key, port) for port in (ports[:1] if MAIN in ports else ports)]
        show_added(canvas, node_type, connect(flow, wires[0]) if len(wires) == 1 else flow, new)
        if len(wires) > 1:
            offer_wires(canvas, wires, point)

    _search_nodes(
        canvas, point, "Add the node before" if is_backwards else "Add the next node", fits, add, not is_backwards
    )


def offer_wires(canvas: Canvas, wires: list[Wire], point: QPoint, instead_of: Wire | None = None) -> None:
    """Make the one wire, or ask which."""

    def make(wire: Wire) -> None:
        if {wire.source, wire.target} <= canvas.document.flow.nodes.keys():
            canvas.document.edit("Wire", connect(canvas.document.flow, wire, instead_of))

    if len(wires) == 1:
        return make(wires[0])
    menu, is_forked = popup_menu(canvas), len({wire.source_port for wire in wires}) > 1
    for wire in wires:
        text = (
            "run after it" if wire.target_port == AFTER else port_label(wire.target_port or _main_setting(canvas, wire))
        )
        text = f"{port_label(wire.source_port)} → {text}" if is_forked and wire.target_port != AFTER else text
        menu.addAction(menu_text(text[0].upper() + text[1:]), partial(make, wire))
    menu.popup(canvas.mapToGlobal(point))
    menu.setActiveAction(menu.actions()[0])


def _main_setting(canvas: Canvas, wire: Wire) -> str:
    """Where a value goes that is wired into the main input."""
    source, target = (canvas.drawing.cards[id].face for id in (wire.source, wire.target))
    return target.node_type.main_setting if target.node_type and source.gives_value else ""


def search_target(canvas: Canvas, *, rare: bool = False) -> None:
    """For the node that the selected one is to feed, nearest first. With `rare`, as when Shift is held."""
    document, point = canvas.document, _under_selection(canvas)
    source = canvas.drawing.cards[document.selection[0]]

    def wire_to(target: str) -> None:
        wires = [
            Wire(source.id, target, output, port)
            for output in source.outputs
            for port in open_ports(document.flow, document.plan, source.id, output, target, rare=rare)
        ]
        if wires:
            offer_wires(canvas, wires, point)
        else:
            kind = "a value" if gives_value(document.plan, source.id) else "items"
            canvas.refused.emit(f"{document.name_of(target)} has no free port that takes {kind}.")

    feeders = document.flow.upstream(source.id)
    cards = sorted(canvas.drawing.cards.values(), key=lambda card: (card.pos() - source.pos()).manhattanLength())
    choices = [
        Choice(tile(card.face.node_type), card.face.title, card.id, partial(wire_to, card.id))
        for card in cards
        if card.id not in feeders and card.ports.inputs
    ]
    _search_among(canvas, "Wire to", choices)


def search_wire(canvas: Canvas) -> None:
    """For one of the selected node's wires."""
    document, choices = canvas.document, []
    for wire in canvas.drawing.wires:
        if document.current in (wire.source, wire.target):
            is_out = wire.source == document.current
            text = f"To {document.name_of(wire.target)}" if is_out else f"From {document.name_of(wire.source)}"
            hint = port_label(wire.source_port if is_out else wire.target_port)
            picture = icon("arrow-down-from-line" if is_out else "arrow-down-to-line")
            choices.append(Choice(picture, text, hint, partial(document.select, wires=[wire])))
    _search_among(canvas, "Select a wire", choices)


def _search_among(canvas: Canvas, prompt: str, choices: list[Choice]) -> None:
    popup = SearchPopup(canvas, prompt, lambda query: [each for each in choices if each.matches(query)])
    popup.pop_up(canvas.mapToGlobal(_under_selection(canvas)), SIZE)


def _search_nodes(
    canvas: Canvas,
    point: QPoint,
    prompt: str,
    fits: Callable[[NodeType], bool],
    add: Callable[[NodeType], None],
    sources_last: bool = False,
) -> None:
    def find(query: str) -> list[Choice]:
        types = search_nodes(query)
        if sources_last and not query.strip():
            types.sort(key=lambda each: not each.needs_items)
        return [Choice(tile(each), each.title, each.group.title, partial(add, each)) for each in types if fits(each)]

    SearchPopup(canvas, prompt, find).pop_up(canvas.mapToGlobal(point), SIZE)


def _under_selection(canvas: Canvas) -> QPoint:
    card = canvas.drawing.cards[canvas.document.selection[0]]
    canvas.reveal(card)
    return QPoint(canvas.mapFromScene(card.area.bottomLeft()) + QPoint(0, 12))
