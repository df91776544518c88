"""Builds the widgets for a node's settings from their shapes alone."""

from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QComboBox, QFrame, QLineEdit, QPlainTextEdit, QWidget

from pipeloom.engine.declaring.shapes import Role, Shape
from pipeloom.engine.fields import ABSENT
from pipeloom.engine.flow.model import unused_id
from pipeloom.engine.templates.template import template_in
from pipeloom.studio.document import settings
from pipeloom.studio.document.settings import CONTAINERS, Address, dotted, in_effect, label_of, parts_of, values_of
from pipeloom.studio.inspector.advice import field_suggestions, make_template, takes_template, template_suggestions
from pipeloom.studio.inspector.binding import Binding
from pipeloom.studio.inspector.boxes.completing import Completion
from pipeloom.studio.inspector.boxes.editors import editor_for, json_box, prose, text_box
from pipeloom.studio.inspector.boxes.modes import browse, choose_secret, offer_modes, offer_on_right_click, takes_file
from pipeloom.studio.inspector.boxes.sub_flows import sub_flow_editor
from pipeloom.studio.look.icons import icon
from pipeloom.studio.look.widgets import button, column, holding, label, popup_menu, push_button, row, tooltip

MOST_ROWS = 60
"""A longer list is edited as JSON: thousands of boxes would take seconds to build."""
MOST_ABREAST, MOST_UNLABELLED = 2, 3
MODES = "Take it from a field, an input or a wire"


class Form:
    def __init__(self, binding: Binding, advanced: bool) -> None:
        self._binding, self._advanced = binding, advanced
        self._wires = binding.wires
        self.has_advanced = False
        """Whether there are settings that unfolding shows or folding hides."""

    def record(self, shape: Shape, value: dict[str, Any], address: Address, advanced: bool | None = None) -> QBoxLayout:
        """One labelled setting under another: all that are in sight, or only the advanced or the ordinary ones."""
        shown = [each for each in self._shown(shape, value, address) if advanced in (None, each[1].about.advanced)]
        layout = column(*(self._labelled(part, raw, (*address, name)) for name, part, raw in shown), spacing=12)
        if not advanced:
            self._add_unknown(layout, shape, value, address)
        return layout

    def _add_unknown(self, layout: QBoxLayout, shape: Shape, value: dict[str, Any], address: Address) -> None:
        for name in [name for name in value if name not in shape.parts]:
            drop = button("x", f"Remove the unknown setting {name}", partial(self._unset, (*address, name)), "link")
            layout.addLayout(row(drop, None))

    def _shown(self, shape: Shape, value: dict[str, Any], address: Address) -> list[tuple[str, Shape, Any]]:
        """Folding never hides a setting that is in use."""
        shown = []
        for name, part, raw in parts_of(shape, value):
            path = dotted((*address, name)) + "."
            is_used = raw is not ABSENT or any(f"{port}.".startswith(path) for port in self._wires)
            if part.about.only_if and not is_used and not part.about.only_if(values_of(shape, value)):
                continue
            self.has_advanced |= part.about.advanced and not is_used
            if self._advanced or is_used or not part.about.advanced:
                shown.append((str(name), part, raw))
        return shown

    def _labelled(self, shape: Shape, raw: Any, address: Address) -> QBoxLayout:
        name = label_of(str(address[-1]), shape)
        editor = self._editor(shape, raw, address, name)
        if is_in_heading := isinstance(editor, QComboBox):
            heading = row(label(name, "heading", wrap=True), editor)
            heading.setStretch(0, 2)
            heading.setStretch(1, 3)
        else:
            is_in_heading = isinstance(editor, QCheckBox)
            heading = row(editor if is_in_heading else label(name, "heading"), None)
        if takes_template(shape) and (_is_field(shape) or not isinstance(editor, QLineEdit)):
            offer = partial(offer_modes, self._binding, address, shape)
            more = button("ellipsis", f"{name}: {MODES.lower()}", lambda: offer(more), "small")
            more.setFocusPolicy(Qt.FocusPolicy.TabFocus if shape.kind in CONTAINERS else Qt.FocusPolicy.NoFocus)
            heading.addWidget(more)
        layout = column(heading, spacing=4)
        if shape.about.help:
            layout.addWidget(label(prose(shape.about.help), "muted", wrap=True))
        if not is_in_heading:
            layout.addWidget(editor)
        layout.addWidget(self._binding.remark(address))
        return layout

    def _editor(self, shape: Shape, raw: Any, address: Address, name: str) -> QWidget:
        binding, value, path = self._binding, in_effect(shape, raw), dotted(address)
        changed = binding.setter(address, shape)
        box: QWidget
        if wire := self._wires.get(path):
            box = text_box(f"from {wire.source}", False, changed)
            box.setReadOnly(True)
            box.setProperty("kind", "wired")
        elif shape.kind == "flow":
            return sub_flow_editor(binding, address, shape, value, name)
        elif shape.about.holds == "secret" and not value:
            box = push_button(
                "key-round", "Choose or store a secret…", lambda: choose_secret(binding, address, shape, box)
            )
        elif (text := template_in(value)) is not None:
            box = text_box(text, shape.about.multiline, lambda text: changed({"template": text}))
            box.setPlaceholderText("Type {{ to put in a field")
            box.setProperty("kind", "template")
        elif shape.kind not in CONTAINERS:
            is_nested = isinstance(value, dict) or (isinstance(value, list) and shape.kind != "any")
            box = json_box(value, changed) if is_nested else editor_for(shape, value, name, changed)
        elif not isinstance(value, list if shape.kind == "list" else dict) or len(value) > MOST_ROWS:
            box = json_box(value, changed)
        elif shape.kind == "record":
            return _framed(self.record(shape, dict(value), address))
        else:
            return holding(self._rows(shape, value, address, name))
        binding.register(path, box, name)
        box.setToolTip(tooltip(prose(shape.about.help)))
        binding.shapes[address] = shape
        self._assist(box, shape, address)
        return box

    def _assist(self, box: QWidget, shape: Shape, address: Address) -> None:
        """Give a box its menu, its list of fields and its buttons."""
        binding, mode = self._binding, box.property("kind")
        if takes_template(shape):
            box.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            box.customContextMenuRequested.connect(partial(offer_on_right_click, binding, address, shape, box))
        if not isinstance(box, QLineEdit | QPlainTextEdit):
            return
        if _is_field(shape) and not mode:
            fields = Completion(box, partial(field_suggestions, binding), shape.role)
            _add_action(box, icon("chevron-down"), "Choose a field", fields.show_all)
        elif takes_template(shape):
            placeholders = Completion(box, partial(template_suggestions, binding, shape))
            placeholders.placed.connect(partial(make_template, binding, address))
            picture = icon("cable" if mode == "wired" else "braces", "value") if mode else icon("ellipsis", "faint")
            _add_action(box, picture, MODES, partial(offer_modes, binding, address, shape, box))
        if takes_file(shape) and not mode:
            _add_action(box, icon("folder-open"), "Browse", partial(browse, binding, address, shape, box))

    def _rows(self, shape: Shape, value: Any, address: Address, name: str) -> QBoxLayout:
        assert shape.element
        entries: dict[Any, Any] = {key: raw for key, _, raw in parts_of(shape, value)}
        for wired in settings.wired_keys(list(self._wires.values()), self._binding.id, address):
            if shape.kind == "mapping" or wired == str(len(entries)):
                entries.setdefault(wired if shape.kind == "mapping" else len(entries), None)
        element = shape.element
        if shape.about.example and not element.about.example and not shape.about.example.startswith(("[", "{")):
            element = replace(element, about=replace(element.about, example=shape.about.example))
        rows = [self._row(element, raw, (*address, key), name, list(entries)) for key, raw in entries.items()]
        key = len(entries) if shape.kind == "list" else unused_id("name", entries)
        add = button("plus", "Add", partial(self._add_row, (*address, key), shape.element), "link")
        add.setObjectName(f"{dotted(address)}:add")
        add.setAccessibleName(f"Add to {name}")
        return column(*rows, row(add, None), spacing=5)

    def _row(self, shape: Shape, raw: Any, address: Address, name: str, keys: list[Any]) -> QWidget:
        value, key = in_effect(shape, raw), address[-1]
        is_record = shape.kind == "record" and any(parts_of(shape, value)) and dotted(address) not in self._wires
        line = row(spacing=4)
        if isinstance(key, str):
            line.addWidget(self._key_box(address, keys), 2, Qt.AlignmentFlag.AlignTop)
        if is_record:
            line.addLayout(self._abreast(shape, value, address), 3)
        else:
            line.addWidget(self._editor(shape, raw, address, f"{name} {key + 1 if isinstance(key, int) else key}"), 3)
        tools = row(spacing=0)
        if isinstance(key, int) and len(keys) > 1:
            move = button("arrow-down-up", "Move", lambda: self._offer_moves(address, len(keys), move), "small")
            tools.addWidget(move)
        drop = button("x", "Remove", partial(self._remove_row, address, len(keys)), "small")
        drop.setObjectName(f"{dotted(address)}:remove")
        tools.addWidget(drop)
        tools.setContentsMargins(0, 3, 0, 0)
        line.addLayout(column(tools, None))
        whole = column(line, self._binding.remark(address), spacing=4)
        return _framed(whole, margin=7) if shape.kind in CONTAINERS else holding(whole)

    def _abreast(self, shape: Shape, value: dict[str, Any], address: Address) -> QBoxLayout:
        """A row such as a rule: its first parts on one line like a sentence, and the rest below."""
        line, below = row(spacing=4), column(spacing=4)
        if sum(not part.about.advanced and part.kind != "flag" for part in shape.parts.values()) > MOST_UNLABELLED:
            return self.record(shape, value, address)
        for name, part, raw in self._shown(shape, value, address):
            title, at = label_of(name, part), (*address, name)
            if part.kind == "flag" and not part.optional and dotted(at) not in self._wires:
                is_roomy = len(shape.parts) <= 2
                (line if is_roomy else below).addWidget(self._editor(part, raw, at, title))
            elif part.kind in CONTAINERS or part.about.advanced or part.about.multiline:
                below.addLayout(self._labelled(part, raw, at))
            else:
                box = self._editor(part, raw, at, title)
                if isinstance(box, QLineEdit) and not box.property("kind"):
                    box.setPlaceholderText(title.lower())
                if line.count() < MOST_ABREAST:
                    line.addWidget(box, 1)
                else:
                    below.addWidget(box)
        self._add_unknown(below, shape, value, address)
        return column(line, below, spacing=4) if below.count() else column(line)

    def _key_box(self, address: Address, keys: list[Any]) -> QWidget:
        old = str(address[-1])
        box = QLineEdit(old)

        def rename() -> None:
            new = box.text().strip()
            if not new or new in keys:
                box.setText(old)
                return
            keys.append(new)  # the box reports a second time when it loses the focus
            flow = settings.rename_key(self._binding.document.flow, self._binding.id, address[:-1], old, new)
            self._binding.reshape("Rename", flow, (*address[:-1], new))

        box.editingFinished.connect(rename)
        self._binding.register(f"{dotted(address)}:key", box, "Name")
        return box

    def _unset(self, address: Address) -> None:
        binding = self._binding
        binding.reshape("Remove setting", settings.set_setting(binding.document.flow, binding.id, address, ABSENT))

    def _add_row(self, address: Address, shape: Shape) -> None:
        binding = self._binding
        flow = settings.set_setting(binding.document.flow, binding.id, address, settings.fresh(shape))
        binding.reshape("Add row", flow, address)

    def _remove_row(self, address: Address, count: int) -> None:
        binding, key = self._binding, address[-1]
        flow, holder = binding.document.flow, address[:-1]
        if isinstance(key, int):
            flow = settings.keep_rows(flow, binding.id, holder, [index for index in range(count) if index != key])
        else:
            flow = settings.rename_key(flow, binding.id, holder, key, None)
        binding.reshape("Remove row", flow)

    def _offer_moves(self, address: Address, count: int, beside: QWidget) -> None:
        binding, index, menu = self._binding, int(address[-1]), popup_menu(beside)
        for text, other in (("Move up", index - 1), ("Move down", index + 1)):
            if 0 <= other < count:
                order = [{index: other, other: index}.get(each, each) for each in range(count)]
                flow = settings.keep_rows(binding.document.flow, binding.id, address[:-1], order)
                menu.addAction(text, partial(binding.reshape, "Move row", flow, (*address[:-1], other)))
        menu.popup(beside.mapToGlobal(beside.rect().bottomLeft()))


def _is_field(shape: Shape) -> bool:
    return shape.role in (Role.FIELD, Role.ANY_FIELD)


def _add_action(box: QWidget, picture: QIcon, purpose: str, act: Callable[[], None]) -> None:
    if isinstance(box, QLineEdit):
        action = box.addAction(picture, QLineEdit.ActionPosition.TrailingPosition)
        action.setText(purpose)
        action.triggered.connect(lambda: act())


def _framed(layout: QBoxLayout, margin: int = 10) -> QFrame:
    frame = QFrame()
    frame.setProperty("kind", "row")
    layout.setContentsMargins(margin, margin, margin, margin)
    frame.setLayout(layout)
    return frame
