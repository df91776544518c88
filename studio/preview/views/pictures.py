"""Small copies of the items' pictures. The child fetches them, and a thread scales them."""

from functools import partial

from PySide6.QtCore import QBuffer, QObject, QRect, QSize, Signal
from PySide6.QtGui import QImage, QImageReader

from pipeloom.studio.look.waiting import in_background
from pipeloom.studio.preview.child.pictures import picture
from pipeloom.studio.preview.results import Results

SIDE = 120
"""Twice the size on a card, for dense screens."""
AT_A_TIME, MOST_HELD, MOST_PIXELS = 6, 500, 30_000_000
FORMATS = (b"png", b"jpeg", b"gif", b"webp")
"""Not SVG, which can name local files and take any time to draw."""


class Pictures(QObject):
    arrived = Signal()

    def __init__(self, results: Results) -> None:
        super().__init__(results)
        self._results = results
        self._held: dict[bytes, QImage] = {}
        self._asked: set[bytes] = set()

    def get(self, key: bytes) -> QImage | None:
        """None while it is on its way, and a null image if it cannot be had."""
        if key not in self._held and key not in self._asked and len(self._asked) < AT_A_TIME and self._results.is_fresh:
            self._asked.add(key)
            failed = partial(self._fail, key, self._results.report)
            self._results.ask(picture, key, then=partial(self._scale, key), failed=failed)
        return self._held.get(key)

    def _scale(self, key: bytes, data: bytes) -> None:
        in_background(self, partial(_thumbnail, data), lambda done: self._keep(key, done.result()))

    def _fail(self, key: bytes, report: object, _: str) -> None:
        if self._results.is_fresh and report is self._results.report:
            self._keep(key, QImage())
        else:  # an edit came between
            self._asked.discard(key)
            self.arrived.emit()

    def _keep(self, key: bytes, image: QImage) -> None:
        self._asked.discard(key)
        self._held[key] = image
        if len(self._held) > MOST_HELD:
            del self._held[next(iter(self._held))]
        self.arrived.emit()


def _thumbnail(data: bytes) -> QImage:
    buffer = QBuffer()
    buffer.setData(data)
    reader = QImageReader(buffer)
    if bytes(reader.format().data()) not in FORMATS:
        return QImage()
    size = reader.size()
    if min(size.width(), size.height()) < 2 or size.width() * size.height() > MOST_PIXELS:
        return QImage()
    side = min(size.width(), size.height())
    reader.setClipRect(QRect((size.width() - side) // 2, (size.height() - side) // 2, side, side))
    reader.setScaledSize(QSize(SIDE, SIDE))
    reader.setAutoTransform(True)
    return reader.read()
