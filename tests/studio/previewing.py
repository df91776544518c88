"""Gestures in the preview panel."""

from itertools import pairwise

from PySide6.QtCore import QPoint
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.studio.user import LEFT, PLAIN


def chain(studio, **nodes):
    """Opens the nodes wired one after another, and waits for the preview."""
    user = studio(nodes, list(pairwise(nodes)))
    user.settle()
    return user


def tabs(user):
    return [user.preview.sides.tabText(index) for index in range(user.preview.sides.count())]


def open_tab(user, text):
    user.until(lambda: text in tabs(user))
    sides = user.preview.sides
    QApplication.processEvents()
    QTest.mouseClick(sides, LEFT, PLAIN, sides.tabRect(tabs(user).index(text)).center())
    user.settle()


def right_click(widget, point):
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, widget.mapToGlobal(point))
    QApplication.sendEvent(widget, event)


def cell(user, row, field):
    user.settle()
    table, items = user.preview.views["Table"], user.preview.items
    return table.viewport(), table.visualRect(items.index(row, items.columns.index(field))).center()


def heading(user, field):
    return user.preview.views["Table"].horizontalHeader().viewport(), QPoint(cell(user, 0, field)[1].x(), 5)


def answer(user, ask):
    """The arguments that `ask(callback)` calls back with."""
    got = []
    ask(lambda *arguments: got.append(arguments))
    user.until(lambda: got)
    return got[0]
