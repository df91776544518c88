"""The menu that makes a setting a constant, a template, a wire or a chosen file."""

import os
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from pipeloom.engine.declaring.shapes import Role, Shape
from pipeloom.engine.fields import ABSENT
from pipeloom.engine.flow.model import MAIN, Wire
from pipeloom.engine.templates import template_in
from pipeloom.studio.document.edits import remove
from pipeloom.studio.document.settings import CONTAINERS, Address, dotted, set_setting, setting_at
from pipeloom.studio.document.wiring import connect, gives_value, refusal
from pipeloom.studio.inspector.binding import Binding
from pipeloom.studio.inspector.editors import typed, written
from pipeloom.studio.look.icons import icon
from pipeloom.studio.look.widgets import menu_text, popup_menu


def offer_modes(binding: Binding, address: Address, shape: Shape, beside: QWidget) -> None:
    document, id = binding.document, binding.id
    flow, path = document.flow, dotted(address)
    menu = popup_menu(beside)

    def offer(name: str, text: str, value: object) -> None:
        edited = set_setting(flow, id, address, value)
        menu.addAction(icon(name), text, partial(binding.reshape, text, edited, address))

    value = setting_at(flow, id, address)
    is_plain = shape.kind not in CONTAINERS
    if wire := binding.wires.get(path):
        menu.addAction(
            icon("unplug"), "Remove the wire", partial(binding.reshape, "Remove wire", remove(flow, wires=[wire]))
        )
    elif (text := template_in(value)) is not None:
        offer("type", "Use a plain value", typed(shape, text) if is_plain else ABSENT)
    else:
        offer("braces", "Use a template", {"template": written(value) if is_plain else ""})
    sources = menu.addMenu(icon("cable"), "Wire from")
    for source in flow.nodes:
        new = Wire(source, id, MAIN, path)
        if gives_value(document.plan, source) and not refusal(flow, document.plan, new):
            name = menu_text(f"{document.name_of(source)} ({source})")
            sources.addAction(name, partial(binding.reshape, "Wire", connect(flow, new)))
    if sources.isEmpty():
        sources.addAction("Add a node that gives a value, such as Input").setEnabled(False)
    menu.popup(beside.mapToGlobal(beside.rect().bottomLeft()))


def takes_file(shape: Shape) -> bool:
    return shape.kind == "flow" or shape.role in (Role.SOURCE, Role.DESTINATION)


def choose_file(binding: Binding, address: Address, shape: Shape, parent: QWidget) -> None:
    flow = binding.document.flow
    ask = QFileDialog.getSaveFileName if shape.role is Role.DESTINATION else QFileDialog.getOpenFileName
    if chosen := ask(parent, "Choose a file", os.fspath(flow.folder))[0]:
        path = Path(chosen)
        if binding.document.path and path.is_relative_to(flow.folder):
            path = path.relative_to(flow.folder)
        binding.reshape("Choose a file", set_setting(flow, binding.id, address, path.as_posix()), address)
