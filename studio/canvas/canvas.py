"""The canvas: a view of a document that turns presses into gestures."""

from collections.abc import Callable, Container
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QCursor, QDropEvent, QFocusEvent, QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QGraphicsView

from pipeloom.studio.canvas.actions import rename
from pipeloom.studio.canvas.connecting import Connecting
from pipeloom.studio.canvas.gestures import Cutting, Gesture, Moving, Panning, Resizing, Selecting
from pipeloom.studio.canvas.receiving import Receiver
from pipeloom.studio.canvas.scene.cards import Card, Port
from pipeloom.studio.canvas.scene.drawing import Drawing
from pipeloom.studio.canvas.scene.note_items import NoteItem
from pipeloom.studio.canvas.scene.wires import WireItem
from pipeloom.studio.canvas.searching import search_here
from pipeloom.studio.canvas.steering import ARROWS, steer
from pipeloom.studio.canvas.text_box import TextBox
from pipeloom.studio.canvas.viewport import Viewport
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.document.layout.notes import with_contents
from pipeloom.studio.look.theme import theme
from pipeloom.studio.look.widgets import ENTER
from pipeloom.studio.preview.results import Results

Key = Qt.Key
Modifier = Qt.KeyboardModifier
Button = Qt.MouseButton
T = TypeVar("T")
SNAP = 8

READABLE_ZOOM = 0.6


class Canvas(Viewport):
    refused = Signal(str)
    """A gesture could not be carried out, and why."""
    opened = Signal(str)
    """A node was double-clicked."""
    menu_wanted = Signal(QPoint)
    open_wanted = Signal(Path)
    """A flow file was dropped."""

    def __init__(self, document: FlowDocument, results: Results) -> None:
        super().__init__()
        self.setAccessibleName("Canvas")
        self.document = document
        self.drawing = Drawing(self.scene(), document, results)
        self.receiver = Receiver(self)
        self._gesture: Gesture | None = None
        self._menu_place: QPointF | None = None
        self._is_space_down = False
        document.changed.connect(self._show_flow)
        document.selection_changed.connect(self._show_selection)
        results.changed.connect(self._show_results)
        results.trace_changed.connect(self._show_results)
        self.zoomed.connect(self.drawing.set_zoom)
        theme.changed.connect(self._recolour)
        self._show_flow()
        self._is_as_opened = True
        self.drawing.show_results()

    def zoom_to_fit(self, least_zoom: float = 0) -> None:
        self.fit([*self.drawing.cards.values(), *self.drawing.notes.values()], least_zoom)

    def reveal_selection(self) -> None:
        """Its upper left wins if it does not fit."""
        items = [item for item in self.scene().selectedItems() if isinstance(item, Card | NoteItem)]
        for item in sorted(items, key=lambda item: -item.x() - item.y()):
            self.reveal(item)

    def select_contents(self) -> None:
        """Add what lies in the selected frames to the selection."""
        document = self.document
        ids, notes = with_contents(document.flow, document.selection, document.selected_notes)
        document.select(ids, document.selected_wires, notes)

    def port_at(self, point: QPoint) -> Port | None:
        return self._at(point, Port)

    def card_at(self, point: QPoint) -> Card | None:
        return self._at(point, Card)

    def wire_at(self, point: QPoint) -> WireItem | None:
        return self._at(point, WireItem)

    def _at(self, point: QPoint, kind: type[T]) -> T | None:
        return next((item for item in self.items(point) if isinstance(item, kind)), None)

    def landing(self) -> QPointF:
        """Where something pasted goes: where the menu was opened, under the pointer, or in view."""
        pointer = self.mapFromGlobal(QCursor.pos())
        if self._menu_place is not None and self.visible_area.contains(self._menu_place):
            return self._menu_place
        if self.underMouse() and self.rect().contains(pointer):
            return QPointF(self.mapToScene(pointer))
        return self.visible_area.center() - QPointF(0, self.visible_area.height() / 4)

    def type_over(self, area: QRectF, text: str, name: str, keep: Callable[[str], None]) -> None:
        self._stop_typing()
        TextBox(self, self.mapFromScene(area).boundingRect(), text, name, keep)

    def _stop_typing(self) -> None:
        for box in self.findChildren(TextBox):
            box.finish()

    def aligned(self, place: QPointF, ignoring: Container[object] = ()) -> QPointF:
        """A card's place, drawn into line with a card that it nearly lines up with."""
        others = [card.pos() for card in self.drawing.cards.values() if card not in ignoring]
        x = next((other.x() for other in others if abs(other.x() - place.x()) < SNAP), place.x())
        return QPointF(x, next((other.y() for other in others if abs(other.y() - place.y()) < SNAP), place.y()))

    def _show_flow(self) -> None:
        self._is_as_opened = False
        self._end_gesture()  # it may hold a card or a wire that is about to go
        self._menu_place = None
        self.drawing.show_flow()
        self.show_hint(not (self.drawing.cards or self.drawing.notes))

    def _show_selection(self) -> None:
        self.drawing.show_selection()
        names = map(self.document.name_of, self.document.selection[:10])
        self.setAccessibleDescription(f"Selected: {', '.join(names) or 'no node'}")

    def _show_results(self) -> None:
        self.drawing.show_results()

    def _recolour(self) -> None:
        self.make_ground()
        self.drawing.repaint()

    def _end_gesture(self) -> Gesture | None:
        gesture, self._gesture = self._gesture, None
        if gesture:
            gesture.clear()
        return gesture

    def _begin(self, point: QPoint, button: Button, modifiers: Modifier) -> Gesture | None:
        alt, extend = modifiers & Modifier.AltModifier, modifiers & (Modifier.ControlModifier | Modifier.ShiftModifier)
        if button not in (Button.LeftButton, Button.MiddleButton):
            return None
        if alt and modifiers & Modifier.ShiftModifier:
            return Cutting(self, point)
        if button == Button.MiddleButton or alt or self._is_space_down:
            return Panning(self, point)
        if port := self.port_at(point):
            if port.is_input and len(port.connected_pipes) == 1 and port.is_setting:
                return Connecting(self, point, port.connected_pipes[0].output_port, port.connected_pipes[0])
            return Connecting(self, point, port)
        nodes, wires, notes = self.document.selection, self.document.selected_wires, self.document.selected_notes
        if card := self.card_at(point):
            if not extend:
                return Moving(self, point, card)
            self.document.select(
                [id for id in nodes if id != card.id] if card.id in nodes else [*nodes, card.id], wires, notes
            )
        elif item := self.wire_at(point):
            if not extend:
                ends = item.output_port, item.input_port
                here = self.mapToScene(point)
                return Connecting(
                    self, point, max(ends, key=lambda end: (end.scenePos() - here).manhattanLength()), item
                )
            self.document.select(nodes, set(wires) ^ {item.wire}, notes)
        elif note := self._at(point, NoteItem):
            if note.corner.contains(note.mapFromScene(self.mapToScene(point))):
                return Resizing(self, point, note)
            if not extend:
                return Moving(self, point, note)
            self.document.select(nodes, wires, set(notes) ^ {note.id})
        else:
            return Selecting(self, point, bool(extend))
        return None

    # The library's own handlers edit the scene, and keep the modifiers in flags that stick. None of them is called.

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._is_as_opened, self._menu_place = False, None
        self._stop_typing()
        self._end_gesture()
        self._gesture = self._begin(event.position().toPoint(), event.button(), event.modifiers())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._gesture:
            self._gesture.follow(event.position().toPoint())
        else:
            QGraphicsView.mouseMoveEvent(self, event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self._gesture:
            self._gesture.follow(point)
        if gesture := self._end_gesture():
            gesture.finish(point)
            for port in (port for card in self.drawing.cards.values() for port in card.all_ports if port.hovered):
                port.hovered = False
                port.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if event.button() != Button.LeftButton or event.modifiers() or self.port_at(point):
            self.mousePressEvent(event)
        elif card := self.card_at(point):
            self.document.select([card.id])
            self.opened.emit(card.id)
        elif note := self._at(point, NoteItem):
            self.document.select(notes=[note.id])
            rename(self)
        else:
            search_here(self, point)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            self._menu_place = self.mapToScene(event.pos())
            item = self.card_at(event.pos()) or self.wire_at(event.pos()) or self._at(event.pos(), NoteItem)
            if not (item and item.isSelected()):
                self.document.select(
                    [item.id] if isinstance(item, Card) else [],
                    [item.wire] if isinstance(item, WireItem) else [],
                    [item.id] if isinstance(item, NoteItem) else [],
                )
        self.menu_wanted.emit(event.globalPos())

    def dragEnterEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # a file manager deletes what it has "moved"
        event.setAccepted(event.mimeData().hasUrls() or event.mimeData().hasText())

    dragMoveEvent = dragEnterEvent

    def dragLeaveEvent(self, event: object) -> None:
        pass

    def dropEvent(self, event: QDropEvent) -> None:
        self.dragEnterEvent(event)
        self.setFocus()
        self.receiver.take(event.mimeData(), self.mapToScene(event.position().toPoint()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        document = self.document
        if event.key() == Key.Key_Space:
            self._is_space_down = True
        elif event.key() == Key.Key_Escape:
            if not self._end_gesture():
                document.select()
        elif event.key() in ENTER and document.current:
            self.opened.emit(document.current)
        elif event.key() in ENTER:
            rename(self)
        elif event.key() in ARROWS:
            self._end_gesture()
            steer(self, Key(event.key()), event.modifiers())
        else:
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Key.Key_Space and not event.isAutoRepeat():
            self._is_space_down = False

    def focusInEvent(self, event: QFocusEvent) -> None:
        QGraphicsView.focusInEvent(self, event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._is_space_down = False
        self._end_gesture()
        QGraphicsView.focusOutEvent(self, event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._is_as_opened:  # the window's size settles in several steps
            self.zoom_to_fit(READABLE_ZOOM)
