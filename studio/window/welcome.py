"""The welcome page: start a flow, go on with a recent one, or open an example."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QResizeEvent, QShowEvent, QTextLayout
from PySide6.QtWidgets import QGridLayout, QLayout, QPushButton, QScrollArea

from pipeloom.engine.declaring.library import library
from pipeloom.engine.flow.file import load_flow, name_of
from pipeloom.examples import FIRST_EXAMPLE, examples
from pipeloom.studio.look.icons import logo_label, paint_tile
from pipeloom.studio.look.theme import font, theme
from pipeloom.studio.look.widgets import ENTER, button, column, holding, label, menu_text, push_button, row, tooltip
from pipeloom.studio.window.commands.help import TAGLINE
from pipeloom.studio.window.preferences import recent_files

if TYPE_CHECKING:
    from pipeloom.studio.window.window import Window

CARD_WIDTH, CARD_HEIGHT, GAP, PADDING = 270, 118, 12, 14
BADGE, LINE_HEIGHT = 20, 17
RECENT_SHOWN = 4


class ExampleCard(QPushButton):
    """An example's name, its first sentence, and the badges of its nodes."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        flow = load_flow(path)
        self._name, self._about = name_of(flow), flow.description.partition(". ")[0].rstrip(".") + "."
        self._types = list(dict.fromkeys(map(library.type_of, flow.nodes.values())))[:8]
        self.setProperty("kind", "example")
        self.setFixedSize(CARD_WIDTH, CARD_HEIGHT)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName(self._name)
        self.setToolTip(tooltip(flow.description))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER:
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        width = CARD_WIDTH - 2 * PADDING
        with QPainter(self) as painter:
            for place, node_type in enumerate(self._types):
                left = PADDING + place * (BADGE + 5)
                paint_tile(painter, QRectF(left, CARD_HEIGHT - PADDING - BADGE, BADGE, BADGE), node_type)
            painter.setPen(theme["text"])
            painter.setFont(font(14, bold=True))
            right = Qt.TextElideMode.ElideRight
            painter.drawText(PADDING, 28, painter.fontMetrics().elidedText(self._name, right, width))
            painter.setPen(theme["muted"])
            painter.setFont(font(12))
            layout = QTextLayout(self._about, painter.font())
            layout.beginLayout()
            (first := layout.createLine()).setLineWidth(width)
            layout.endLayout()
            for place, line in enumerate((self._about[: first.textLength()], self._about[first.textLength() :])):
                text = painter.fontMetrics().elidedText(line.strip(), right, width)
                painter.drawText(PADDING, 50 + place * LINE_HEIGHT, text)


class Welcome(QScrollArea):
    """Built when it is shown, so that it costs nothing at the start and its recent files are current."""

    def __init__(self, window: Window) -> None:
        super().__init__(widgetResizable=True, accessibleName="Welcome")
        self._window = window
        self._columns = 0
        self.cards: dict[str, ExampleCard] = {}
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._build()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.cards and self._columns != self._fitting():
            self._build()

    def _fitting(self) -> int:
        return max(1, min(4, (self.width() - 48) // (CARD_WIDTH + GAP)))

    def _build(self) -> None:
        files, self._columns = self._window.files, self._fitting()
        grid, self.cards = QGridLayout(), {}
        grid.setSpacing(GAP)
        for place, (name, path) in enumerate(sorted(examples().items(), key=lambda each: each[0] != FIRST_EXAMPLE)):
            self.cards[name] = card = ExampleCard(path)
            card.clicked.connect(lambda checked=False, path=path: files.open(path))
            grid.addWidget(card, *divmod(place, self._columns))
        hint = label("They preview offline, on sample data. Open one and click any card.", "muted")
        heading = row(label("Examples", "heading"), hint, None, spacing=10)
        parts = [self._header(), *self._recent(), column(heading, grid, spacing=12)]
        page = holding(row(None, column(*parts, None, spacing=22), None, margin=24))
        page.setProperty("kind", "page")
        if old := self.takeWidget():
            old.deleteLater()
        self.setWidget(page)

    def _header(self) -> QLayout:
        new = push_button("plus", "New flow", self._window.files.new, primary=True)
        choose = push_button("folder-open", "Open…", self._window.files.choose_and_open)
        words = column(label("Pipeloom", "display"), label(TAGLINE, "muted"), spacing=0)
        return row(logo_label(52), words, None, choose, new, spacing=12)

    def _recent(self) -> list[QLayout]:
        links = []
        for path in recent_files()[:RECENT_SHOWN]:
            links.append(link := button("file", path.name, partial(self._window.files.open, path), "link"))
            link.setText(menu_text(link.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, 160)))
            link.setToolTip(tooltip(str(path)))
        return [row(label("Recent", "heading"), *links, None, spacing=14)] if links else []
