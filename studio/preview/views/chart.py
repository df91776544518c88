"""A bar chart of one field's values."""

from PySide6.QtCore import QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QPainter, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QComboBox, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from pipeloom.studio.look.theme import font, theme
from pipeloom.studio.look.widgets import column, label, row, tooltip
from pipeloom.studio.preview.child import charting
from pipeloom.studio.preview.child.charting import Bar, Chart
from pipeloom.studio.preview.messages import Slice
from pipeloom.studio.preview.views.asking import AskingView
from pipeloom.studio.preview.views.model import Index, ItemModel
from pipeloom.studio.preview.views.view import Pick, Rows, Takeaway

HEIGHT, FIGURE = 26, 76


def _figure(size: float) -> str:
    return f"{size:,.10g}"


class _BarPainter(QStyledItemDelegate):
    bars: tuple[Bar, ...] = ()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        rect: QRect = option.rect
        bar, sizes = self.bars[index.row()], [0, *(each.size for each in self.bars)]
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(rect, theme["accent_soft"])
        painter.save()
        painter.setFont(font(12))
        metrics, middle = painter.fontMetrics(), Qt.AlignmentFlag.AlignVCenter
        names = min(max(metrics.horizontalAdvance(each.label[:60]) for each in self.bars) + 2, rect.width() * 2 // 5)
        painter.setPen(theme["text"])
        name = metrics.elidedText(bar.label, Qt.TextElideMode.ElideRight, names)
        painter.drawText(QRect(14, rect.top(), names, HEIGHT), middle | Qt.AlignmentFlag.AlignRight, name)
        scale = max(rect.width() - names - 24 - FIGURE, 1) / (max(sizes) - min(sizes) or 1)
        zero = names + 24 - min(sizes) * scale
        shape = QRectF(zero, rect.top() + 5, bar.size * scale, HEIGHT - 10).normalized()
        painter.setPen(theme["muted"])
        painter.drawText(QRectF(shape.right() + 6, rect.top(), 2 * FIGURE, HEIGHT), middle, _figure(bar.size))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme["accent"])
        painter.drawRoundedRect(shape, 3, 3)
        painter.restore()


class ChartView(AskingView):
    def __init__(self, items: ItemModel) -> None:
        super().__init__(items)
        self._chosen = ""
        self.field = QComboBox(accessibleName="Field to chart", minimumContentsLength=12)
        self.field.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.field.textActivated.connect(self._choose)
        self.note = label(kind="muted", wrap=True)
        self._model, self._painter = QStandardItemModel(self), _BarPainter(self)
        self.rows = Rows(HEIGHT)
        self.rows.setAccessibleName("Bars")
        self.rows.setEditTriggers(Rows.EditTrigger.NoEditTriggers)
        self.rows.setModel(self._model)
        self.rows.setItemDelegate(self._painter)
        self.setFocusProxy(self.rows)
        choice = row(label("Field", "muted"), self.field, self.note)
        choice.setContentsMargins(14, 8, 8, 6)
        choice.setStretch(2, 1)
        self.setLayout(column(choice, self.rows, spacing=0))

    @property
    def bars(self) -> tuple[Bar, ...]:
        return self._painter.bars

    def pick(self, point: QPoint | None = None) -> Pick:
        return Pick(field=self.field.currentText())

    def takeaway(self) -> Takeaway:
        return Takeaway("tsv", "csv", self.field.currentText())

    def load(self, slice: Slice) -> None:
        self.ask(charting.chart, slice, self._chosen if self._chosen in self._items.fields else "", then=self._take)

    def _choose(self, field: str) -> None:
        self._chosen = field
        self.reload()

    def _take(self, chart: Chart) -> None:
        self.field.clear()
        self.field.addItems(self._items.fields)
        self.field.setCurrentText(chart.field)
        self.note.setText("How many items have each value" if chart.is_count else "The value in each item")
        self._model.clear()
        self._painter.bars = tuple(chart.bars)
        for bar in chart.bars:
            entry = QStandardItem(f"{bar.label}: {_figure(bar.size)}")
            entry.setToolTip(tooltip(entry.text()))
            self._model.appendRow(entry)
