"""The canvas: a view of a document that turns presses into gestures."""

from collections.abc import Container

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QGraphicsView

from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.engine.flow.model import Wire
from pipeloom.studio.canvas.cards import Card, Port
from pipeloom.studio.canvas.connecting import Connecting
from pipeloom.studio.canvas.drawing import Drawing
from pipeloom.studio.canvas.gestures import Cutting, Gesture, Moving, Panning, Selecting
from pipeloom.studio.canvas.viewport import Viewport
from pipeloom.studio.canvas.wires import WireItem
from pipeloom.studio.document.document import Document
from pipeloom.studio.document.edits import add_node
from pipeloom.studio.document.layout import CARD_HEIGHT, CARD_WIDTH, ROW, free_place, placed, positions
from pipeloom.studio.document.wiring import connect, gives_value, refusal
from pipeloom.studio.look.icons import paint_icon
from pipeloom.studio.look.theme import font, theme
from pipeloom.studio.preview.results import Results

Key = Qt.Key
Modifier = Qt.KeyboardModifier
Button = Qt.MouseButton
NUDGES = {Key.Key_Left: (-8, 0), Key.Key_Right: (8, 0), Key.Key_Up: (0, -8), Key.Key_Down: (0, 8)}
SNAP = 8
HALF_CARD = QPointF(CARD_WIDTH / 2, CARD_HEIGHT / 2)


class Canvas(Viewport):
    refused = Signal(str)
    """A gesture could not be carried out, and why."""
    opened = Signal(str)
    """A node was double-clicked."""
    menu_wanted = Signal(QPoint)

    def __init__(self, document: Document, results: Results) -> None:
        super().__init__()
        self.setAccessibleName("Canvas")
        self.document = document
        self.drawing = Drawing(self.scene(), document, results)
        self._gesture: Gesture | None = None
        self._is_space_down = False
        self._is_as_opened = True
        document.changed.connect(self._show_flow)
        document.selection_changed.connect(self._show_selection)
        results.changed.connect(self._show_results)
        self.zoomed.connect(self.drawing.set_zoom)
        theme.changed.connect(self._recolour)
        self.drawing.show_flow()
        self.drawing.show_results()

    def zoom_to_fit(self) -> None:
        self.fit(self.drawing.cards.values())

    def port_at(self, point: QPoint) -> Port | None:
        return next((item for item in self.items(point) if isinstance(item, Port)), None)

    def card_at(self, point: QPoint) -> Card | None:
        return next((item for item in self.items(point) if isinstance(item, Card)), None)

    def wire_at(self, point: QPoint) -> WireItem | None:
        return next((item for item in self.items(point) if isinstance(item, WireItem)), None)

    def aligned(self, place: QPointF, ignoring: Container[Card] = ()) -> QPointF:
        """A card's place, drawn into line with a card that it nearly lines up with."""
        others = [card.pos() for card in self.drawing.cards.values() if card not in ignoring]
        x = next((other.x() for other in others if abs(other.x() - place.x()) < SNAP), place.x())
        return QPointF(x, next((other.y() for other in others if abs(other.y() - place.y()) < SNAP), place.y()))

    def add_at(self, node_type: NodeType, point: QPoint) -> None:
        place = self.aligned(self.mapToScene(point) - HALF_CARD)
        flow, id = add_node(self.document.flow, node_type, (place.x(), place.y()))
        self.document.edit(f"Add {node_type.title}", flow)
        self.document.select([id])

    def add_next(self, node_type: NodeType) -> None:
        """Add a node below the selected one and wire it on; with none selected, in view."""
        document, above = self.document, self.document.current
        corner = self.visible_area.center() - HALF_CARD - QPointF(0, self.visible_area.height() / 4)
        follows = above is not None and node_type.needs_items and bool(self.drawing.cards[above].outputs)
        if above:
            corner = self.drawing.cards[above].pos() + QPointF(0, ROW * follows)
        flow, id = add_node(document.flow, node_type, free_place(document.flow, (corner.x(), corner.y())))
        if above and follows and not gives_value(document.plan, above):
            wire = Wire(above, id)
            flow = flow if refusal(flow, document.plan, wire) else connect(flow, wire)
        document.edit(f"Add {node_type.title}", flow)
        document.select([id])
        self.reveal(self.drawing.cards[id])

    def _show_flow(self) -> None:
        self._is_as_opened = False
        self._end_gesture()  # it may hold a card or a wire that is about to go
        was_empty = not self.drawing.cards
        self.drawing.show_flow()
        if was_empty or not self.drawing.cards:
            self.viewport().update()

    def _show_selection(self) -> None:
        self.drawing.show_selection()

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
        nodes, wires = self.document.selection, self.document.selected_wires
        if card := self.card_at(point):
            if not extend:
                return Moving(self, point, card)
            self.document.select(
                [id for id in nodes if id != card.id] if card.id in nodes else [*nodes, card.id], wires
            )
        elif item := self.wire_at(point):
            if not extend:
                ends = item.output_port, item.input_port
                here = self.mapToScene(point)
                return Connecting(
                    self, point, max(ends, key=lambda end: (end.scenePos() - here).manhattanLength()), item
                )
            self.document.select(nodes, set(wires) ^ {item.wire})
        else:
            return Selecting(self, point, bool(extend))
        return None

    # The library's own handlers edit the scene, and keep the modifiers in flags that stick. None of them is called.

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._is_as_opened = False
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
        card = None if self.port_at(point) or event.modifiers() else self.card_at(point)
        if card and event.button() == Button.LeftButton:
            self.document.select([card.id])
            self.opened.emit(card.id)
        else:
            self.mousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        card, item = self.card_at(event.pos()), self.wire_at(event.pos())
        if card and card.id not in self.document.selection:
            self.document.select([card.id])
        elif item and not card and item.wire not in self.document.selected_wires:
            self.document.select(wires=[item.wire])
        self.menu_wanted.emit(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        document = self.document
        if event.key() == Key.Key_Space:
            self._is_space_down = True
        elif event.key() == Key.Key_Escape:
            if not self._end_gesture():
                document.select()
        elif event.key() in (Key.Key_Return, Key.Key_Enter) and document.current:
            self.opened.emit(document.current)
        elif nudge := next((step for key, step in NUDGES.items() if key == event.key()), None):
            places = positions(document.flow)
            moves = {id: (places[id][0] + nudge[0], places[id][1] + nudge[1]) for id in document.selection}
            document.edit("Move", placed(document.flow, moves), merge=("nudge", document.selection))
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
            self.zoom_to_fit()

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        if self.drawing.cards:
            return
        painter.save()
        painter.resetTransform()
        area = QRectF(self.viewport().rect())
        paint_icon(
            painter,
            QRectF(area.center() - QPointF(22, 78), area.center() + QPointF(22, -34)),
            "workflow",
            theme["faint"],
        )
        for text, pixels, down in (
            ("Drag a node here", 16, 0),
            ("Most flows start with a source, such as Fetch Feed.", 13, 26),
        ):
            painter.setFont(font(pixels, bold=not down))
            painter.setPen(theme["muted"])
            painter.drawText(area.translated(0, down), Qt.AlignmentFlag.AlignCenter, text)
        painter.restore()
