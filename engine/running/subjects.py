"""Applies a value node to one field of each item."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from pipeloom.engine.checking.settings import per_item
from pipeloom.engine.checking.values import convert
from pipeloom.engine.declaring.node_type import NodeType
from pipeloom.engine.fields import Field
from pipeloom.engine.items import Item


def on_field(kind: NodeType, keywords: dict[str, Any], field: Field, to: Field, folder: Path) -> Callable[[Item], Item]:
    """A node that takes one text or number works on each part of a list, such as `tags`."""
    assert kind.subject
    function, subject, shape = kind.function, kind.subject, kind.shape.parts[kind.subject]
    takes_one = shape.kind in ("text", "number", "integer")
    others = {name: value for name, value in keywords.items() if name != subject}
    settle, settle_others = per_item(keywords), per_item(others)

    def on_part(item: Item, part: Any) -> Any:
        if part is None:
            return None
        return function(**settle_others(item), **{subject: convert(shape, part, folder, written=False)})

    def on_value(item: Item, value: Any) -> Any:
        return [on_part(item, part) for part in value] if takes_one and type(value) is list else on_part(item, value)

    def in_elements(item: Item) -> Item:
        return to.set_from(field, item, partial(on_value, item)) if field.list_shared_with(to, item) else applied(item)

    def applied(item: Item) -> Item:
        value = field.get(item)
        if value is None:  # nothing to work on, which is no failure
            return item
        if takes_one and type(value) is list:
            return to.set(item, on_value(item, value))
        return to.set(item, function(**settle(item)))

    return in_elements if "." in field and "." in to else applied
