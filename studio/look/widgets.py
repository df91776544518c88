"""Labels, tooltips and buttons that show text as text. `kind` picks a style from the style sheet."""

from collections.abc import Callable, Iterable
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from pipeloom.studio.look.icons import icon

ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
Answer = QMessageBox.StandardButton


def label(text: str = "", kind: str = "", wrap: bool = False) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setProperty("kind", kind)
    if wrap:
        made.setWordWrap(True)
        made.setMinimumWidth(1)  # or a long address would widen its panel
    return made


def aside(text: str = "") -> QLabel:
    """A muted line that takes the room that is left, and is cut off rather than widen its panel."""
    made = label(text, "muted")
    made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return made


def message_box(parent: QWidget, heading: str, detail: str, answers: Answer = Answer.Ok) -> QMessageBox:
    """A warning or, with other answers than OK, a question. Enter gives the answer that loses nothing."""
    sign = QMessageBox.Icon.Warning if answers == Answer.Ok else QMessageBox.Icon.Question
    box = QMessageBox(sign, "Pipeloom", f"{heading}\n\n{detail[:2000]}", answers, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setDefaultButton(next(each for each in (Answer.Save, Answer.Cancel, Answer.Ok) if answers & each))
    return box


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so every one is made HTML."""
    return f'<p style="white-space: pre-wrap">{escape(text)}</p>' if text else ""


def menu_text(text: str) -> str:
    return text.replace("&", "&&")


def keys_of(action: QAction) -> str:
    """Its first shortcut, as the platform writes it."""
    return action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)


def popup_menu(parent: QWidget) -> QMenu:
    """A menu for one use."""
    menu = QMenu(parent)
    menu.aboutToHide.connect(menu.deleteLater)
    return menu


def button(name: str, purpose: str, act: Callable[[], object], kind: str = "") -> QToolButton:
    """A button with the icon `name`. Those of kind "link" and "fold" also show their purpose."""
    made = QToolButton()
    made.setProperty("kind", kind)
    made.setIcon(icon(name, "accent" if kind == "link" else "muted"))
    made.setText(menu_text(purpose))
    made.setAccessibleName(purpose)
    if kind in ("link", "fold"):
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    else:
        made.setToolTip(tooltip(purpose))
    made.clicked.connect(lambda: act())
    return made


def push_button(name: str, text: str, act: Callable[[], object], *, primary: bool = False) -> QPushButton:
    made = QPushButton(icon(name, "on_accent" if primary else "muted"), " " + menu_text(text))
    made.setProperty("kind", "primary" if primary else "")
    made.clicked.connect(lambda: act())
    return made


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Change a property that the style sheet selects by."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def row(*parts: QWidget | QLayout | None, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    """None is a stretch."""
    return _filled(QHBoxLayout(), parts, spacing, margin)


def column(*parts: QWidget | QLayout | None, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margin)


def _filled(box: QBoxLayout, parts: Iterable[QWidget | QLayout | None], spacing: int, margin: int) -> QBoxLayout:
    box.setSpacing(spacing)
    box.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, QWidget):
            box.addWidget(part)
        else:
            box.addLayout(part)
    return box


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def arrange(splitter: QSplitter, sizes: dict[QWidget, int], stretched: QWidget | None = None) -> None:
    for widget in sizes:
        splitter.addWidget(widget)
    splitter.setHandleWidth(1)
    splitter.setChildrenCollapsible(False)
    if stretched:
        splitter.setStretchFactor(splitter.indexOf(stretched), 1)
    splitter.setSizes(list(sizes.values()))
