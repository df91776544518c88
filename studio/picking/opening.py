"""Opens the picker for a node, and saves what is picked in its settings."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from pipeloom.studio.document.edits import remove
from pipeloom.studio.document.settings import set_setting
from pipeloom.studio.preview.results import Results

SETTINGS = {"page_to_feed": {"item": "item", "fields": "fields"}, "fetch_page": {"item": "selector"}}
"""For each node type that can be picked for: where it keeps the parts of a recipe."""


def pick_in_page(results: Results, id: str, parent: QWidget) -> None:
    # These bring in lxml and the whole search for entries, which the studio should not wait for at its start.
    from pipeloom.nodes.machinery.scraping.recipes import Recipe
    from pipeloom.studio.picking.picker import Picker

    document = results.document
    names = SETTINGS[document.flow.nodes[id].type]

    def save(picked: Any) -> None:
        flow = document.flow
        if id not in flow.nodes:
            return
        replaced = [w for w in flow.wires if w.target == id and w.target_port.partition(".")[0] in names.values()]
        flow = remove(flow, wires=replaced)
        for part, name in names.items():
            flow = set_setting(flow, id, (name,), picked[part])
        document.edit("Pick in the page", flow)

    known = document.plan.steps[id].settings if id in document.plan.steps else {}
    item, fields = known.get(names["item"]), known.get("fields")
    saved = Recipe(item, fields if isinstance(fields, list) else [], 0) if isinstance(item, str) and item else None
    picker = Picker(parent, results, id, saved, with_fields="fields" in names)
    picker.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    picker.picked.connect(save)
    picker.open()
