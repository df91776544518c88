"""The picked fields, each with its name to edit, a sample value and a button that removes it."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QBoxLayout, QLineEdit, QScrollArea, QWidget

from pipeloom.studio.look.widgets import aside, button, column, holding, row, tooltip
from pipeloom.studio.picking.picks import Picks

NAME_WIDTH, SAMPLE_WIDTH = 104, 190


class FieldList(QScrollArea):
    entered = Signal(int)
    """The focus came to the name of the field at this place."""
    renamed = Signal(int, str)
    removed = Signal(int)
    finished = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.names: list[QLineEdit] = []
        self.stops: list[QWidget] = []
        """What Tab visits."""

    def show_fields(self, picks: Picks | None) -> None:
        self.names, self.stops = [], []
        rows = [self._row(picks, index) for index in range(len(picks.recipe.fields))] if picks else []
        if old := self.takeWidget():
            old.setParent(self)  # it may be in the middle of the click that replaces it
            old.deleteLater()
        self.setWidget(page := holding(column(*rows, None, spacing=4)))
        page.show()

    def name_field(self, index: int) -> None:
        self.names[index].setFocus()
        self.names[index].selectAll()
        self.ensureWidgetVisible(self.names[index])

    def _row(self, picks: Picks, index: int) -> QBoxLayout:
        field, sample = picks.recipe.fields[index], " ".join(picks.sample(index)[:400].split())
        name = QLineEdit(field.name, placeholderText="name")
        name.setAccessibleName(f"The name of the field that holds {sample[:60]}")
        name.setFixedWidth(NAME_WIDTH)
        name.textEdited.connect(partial(self.renamed.emit, index))
        name.returnPressed.connect(self.finished)
        name.installEventFilter(self)
        self.names.append(name)
        shown = aside(self.fontMetrics().elidedText(sample, Qt.TextElideMode.ElideRight, SAMPLE_WIDTH))
        shown.setToolTip(tooltip(f"{sample}\n\n{field.selector}".strip()))
        drop = button("x", "Remove this field", partial(self.removed.emit, index), "small")
        drop.setObjectName(f"{field.name}:remove")
        self.stops += [name, drop]
        line = row(name, shown, drop)
        line.setStretch(1, 1)
        return line

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn and isinstance(watched, QLineEdit) and watched in self.names:
            self.entered.emit(self.names.index(watched))
        return super().eventFilter(watched, event)
