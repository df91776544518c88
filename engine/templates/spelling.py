"""Makes Jinja treat values as a plain placeholder does: a null is a missing field, and never the word "None"."""

from collections.abc import Callable, MappingView
from functools import partial, wraps
from types import BuiltinMethodType, GeneratorType
from typing import Any

from jinja2 import ChainableUndefined, Undefined, UndefinedError

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import as_text, shorten

MISSING = ChainableUndefined(hint="a field has no value")
MISUSES = (TypeError, ValueError, ArithmeticError, UndefinedError)
PLAIN = frozenset({str, int, float, bool, type(None)})
TAKE_TEXT = {
    *("capitalize", "center", "e", "escape", "forceescape", "indent", "lower", "replace", "safe", "string"),
    *("striptags", "title", "trim", "truncate", "upper", "urlize", "wordcount", "wordwrap"),
}


def spelt(value: Any) -> str:
    """Text stays as it is, since it may be marked as safe."""
    if isinstance(value, str):
        return value
    if isinstance(value, BuiltinMethodType):
        raise PipeloomError(f'"{value.__name__}" is no field here, but a method: write {value.__name__}()')
    return as_text(value)


def as_field(value: Any) -> Any:
    """An expression's result, in the types that items hold."""
    if type(value) in PLAIN:
        return value
    if isinstance(value, dict):
        return {key: as_field(part) for key, part in value.items()}
    if isinstance(value, (list, tuple, range, GeneratorType, MappingView)):  # filters such as `select` are lazy
        return list(map(as_field, value))  # type: ignore[arg-type]
    if isinstance(value, Undefined):
        return None
    return spelt(value) if isinstance(value, BuiltinMethodType) else value


def misuse(error: Exception, *operands: Any) -> PipeloomError:
    """Python's complaint, with what to do about it if the values that caused it show that."""
    cause = str(error)
    if isinstance(error, UndefinedError) or any(each is None or isinstance(each, Undefined) for each in operands):
        cause = "a field has no value. Give it one, as in `price | default(0)`"
        cause += f" ({error})" if isinstance(error, UndefinedError) else ""
    elif any(isinstance(each, str) for each in operands):
        cause = f"a value is text ({cause}). `| float` makes a number of it, Parse Date a date, and ~ joins texts"
    return PipeloomError(f"the template cannot be worked out: {cause}")


def or_missing(value: Any) -> Any:
    return MISSING if value is None else value


def or_empty(value: Any) -> Any:
    return as_text(value) if value is None or type(value) is list else value


def taking_fields(name: str, filter: Callable[..., Any]) -> Callable[..., Any]:
    """The filter, for a value of any type that a field may hold."""
    if name == "tojson":
        return filter
    if name in ("int", "float"):
        return partial(_number, filter)
    place, prepared = int(hasattr(filter, "jinja_pass_arg")), spelt if name in TAKE_TEXT else or_missing
    first_suspect = place + (name in TAKE_TEXT or name == "format")

    @wraps(filter)
    def taking(*args: Any, **kwargs: Any) -> Any:
        try:
            if type(args[place]) is str:
                return filter(*args, **kwargs)
            return filter(*args[:place], prepared(args[place]), *args[place + 1 :], **kwargs)
        except TypeError as error:
            raise misuse(error, *args[first_suspect:]) from None

    return taking


def _number(convert: Callable[..., Any], value: Any, default: Any = None, *args: Any, **kwargs: Any) -> Any:
    """Left to itself, Jinja makes 0 of whatever it cannot read, such as "1,200"."""
    value = None if isinstance(value, Undefined) else value
    number = convert(value, default, *args, **kwargs)
    if number is None and as_text(value).strip():
        raise PipeloomError(f"{shorten(value)} is not a plain number: put a Convert node before this one")
    return convert(0) if number is None else number
