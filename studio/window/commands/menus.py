"""Makes the window's actions, menus and tool bar from the table of commands."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolButton, QWidget

from pipeloom.studio.look.icons import icon
from pipeloom.studio.look.theme import theme
from pipeloom.studio.look.widgets import button, holding, keys_of, menu_text, popup_menu, row
from pipeloom.studio.window.commands.table import CANVAS_MENU, COMMANDS, LINE, MENUS, TOOL_BAR, Command
from pipeloom.studio.window.preferences import preferences

if TYPE_CHECKING:
    from pipeloom.studio.window.window import Window

THEMES = {"system": "Same as the &System", "light": "&Light", "dark": "&Dark"}


class Menus(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self.actions = {name: self._action(command) for name, command in COMMANDS.items()}
        self._submenus = {"theme": _theme_menu(window).menuAction()}
        lists = {
            "recent": ("Open &Recent", window.files.list_recent),
            "examples": ("Open &Example", window.files.list_examples),
        }
        for name, (text, fill) in lists.items():
            menu = QMenu(text, window)
            fill(menu)  # an empty menu takes no keys when it opens
            menu.aboutToShow.connect(partial(fill, menu))
            self._submenus[name] = menu.menuAction()
        self.in_bar = [window.menuBar().addMenu(text) for text in MENUS]
        for menu, names in zip(self.in_bar, MENUS.values(), strict=True):
            self._fill(menu, names)
        for each in (window.menuBar(), *window.findChildren(QMenu)):
            each.installEventFilter(self)
        self._make_tool_bar()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A plain letter is the open menu's. Qt would take it for one of the canvas's shortcuts, which menus list."""
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        event.setAccepted(event.modifiers() in (Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier))
        return event.isAccepted()

    def refresh(self) -> None:
        window, workspace = self._window, self._window.tabs.current
        for name, command in COMMANDS.items():
            self.actions[name].setEnabled(bool(workspace or not command.needs_flow) and command.is_enabled(window))
        history = workspace.document.history if workspace else None
        steps = (history.undoText(), history.redoText()) if history else ("", "")
        for name, step in zip(("undo", "redo"), steps, strict=True):
            self.actions[name].setText(f"{COMMANDS[name].text} {menu_text(step)}".strip())
        for name, each in self._run_buttons.items():
            each.setVisible((name == "stop") == self.actions["stop"].isEnabled())
            each.setEnabled(self.actions[name].isEnabled())

    def show_canvas_menu(self, place: QPoint) -> None:
        menu = popup_menu(self._window)
        self._fill(menu, CANVAS_MENU)
        menu.popup(place)

    def _action(self, command: Command) -> QAction:
        action = QAction(command.text, self._window)
        action.setData(action.iconText().rstrip("…"))
        if command.icon:
            action.setIcon(icon(command.icon))
        bindings = (
            [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key) for key in command.keys
        )
        action.setShortcuts(list({keys.toString(): keys for some in bindings for keys in some}.values()))
        action.setToolTip(f"{action.data()} ({keys_of(action)})" if command.keys else action.data())
        if command.on_canvas:
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda: command.act(self._window))
        return action

    def _fill(self, holder: QWidget, names: Iterable[str]) -> None:
        for name in names:
            if name == LINE:
                line = QAction(holder)
                line.setSeparator(True)
                holder.addAction(line)
            else:
                holder.addAction(self.actions.get(name) or self._submenus[name])

    def _make_tool_bar(self) -> None:
        """The tabs share it, which leaves a small screen's height to the canvas."""
        bar = self._window.addToolBar("Tools")
        bar.setMovable(False)
        bar.setIconSize(QSize(18, 18))
        bar.toggleViewAction().setVisible(False)
        new = button("plus", "New flow", self.actions["new"].trigger)
        tabs = holding(row(self._window.tabs, new, None, spacing=2))
        tabs.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        bar.addWidget(tabs)
        self._fill(bar, TOOL_BAR)
        self._run_buttons = {}
        for name in ("run", "stop"):
            each = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            each.setText(f" {self.actions[name].iconText()}")
            each.setToolTip(self.actions[name].toolTip())
            each.setIcon(icon(COMMANDS[name].icon, "on_accent"))
            each.setProperty("kind", "primary")
            each.clicked.connect(self.actions[name].trigger)
            self._run_buttons[name] = bar.addWidget(each)


def _theme_menu(window: Window) -> QMenu:
    menu = QMenu("&Theme", window)
    group = QActionGroup(menu)
    for name, text in THEMES.items():
        action = QAction(text, group, checkable=True, checked=name == theme.choice)
        action.triggered.connect(lambda checked=False, name=name: _choose_theme(name))
        menu.addAction(action)
    return menu


def _choose_theme(name: str) -> None:
    preferences().setValue("theme", name)
    theme.choose(name)
