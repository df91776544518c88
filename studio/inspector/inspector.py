"""The inspector: the selected node's settings or, with none selected, the flow's own."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QApplication, QBoxLayout, QLineEdit, QPlainTextEdit, QScrollArea, QWidget

from pipeloom.engine.declaring.library import library
from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.engine.flow.file import load_flow
from pipeloom.examples import examples
from pipeloom.studio.document.document import FlowDocument
from pipeloom.studio.document.edits import change_node
from pipeloom.studio.inspector.advice import advise
from pipeloom.studio.inspector.binding import Binding
from pipeloom.studio.inspector.boxes.editors import prose, text_box
from pipeloom.studio.inspector.form import Form
from pipeloom.studio.inspector.inputs import InputsForm
from pipeloom.studio.inspector.relevance import settings_left_out, shape_in_place
from pipeloom.studio.look.icons import tile
from pipeloom.studio.look.problems import show_problems
from pipeloom.studio.look.widgets import button, column, counted, label, push_button, row
from pipeloom.studio.picking import opening
from pipeloom.studio.preview.results import Results

EXAMPLES_SHOWN = 3


class Inspector(QScrollArea):
    sub_flow_wanted = Signal(str, str)
    """The node, and the path of its setting that holds the sub-flow to open."""
    open_wanted = Signal(Path)
    _binding: Binding
    _shown: object

    def __init__(self, document: FlowDocument, results: Results) -> None:
        super().__init__()
        self._document, self._results = document, results
        self._advanced = self._explains = False
        self._left_out = settings_left_out(document)
        self.setWidgetResizable(True)
        self.setAccessibleName("Settings")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        document.selection_changed.connect(self._follow)
        document.changed.connect(self._follow)
        results.changed.connect(self._show_problems)
        results.arriving_changed.connect(self._show_problems)
        self._build()

    def box(self, path: str) -> QWidget:
        """The widget that edits a setting such as `rules.0.value`."""
        return self._binding.boxes[path]

    def focus_setting(self, path: str = "") -> None:
        """Put the cursor in a setting's first box, unfolding it if need be; by default in the form's."""
        if path and not self._box_for(path) and not self._advanced and ":advanced" in self._binding.boxes:
            self._advanced = True
            self._rebuild("")
        self._focus(path)

    def _box_for(self, path: str) -> QWidget | None:
        boxes, starts = self._binding.boxes, (f"{path}.", f"{path}:") if path else ""
        within = (box for each, box in boxes.items() if each.startswith(starts) and each[0] != ":")
        return boxes.get(path) or next(within, None)

    def _focus(self, path: str) -> None:
        if box := self._box_for(path):
            box.setFocus()
            if isinstance(box, QLineEdit):
                box.end(False)
            elif isinstance(box, QPlainTextEdit) and box.property("kind") == "template":
                box.moveCursor(QTextCursor.MoveOperation.End)
            QTimer.singleShot(0, box, lambda: self.ensureWidgetVisible(box))  # once the form is laid out

    def _subject(self) -> object:
        """All that the form shows."""
        flow, id, plan = self._document.flow, self._document.current, self._document.plan
        if id is None:
            inputs = [(name, step.node) for name, step in plan.inputs.items()]
            return len(self._document.selection), flow.name, flow.description, inputs
        gets_items = id in plan.steps and plan.steps[id].gets_items
        return id, repr(flow.nodes[id]), [wire for wire in flow.wires if wire.target == id], gets_items

    def _follow(self) -> None:
        subject, left_out = self._subject(), self._left_out
        self._left_out = settings_left_out(self._document)
        if left_out != self._left_out or (subject != self._shown and not self._binding.is_editing):
            focused = QApplication.focusWidget()
            is_same = self._binding.id == (self._document.current or "")
            self._rebuild(focused.objectName() if is_same and focused and self.isAncestorOf(focused) else "")
        self._shown = subject

    def _rebuild(self, focus: str) -> None:
        is_same = self._binding.id == (self._document.current or "")
        self._explains &= is_same
        scrolled = self.verticalScrollBar().value() if is_same else 0
        # The old form may be in the middle of the very click that replaces it.
        closing, old = self._binding.closing, self.takeWidget()
        for widget in old.findChildren(QWidget):
            widget.blockSignals(True)
        old.setParent(self)
        old.deleteLater()
        self._build()
        self.verticalScrollBar().setValue(scrolled)
        if focus:
            self._focus(focus)
        closing.emit()

    def _build(self) -> None:
        document, page = self._document, QWidget()
        self._shown = self._subject()
        self._binding = Binding(document, self._results, page)
        self._binding.sub_flow_wanted.connect(self.sub_flow_wanted)
        self._binding.reshaped.connect(self._rebuild)
        self._problems = label(kind="error box", wrap=True)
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
        title_row = row(badge, title)
        heading = column(title_row, spacing=4)
        layout.addLayout(heading)
        layout.addWidget(self._problems)
        if node_type:
            self._add_help(heading, title_row, node_type)
            self._fill_with_settings(layout, node_type, dict(node.settings))
        else:
            layout.addWidget(
                label("This node is not installed. It is saved as it stands, with its wires.", "muted", True)
            )
            kept = text_box(json.dumps(node.settings, indent=2, ensure_ascii=False), True, lambda _: None, True)
            kept.setReadOnly(True)
            layout.addWidget(kept)

    def _add_help(self, heading: QBoxLayout, title_row: QBoxLayout, node_type: NodeType) -> None:
        more = button("circle-question-mark", "Help and examples", self._explain)
        more.setCheckable(True)
        more.setChecked(self._explains)
        self._binding.register(":help", more, "Help and examples")
        title_row.addWidget(more)
        paragraphs = [prose(each, node_type.shape) for each in node_type.help.split("\n\n")]
        heading.addWidget(label("\n\n".join(paragraphs if self._explains else paragraphs[:1]), "muted", wrap=True))
        flows = {path: load_flow(path) for path in examples().values()} if self._explains else {}
        using = [path for path, flow in flows.items() if node_type in map(library.type_of, flow.nodes.values())]
        for path in sorted(using, key=lambda path: len(flows[path].nodes))[:EXAMPLES_SHOWN]:
            link = button("book-open", f"Example: {flows[path].name}", partial(self.open_wanted.emit, path), "link")
            link.setObjectName(":example")
            heading.addLayout(row(link, None))

    def _explain(self) -> None:
        self._explains = not self._explains
        self._rebuild(":help")

    def _add_inputs(self, layout: QBoxLayout) -> None:
        if inputs := self._document.plan.inputs:
            about = label("For the preview and Run. What you type here is not saved.", "muted", wrap=True)
            layout.addLayout(column(label("Inputs", "heading"), about, spacing=4))
            layout.addWidget(InputsForm(self._binding, inputs))

    def _fill_with_settings(self, layout: QBoxLayout, node_type: NodeType, settings: dict[str, object]) -> None:
        form = Form(self._binding, self._advanced)
        shape = shape_in_place(node_type, self._binding)
        ordinary = form.record(shape, settings, (), advanced=False)
        layout.addLayout(ordinary)
        if node_type.name in opening.SETTINGS:
            act = partial(opening.pick_in_page, self._results, self._binding.id, self)
            pick = push_button("mouse-pointer-click", "Point and click…", act)
            pick.setToolTip("See the page, and click what you want from it")
            self._binding.register(":pick", pick, "Point and click")
            ordinary.insertWidget(1, pick)  # below the page's address
        advanced = form.record(shape, settings, (), advanced=True)
        if node_type.role == "input":
            others = button("form", "Try other values in the form", self._document.select, "link")
            others.setObjectName(":form")
            layout.addLayout(row(others, None))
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
        for part in (name, description, self._problems):
            layout.addWidget(part)
        self._add_inputs(layout)
        layout.addWidget(label("Select a node to see its settings.", "muted", wrap=True))

    def _describe(self, key: str, text: str) -> None:
        flow = self._document.flow
        edited = replace(flow, name=text) if key == "name" else replace(flow, description=text)
        self._binding.edit(f"Change {key}", edited, merge=key)

    def _show_problems(self) -> None:
        if self._shown != self._subject() and not self._binding.is_editing:
            return  # the form is of a flow that has gone, and is about to be replaced
        if self._binding.id:
            self._results.arriving(self._binding.id)  # asked for now, so that it is there when a box wants it
        problems = self._results.problems(self._binding.id) if self._document.flow.nodes else []
        faults = [each for each in problems if each.severity != "note"]  # notes stand above the items
        show_problems(self._problems, advise(self._binding, faults), boxed=True)
