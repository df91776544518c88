"""The inspector: the selected node's settings or, with none selected, the flow's own."""

import json
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QApplication, QBoxLayout, QLineEdit, QScrollArea, QWidget

from pipeloom.engine.declaring.library import library
from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.studio.document.document import Document
from pipeloom.studio.document.edits import change_node
from pipeloom.studio.inspector.binding import Binding
from pipeloom.studio.inspector.editors import text_box
from pipeloom.studio.inspector.form import Form
from pipeloom.studio.look.icons import tile
from pipeloom.studio.look.widgets import button, column, counted, label, row, show_problems, tooltip
from pipeloom.studio.preview.results import Results


class Inspector(QScrollArea):
    sub_flow_wanted = Signal(str, str)
    """The node, and the path of its setting that holds the sub-flow to open."""
    _binding: Binding
    _shown: object

    def __init__(self, document: Document, results: Results) -> None:
        super().__init__()
        self._document, self._results = document, results
        self._advanced = False
        self.setWidgetResizable(True)
        self.setAccessibleName("Settings")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        document.selection_changed.connect(self._follow)
        document.changed.connect(self._follow)
        results.changed.connect(self._show_problems)
        self._build()

    def box(self, path: str) -> QWidget:
        """The widget that edits a setting such as `rules.0.value`."""
        return self._binding.boxes[path]

    def focus_setting(self, path: str = "") -> None:
        """Put the cursor in a setting's first box; by default in the form's."""
        boxes = self._binding.boxes
        within = (
            each for each in boxes if each.startswith((f"{path}.", f"{path}:") if path else "") and each[0] != ":"
        )
        if found := path if path in boxes else next(within, None):
            boxes[found].setFocus()
            self.ensureWidgetVisible(boxes[found])

    def _subject(self) -> object:
        """All that the form shows."""
        flow, id = self._document.flow, self._document.current
        if id is None:
            return len(self._document.selection), flow.name, flow.description
        return id, repr(flow.nodes[id]), [wire for wire in flow.wires if wire.target == id]

    def _follow(self) -> None:
        subject = self._subject()
        if subject != self._shown and not self._binding.is_editing:
            focused = QApplication.focusWidget()
            is_same = self._binding.id == (self._document.current or "")
            self._rebuild(focused.objectName() if is_same and focused and self.isAncestorOf(focused) else "")
        self._shown = subject

    def _rebuild(self, focus: str) -> None:
        is_same = self._binding.id == (self._document.current or "")
        scrolled = self.verticalScrollBar().value() if is_same else 0
        # The old form may be in the middle of the very click that replaces it.
        old = self.takeWidget()
        for widget in old.findChildren(QWidget):
            widget.blockSignals(True)
        old.setParent(self)
        old.deleteLater()
        self._build()
        self.verticalScrollBar().setValue(scrolled)
        if focus:
            self.focus_setting(focus)

    def _build(self) -> None:
        document, page = self._document, QWidget()
        self._shown = self._subject()
        self._binding = Binding(document, document.current or "", page)
        self._binding.reshaped.connect(self._rebuild)
        self._problems = label(wrap=True)
        layout = column(spacing=12, margin=14)
        page.setLayout(layout)
        if document.current:
            self._fill_for_node(layout, document.current)
        elif document.selection:
            layout.addWidget(label(f"{counted(len(document.selection), 'node')} selected", "heading"))
            layout.addWidget(self._problems)
        else:
            self._fill_for_flow(layout)
        layout.addStretch(1)
        self.setWidget(page)
        page.show()
        self._show_problems()

    def _fill_for_node(self, layout: QBoxLayout, id: str) -> None:
        document, node = self._document, self._document.flow.nodes[id]
        node_type = library.type_of(node)
        usual = node_type.title if node_type else node.type
        title = QLineEdit(node.label or usual, placeholderText=usual)
        title.setProperty("kind", "title")
        title.setToolTip("The name on the card")
        title.textEdited.connect(
            lambda text: self._binding.edit(
                "Rename", change_node(document.flow, id, label="" if text == usual else text), merge=(id, ":label")
            )
        )
        self._binding.register(":label", title, "The name on the card")
        badge = label()
        badge.setPixmap(tile(node_type).pixmap(QSize(28, 28), self.devicePixelRatio()))
        heading = column(row(badge, title), spacing=4)
        layout.addLayout(heading)
        layout.addWidget(self._problems)
        if node_type:
            about = label(" ".join(node_type.help.partition("\n\n")[0].replace("`", "").split()), "muted", wrap=True)
            about.setToolTip(tooltip(node_type.help))
            heading.addWidget(about)
            self._fill_with_settings(layout, node_type, dict(node.settings))
        else:
            layout.addWidget(
                label("This node is not installed. It is saved as it stands, with its wires.", "muted", True)
            )
            kept = text_box(json.dumps(node.settings, indent=2, ensure_ascii=False), True, lambda _: None, True)
            kept.setReadOnly(True)
            layout.addWidget(kept)

    def _fill_with_settings(self, layout: QBoxLayout, node_type: NodeType, settings: dict[str, object]) -> None:
        form = Form(self._binding, self._advanced)
        layout.addLayout(form.record(node_type.shape, settings, (), advanced=False))
        advanced = form.record(node_type.shape, settings, (), advanced=True)
        if form.has_advanced:
            fold = button("chevron-down" if self._advanced else "chevron-right", "Advanced", self._fold, "fold")
            self._binding.register(":advanced", fold, "Advanced settings")
            layout.addLayout(row(fold, None))
        layout.addLayout(advanced)

    def _fold(self) -> None:
        self._advanced = not self._advanced
        self._rebuild(":advanced")

    def _fill_for_flow(self, layout: QBoxLayout) -> None:
        flow = self._document.flow
        name = text_box(flow.name, False, partial(self._describe, "name"))
        name.setProperty("kind", "title")
        name.setPlaceholderText("Name this flow")
        description = text_box(flow.description, True, partial(self._describe, "description"))
        description.setPlaceholderText("What it is for")
        self._binding.register("name", name, "The flow's name")
        self._binding.register("description", description, "The flow's description")
        for part in (
            name,
            description,
            self._problems,
            label("Select a node to see its settings.", "muted", wrap=True),
        ):
            layout.addWidget(part)

    def _describe(self, key: str, text: str) -> None:
        flow = self._document.flow
        edited = replace(flow, name=text) if key == "name" else replace(flow, description=text)
        self._binding.edit(f"Change {key}", edited, merge=key)

    def _show_problems(self) -> None:
        problems = self._results.problems(self._binding.id) if self._document.flow.nodes else []
        show_problems(self._problems, self._binding.show_problems(problems), boxed=True)
