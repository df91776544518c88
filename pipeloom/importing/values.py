"""What an old program works with, a constant or a field of the item, and how a setting or a template says it."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pipeloom.engine import LOOKS_LIKE_HTML, as_text, template_in

HeldKind = Literal["any", "text", "list", "flag", "row", "filled"]
"""A "filled" value is a text with no variable left to fill in."""


@dataclass(frozen=True)
class Constant:
    value: Any


@dataclass(frozen=True)
class Held:
    """A value that the item holds, and so is known only in a run."""

    field: str
    """As a template reads it."""
    kind: HeldKind = "any"
    may_lack: bool = False
    """Whether an empty text or list is a missing field."""
    elements: HeldKind = "any"
    as_url: str = ""
    """A template around the field, if the value is an address that only the next node reads."""

    @property
    def root(self) -> str:
        return self.field.partition(".")[0]


Value = Constant | Held


def expression(value: Value) -> str:
    """In Jinja."""
    if isinstance(value, Constant):
        return _literal(value.value)
    empty = [] if value.kind == "list" else ""
    return f"({value.field} or {_literal(empty)})" if value.may_lack else value.field


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_literal(key)}: {_literal(part)}" for key, part in value.items()) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    text = "none" if value is None else json.dumps(value, ensure_ascii=False)
    return text.replace("{", r"\x7b").replace("}", r"\x7d")


def computed(source: str) -> dict[str, str]:
    """A setting that is the value of an expression."""
    return {"template": f"{{{{ {source} }}}}"}


def as_setting(value: Value) -> Any:
    if isinstance(value, Held) and value.as_url:
        return {"template": value.as_url}
    if isinstance(value, Constant) and template_in(value.value) is None:
        return value.value
    return computed(expression(value))


def joined(*parts: Value | str) -> Any:
    """A setting that is the parts' texts, one after another, with nothing escaped."""
    texts, fields = [""], []
    for part in parts:
        if isinstance(part, Held):
            fields.append(part.field)
            texts.append("")
        else:
            texts[-1] += part if isinstance(part, str) else as_text(part.value)
    if not fields:
        return texts[0]
    safe = " | safe" if LOOKS_LIKE_HTML.search("".join(texts)) else ""
    rest = (f"{{{{ {field}{safe} }}}}{inert(text)}" for field, text in zip(fields, texts[1:], strict=True))
    return {"template": inert(texts[0]) + "".join(rest)}


def inert(text: str) -> str:
    """A text as part of a template."""
    return re.sub(r"\{(?=[{%#]|\Z)|\r", lambda match: f"{{{{ {_literal(match[0])} }}}}", text)


def field_rows(values: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of a node that sets these fields."""
    return {"fields": [{"name": name, "value": value} for name, value in values.items()]}


def roots(values: Iterable[Value]) -> list[str]:
    """The fields of the item that the values lie in."""
    return list(dict.fromkeys(value.root for value in values if isinstance(value, Held)))
