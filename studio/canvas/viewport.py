"""The window onto the scene: panning, zooming and the dotted ground."""

from collections.abc import Iterable
from functools import reduce

from NodeGraphQt.widgets.viewer import NodeViewer
from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QBrush, QNativeGestureEvent, QPainter, QPixmap, QResizeEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QGraphicsView

from pipeloom.studio.canvas.scene.cards import Card
from pipeloom.studio.canvas.scene.note_items import NoteItem
from pipeloom.studio.look.icons import paint_icon
from pipeloom.studio.look.theme import font, theme

ZOOMS = (0.02, 2.5)
DOT_SPACING = 24
MARGIN = 36


class Viewport(NodeViewer):  # type: ignore[misc]
    zoomed = Signal(float)
    zoom = 1.0
    _has_hint = False
    _scene_range: QRectF

    def __init__(self) -> None:
        super().__init__(undo_stack=None)
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheNone)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.SmartViewportUpdate)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.NoAnchor)
        self.viewport().setMouseTracking(True)
        self.make_ground()

    @property
    def visible_area(self) -> QRectF:
        return QRectF(self._scene_range)

    def look_at(self, centre: QPointF, zoom: float) -> None:
        self.zoom = min(max(zoom, ZOOMS[0]), ZOOMS[1])
        self._scene_range = QRectF(QPointF(), QSizeF(self.viewport().size()) / self.zoom)
        self._scene_range.moveCenter(centre)
        self.zoomed.emit(self.zoom)
        self._update_scene()

    def pan(self, pixels: QPointF) -> None:
        self._set_viewer_pan(-pixels.x() / self.zoom, -pixels.y() / self.zoom)

    def zoom_by(self, factor: float, around: QPointF | None = None) -> None:
        """`around` is the point of the scene that stays where it is."""
        centre = self._scene_range.center()
        fixed = centre if around is None else around
        zoom = min(max(self.zoom * factor, ZOOMS[0]), ZOOMS[1])
        self.look_at(fixed + (centre - fixed) * (self.zoom / zoom), zoom)

    def fit(self, items: Iterable[Card | NoteItem], least_zoom: float = 0) -> None:
        """What does not fit at `least_zoom` is shown from its topmost item down."""
        bodies = [item.area for item in items]
        if bodies:
            area, size = reduce(QRectF.united, bodies), self.viewport().size()
            across, down = (size.width() - 2 * MARGIN) / area.width(), (size.height() - 2 * MARGIN) / area.height()
            zoom, centre = max(min(across, down, 1), least_zoom), area.center()
            if across < zoom:
                centre.setX(min(bodies, key=lambda body: (body.top(), body.left())).center().x())
            if down < zoom:
                centre.setY(area.top() + (size.height() / 2 - MARGIN) / zoom)
            self.look_at(centre, zoom)

    def reveal(self, item: Card | NoteItem) -> None:
        """Pan just far enough to show it."""
        body, seen = item.area.adjusted(-16, -24, 16, 24), self._scene_range
        across = min(body.left() - seen.left(), 0) or max(body.right() - seen.right(), 0)
        self._set_viewer_pan(across, min(body.top() - seen.top(), 0) or max(body.bottom() - seen.bottom(), 0))

    def make_ground(self) -> None:
        tile = QPixmap(DOT_SPACING * 2, DOT_SPACING * 2)
        tile.fill(theme["canvas"])
        with QPainter(tile) as painter:
            painter.fillRect(0, 0, 4, 4, theme["dots"])
        self._dots = QBrush(tile)
        self._dots.setTransform(QTransform.fromScale(0.5, 0.5))
        self.viewport().update()

    def drawBackground(self, painter: QPainter, rect: QRectF) -> None:
        painter.fillRect(rect.adjusted(-2, -2, 2, 2), self._dots if self.zoom > 0.55 else QBrush(theme["canvas"]))

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        if not self._has_hint:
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
            ("Or paste a web address, or drop a file.", 13, 26),
        ):
            painter.setFont(font(pixels, bold=not down))
            painter.setPen(theme["muted"])
            painter.drawText(area.translated(0, down), Qt.AlignmentFlag.AlignCenter, text)
        painter.restore()

    def show_hint(self, wanted: bool) -> None:
        """What to do with an empty canvas."""
        if wanted != self._has_hint:
            self._has_hint = wanted
            self.viewport().update()

    def _update_scene(self) -> None:
        # The library fits the range into the view, which leaves the zoom a little off and the text blurred.
        self.setTransform(QTransform.fromScale(self.zoom, self.zoom))
        self.setSceneRect(self._scene_range)
        self.centerOn(self._scene_range.center())

    def resizeEvent(self, event: QResizeEvent) -> None:
        QGraphicsView.resizeEvent(self, event)
        self.look_at(self._scene_range.center(), self.zoom)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom_by(1.0015 ** event.angleDelta().y(), self.mapToScene(event.position().toPoint()))
            return
        step = QPointF(event.pixelDelta()) if not event.pixelDelta().isNull() else QPointF(event.angleDelta()) / 2
        is_turned = event.modifiers() & Qt.KeyboardModifier.ShiftModifier and not step.x()
        self.pan(step.transposed() if is_turned else step)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom_by(1 + event.value(), self.mapToScene(event.position().toPoint()))
            return True
        return QGraphicsView.viewportEvent(self, event)
