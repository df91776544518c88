"""The list that drops from a box: the fields that really arrive, and in a template the flow's inputs too."""

import re
from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QEvent, QModelIndex, QObject, QRect, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QStandardItem, QStandardItemModel, QTextCursor
from PySide6.QtWidgets import QCompleter, QLineEdit, QPlainTextEdit, QStyledItemDelegate, QTreeView

from pipeloom.engine.declaring.shapes import Role
from pipeloom.engine.templates.template import NOT_FIELDS, PATH, PER_RUN
from pipeloom.studio.look.theme import theme
from pipeloom.studio.look.widgets import ENTER

OPEN_PLACEHOLDER = re.compile(r"\{\{\s*([^{}|]*)$")
REST_OF_PLACEHOLDER = re.compile(r"[^{}|]*\}\}")
MOST_SHOWN = 200
WIDTH = 380


class Suggestion(NamedTuple):
    name: str
    text: str
    """What choosing it writes."""
    sample: str


def in_template(field: str) -> str:
    """A field as a template spells it."""
    match = PATH.fullmatch(field)
    is_word = match and match[2] and field.partition(".")[0] not in (*NOT_FIELDS, *PER_RUN)
    return field if is_word else f"this[{field!r}]"


class Completion(QObject):
    """Completes the whole of a box with a field's `role`, or else the placeholder that the cursor is in."""

    placed = Signal()
    """A placeholder was written."""

    def __init__(
        self, box: QLineEdit | QPlainTextEdit, known: Callable[[], list[Suggestion]], role: Role | None = None
    ) -> None:
        super().__init__(box)
        self._box, self._known, self._role, self._whole = box, known, role, role is not None
        self._shown: list[Suggestion] = []
        self._completer: QCompleter | None = None
        (box.textEdited if isinstance(box, QLineEdit) else box.textChanged).connect(self._typed)
        box.installEventFilter(self)

    def show_all(self) -> None:
        self._box.setFocus()
        self._show(self._known())

    def _around_cursor(self) -> tuple[str, str]:
        box = self._box
        text = box.text() if isinstance(box, QLineEdit) else box.toPlainText()
        place = box.cursorPosition() if isinstance(box, QLineEdit) else box.textCursor().position()
        before = text.encode("utf-16-le", "replace")[: place * 2].decode("utf-16-le", "replace")
        return before, text[len(before) :]

    def _typed(self) -> None:
        before, after = self._around_cursor()
        opened = OPEN_PLACEHOLDER.search(before[-200:])
        if not (self._whole or opened):
            return self._show([])
        typed = opened[1] if opened and not self._whole else before + after
        wanted = typed.strip().casefold()
        found = [each for each in self._known() if wanted in each.name.casefold()]
        found.sort(key=lambda each: (each.name != typed, not each.name.casefold().startswith(wanted)))
        # The list covers the boxes below, so it goes as soon as typing on could lead to no other field.
        is_complete = self._whole and [each.name for each in found if each.name.startswith(typed)] == [typed]
        self._show([] if is_complete else found, choose_first=bool(wanted) and self._role is not Role.ANY_FIELD)

    def _show(self, found: list[Suggestion], choose_first: bool = False) -> None:
        self._shown = found[:MOST_SHOWN]
        if not found:
            if self._completer:
                self._list.hide()
            return
        completer = self._completer or self._make_completer()
        self._model.setRowCount(0)
        for each in self._shown:
            sample = QStandardItem(" ".join(each.sample[:200].split()))
            sample.setForeground(theme["muted"])
            self._model.appendRow([QStandardItem(each.name), sample])
        box = self._box
        bottom = box.height() if isinstance(box, QLineEdit) else box.cursorRect().bottom() + 8
        spare = box.window().width() - box.mapTo(box.window(), box.rect().topLeft()).x() - WIDTH - 8
        completer.complete(QRect(min(0, spare), 0, WIDTH, bottom + 2))
        self._list.setColumnWidth(0, min(self._list.sizeHintForColumn(0) + 16, WIDTH * 2 // 3))
        self._list.setCurrentIndex(self._list.model().index(0, 0) if choose_first else QModelIndex())

    def _make_completer(self) -> QCompleter:
        self._model = QStandardItemModel(0, 2, self)
        self._completer = completer = QCompleter(self._model, self)
        self._list = QTreeView(rootIsDecorated=False, headerHidden=True, uniformRowHeights=True)
        self._list.setAccessibleName("Fields")
        self._list.setProperty("kind", "suggestions")
        completer.setWidget(self._box)
        completer.setPopup(self._list)
        completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        completer.setMaxVisibleItems(10)
        self._list.setItemDelegate(QStyledItemDelegate(self._list))  # the completer's own ignores the style sheet
        self._list.clicked.connect(self._choose)
        self._list.installEventFilter(self)
        return completer

    def _choose(self, index: QModelIndex) -> None:
        box, text = self._box, self._shown[index.row()].text
        before, after = self._around_cursor()
        if self._whole:
            before, after = text, ""
        else:
            rest = REST_OF_PLACEHOLDER.match(after)
            before, after = f"{before.rpartition('{{')[0]}{{{{ {text} }}}}", after[rest.end() if rest else 0 :]
        box.selectAll()
        place = len(before.encode("utf-16-le", "replace")) // 2
        if isinstance(box, QLineEdit):
            box.insert(before + after)
            box.setCursorPosition(place)
        else:
            box.insertPlainText(before + after)
            cursor = QTextCursor(box.document())
            cursor.setPosition(place)
            box.setTextCursor(cursor)
        self._list.hide()
        if not self._whole:
            self.placed.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.KeyPress and isinstance(event, QKeyEvent):
            return self._pressed(event.key())
        if watched is self._box and isinstance(watched, QLineEdit):
            if kind == QEvent.Type.MouseButtonRelease and self._whole and not watched.text():
                self.show_all()
            elif isinstance(event, QFocusEvent) and event.lostFocus() and not watched.hasFocus():
                self._show([])
        return False

    def _pressed(self, key: int) -> bool:
        is_open = self._completer is not None and self._list.isVisible()
        if is_open and key in ENTER and self._list.currentIndex().isValid():
            self._choose(self._list.currentIndex())
            return True
        if not is_open and self._whole and key == Qt.Key.Key_Down:
            self.show_all()
            return True
        if key == Qt.Key.Key_Tab:
            self._show([])
        return False
