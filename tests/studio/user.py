"""What a user does to the studio, as real mouse and key events."""

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
PATIENCE_MS = 60_000


def node(type, /, **settings):
    return {"type": type, "settings": settings}


FRUIT = node("items", items=[{"name": "apple", "n": 3}, {"name": "pear", "n": 1}, {"name": "plum", "n": 2}])


class User:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    def __getattr__(self, name):
        return getattr(self.window.workspace, name)

    @property
    def flow(self):
        return self.document.flow

    @property
    def wires(self):
        return [wire.ends for wire in self.flow.wires]

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        self.until(lambda: self.results.is_fresh and not self.preview.items.is_loading)

    def sees(self, field):
        """A field of each item in the preview panel."""
        self.settle()
        items = self.preview.items
        return [items.item(row).get(field) for row in range(items.rowCount())]

    def card(self, id):
        return self.canvas.drawing.cards[id]

    def middle_of(self, id):
        return self.canvas.mapFromScene(self.card(id).pos() + self.card(id).body.center())

    def output_of(self, id, port=""):
        return self.canvas.mapFromScene(self.card(id).outputs[port].scenePos())

    def input_of(self, id, port=""):
        return self.canvas.mapFromScene(self.card(id).inputs[port].scenePos())

    def along(self, index, share):
        item = self.canvas.drawing.wires[self.flow.wires[index]]
        return self.canvas.mapFromScene(item.mapToScene(item.path().pointAtPercent(share)))

    def click(self, point, keys=PLAIN):
        QTest.mouseClick(self.canvas.viewport(), LEFT, keys, point)

    def select(self, id):
        self.click(self.middle_of(id))

    def drag(self, start, end, keys=PLAIN, on=None, meanwhile=None):
        widget = on or self.canvas.viewport()
        QTest.mousePress(widget, LEFT, keys, start)
        QTest.mouseMove(widget, (start + end) / 2)
        if meanwhile:
            meanwhile()
        QTest.mouseMove(widget, end)
        QTest.mouseRelease(widget, LEFT, keys, end)

    def drag_in(self, title, x, y):
        self.press("Ctrl+F")
        self.type(title)
        nodes = self.window.node_palette.nodes
        [entry] = nodes.findItems(title, Qt.MatchFlag.MatchExactly)
        end = nodes.viewport().mapFromGlobal(self.canvas.viewport().mapToGlobal(QPoint(x, y)))
        self.drag(nodes.visualItemRect(entry).center(), end, on=nodes.viewport())

    def push(self, widget):
        """Click a widget, or the inspector's one of that name."""
        if isinstance(widget, str):
            widget = self.inspector.widget().findChild(QWidget, widget)
        QApplication.processEvents()
        QTest.mouseClick(widget, LEFT, PLAIN, QPoint(8, widget.height() // 2))

    def fill(self, setting, text):
        self.push(setting)
        self.press("Ctrl+A")
        self.type(text)

    def type(self, text):
        assert QApplication.focusWidget()
        QTest.keyClicks(QApplication.focusWidget(), text)

    def press(self, keys):
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))

    def pick(self, text):
        """An entry of the open menu."""
        menu = QApplication.activePopupWidget()
        [action] = [each for each in menu.actions() if each.text() == text]
        QTest.mouseClick(menu, LEFT, PLAIN, menu.actionGeometry(action).center())
        self.come_back()

    def answering(self, answer):
        """Have `answer(dialog)` deal with the next dialog."""

        def look():
            if dialog := QApplication.activeModalWidget():
                answer(dialog)
            else:
                QTimer.singleShot(10, look)

        QTimer.singleShot(0, look)

    def save_as(self, path):
        def answer(dialog):
            box = dialog.findChild(QWidget, "fileNameEdit")
            QTest.keySequence(box, QKeySequence("Ctrl+A"))
            QTest.keyClicks(box, str(path))
            # Qt's file dialog ignores Return for a moment after it opens.
            again = QTimer(dialog, interval=20)
            again.timeout.connect(lambda: dialog.isVisible() and QTest.keyClick(box, Qt.Key.Key_Return))
            again.start()

        self.answering(answer)
        self.press("Ctrl+S")
        self.come_back()

    def come_back(self):
        """With no window manager, nothing gives the focus back when a menu or a dialog closes."""
        QApplication.processEvents()
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)
