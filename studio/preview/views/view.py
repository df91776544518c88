"""What every view of items has in common."""

from typing import Any, NamedTuple, Protocol

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QHeaderView, QTableView

from pipeloom.engine.fields import ABSENT
from pipeloom.studio.preview.messages import Place


class Pick(NamedTuple):
    """What a menu or a shortcut acts on: an item, a field, a value, or all three."""

    place: Place | None = None
    field: str = ""
    value: Any = ABSENT


class Takeaway(NamedTuple):
    """What Copy All and Save give."""

    copied: str
    saved: str
    """The format that is offered first."""
    charted: str = ""


class View(Protocol):
    def pick(self, point: QPoint | None = None) -> Pick:
        """What is at a point of the widget, or with none, what is selected."""

    def takeaway(self) -> Takeaway: ...


class Rows(QTableView):
    """A table of one column, since a list view visits every row to lay itself out."""

    def __init__(self, height: int) -> None:
        super().__init__()
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(height)
