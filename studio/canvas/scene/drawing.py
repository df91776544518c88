"""Keeps the cards and wires of a scene equal to a document, touching only what differs."""

from collections import defaultdict

from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QGraphicsItem, QGraphicsScene

from pipeloom.engine.declaring.library import library
from pipeloom.engine.declaring.summary import summarise
from pipeloom.engine.flow.model import Wire
from pipeloom.studio.canvas.scene.cards import FLAT_BELOW, Card, Face, Status
from pipeloom.studio.canvas.scene.note_items import NoteItem
from pipeloom.studio.canvas.scene.routing import Router
from pipeloom.studio.canvas.scene.wires import WireItem
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.document.layout.notes import notes_of
from pipeloom.studio.document.layout.places import positions
from pipeloom.studio.document.settings import labelled
from pipeloom.studio.document.wiring import gives_value, ports_of, wires_in_effect
from pipeloom.studio.look.problems import gravest_first, role_of, sentence
from pipeloom.studio.preview.results import Results


def _figure(count: int, is_cut_off: bool) -> str:
    return f"{count:,}+" if is_cut_off else f"{count:,}"


class Drawing:
    def __init__(self, scene: QGraphicsScene, document: FlowDocument, results: Results) -> None:
        self._scene, self._document, self._results = scene, document, results
        self._is_flat = False
        self.cards: dict[str, Card] = {}
        self.wires: dict[Wire, WireItem] = {}
        self.notes: dict[str, NoteItem] = {}

    def show_flow(self) -> None:
        flow = self._document.flow
        wanted = {wire: None for wire in flow.wires if wire.source in flow.nodes and wire.target in flow.nodes}
        incoming, outgoing = defaultdict(list), defaultdict(list)
        for wire in wanted:
            incoming[wire.target].append(wire)
            outgoing[wire.source].append(wire)
        ports = {id: ports_of(node, incoming[id], outgoing[id]) for id, node in flow.nodes.items()}
        stale = {id for id, card in self.cards.items() if card.ports != ports.get(id)}
        is_rearranged = bool(stale) or wanted.keys() != self.wires.keys()
        for wire in [wire for wire in self.wires if wire not in wanted or {wire.source, wire.target} & stale]:
            self.wires.pop(wire).delete()
            self.cards[wire.source].repaint()
            self.cards[wire.target].repaint()
        for id in self.cards.keys() - flow.nodes.keys():
            self.cards.pop(id).delete()
        changed = set()
        for id, place in positions(flow).items():
            if id not in self.cards:
                self.cards[id] = Card(id)
                self.cards[id].set_flat(self._is_flat)
                self._scene.addItem(self.cards[id])
            card, face = self.cards[id], self._face(id, incoming[id])
            if card.ports != ports[id]:
                card.set_ports(ports[id])
            if card.pos() != QPointF(*place) or face.gives_value != card.face.gives_value:
                card.setPos(*place)
                changed.add(id)
            card.dress(face, card.status)
        for wire in wanted:
            if wire not in self.wires:
                self._add_wire(wire)
            elif wire.source in changed or wire.target in changed:
                self.wires[wire].restyle()
        if changed or is_rearranged:
            self.route_wires()
        self._show_notes()
        self.show_selection()

    def route_wires(self) -> None:
        router = Router(card.area for card in self.cards.values())
        for item in self.wires.values():
            item.route(router)

    def _show_notes(self) -> None:
        notes = notes_of(self._document.flow)
        for id in self.notes.keys() - notes.keys():
            self._scene.removeItem(self.notes.pop(id))
        for id, note in notes.items():
            if id not in self.notes:
                self.notes[id] = NoteItem(id, note)
                self._scene.addItem(self.notes[id])
            elif self.notes[id].note != note:
                self.notes[id].show_note(note)

    def _add_wire(self, wire: Wire) -> None:
        start, end = self.cards[wire.source].outputs[wire.source_port], self.cards[wire.target].inputs[wire.target_port]
        self.wires[wire] = WireItem(wire, start, end)
        self._scene.addItem(self.wires[wire])
        self.wires[wire].count.setVisible(not self._is_flat)
        start.card.repaint()
        end.update()

    def show_selection(self) -> None:
        chosen = {*self._document.selection, *self._document.selected_wires}
        items: list[tuple[object, QGraphicsItem]] = [*self.cards.items(), *self.wires.items()]
        for key, item in items:
            if item.isSelected() != (key in chosen):
                item.setSelected(key in chosen)
                if isinstance(item, Card):
                    item.setZValue(2 if key in chosen else 1)
        for id, note in self.notes.items():
            note.setSelected(id in self._document.selected_notes)

    def show_results(self) -> None:
        results, trace = self._results, self._results.trace
        for id, card in self.cards.items():
            card.dress(card.face, self._status(id)._replace(mark=trace.marks.get(id, "") if trace else ""))
        for wire, item in self.wires.items():
            real = [] if item.input_port.is_setting else wires_in_effect(self._document.flow, wire)
            counts = {each.ends[0]: results.wire_count(each) for each in real}.values()
            is_more = any(each.source in results.report.cut_off for each in real)
            text = "" if not counts or None in counts else _figure(sum(filter(None, counts)), is_more)
            item.dress(text, bool(trace and not trace.wires.isdisjoint(real)))

    def set_zoom(self, zoom: float) -> None:
        if self._is_flat != (zoom < FLAT_BELOW):
            self._is_flat = zoom < FLAT_BELOW
            for card in self.cards.values():
                card.set_flat(self._is_flat)
            for item in self.wires.values():
                item.count.setVisible(not self._is_flat)

    def repaint(self) -> None:
        for card in self.cards.values():
            card.repaint()
        for wire in self.wires.values():
            wire.restyle()

    def _face(self, id: str, incoming: list[Wire]) -> Face:
        document = self._document
        node = document.flow.nodes[id]
        node_type = library.type_of(node)
        summary = summarise(node_type, node.settings, incoming, brief=True) if node_type else "not installed"
        return Face(node_type, document.name_of(id), summary, gives_value(document.plan, id), node.disabled)

    def _status(self, id: str) -> Status:
        results = self._results
        output, stats = results.output(id), results.report.stats.get(id)
        badge = ""
        if output and not self.cards[id].face.gives_value:
            badge = _figure(output.total, id in results.report.cut_off)
        elif stats and stats.state == "running":
            badge = "…"
        problems = gravest_first(each for each in results.problems(id) if not each.routine)
        if not problems:
            return Status(badge)
        first = labelled(self._document.flow, problems[0])
        return Status(badge, "to do" if first.unfinished else role_of(first), sentence(first))
