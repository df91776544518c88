"""Turns one plain value into what a setting's shape asks for."""

import re
from math import isfinite
from pathlib import Path
from sys import maxsize
from typing import Any

from pipeloom.engine.addresses import Named, holds_credential, is_url, locate, locate_database, marked, unmarked
from pipeloom.engine.declaring.shapes import Role, Shape
from pipeloom.engine.errors import PipeloomError, did_you_mean
from pipeloom.engine.fields import Field, as_text, shorten
from pipeloom.engine.templates.escaping import in_path

FLAGS = dict.fromkeys(("true", "yes", "y", "on", "1"), True) | dict.fromkeys(("false", "no", "n", "off", "0"), False)
LOGIN_HEADER = re.compile(r"headers\.[\w-]*(?:authorization|cookie|token|secret|api-?key)$", re.IGNORECASE)
PLACEHOLDER = re.compile(r"\{\{\s*\w[^{}]*\}\}")
TEMPLATE_ADVICE = 'is plain text, so its {{ }} are not filled in. A template is written {"template": "..."}.'
PASSWORD_ADVICE = (
    "holds a password or token. Anyone who gets the flow could read it. "
    'Run `pipeloom secret set NAME`, and write {"template": "{{ secrets.NAME }}"} with it or the whole address.'
)


def convert(shape: Shape, value: Any, folder: Path, *, written: bool) -> Any:
    """`written` says that the value stands in the flow, as opposed to arriving by wire or template."""
    if shape.optional and (value is None or (value == "" and (shape.role or shape.kind != "text"))):
        return None
    match shape.kind:
        case "text":
            if written and isinstance(value, dict | list):
                hint = ' A template is written {"template": "..."}.' if isinstance(value, dict) else ""
                raise PipeloomError(f"must be text, not {shorten(value)}.{hint}")
            return _for_role(shape, value, folder, written) if shape.role else as_text(value)
        case "integer" | "number":
            return _number(shape, value)
        case "flag":
            return as_flag(value)
        case "choice":
            return _choice(shape, value)
    if shape.role is Role.ARGUMENT:
        return marked(value, Named) if written else value
    return value if written else unmarked(value)


def holds_password(shape: Shape, path: str, text: str) -> bool:
    """Whether a setting's text, or that of its template, spells one out."""
    if shape.about.holds == "secret" or LOGIN_HEADER.search(path):
        return bool(text) and "{{" not in text
    return ("://" in text or shape.role is Role.ENDPOINT) and holds_credential(text)


def looks_like_template(shape: Shape, text: str) -> bool:
    return not shape.about.fixed and shape.kind != "list" and "{{" in text and bool(PLACEHOLDER.search(text))


def refuse_lost_backslash(shape: Shape, text: str) -> None:
    r"""JSON and Python read the `\b` of a pattern, or the `\n` of `out\new.csv`, as a control character."""
    is_path = shape.role in (Role.SOURCE, Role.DESTINATION) and not ("://" in text or "{" in text)
    for control, letter in zip("\b\f\n\r\t" if is_path else "\b", "bfnrt", strict=False):
        if control in text.strip():
            raise PipeloomError(f"holds the control character \\{letter}. For a backslash, write two: \\\\{letter}")


def as_flag(value: Any) -> bool:
    flag = FLAGS.get(as_text(value).strip().lower())
    if flag is None:
        raise PipeloomError(f"must be true or false, not {shorten(value)}")
    return flag


def _choice(shape: Shape, value: Any) -> Any:
    spellings = {as_text(choice).lower(): choice for choice in shape.choices}
    text = as_text(value).strip().lower()
    for spelling in (text, text.replace(" ", "_")):
        if spelling in spellings:
            return spellings[spelling]
    raise PipeloomError(f"{shorten(value)} is not one of the choices.{did_you_mean(text, spellings)}")


def _number(shape: Shape, value: Any) -> float:
    whole = shape.kind == "integer"
    try:
        number = value if type(value) is int else float(value)
    except (TypeError, ValueError):
        number = None
    if number is None or isinstance(value, bool) or not isfinite(number) or (whole and number % 1):
        raise PipeloomError(f"must be a {'whole ' * whole}number, not {shorten(value)}")
    if shape.about.minimum is not None and number < shape.about.minimum:
        raise PipeloomError(f"must be at least {shape.about.minimum:g}, not {number:g}")
    if shape.about.maximum is not None and number > shape.about.maximum:
        raise PipeloomError(f"must be at most {shape.about.maximum:g}, not {number:g}")
    if whole and abs(number) > maxsize:
        raise PipeloomError("is too large")
    return int(number) if whole else number


def _for_role(shape: Shape, value: Any, folder: Path, written: bool) -> str:
    text = Named(as_text(value)) if written else value if isinstance(value, Named) else as_text(value)
    if shape.role is Role.CODE:
        return str(text)
    if not text.strip():
        if shape.default == "":
            return ""
        raise PipeloomError("is empty")
    if shape.role in (Role.FIELD, Role.ANY_FIELD):
        return Field(text)
    if shape.role is Role.DATABASE:
        if not isinstance(text, Named):
            raise PipeloomError("came from data, but only the flow or its user may name a database")
        return locate_database(text, folder)
    if shape.role is Role.ENDPOINT:
        return type(text)(text.strip())
    if shape.role is Role.DESTINATION:
        if is_url(text):
            raise PipeloomError("must be the path of a file, not a URL")
        if text.endswith("/"):
            raise PipeloomError(f"{shorten(text)} is a folder. Add a file name.")
        if not isinstance(text, Named) and in_path(text, "", "") != text:
            raise PipeloomError(f"{shorten(text)} came from data, so it may name a file but not a folder")
        return locate(text if isinstance(text, Named) else Named(text), folder)
    return locate(text, folder) if isinstance(text, Named) else text.strip()
