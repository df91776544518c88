"""The menu that makes a setting a constant, a template, a secret, a wire or a chosen file."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMenu, QPlainTextEdit, QWidget

from pipeloom.engine.declaring.node_type import May
from pipeloom.engine.declaring.shapes import Role, Shape
from pipeloom.engine.fields import ABSENT
from pipeloom.engine.flow.model import MAIN, Node, Wire, unused_id
from pipeloom.engine.templates.template import template_in
from pipeloom.studio.document.edits import remove
from pipeloom.studio.document.layout.geometry import CARD_HEIGHT, COLUMN
from pipeloom.studio.document.layout.places import free_place, placed, positions
from pipeloom.studio.document.settings import ANYTHING, CONTAINERS, Address, dotted, label_of, setting_at
from pipeloom.studio.document.wiring import connect, gives_value, refusal
from pipeloom.studio.inspector.advice import takes_secret
from pipeloom.studio.inspector.binding import Binding
from pipeloom.studio.inspector.boxes.completing import in_template
from pipeloom.studio.inspector.boxes.editors import typed, written
from pipeloom.studio.inspector.boxes.secrets import SecretDialog, placeholder
from pipeloom.studio.look.icons import icon
from pipeloom.studio.look.widgets import menu_text, popup_menu

INPUT_KINDS = {"integer": "number", "number": "number", "flag": "flag"}


def offer_modes(binding: Binding, address: Address, shape: Shape, beside: QWidget) -> None:
    menu = popup_menu(beside)
    _fill(menu, binding, address, shape, beside)
    menu.popup(beside.mapToGlobal(beside.rect().bottomLeft()))


def offer_on_right_click(binding: Binding, address: Address, shape: Shape, box: QWidget, point: QPoint) -> None:
    """The box's usual menu, headed by the modes. The Menu key opens it too."""
    menu = popup_menu(box)
    _fill(menu, binding, address, shape, box)
    if isinstance(box, QLineEdit | QPlainTextEdit):
        menu.addSeparator()
        usual = box.createStandardContextMenu()
        menu.destroyed.connect(usual.deleteLater)
        menu.addActions([each for each in usual.actions() if each.objectName() not in ("edit-undo", "edit-redo")])
    menu.popup(box.mapToGlobal(point))


def _fill(menu: QMenu, binding: Binding, address: Address, shape: Shape, beside: QWidget) -> None:
    document, id = binding.document, binding.id
    flow, path = document.flow, dotted(address)

    def offer(name: str, text: str, value: object) -> None:
        menu.addAction(icon(name), text, partial(binding.put, text, address, value))

    value, wire = setting_at(flow, id, address), binding.wires.get(path)
    is_plain = shape.kind not in CONTAINERS
    if takes_file(shape) and not wire:
        menu.addAction(icon("folder-open"), "Browse…", partial(browse, binding, address, shape, beside))
    if wire:
        unwired = remove(flow, wires=[wire])
        menu.addAction(icon("unplug"), "Remove the wire", partial(binding.reshape, "Remove wire", unwired, address))
    else:
        if (text := template_in(value)) is None:
            offer("braces", "Use a template", {"template": written(value) if is_plain else ""})
        else:
            offer("type", "Use a plain value", typed(shape, text) if is_plain and "{{" not in text else ABSENT)
        if takes_secret(binding, shape):
            menu.addAction(icon("key-round"), "Use a secret…", partial(choose_secret, binding, address, shape, beside))
        if shape.about.holds != "secret":
            menu.addAction(icon("form"), "Make it an input", partial(_make_input, binding, address, shape))
    sources = QMenu("Wire from", menu)
    sources.setIcon(icon("cable"))
    for source in flow.nodes:
        new = Wire(source, id, MAIN, path)
        if gives_value(document.plan, source) and not refusal(flow, document.plan, new):
            name = menu_text(f"{document.name_of(source)} ({source})")
            sources.addAction(name, partial(binding.reshape, "Wire", connect(flow, new, wire), address))
    if not sources.isEmpty():
        menu.addMenu(sources)


def _make_input(binding: Binding, address: Address, shape: Shape) -> None:
    """Wire in a new Input node whose default is the setting's value, so that the flow gives what it gave."""
    flow, id = binding.document.flow, binding.id
    value = setting_at(flow, id, address)
    value = None if template_in(value) is not None else value
    name = next(key for key in reversed(address) if isinstance(key, str))
    field = setting_at(flow, id, (*address[:-1], "field")) if name == "value" else None
    if isinstance(field, str) and in_template(field) == field:
        name = field
    new = unused_id(
        "".join(each if each.isalnum() else "_" for each in name), {*flow.nodes, *binding.document.plan.inputs}
    )
    kind = INPUT_KINDS.get(shape.kind) or ("text" if isinstance(value, str | None) else "any")
    settings = {"kind": kind} if kind != "text" else {}
    if value is not None or not shape.required:
        settings["default"] = "" if value is None else value
    x, y = positions(flow)[id]
    place = free_place(flow, (x - COLUMN, y - 2 * CARD_HEIGHT))
    flow = placed(
        replace(flow, nodes={**flow.nodes, new: Node("input", settings, label=label_of(new, ANYTHING))}), {new: place}
    )
    binding.reshape("Make an input", connect(flow, Wire(new, id, MAIN, dotted(address))), address)


def choose_secret(binding: Binding, address: Address, shape: Shape, parent: QWidget) -> None:
    """A secret follows what is typed, such as "Bearer ", but takes the place of a password."""
    value = setting_at(binding.document.flow, binding.id, address)
    before = "" if shape.about.holds == "secret" else written(value) if (text := template_in(value)) is None else text
    dialog = SecretDialog(parent)
    dialog.accepted.connect(
        lambda: binding.put("Use a secret", address, {"template": before + placeholder(dialog.name)})
    )
    dialog.open()


def takes_file(shape: Shape) -> bool:
    return shape.role in (Role.SOURCE, Role.DESTINATION, Role.DATABASE)


def browse(binding: Binding, address: Address, shape: Shape, parent: QWidget) -> None:
    start = os.fspath(binding.document.path.parent if binding.document.path else Path.home())
    if shape.about.holds == "folder":
        chosen = QFileDialog.getExistingDirectory(parent, "Choose a folder", start)
    elif shape.role is Role.DESTINATION:
        chosen, _ = QFileDialog.getSaveFileName(parent, "Choose where to write", start)
    elif shape.role is Role.DATABASE and binding.step and binding.step.may & May.WRITE:
        keeps = QFileDialog.Option.DontConfirmOverwrite  # a database is written into, not replaced
        chosen, _ = QFileDialog.getSaveFileName(parent, "Choose or name a database", start, options=keeps)
    else:
        kinds = "Flows (*.json)" if shape.kind == "flow" else ""
        chosen, _ = QFileDialog.getOpenFileName(parent, "Choose a file", start, kinds)
    if chosen:
        binding.put("Choose a file", address, binding.document.path_to(Path(chosen)))
