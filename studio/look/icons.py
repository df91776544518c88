"""Line icons by name: any of Lucide's, or one of ours that resources/icons/names.json maps to it."""

import json
from functools import cache
from importlib.resources import files
from io import BytesIO
from zipfile import ZipFile

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtSvgWidgets import QSvgWidget

from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.studio.look.theme import RESOURCES, theme

UNKNOWN = "puzzle"
LOGO = RESOURCES / "icons" / "pipeloom.svg"


@cache
def _archive() -> ZipFile:
    return ZipFile(BytesIO((files("lucide") / "lucide.zip").read_bytes()))


@cache
def _aliases() -> dict[str, str]:
    return dict(json.loads((RESOURCES / "icons" / "names.json").read_bytes()))


@cache
def drawing(name: str) -> bytes | None:
    """An icon's SVG; None if there is no such icon."""
    try:
        return _archive().read(f"{_aliases().get(name, name)}.svg")
    except KeyError:
        return None


@cache
def _renderer(name: str, colour: str) -> QSvgRenderer:
    return QSvgRenderer((drawing(name) or drawing(UNKNOWN) or b"").replace(b"currentColor", colour.encode()))


def paint_icon(painter: QPainter, rect: QRectF, name: str, colour: QColor) -> None:
    _renderer(name, colour.name()).render(painter, rect)


def paint_tile(painter: QPainter, rect: QRectF, node_type: NodeType | None) -> None:
    """A node's badge: its icon on its group's colour."""
    name = UNKNOWN if node_type is None else node_type.icon if drawing(node_type.icon) else node_type.group.icon
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(tile_colour(node_type))
    painter.drawRoundedRect(rect, rect.width() / 4, rect.width() / 4)
    inset = rect.width() * 0.2
    paint_icon(painter, rect.adjusted(inset, inset, -inset, -inset), name, theme["on_accent"])


def tile_colour(node_type: NodeType | None) -> QColor:
    return theme[node_type.group.colour if node_type else "faint"]


class _Painted(QIconEngine):
    """Paints on demand, so an icon is sharp at any scale and follows the theme."""

    def __init__(self, subject: str | NodeType | None, role: str) -> None:
        super().__init__()
        self._subject, self._role = subject, role

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        painter.save()
        if isinstance(self._subject, str):
            role = "edge" if mode == QIcon.Mode.Disabled else self._role
            paint_icon(painter, QRectF(rect), self._subject, theme[role])
        else:
            paint_tile(painter, QRectF(rect), self._subject)
        painter.restore()

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, pixmap.rect(), mode, state)
        return pixmap

    def clone(self) -> QIconEngine:
        return _Painted(self._subject, self._role)


@cache
def icon(name: str, role: str = "muted") -> QIcon:
    return QIcon(_Painted(name, role))


def logo() -> QIcon:
    return QIcon(str(LOGO))


def logo_label(side: int) -> QSvgWidget:
    made = QSvgWidget(str(LOGO))
    made.setFixedSize(side, side)
    return made


@cache
def tile(node_type: NodeType | None) -> QIcon:
    """With no type, the badge of a node that is not installed."""
    return QIcon(_Painted(node_type, ""))
