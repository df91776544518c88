"""The filters and methods that a template may use, each with a forecast of the room that a call needs.

A forecast takes the call's arguments, and may be short by a small factor that no argument can raise. The result is then
measured, so those factors do not multiply along a chain. None stands for a call that builds nothing.
"""

import json
import re
from collections.abc import Callable, Sized
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

from jinja2.runtime import LoopContext
from jinja2.utils import Cycler

from pipeloom.engine.errors import PipeloomError
from pipeloom.engine.fields import as_text
from pipeloom.engine.templates.budget import PART, reserve, size_of

Forecast = Callable[..., int] | None
WIDEST = 99_999
TOO_WIDE = f"the template asks for a width or count of over {WIDEST:,}"
RESCANS = 1000
"""Where a call goes over its text again and again, this many bytes read count as one built."""
WIDTHS = r"[-+ #0]*+(\*|\d*)(?:\.(\*|\d+))?"
AFTER_PERCENT, AFTER_KEY = re.compile(f"%{WIDTHS}"), re.compile(f"[%)]{WIDTHS}")


def width_of(width: Any) -> int:
    """A number of places, or the length of a text that stands for one."""
    if isinstance(width, int) and abs(width) > WIDEST:
        raise PipeloomError(TOO_WIDE)
    return abs(width) if isinstance(width, int) else len(width) if isinstance(width, str) else 0


def copied(value: Any, /, *_: Any, **__: Any) -> int:
    return len(value) if type(value) is str else size_of(value)


def listed(value: Any, /, *_: Any, **__: Any) -> int:
    return PART * (1 + len(value)) if type(value) is list or isinstance(value, Sized) else PART


def formatted(pattern: Any, /, *values: Any, **named: Any) -> int:
    """For `%`. A named value may be used in every place."""
    text = str(pattern)
    places, has_keys = text.count("%"), "%(" in text
    reserve(size := len(text) + 320 * places)  # the longest float
    for width, precision in (AFTER_KEY if has_keys else AFTER_PERCENT).findall(text):
        if "*" in (width, precision):
            raise PipeloomError(TOO_WIDE)
        size += width_of(int(width or 0) + int(precision or 0))
    return size + sum(map(size_of, values or named.values())) * (places if has_keys else 1)


def _swollen(value: Any, /, *_: Any, **__: Any) -> int:
    """Escaped, or cut into words."""
    return 4 * size_of(value)


def _padded(value: Any, /, *args: Any, **kwargs: Any) -> int:
    return size_of(value) + sum(map(width_of, (*args, *kwargs.values())))


def _grouped(value: Any, /, *args: Any, **kwargs: Any) -> int:
    return listed(value) + PART * sum(map(width_of, (*args, *kwargs.values())))


def _keyed(value: Any, /, *args: Any, **kwargs: Any) -> int:
    """Each part gets a key for each attribute, and a copy of the default."""
    texts = [each for each in (*args, *kwargs.values()) if isinstance(each, str)]
    commas = sum(text.count(",") for text in texts)
    return listed(value) * (1 + sum(map(len, texts)) // PART) + (size_of(value) * commas if commas > 1 else 0)


def _stripped(text: Any, /, chars: Any = None, *_: Any) -> int:
    return size_of(text) * (1 + len(chars or "") // RESCANS)


def _replaced(text: Any, /, old: Any = "", new: Any = "", *_: Any, **__: Any) -> int:
    plain = str(text)
    return len(plain) + plain.count(str(old)) * len(str(new))


def _joined(parts: Any, /, d: Any = "", attribute: Any = None) -> int:
    reserve(PART * len(parts))
    return size_of(parts) + len(parts) * len(str(d))


def _tabs_expanded(text: str, /, tabsize: int = 8) -> int:
    return len(text) + text.count("\t") * width_of(tabsize)


def _indented(text: Any, /, width: Any = 4, *_: Any, **__: Any) -> int:
    reserve(_swollen(text))
    return len(text) + (1 + len(text.splitlines())) * width_of(width)


def _wrapped(
    text: Any, /, width: Any = 79, break_long_words: Any = True, wrapstring: Any = "", *_: Any, **__: Any
) -> int:
    reserve(size := 2 * _swollen(text))
    columns = max(int(width), 1)
    lines = 2 * len(text) // columns + len(text.splitlines())
    rescanned = sum(len(word) ** 2 for word in re.findall(r" +|[^ \n]+", text.expandtabs(1))) // columns
    return size + lines * len(wrapstring or "") + rescanned // RESCANS


def _linked(text: Any, /, *args: Any, **kwargs: Any) -> int:
    reserve(size := 2 * _swollen(text))
    words = str(text).split()
    return size + len(words) * sum(map(size_of, (*args, *kwargs.values()))) + sum(len(w) ** 2 for w in words) // PART


def _untagged(text: Any, /) -> int:
    return _swollen(text) + size_of(text) * str(text).count("<") // RESCANS


def _as_json(value: Any, /, indent: Any = None) -> int:
    size = _swollen(value)
    if width_of(indent):  # every line is indented by its depth
        for piece in json.JSONEncoder(indent=indent, default=as_text).iterencode(value):
            reserve(size := size + len(piece))
    return size


def _dated(_: Any, /, format: str = "") -> int:
    return 512 * len(format)  # where Python gives up on a width


def _each(forecast: Forecast, names: str) -> dict[str, Forecast]:
    return dict.fromkeys(names.split(), forecast)


CHOOSING = _each(listed, "select reject selectattr rejectattr")
"""These stay lazy, so that `| first` need not test the rest."""
REARRANGING = _each(listed, "list reverse unique items dictsort") | {"sort": _keyed}
"""These give no part twice, so the parts need no measuring."""
FILTERS: dict[str, Forecast] = {
    **_each(None, "abs attr count d default first float last length max min random"),
    **_each(copied, "capitalize filesizeformat int lower safe string truncate upper"),
    **_each(_swollen, "e escape forceescape title urlencode wordcount xmlattr"),
    **_each(_padded, "center round"),
    **_each(_grouped, "batch slice"),
    **_each(listed, "map sum"),
    **CHOOSING,
    **REARRANGING,
    "format": formatted,
    "groupby": _keyed,
    "indent": _indented,
    "join": _joined,
    "replace": _replaced,
    "striptags": _untagged,
    "tojson": _as_json,
    "trim": _stripped,
    "urlize": _linked,
    "wordwrap": _wrapped,
}
METHODS: dict[type | tuple[type, ...], dict[str, Forecast]] = {
    str: {
        **_each(None, "count endswith find index rfind rindex startswith isalnum isalpha isascii isdecimal isdigit"),
        **_each(None, "isidentifier islower isnumeric isprintable isspace istitle isupper"),
        **_each(
            copied, "capitalize casefold lower partition removeprefix removesuffix rpartition swapcase title upper"
        ),
        **_each(_swollen, "rsplit split splitlines"),
        **_each(_padded, "center ljust rjust zfill"),
        **_each(_stripped, "lstrip rstrip strip"),
        "expandtabs": _tabs_expanded,
        "join": lambda text, parts=(), /: _joined(parts, text),
        "replace": _replaced,
    },
    dict: _each(None, "get items keys values"),
    (list, tuple): _each(None, "count index"),
    (date, time): {
        **_each(None, "astimezone ctime date dst isocalendar isoformat isoweekday replace time timestamp timetuple"),
        **_each(None, "fromisoformat fromtimestamp now today toordinal tzname utcoffset weekday"),
        "strftime": _dated,
        "strptime": lambda _, text="", format="", /: _dated(_, format),
    },
    timedelta: _each(None, "total_seconds"),
    (int, float, Decimal): _each(None, "is_integer normalize quantize"),
    LoopContext: _each(None, "changed cycle"),
    Cycler: _each(None, "next reset"),
}
