"""The dialogs of the Help menu."""

from __future__ import annotations

import platform
from importlib.metadata import version
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, qVersion
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QLayout, QScrollArea

from pipeloom.studio.look.icons import logo_label
from pipeloom.studio.look.widgets import column, holding, keys_of, label, row

if TYPE_CHECKING:
    from pipeloom.studio.window.window import Window

TAGLINE = "Mix feeds, scrape pages and reshape tables by wiring nodes."


def show_shortcuts(window: Window) -> None:
    """Read off the menus, so that the list cannot fall behind them."""
    columns, lengths = [column(spacing=18) for _ in range(3)], [0, 0, 0]
    for menu in window.menus.in_bar:
        actions = [each for each in menu.actions() if keys_of(each)]
        grid = QGridLayout()
        grid.addWidget(label(menu.menuAction().iconText(), "heading"), 0, 0)
        for line, action in enumerate(actions, 1):
            grid.addWidget(label(action.data()), line, 0)
            grid.addWidget(label(keys_of(action), "keys"), line, 1, Qt.AlignmentFlag.AlignRight)
        grid.setVerticalSpacing(5)
        shortest = lengths.index(min(lengths))
        columns[shortest].addLayout(grid)
        lengths[shortest] += len(actions) + 2
    for each in columns:
        each.addStretch(1)
    area = QScrollArea(widgetResizable=True)
    area.setWidget(content := holding(row(*columns, spacing=32)))
    area.setMinimumSize(content.sizeHint().width() + 16, min(content.sizeHint().height() + 4, 540))
    _show(window, "Keyboard shortcuts", column(area))


def show_about(window: Window) -> None:
    parts = f"Python {platform.python_version()}, Qt {qVersion()}, NodeGraphQt and Lucide icons"
    text = column(label(f"Pipeloom {version('pipeloom')}", "display"), label(TAGLINE), label(parts, "muted"))
    _show(window, "About Pipeloom", row(logo_label(72), text, spacing=18))


def _show(window: Window, title: str, content: QLayout) -> None:
    dialog = QDialog(window)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column(content, buttons, spacing=16, margin=22))
    buttons.setFocus()
    dialog.open()
