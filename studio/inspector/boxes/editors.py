"""The boxes for single values. Each shows a value as the flow writes it, and calls `changed` with the next."""

import json
from collections.abc import Callable
from contextlib import suppress
from math import isfinite
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QPlainTextEdit, QSizePolicy, QWidget

from pipeloom.engine.checking.values import as_flag
from pipeloom.engine.declaring.shapes import Role, Shape
from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import ABSENT, as_text
from pipeloom.studio.document.settings import ANYTHING, with_labels
from pipeloom.studio.inspector.boxes.text_area import TextArea
from pipeloom.studio.look.theme import code_font
from pipeloom.studio.look.widgets import column, holding, label, menu_text, restyle

Changed = Callable[[Any], None]
LONGEST_LINE = 10_000_000


def editor_for(shape: Shape, value: Any, name: str, changed: Changed) -> QWidget:
    if shape.kind == "flag" and not shape.optional:
        return _check_box(value, name, changed)
    if shape.kind in ("flag", "choice"):
        return ChoiceBox(shape, value, changed)
    is_code = shape.role is Role.CODE or shape.about.holds == "json"
    text = written(value)
    text = text.removesuffix(".0") if shape.kind == "number" and isinstance(value, float) else text
    if shape.about.multiline and isinstance(value, list):
        text = (
            "[\n" + ",\n".join(f"  {json.dumps(part, ensure_ascii=False)}" for part in value) + "\n]" if value else ""
        )
    box = text_box(text, shape.about.multiline, lambda text: changed(typed(shape, text)), fixed_width=is_code)
    box.setPlaceholderText(shape.about.example or ("" if shape.required else written(shape.default)))
    return box


def text_box(
    text: str, multiline: bool, changed: Callable[[str], None], fixed_width: bool = False
) -> QLineEdit | QPlainTextEdit:
    box: QLineEdit | QPlainTextEdit
    if multiline or "\n" in text:
        box = area = TextArea(text, fixed_width)
        area.textChanged.connect(lambda: changed(area.toPlainText()))
    else:
        box = line = QLineEdit(maxLength=LONGEST_LINE)
        line.setText(text)
        line.setCursorPosition(0)
        line.textEdited.connect(changed)
        if fixed_width:
            line.setFont(code_font())
    box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return box


def json_box(value: Any, changed: Changed) -> QWidget:
    """For a value that no form fits. The flow keeps its last good value while the text is not JSON."""

    def parse(text: str) -> None:
        try:
            parsed = json.loads(text) if text.strip() else ABSENT
        except (ValueError, RecursionError) as error:
            fault.setText(f"Not JSON yet, so not in use. {error}")
        else:
            fault.clear()
            changed(parsed)
        restyle(box, "invalid", bool(fault.text()))
        fault.setVisible(bool(fault.text()))

    fault = label(kind="error", wrap=True)
    fault.hide()
    box = text_box(json.dumps(value, indent=2, ensure_ascii=False), True, parse, fixed_width=True)
    whole = holding(column(box, fault, spacing=4))
    whole.setFocusProxy(box)
    return whole


def prose(help: str, of: Shape = ANYTHING) -> str:
    """Help as one paragraph."""
    return with_labels(" ".join(help.split()), of)


def written(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else as_text(value)


def typed(shape: Shape, text: str) -> Any:
    """What typed text means. Text that is not the number it should be is kept, and the checks say so."""
    if not text:
        return "" if shape.kind == "text" and not shape.required and shape.default else ABSENT
    if shape.kind in ("integer", "number", "any"):
        with suppress(ValueError, RecursionError):
            value = json.loads(text)
            is_number = type(value) is int or (type(value) is float and isfinite(value))
            if shape.kind != "any":
                return value if is_number else text
            # "1.50" and "1e3" stay text: as numbers they would not read back as typed.
            if isinstance(value, list | dict) or ((is_number or type(value) is bool) and json.dumps(value) == text):
                return value
    return text


def _check_box(value: Any, name: str, changed: Changed) -> QCheckBox:
    box = QCheckBox(menu_text(name))
    with suppress(PipeloomError):
        box.setChecked(as_flag(value))
    box.toggled.connect(changed)
    return box


class ChoiceBox(QComboBox):
    def __init__(self, shape: Shape, value: Any, changed: Changed) -> None:
        super().__init__()
        options: list[tuple[str, Any]] = [("yes", True), ("no", False)]
        if shape.choices:
            options = [
                (shape.about.words.get(choice) or as_text(choice).replace("_", " "), choice) for choice in shape.choices
            ]
        if shape.optional:
            options.insert(0, (shape.about.words.get("", "automatic"), None))
        values = [each for _, each in options]
        if value not in values:
            options.insert(0, (as_text(value) or "choose…", value))
            values.insert(0, value)
        self.addItems([text for text, _ in options])
        self.setCurrentIndex(values.index(value))
        self.setMaxVisibleItems(24)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.currentIndexChanged.connect(lambda index: changed(values[index]))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the form must not change a setting
