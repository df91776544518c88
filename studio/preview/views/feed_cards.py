"""Items as a reader would show them: headline, source and date, the start of the text, and a picture."""

from datetime import datetime
from functools import lru_cache

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPoint, QRect, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QKeyEvent, QPainter, QPainterPath
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from pipeloom.engine.addresses import host_of, is_url
from pipeloom.engine.fields import Field, as_text
from pipeloom.engine.items import Item
from pipeloom.nodes.machinery.text.markup import plain_text
from pipeloom.studio.look.theme import font, theme
from pipeloom.studio.look.widgets import ENTER
from pipeloom.studio.preview.showing import shown
from pipeloom.studio.preview.views.model import ROOT, Index, ItemModel
from pipeloom.studio.preview.views.pictures import Pictures
from pipeloom.studio.preview.views.view import Pick, Rows, Takeaway

HEIGHT, PICTURE = 76, 60
FEED_TITLE = Field("feed.title")
_readable = lru_cache(maxsize=256)(plain_text)


def lines_of(item: Item) -> tuple[str, str, str]:
    """Headline, byline and text. An item that is not from a feed shows its first value, then the others."""
    if "title" not in item:
        first, *rest = item.items() or [("", "(empty)")]
        return shown(first[1]), first[0], "  ·  ".join(f"{name}: {shown(value, 60)}" for name, value in rest[:8])
    date = item.get("published")
    if isinstance(date, datetime):
        date = f"{date.day} {date:%b %Y, %H:%M}".removesuffix(", 00:00")
    source = FEED_TITLE.get(item) or host_of(as_text(item.get("link")))
    byline = "  ·  ".join(shown(part) for part in (source, date, item.get("author")) if part)
    return shown(item["title"]) or "(no title)", byline, _readable(as_text(item.get("summary") or item.get("content")))


class _OneColumn(QAbstractListModel):
    def __init__(self, items: ItemModel) -> None:
        super().__init__(items)
        self._items = items
        items.modelAboutToBeReset.connect(self.beginResetModel)
        items.modelReset.connect(self.endResetModel)

    def rowCount(self, parent: Index = ROOT) -> int:
        return self._items.rowCount(parent)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        row = self._items.row(index.row()) if role == Qt.ItemDataRole.AccessibleTextRole else None
        return None if row is None else ". ".join(filter(None, (*lines_of(row.item), row.reason)))


class _CardPainter(QStyledItemDelegate):
    def __init__(self, items: ItemModel, pictures: Pictures) -> None:
        super().__init__(items)
        self._items, self._pictures = items, pictures

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        rect: QRect = option.rect
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(rect, theme["accent_soft"])
        painter.fillRect(rect.left() + 14, rect.bottom(), rect.width() - 28, 1, theme["line"])
        if (row := self._items.row(index.row())) is None:
            return
        width = rect.width() - 28
        if row.picture and not ((image := self._pictures.get(row.picture)) is not None and image.isNull()):
            width -= PICTURE + 12
            _paint_picture(painter, QRect(rect.right() - 13 - PICTURE, rect.top() + 8, PICTURE, PICTURE), image)
        title, byline, text = lines_of(row.item)
        lines = (
            (title, font(13, bold=True), "text", 9),
            (byline, font(11), "accent", 29),
            (row.reason or text, font(12), "warning" if row.reason else "muted", 47),
        )
        for text, face, role, top in lines:
            painter.setFont(face)
            painter.setPen(theme[role])
            elided = painter.fontMetrics().elidedText(text[:400], Qt.TextElideMode.ElideRight, width)
            painter.drawText(QRect(rect.left() + 14, rect.top() + top, width, 19), 0, elided)


def _paint_picture(painter: QPainter, rect: QRect, image: QImage | None) -> None:
    shape = QPainterPath()
    shape.addRoundedRect(rect, 6, 6)
    painter.save()
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
    painter.fillPath(shape, theme["hover"])
    if image is not None:
        painter.setClipPath(shape, Qt.ClipOperation.IntersectClip)
        painter.drawImage(rect, image)
    painter.restore()


class FeedCards(Rows):
    def __init__(self, items: ItemModel) -> None:
        super().__init__(HEIGHT)
        self._items = items
        self.pictures = Pictures(items.results)
        self.setModel(_OneColumn(items))
        self.setItemDelegate(_CardPainter(items, self.pictures))
        items.dataChanged.connect(self._repaint)
        self.pictures.arrived.connect(self._repaint)
        self.doubleClicked.connect(self._open_link)

    def pick(self, point: QPoint | None = None) -> Pick:
        row = self._items.row((self.currentIndex() if point is None else self.indexAt(point)).row())
        return Pick(row.place) if row else Pick()

    def takeaway(self) -> Takeaway:
        return Takeaway("json", "html")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER:
            self._open_link(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _repaint(self) -> None:
        self.viewport().update()

    def _open_link(self, index: QModelIndex) -> None:
        if is_url(link := as_text((self._items.item(index.row()) or {}).get("link"))):
            QDesktopServices.openUrl(QUrl(link))
