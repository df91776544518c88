"""Makes Jinja treat values as a plain placeholder does: a null is a missing field, and never the word "None"."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from jinja2 import ChainableUndefined, Undefined

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import as_text, shorten

MISSING = ChainableUndefined(hint="a field has no value")
TAKE_TEXT = {
    *("capitalize", "center", "e", "escape", "forceescape", "indent", "lower", "replace", "safe", "string"),
    *("striptags", "title", "trim", "truncate", "upper", "urlize", "wordcount", "wordwrap"),
}


def spelt(value: Any) -> str:
    """Text stays as it is, since it may be marked as safe."""
    return value if isinstance(value, str) else as_text(value)


def or_missing(value: Any) -> Any:
    return MISSING if value is None else value


def or_empty(value: Any) -> Any:
    return "" if value is None else value


def taking_fields(name: str, filter: Callable[..., Any]) -> Callable[..., Any]:
    """The filter, for a value of any type that a field may hold."""
    if name == "tojson":
        return filter
    if name in ("int", "float"):
        return partial(_number, filter)
    place, prepared = int(hasattr(filter, "jinja_pass_arg")), spelt if name in TAKE_TEXT else or_missing

    @wraps(filter)
    def taking(*args: Any, **kwargs: Any) -> Any:
        if type(args[place]) is str:
            return filter(*args, **kwargs)
        return filter(*args[:place], prepared(args[place]), *args[place + 1 :], **kwargs)

    return taking


def _number(convert: Callable[..., Any], value: Any, default: Any = None, *args: Any, **kwargs: Any) -> Any:
    """Left to itself, Jinja makes 0 of whatever it cannot read, such as "1,200"."""
    value = None if isinstance(value, Undefined) else value
    number = convert(value, default, *args, **kwargs)
    if number is None and as_text(value).strip():
        raise PipeloomError(f"{shorten(value)} is not a plain number: put a Convert node before this one")
    return convert(0) if number is None else number
