"""The editor of a setting that holds a sub-flow: a new one kept in this flow, or a flow file."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from pipeloom.engine.declaring.shapes import Shape
from pipeloom.engine.fields import ABSENT
from pipeloom.studio.document.inline import BLANK
from pipeloom.studio.document.settings import Address, dotted
from pipeloom.studio.inspector.binding import Binding
from pipeloom.studio.inspector.boxes.modes import browse
from pipeloom.studio.look.widgets import button, counted, holding, label, push_button, row


def sub_flow_editor(binding: Binding, address: Address, shape: Shape, value: Any, name: str) -> QWidget:
    path = dotted(address)

    def open_it() -> None:
        if not value:
            binding.put("New sub-flow", address, BLANK)
        binding.sub_flow_wanted.emit(binding.id, path)

    main = push_button("workflow" if value else "plus", "Open" if value else "New sub-flow", open_it)
    binding.register(path, main, f"{name}:{main.text()}")
    choose = button(
        "folder-open", "Choose a flow file", lambda: browse(binding, address, shape, main), "" if value else "link"
    )
    choose.setObjectName(f"{path}:file")
    if not value:
        return holding(row(main, choose, None, spacing=10))
    drop = button("x", "Remove the sub-flow", partial(binding.put, "Remove sub-flow", address, ABSENT))
    drop.setObjectName(f"{path}:remove")
    nodes = value.get("nodes") if isinstance(value, dict) else None
    about = f"{counted(len(nodes), 'node')}, kept in this flow" if isinstance(nodes, dict) else str(value)[:200]
    line = row(main, label(about, "muted", wrap=True), choose, drop)
    line.setStretch(1, 1)
    return holding(line)
