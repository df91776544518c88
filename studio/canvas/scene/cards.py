"""How a node and its ports are drawn."""

import re
from typing import NamedTuple

from NodeGraphQt.constants import PortTypeEnum
from NodeGraphQt.qgraphics.node_abstract import AbstractNodeItem
from NodeGraphQt.qgraphics.port import PortItem
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QStyleOptionGraphicsItem, QWidget

from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.engine.flow.model import MAIN
from pipeloom.studio.document.layout.geometry import CARD_HEIGHT, CARD_WIDTH, PORT_STEP, SETTING_ROW, card_height
from pipeloom.studio.document.wiring import Ports, port_label
from pipeloom.studio.look.icons import paint_icon, paint_tile, tile_colour
from pipeloom.studio.look.problems import SIGNS
from pipeloom.studio.look.theme import font, theme
from pipeloom.studio.look.widgets import tooltip

FLAT_BELOW = 0.35
"""The zoom under which text is unreadable, and a card is a flat box."""
PORT_REACH = 11
TEXT_LEFT = 58
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
HALF_CARD = QPointF(CARD_WIDTH / 2, CARD_HEIGHT / 2)
MARK_ROLES = {"passed": "accent", "changed": "warning", "dropped": "error", "failed": "error"}


class Face(NamedTuple):
    """What the document says of a node."""

    node_type: NodeType | None = None
    title: str = ""
    summary: str = ""
    gives_value: bool = False
    disabled: bool = False


class Status(NamedTuple):
    """What the checks and the preview say of it."""

    badge: str = ""
    role: str = ""
    """Its gravest problem: "error", "warning", "muted" for a note, or "to do" if the node is only unfinished."""
    message: str = ""
    mark: str = ""
    """What the node did to the followed item."""


class Port(PortItem):  # type: ignore[misc]
    def __init__(self, card: "Card", name: str, is_input: bool, is_setting: bool, place: QPointF) -> None:
        super().__init__(card)
        self.card, self.key, self.is_input, self.is_setting = card, name, is_input, is_setting
        self.port_type = (PortTypeEnum.IN if is_input else PortTypeEnum.OUT).value
        # Whoever moves cards moves their wires too, which for many cards is far less work.
        self.setFlag(self.GraphicsItemFlag.ItemSendsScenePositionChanges, False)
        self.setPos(place)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setToolTip(tooltip(f"{'In' if is_input else 'Out'}: {port_label(name)}"))

    @property
    def carries_value(self) -> bool:
        return self.is_setting or (not self.is_input and self.card.face.gives_value)

    def boundingRect(self) -> QRectF:
        return QRectF(-PORT_REACH, -PORT_REACH, 2 * PORT_REACH, 2 * PORT_REACH)

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        colour = theme["accent" if self.hovered else "value" if self.carries_value else "wire"]
        painter.setPen(QPen(colour, 1.6))
        painter.setBrush(colour if self.connected_pipes else theme["card"])
        radius = 6.5 if self.hovered else 4.5
        corner = 1.5 if self.carries_value else radius
        painter.drawRoundedRect(QRectF(-radius, -radius, 2 * radius, 2 * radius), corner, corner)


class Card(AbstractNodeItem):  # type: ignore[misc]
    def __init__(self, id: str) -> None:
        super().__init__()
        self.id = id
        self._is_flat = False
        self._bounds = QRectF()
        self.width, self.height = CARD_WIDTH, CARD_HEIGHT
        self.face, self.status, self.ports = Face(), Status(), Ports((), (), ())
        self.inputs: dict[str, Port] = {}
        self.outputs: dict[str, Port] = {}

    @property
    def body(self) -> QRectF:
        return QRectF(0, 0, self.width, self.height)

    @property
    def area(self) -> QRectF:
        return QRectF(self.x(), self.y(), self.width, self.height)

    @property
    def all_ports(self) -> list[Port]:
        return [*self.inputs.values(), *self.outputs.values()]

    def set_ports(self, ports: Ports) -> None:
        """Its wires must have been removed."""
        self.prepareGeometryChange()
        for port in self.all_ports:
            self.scene().removeItem(port)
        self.ports = ports
        self.height = card_height(len(ports.settings))
        self._bounds = self.body.adjusted(-8, -20, 28, 20)  # room for the shadow and the ports' names
        self.inputs = self._spread(ports.inputs, is_input=True)
        self.outputs = self._spread(ports.outputs, is_input=False)
        for index, name in enumerate(ports.settings):
            self.inputs[name] = Port(self, name, True, True, QPointF(0, CARD_HEIGHT + (index + 0.5) * SETTING_ROW))
        self.set_flat(self._is_flat)

    def set_flat(self, is_flat: bool) -> None:
        """A flat box is quicker to paint than to cache."""
        self._is_flat = is_flat
        self.setCacheMode(self.CacheMode.NoCache if is_flat else self.CacheMode.DeviceCoordinateCache)
        for port in self.all_ports:
            port.setVisible(not is_flat)
        self.update()

    def _spread(self, names: tuple[str, ...], is_input: bool) -> dict[str, Port]:
        """The main port stays in the middle, so that a plain chain is a straight line."""
        step, y = min(PORT_STEP, (CARD_WIDTH / 2 - 16) / max(len(names) - 1, 1)), 0 if is_input else self.height
        places = (QPointF(CARD_WIDTH / 2 + index * step, y) for index in range(len(names)))
        return {name: Port(self, name, is_input, False, place) for name, place in zip(names, places, strict=True)}

    def dress(self, face: Face, status: Status) -> None:
        if (face, status) != (self.face, self.status):
            self.face, self.status = face, status
            mark = status.mark and f"Followed item: {status.mark}"
            lines = f"{face.title} ({self.id})", face.summary, status.message, mark
            self.setToolTip(tooltip("\n".join(filter(None, lines))))
            self.setOpacity(0.5 if face.disabled else 1)
            self.repaint()

    def repaint(self) -> None:
        self.update()
        for port in self.all_ports:
            port.update()

    def boundingRect(self) -> QRectF:
        return self._bounds

    def shape(self) -> QPainterPath:
        path = QPainterPath()
        path.addRect(self.body)
        return path

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        is_wrong = self.status.role == "error"
        if self._is_flat:
            role = "text" if self.isSelected() else MARK_ROLES.get(self.status.mark, "error" if is_wrong else "")
            painter.fillRect(self.body, theme[role] if role else tile_colour(self.face.node_type))
            return
        self._paint_box(painter, is_wrong)
        paint_tile(painter, QRectF(12, 12, 36, 36), self.face.node_type)
        if self.status.mark not in ("", "passed"):
            tag = QRectF(10, -10, pill_width(self.status.mark), 18)
            paint_pill(painter, tag, self.status.mark, "card", MARK_ROLES[self.status.mark])
        title_end = self._paint_badge(painter)
        _write(painter, QRectF(TEXT_LEFT, 10, title_end - TEXT_LEFT, 20), self.face.title, 13, "text", bold=True)
        line, role = self.face.summary, "muted"
        if is_wrong or self.status.role == "to do":
            line, role = _cause(self.status.message), "error" if is_wrong else "accent"
        _write(painter, QRectF(TEXT_LEFT, 31, self.width - TEXT_LEFT - 10, 18), line, 12, role)
        for name, port in (*self.inputs.items(), *self.outputs.items()):
            if port.is_setting:
                _write(painter, QRectF(13, port.y() - 10, self.width - 24, 20), port_label(name), 11, "value")
            elif name:
                _write(
                    painter, QRectF(port.x() + 7, port.y() + (-16 if port.is_input else 2), 62, 14), name, 10, "muted"
                )

    def _paint_box(self, painter: QPainter, is_wrong: bool) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme["shadow"])
        for spread in (1, 3):
            painter.drawRoundedRect(self.body.adjusted(1 - spread, 2, spread - 1, spread + 1), 12, 12)
        pen = QPen(theme["error" if is_wrong else "edge"], 1)
        if self.status.mark not in ("", "passed"):
            pen = QPen(theme[MARK_ROLES[self.status.mark]], 1.4)
        if self.isSelected():
            pen = QPen(theme["accent"], 2)
        if self.face.node_type is None:
            pen.setStyle(Qt.PenStyle.DashLine)
        painter.setPen(pen)
        painter.setBrush(theme["card"])
        painter.drawRoundedRect(self.body.adjusted(0.5, 0.5, -0.5, -0.5), 11, 11)
        if self.ports.settings:
            painter.setPen(QPen(theme["line"], 1))
            painter.drawLine(QPointF(2, CARD_HEIGHT - 0.5), QPointF(self.width - 2, CARD_HEIGHT - 0.5))

    def _paint_badge(self, painter: QPainter) -> float:
        """Gives where the title must end."""
        right = float(self.width - 10)
        is_on_wire = MAIN in self.outputs and self.outputs[MAIN].connected_pipes and self.status.badge != "…"
        if self.status.badge and not is_on_wire:
            width = pill_width(self.status.badge)
            paint_pill(painter, QRectF(right - width, 11, width, 18), self.status.badge, "muted", "hover")
            right -= width + 4
        if sign := SIGNS.get(self.status.role):
            paint_icon(painter, QRectF(right - 16, 12, 16, 16), sign, theme[self.status.role])
            right -= 20
        return right


def pill_width(text: str) -> float:
    return max(24, QFontMetricsF(font(11, bold=True)).horizontalAdvance(text) + 14)


def paint_pill(painter: QPainter, rect: QRectF, text: str, ink: str, ground: str, edge: str = "") -> None:
    painter.setPen(QPen(theme[edge or ground], 1))
    painter.setBrush(theme[ground])
    painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), 8.5, 8.5)
    painter.setFont(font(11, bold=True))
    painter.setPen(theme[ink])
    painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, text)


def _cause(message: str) -> str:
    """Without the address that it starts with, which would fill the card."""
    cause = re.sub(r"^\S*[/\\]\S*: ", "", message)
    return cause[:1].upper() + cause[1:]


def _write(painter: QPainter, rect: QRectF, text: str, pixels: int, role: str, bold: bool = False) -> None:
    painter.setFont(font(pixels, bold))
    painter.setPen(theme[role])
    line = " ".join(text[:200].split())
    painter.drawText(
        rect, LEFT, QFontMetricsF(painter.font()).elidedText(line, Qt.TextElideMode.ElideRight, rect.width())
    )
