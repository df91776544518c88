"""Moves dates, and writes them out."""

import re
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from typing import Any

from pipeloom.engine import PipeloomError
from pipeloom.engine.fields import shorten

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
    from dateutil.relativedelta import relativedelta

    if not OFFSET.fullmatch(offset.strip()):
        raise PipeloomError(f'{shorten(offset)} is no length of time. Write one such as "-2 days".', "shift")
    sign = "+"
    try:
        for written, digits, unit in STEP.findall(offset.lower()):
            sign = written or sign
            step: Any = {f"{unit}s": int(sign + digits)}
            if unit in ("hour", "minute", "second"):
                moment = (moment.astimezone(UTC) + timedelta(**step)).astimezone(moment.tzinfo)
            else:
                moment += relativedelta(**step)
    except (OverflowError, ValueError):
        raise PipeloomError(f"{shorten(offset)} leads outside the years 1 to 9999", "shift") from None
    return moment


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
            return format_datetime(moment)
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

    from pipeloom.nodes.values.locales import locale_named

    if style == "relative":
        away = moment - datetime.now(UTC)
        return dates.format_timedelta(away, threshold=1, add_direction=True, locale=locale_named(language))
    return dates.format_date(moment, style, locale_named(language))


def patterned(moment: datetime, pattern: str, language: str) -> str:
    """strftime, with the names of days and months in any language."""

    def part(match: re.Match[str]) -> str:
        bare, code = match.groups()
        if code in NAMES:
            from babel.dates import format_datetime

            from pipeloom.nodes.values.locales import locale_named

            # Many languages inflect a month's name beside a day.
            name = NAMES[code] if re.search("%-?[de]", pattern) else NAMES[code].replace("M", "L")
            return format_datetime(moment, name, locale=locale_named(language))
        if code in COMPOUNDS:
            return patterned(moment, COMPOUNDS[code], language)
        if code == "s":
            return str(int(moment.timestamp()))
        if code not in PORTABLE and code not in PADDED:
            raise PipeloomError(f'"{match[0]}" is no date code. Write %% for a per cent sign.', "format")
        text = moment.strftime(f"%{PADDED.get(code, code)}")
        return (text.lstrip("0") or "0").rjust(0 if bare else 2) if bare or code in PADDED else text

    if "%" not in pattern:
        raise PipeloomError(f"{shorten(pattern)} has no date code. Write a pattern such as %Y-%m-%d.", "format")
    return CODE.sub(part, pattern)
