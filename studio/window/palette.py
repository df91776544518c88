"""The palette: every node type by group, to search and to drag onto the canvas."""

import json
from difflib import get_close_matches
from functools import cache

from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QPushButton, QTreeWidget, QTreeWidgetItem, QWidget

from pipeloom.engine.declaring.library import library
from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.studio.look.icons import icon, tile
from pipeloom.studio.look.theme import RESOURCES, font
from pipeloom.studio.look.widgets import column, label, menu_text, tooltip

ICON = QSize(22, 22)


@cache
def _most_used() -> dict[str, int]:
    return {name: place for place, name in enumerate(json.loads((RESOURCES / "palette.json").read_bytes()))}


def _by_use() -> list[NodeType]:
    return sorted(library, key=lambda each: _most_used().get(each.name, len(_most_used())))


def _is_up_front(node_type: NodeType) -> bool:
    """A plug-in was installed in order to be used, so its nodes are never folded away."""
    return node_type.name in _most_used() or not node_type.function.__module__.startswith("pipeloom.nodes.")


def search_nodes(query: str) -> list[NodeType]:
    """The types that match every word, best first. If there are none, those that match a near spelling."""
    words = query.casefold().split()

    def rank(each: NodeType) -> int | None:
        title = each.title.casefold()
        if title.startswith(" ".join(words)):
            return int(title != " ".join(words))
        named = f" {title} {each.name}"
        known = f"{named} {each.keywords}".casefold()
        if each.group.title.casefold().removesuffix("s") in (word.removesuffix("s") for word in words):
            known += f" {each.group.title.casefold()}"
        texts = (named, known, f"{known} {each.help.partition(chr(10))[0].casefold()}")
        starts = [all(f" {word}" in text for word in words) for text in texts]
        hits = [*starts, all(word in known for word in words)]
        return hits.index(True) + 2 if any(hits) else None

    ranks = {each: place for each in _by_use() if (place := rank(each)) is not None}
    if ranks:
        return sorted(ranks, key=ranks.__getitem__)
    vocabulary = {word for each in library for word in f"{each.title} {each.keywords}".casefold().split()}
    mended = [next(iter(get_close_matches(word, vocabulary, 1, cutoff=0.75)), word) for word in words]
    return search_nodes(" ".join(mended)) if mended != words else []


class Fold(QTreeWidgetItem):
    """Shows or hides the rest of a group."""

    def __init__(self, rest: list[QTreeWidgetItem]) -> None:
        super().__init__()
        self._rest = rest
        self.setSizeHint(0, QSize(0, 24))
        self.setFont(0, font(12))

    def toggle(self) -> None:
        hide = not self._rest[0].isHidden()
        for entry in self._rest:
            entry.setHidden(hide)
        self.setText(0, f"{len(self._rest)} more" if hide else "Fewer")
        self.setIcon(0, icon("ellipsis" if hide else "chevron-up", "faint"))


class Entry(QTreeWidgetItem):
    def __init__(self, node_type: NodeType) -> None:
        super().__init__([node_type.title])
        self.node_type = node_type
        self.setIcon(0, tile(node_type))
        self.setSizeHint(0, QSize(0, 28))
        self.setToolTip(0, tooltip(" ".join(node_type.help.partition("\n\n")[0].replace("`", "").split())))


class NodeList(QTreeWidget):
    """Drags by itself: a drag that stays inside the window needs nothing of the desktop, and is the same on all."""

    dropped = Signal(NodeType, QPoint)
    chosen = Signal(NodeType)

    def __init__(self) -> None:
        super().__init__()
        self._held: tuple[NodeType, QPoint] | None = None
        self._ghost: QWidget | None = None
        self.setProperty("kind", "palette")
        self.setAccessibleName("Nodes")
        self.setHeaderHidden(True)
        self.setIndentation(0)
        self.setIconSize(ICON)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)

    def choose_current(self) -> None:
        if isinstance(entry := self.currentItem(), Entry):
            self.chosen.emit(entry.node_type)
        elif isinstance(entry, Fold):
            entry.toggle()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self._let_go()
        entry = self.itemAt(event.position().toPoint())
        if isinstance(entry, Entry) and event.button() == Qt.MouseButton.LeftButton:
            self._held = entry.node_type, event.position().toPoint()
        elif isinstance(entry, Fold):
            entry.toggle()
            self.clearSelection()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._held:
            return super().mouseMoveEvent(event)
        node_type, origin = self._held
        point = event.position().toPoint()
        if not self._ghost and (point - origin).manhattanLength() >= QApplication.startDragDistance():
            self._ghost = ghost = QPushButton(tile(node_type), " " + menu_text(node_type.title), self.window())
            ghost.setIconSize(ICON)
            ghost.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            ghost.show()
        if self._ghost:
            self._ghost.move(self.viewport().mapTo(self.window(), point) - self._ghost.rect().center())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        held = self._held if self._ghost else None
        self._let_go()
        if held:
            self.dropped.emit(held[0], self.viewport().mapToGlobal(event.position().toPoint()))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if isinstance(entry := self.itemAt(event.position().toPoint()), Entry) and entry is self.currentItem():
            self.choose_current()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.choose_current()
        elif event.key() == Qt.Key.Key_Escape:
            self._let_go()
        else:
            super().keyPressEvent(event)

    def _let_go(self) -> None:
        if self._ghost:
            self._ghost.hide()
            self._ghost.deleteLater()
        self._held = self._ghost = None


class Palette(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.search = QLineEdit(placeholderText="Search nodes", clearButtonEnabled=True, accessibleName="Search nodes")
        self.search.addAction(icon("search", "faint"), QLineEdit.ActionPosition.LeadingPosition)
        self.search.installEventFilter(self)
        self.nodes = NodeList()
        self._nothing = label("No node matches.", "muted")
        self.setLayout(column(self.search, self._nothing, self.nodes, margin=10))
        self.search.textChanged.connect(self._fill)
        self._fill("")

    def _fill(self, query: str) -> None:
        self.nodes.clear()
        found = search_nodes(query)
        if query.strip():
            self.nodes.addTopLevelItems([Entry(each) for each in found])
        else:
            self._list_groups(found)
        self._nothing.setVisible(not found)
        if query.strip() and (best := self.nodes.topLevelItem(0)):
            self.nodes.setCurrentItem(best)

    def _list_groups(self, types: list[NodeType]) -> None:
        for group in sorted({each.group for each in types}):
            heading = QTreeWidgetItem(self.nodes, [group.title.upper()])
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            heading.setFont(0, font(10, bold=True))
            heading.setSizeHint(0, QSize(0, 28))
            heading.setTextAlignment(0, Qt.AlignmentFlag.AlignBottom)
            members = [each for each in types if each.group == group]
            rest: list[QTreeWidgetItem] = [Entry(each) for each in members if not _is_up_front(each)]
            self.nodes.addTopLevelItems([*map(Entry, filter(_is_up_front, members)), *rest])
            if len(rest) > 1:
                self.nodes.addTopLevelItem(fold := Fold(rest))
                fold.toggle()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The list is steered from the search box."""
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        if event.key() == Qt.Key.Key_Escape:
            self.search.clear()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.nodes.keyPressEvent(event)
        else:
            return False
        return True
