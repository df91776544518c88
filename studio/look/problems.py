"""How a problem is worded and coloured."""

from collections.abc import Iterable

from PySide6.QtWidgets import QDialog, QLabel

from pipeloom.engine.errors import Problem
from pipeloom.studio.look.widgets import restyle

SEVERITY_ROLES = {"error": "error", "partial": "warning", "warning": "warning", "note": "muted"}
SIGNS = {"error": "circle-alert", "warning": "triangle-alert", "muted": "info"}
PROBLEMS_SHOWN = 3


def role_of(problem: Problem) -> str:
    """Its colour."""
    return "muted" if problem.unfinished else SEVERITY_ROLES[problem.severity]


def gravest_first(problems: Iterable[Problem]) -> list[Problem]:
    return sorted(problems, key=lambda problem: (list(SEVERITY_ROLES).index(problem.severity), problem.unfinished))


def sentence(problem: Problem) -> str:
    """A problem as it reads beside its node: "Count must be a number"."""
    setting = next((part for part in reversed(problem.setting.split(".")) if not part.isdecimal()), "")
    setting = setting[:1].upper() + setting[1:].replace("_", " ")
    if problem.unfinished and setting:
        return f"Fill in “{setting}”" + "".join(problem.message.partition(": ")[1:])
    text = ": ".join(filter(None, (problem.item, problem.message)))
    if setting and f"the {setting.lower()} " not in text:
        joint = " " if text.startswith(("must ", "is ", "needs ", "takes ", "cannot use")) else ": "
        text = setting + joint + text
    return text[0].upper() + text[1:] if text.partition(" ")[0].rstrip(":").isalpha() else text


def show_problems(where: QLabel, problems: Iterable[Problem], *, boxed: bool) -> None:
    """Fill a label with the gravest problems, in their colour; hide it if there are none."""
    ordered = gravest_first(problems)
    lines = list(dict.fromkeys(sentence(problem)[:400] for problem in ordered))
    more = [f"…and {len(lines) - PROBLEMS_SHOWN:,} more"] if len(lines) > PROBLEMS_SHOWN else []
    bullet = "•  " if len(lines) > 1 else ""
    where.setText("\n".join([bullet + line for line in lines[:PROBLEMS_SHOWN]] + more))
    if ordered:
        restyle(where, "kind", role_of(ordered[0]) + (" box" if boxed else ""))
    where.setVisible(bool(ordered))
    if isinstance(dialog := where.window(), QDialog) and dialog.isVisible():  # Qt leaves no room for wrapped lines
        dialog.resize(dialog.width(), max(dialog.height(), dialog.heightForWidth(dialog.width())))
