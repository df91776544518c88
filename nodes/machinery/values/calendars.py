"""Moves dates, and writes them out."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

from pipeloom.engine import PipeloomError, shorten

UNITS = "year|month|week|day|hour|minute|second"
STEP = re.compile(rf"([-+]?)\s*(\d{{1,9}})\s*({UNITS})s?\b[,\s]*", re.IGNORECASE)
OFFSET = re.compile(rf"(?:{STEP.pattern})+", re.IGNORECASE)
CODE = re.compile("%(-?)(.?)", re.DOTALL)
NAMES = {"A": "EEEE", "a": "EEE", "B": "MMMM", "b": "MMM", "h": "MMM", "p": "a"}
# Spelled out here because the C libraries of Linux, macOS and Windows know different codes.
COMPOUNDS = {"R": "%H:%M", "T": "%H:%M:%S", "D": "%m/%d/%y", "F": "%Y-%m-%d", "r": "%I:%M:%S %p", "n": "\n", "t": "\t"}
PADDED = {"e": "d", "k": "H", "l": "I"}
PORTABLE = frozenset("cdfGHIjmMSuUVwWxXyYzZ%")


def shifted(moment: datetime, offset: str) -> datetime:
    """A sign holds for the steps after it. Days and longer keep the time on the clock; hours are hours that pass."""
    try:
        for is_elapsed, step in _steps(offset):
            moment = (moment.astimezone(UTC) + step).astimezone(moment.tzinfo) if is_elapsed else moment + step
    except (OverflowError, ValueError):
        raise PipeloomError(f"{shorten(offset)} leads outside the years 1 to 9999", "shift") from None
    return moment


@lru_cache(256)
def _steps(offset: str) -> list[tuple[bool, Any]]:
    from dateutil.relativedelta import relativedelta

    if not OFFSET.fullmatch(offset.strip()):
        raise PipeloomError(f'{shorten(offset)} is no length of time. Write one such as "-2 days".', "shift")
    sign, steps = "+", []
    for written, digits, unit in STEP.findall(offset.lower()):
        sign = written or sign
        length: Any = relativedelta if unit in ("year", "month") else timedelta
        steps.append((unit in ("hour", "minute", "second"), length(**{f"{unit}s": int(sign + digits)})))
    return steps


def start_of(moment: datetime, unit: str) -> datetime:
    if unit == "week":
        moment, unit = moment - timedelta(moment.weekday()), "day"
    firsts: dict[str, Any] = {"year": 0, "month": 1, "day": 1, "hour": 0, "minute": 0, "second": 0, "microsecond": 0}
    names = list(firsts)
    return moment.replace(**{name: firsts[name] for name in names[names.index(unit) + 1 :]})


def written(moment: datetime, style: str, language: str) -> Any:
    match style:
        case "iso":
            return moment.isoformat()
        case "rfc822":
            import email.utils

            return email.utils.format_datetime(moment)
        case "unix":
            return int(moment.timestamp())
        case "parts":
            names = ("year", "month", "day", "hour", "minute", "second")
            return {name: getattr(moment, name) for name in names} | {
                "weekday": moment.isoweekday(),
                "week": moment.isocalendar().week,
                "day_name": patterned(moment, "%A", language),
                "month_name": patterned(moment, "%B", language),
                "zone": moment.tzname(),
                "unix": int(moment.timestamp()),
            }
    from babel import dates

    from pipeloom.nodes.machinery.values.locales import locale_named

    if style == "relative":
        away = moment - datetime.now(UTC)
        return dates.format_timedelta(away, threshold=1, add_direction=True, locale=locale_named(language))
    return dates.format_date(moment, style, locale_named(language))


def patterned(moment: datetime, pattern: str, language: str) -> str:
    """strftime, with the names of days and months in any language."""
    return "".join([part if isinstance(part, str) else part(moment) for part in _parts(pattern, language)])


@lru_cache(256)
def _parts(pattern: str, language: str) -> list[str | Callable[[datetime], str]]:
    if "%" not in pattern:
        raise PipeloomError(f"{shorten(pattern)} has no date code. Write a pattern such as %Y-%m-%d.", "format")
    first, *rest = CODE.split(pattern)
    has_day = bool(re.search("%-?[de]", pattern))
    parts: list[str | Callable[[datetime], str]] = [first]
    for bare, code, text in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        parts += [_part(bare, code, language, has_day), text]
    return parts


def _part(bare: str, code: str, language: str, has_day: bool) -> Callable[[datetime], str]:
    if code in NAMES:
        # Many languages inflect a month's name beside a day.
        return _namer(NAMES[code] if has_day else NAMES[code].replace("M", "L"), language)
    if code in COMPOUNDS:
        text = COMPOUNDS[code]
        return lambda moment: patterned(moment, text, language) if "%" in text else text
    if code == "s":
        return lambda moment: str(int(moment.timestamp()))
    if code not in PORTABLE and code not in PADDED:
        raise PipeloomError(f'"%{bare}{code}" is no date code. Write %% for a per cent sign.', "format")
    portable = f"%{PADDED.get(code, code)}"
    if bare or code in PADDED:
        return lambda moment: (moment.strftime(portable).lstrip("0") or "0").rjust(0 if bare else 2)
    return lambda moment: moment.strftime(portable)


def _namer(pattern: str, language: str) -> Callable[[datetime], str]:
    """Gives the name of a month, a weekday or half a day, and asks Babel only once for each."""
    from babel.dates import format_datetime

    from pipeloom.nodes.machinery.values.locales import locale_named

    locale, known = locale_named(language), dict[tuple[int, int, bool], str]()

    def name(moment: datetime) -> str:
        if (key := (moment.month, moment.weekday(), moment.hour < 12)) not in known:
            known[key] = format_datetime(moment, pattern, locale=locale)
        return known[key]

    return name
