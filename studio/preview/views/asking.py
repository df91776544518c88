"""A view that asks the child for its own content, and only while it is in sight."""

from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from pipeloom.studio.preview.messages import Slice
from pipeloom.studio.preview.views.model import ItemModel

T = TypeVar("T")


class AskingView(QWidget):
    def __init__(self, items: ItemModel) -> None:
        super().__init__()
        self._items = items
        self._latest: object = None
        items.modelReset.connect(self.reload)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.reload()

    def reload(self) -> None:
        if self.isVisible() and self._items.slice:
            self.load(self._items.slice)

    def load(self, slice: Slice) -> None:
        raise NotImplementedError

    def ask(self, function: Callable[..., T], *arguments: Any, then: Callable[[T], Any]) -> None:
        """Only the answer to the latest question counts."""
        self._latest = mine = object()
        self._items.results.ask(function, *arguments, then=lambda value: mine is self._latest and then(value))
