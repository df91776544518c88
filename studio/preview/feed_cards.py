"""Items as a reader would show them: headline, source and date, and the start of the text."""

from datetime import datetime
from functools import lru_cache

from PySide6.QtCore import QAbstractListModel, QModelIndex, QRect, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QPainter
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from pipeloom.engine.addresses import host_of, is_url
from pipeloom.engine.fields import Field, as_text
from pipeloom.engine.items import Item
from pipeloom.nodes.values.markup import plain_text
from pipeloom.studio.look.theme import font, theme
from pipeloom.studio.preview.model import ROOT, Index, ItemModel, shown

HEIGHT = 76
FEED_TITLE = Field("feed.title")
_readable = lru_cache(maxsize=256)(plain_text)


def lines_of(item: Item) -> tuple[str, str, str]:
    """Headline, byline and text. An item that is not from a feed shows its first value, then the others."""
    if "title" not in item:
        first, *rest = item.items() or [("", "(empty)")]
        return shown(first[1]), first[0], "  ·  ".join(f"{name}: {shown(value, 60)}" for name, value in rest[:8])
    date = item.get("published")
    if isinstance(date, datetime):
        date = f"{date.day} {date:%b %Y, %H:%M}"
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
        item = self._items.item(index.row()) if role == Qt.ItemDataRole.AccessibleTextRole else None
        return None if item is None else ". ".join(lines_of(item))


class _CardPainter(QStyledItemDelegate):
    def __init__(self, items: ItemModel) -> None:
        super().__init__(items)
        self._items = items

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        rect: QRect = option.rect
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(rect, theme["accent_soft"])
        painter.fillRect(rect.left() + 14, rect.bottom(), rect.width() - 28, 1, theme["line"])
        if (item := self._items.item(index.row())) is None:
            return
        styles = ((font(13, bold=True), "text", 9), (font(11), "accent", 29), (font(12), "muted", 47))
        for text, (face, role, top) in zip(lines_of(item), styles, strict=True):
            painter.setFont(face)
            painter.setPen(theme[role])
            line = QRect(rect.left() + 14, rect.top() + top, rect.width() - 28, 19)
            painter.drawText(
                line, 0, painter.fontMetrics().elidedText(text[:400], Qt.TextElideMode.ElideRight, line.width())
            )


class FeedCards(QTableView):
    """A table of one column, since a list view visits every row to lay itself out."""

    def __init__(self, items: ItemModel) -> None:
        super().__init__()
        self._items = items
        self.setModel(_OneColumn(items))
        self.setItemDelegate(_CardPainter(items))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(HEIGHT)
        items.dataChanged.connect(self._repaint)
        self.doubleClicked.connect(self._open_link)

    def _repaint(self) -> None:
        self.viewport().update()

    def _open_link(self, index: QModelIndex) -> None:
        if is_url(link := as_text((self._items.item(index.row()) or {}).get("link"))):
            QDesktopServices.openUrl(QUrl(link))
