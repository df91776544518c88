"""The palette: every node type by group, to search and to drag onto the canvas."""

from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QPushButton, QTreeWidget, QTreeWidgetItem, QWidget

from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.studio.look.icons import icon, tile
from pipeloom.studio.look.node_search import is_up_front, search_nodes
from pipeloom.studio.look.theme import font
from pipeloom.studio.look.widgets import ENTER, column, label, menu_text, tooltip

ICON = QSize(22, 22)


class MoreRow(QTreeWidgetItem):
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


class NodeRow(QTreeWidgetItem):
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
        if isinstance(entry := self.currentItem(), NodeRow):
            self.chosen.emit(entry.node_type)
        elif isinstance(entry, MoreRow):
            entry.toggle()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self._let_go()
        entry = self.itemAt(event.position().toPoint())
        if isinstance(entry, NodeRow) and event.button() == Qt.MouseButton.LeftButton:
            self._held = entry.node_type, event.position().toPoint()
        elif isinstance(entry, MoreRow):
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
        if isinstance(entry := self.itemAt(event.position().toPoint()), NodeRow) and entry is self.currentItem():
            self.choose_current()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER:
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
            self.nodes.addTopLevelItems([NodeRow(each) for each in found])
        else:
            self._list_groups(found)
        self._nothing.setVisible(not found)
        if query.strip() and (best := self.nodes.topLevelItem(0)):
            self.nodes.setCurrentItem(best)

    def _list_groups(self, types: list[NodeType]) -> None:
        for group in dict.fromkeys(each.group for each in types):
            heading = QTreeWidgetItem(self.nodes, [group.title.upper()])
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            heading.setFont(0, font(10, bold=True))
            heading.setSizeHint(0, QSize(0, 28))
            heading.setTextAlignment(0, Qt.AlignmentFlag.AlignBottom)
            members = [each for each in types if each.group == group]
            rest: list[QTreeWidgetItem] = [NodeRow(each) for each in members if not is_up_front(each)]
            self.nodes.addTopLevelItems([*map(NodeRow, filter(is_up_front, members)), *rest])
            if len(rest) > 1:
                self.nodes.addTopLevelItem(fold := MoreRow(rest))
                fold.toggle()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The list is steered from the search box."""
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        if event.key() == Qt.Key.Key_Escape:
            self.search.clear()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down, *ENTER):
            self.nodes.keyPressEvent(event)
        else:
            return False
        return True
