"""A flow's inputs as query parameters and as the fields of a form."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pipeloom.engine.checking.step import Step
from pipeloom.engine.fields import as_text
from pipeloom.service.serving.catalogue import Served


class FormField(NamedTuple):
    name: str
    label: str
    kind: str
    value: str
    is_required: bool


def inputs_in(query: Mapping[str, list[str]], served: Served) -> dict[str, Any]:
    """Only what differs from the defaults, so that a submitted form shares the plain address's cache and state."""
    inputs: dict[str, Any] = {}
    for name, step in served.inputs.items():
        if values := query.get(name):
            kind, default = _kind(step), step.settings.get("default")
            value = values if kind == "list" and len(values) > 1 else values[-1]
            is_blank = not value and kind not in ("text", "list", "any")
            if not is_blank and (default is None or value != _shown_default(step)):
                inputs[name] = value
    return inputs


def form_fields(served: Served, inputs: Mapping[str, Any]) -> list[FormField]:
    return [
        FormField(
            name,
            step.settings.get("label") or name.replace("_", " ").capitalize(),
            _kind(step),
            _typed(inputs[name]) if name in inputs else _shown_default(step),
            step.settings.get("default") is None,
        )
        for name, step in served.inputs.items()
    ]


def _kind(step: Step) -> str:
    return str(step.settings.get("kind", "text"))


def _typed(value: Any) -> str:
    return ", ".join(map(as_text, value)) if isinstance(value, list) else as_text(value)


def _shown_default(step: Step) -> str:
    """An address is left blank, as it may be a private one."""
    text = _typed(step.settings.get("default"))
    return "" if "://" in text else text
