"""Labels, tooltips and buttons that show text as text. `kind` picks a style from the style sheet."""

from collections.abc import Callable, Iterable
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLabel, QLayout, QMenu, QToolButton, QVBoxLayout, QWidget

from pipeloom.engine.errors import Problem
from pipeloom.studio.look.icons import icon

SEVERITY_ROLES = {"error": "error", "partial": "warning", "warning": "warning", "note": "muted"}
PROBLEMS_SHOWN = 3
UNSET, UNWIRED = ("must be set", "is empty: give "), "nothing is wired into "


def label(text: str = "", kind: str = "", wrap: bool = False) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setProperty("kind", kind)
    if wrap:
        made.setWordWrap(True)
        made.setMinimumWidth(1)  # or a long address would widen its panel
    return made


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


def is_to_do(problem: Problem) -> bool:
    """Whether the node is only unfinished, as each is when it has just been put down."""
    return problem.severity == "error" and problem.message.startswith((*UNSET, UNWIRED))


def role_of(problem: Problem) -> str:
    """Its colour."""
    return "muted" if is_to_do(problem) else SEVERITY_ROLES[problem.severity]


def gravest_first(problems: Iterable[Problem]) -> list[Problem]:
    return sorted(problems, key=lambda problem: (list(SEVERITY_ROLES).index(problem.severity), is_to_do(problem)))


def sentence(problem: Problem) -> str:
    """A problem as it reads beside its node: "Count must be a number"."""
    setting = next((part for part in reversed(problem.setting.split(".")) if not part.isdecimal()), "")
    setting = setting[:1].upper() + setting[1:].replace("_", " ")
    if problem.message.startswith(UNWIRED):
        return f"Wire items into {problem.message.removeprefix(UNWIRED)}"
    if problem.message.startswith(UNSET):
        what = f"Fill in “{setting}”" if setting else "Fill this in"
        return what + problem.message.partition("is empty")[2]
    text = ": ".join(filter(None, (problem.item, problem.message)))
    if setting:
        joint = " " if text.startswith(("must ", "is ", "needs ", "takes ", "cannot use")) else ": "
        text = setting + joint + text
    return text[0].upper() + text[1:] if text.partition(" ")[0].rstrip(":").isalpha() else text


def show_problems(where: QLabel, problems: Iterable[Problem], *, boxed: bool) -> None:
    """Fill a label with the gravest problems, in their colour; hide it if there are none."""
    ordered = gravest_first(problems)
    lines = list(dict.fromkeys(sentence(problem)[:400] for problem in ordered))
    more = [f"…and {len(lines) - PROBLEMS_SHOWN:,} more"] if len(lines) > PROBLEMS_SHOWN else []
    where.setText("\n".join(lines[:PROBLEMS_SHOWN] + more))
    if ordered:
        restyle(where, "kind", role_of(ordered[0]) + " box" * boxed)
    where.setVisible(bool(ordered))
