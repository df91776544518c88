"""Reads a date however it is spelled, and never guesses one."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Any

from pipeloom.engine import PipeloomError
from pipeloom.nodes.machinery.values import calendars

MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:end]: number for number, name in enumerate(MONTH_NAMES.split(), 1) for end in (3, 4, None)}
# Servers often write an RFC 822 date in their own language, and these spare such a feed the load of dateparser.
MONTHS |= {"ene": 1, "gen": 1, "fev": 2, "mrz": 3, "mrt": 3, "abr": 4, "avr": 4, "mai": 5, "mei": 5, "mag": 5, "maj": 5}
MONTHS |= {"giu": 6, "lug": 7, "ago": 8, "set": 9, "out": 10, "okt": 10, "ott": 10, "dez": 12, "dic": 12}

# "IST" is left out: India, Ireland and Israel all use it.
ZONES_BY_HOURS = {
    -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "MST PDT", -6: "CST MDT", -5: "EST CDT", -4: "EDT AST", -3.5: "NST",
    -3: "ADT BRT ART", -2.5: "NDT", -2: "BRST", 0: "Z UT UTC GMT WET", 1: "CET MET MEZ BST WEST WAT",
    2: "CEST MEST MESZ EET SAST CAT", 3: "EEST MSK EAT TRT IDT", 4: "MSD", 5: "PKT", 7: "WIB ICT",
    8: "HKT SGT AWST PHT MYT WITA", 9: "JST KST WIT", 9.5: "ACST", 10: "AEST", 10.5: "ACDT",
    11: "AEDT", 12: "NZST", 13: "NZDT",
}  # fmt: skip
ZONES = {name: timezone(timedelta(hours=hours)) for hours, names in ZONES_BY_HOURS.items() for name in names.split()}
NORTH_AMERICA = {"ET": "New_York", "CT": "Chicago", "MT": "Denver", "PT": "Los_Angeles"}

# Trying all of dateparser's 200 languages takes seconds for each text that is no date.
USUAL_LANGUAGES = ("en", "de", "fr", "es", "pt", "it", "nl", "ru", "pl", "sv", "da", "tr", "uk", "zh", "ja", "ko")

WORD = r"[^\W\d_]+"
WEEKDAY = rf"(?:{WORD}(?:-feira)?\.?,\s*|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?\s+)?"
CLOCK = (
    r"(?P<hour>\d\d?)(?:(?:[:h]|\.(?=\d\d))(?P<minute>\d\d?)(?:[:.](?P<second>\d\d?)(?:[.,](?P<part>\d+))?)?"
    r"|(?=\s*(?:[ap]\.?m|Uhr)))"
    r"\s*(?:(?P<half>[ap])\.?m\b\.?|Uhr)?"
)
ZONE = (
    r"\s*(?P<zone>(?:GMT|UTC)?\s?[+-]\d\d?(?::?\d\d)?|[a-z]{1,5}|[a-z]+(?:/[a-z_-]+){1,2}"
    r"|(?:Eastern|Central|Mountain|Pacific)(?: Standard| Daylight)? Time|Central European(?: Summer)? Time)?"
)
# What follows an offset only says it again; with no offset, a remark in brackets may name the zone.
REMARK = r"(?:\s*[(\[](?P<remark>.*)[)\]]|(?<=[+:\d-]\d\d)\s?[a-z]{1,5})?"
TIME = rf"(?:(?:[T\s,]+(?:(?:at|[-|@])\s+)?|:){CLOCK})?{ZONE}{REMARK}"
DAY, MONTH, YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<month>[a-z]{3,9})", r"(?P<year>\d{4})"
SPELLINGS = (
    rf"{WEEKDAY}{DAY}[\s/-]*{MONTH}[.,\s/-]+(?P<year>\d{{4}}|\d\d){TIME}",
    rf"{WEEKDAY}{YEAR}(?P<by>[-/:]|\. ?)(?P<month>\d\d?|[a-z]{{3,9}})(?P=by){DAY}{TIME}",
    rf"{WEEKDAY}{MONTH}\.?[\s-]+{DAY},?[\s-]+{YEAR}{TIME}",
    rf"{WEEKDAY}{MONTH}\s+{DAY}\s+{CLOCK}{ZONE}\s+{YEAR}",
    rf"{CLOCK}{ZONE},?\s+(?:on\s+)?{WEEKDAY}{MONTH}\.?\s+{DAY},?\s+{YEAR}",
    rf"{WEEKDAY}(?<!\d)(?P<one>\d\d?)(?P<by>[-/]|\. ?)(?P<other>\d\d?)(?P=by)(?P<year>\d{{4}}|\d\d){TIME}",
)
NAMED_ZONE = r"(?<=[\d.mMr])\s+\(?(?![AP]M\b|UHR)([A-Z]{2,5})\)?$"
MONTH_ABROAD = (
    "(?:jan|ene|gen|f[eé][bv]|m[aä]r|mrt|a[pbv]r|ma[iyjg]|mei|ju[nli]|giu|lug|aug|ago|aoû|se[pt]|o[cktu]t|nov|d[eéi][cz]"
    "|sty|lut|kwi|cze|lip|sie|wrz|paź|lis|gru|oca|şub|nis|haz|tem|ağu|eyl|eki|kas|ara"
    r"|янв|фев|мар|апр|ма[яй]|ию[нл]|авг|сен|окт|ноя|дек|січ|лют|бер|кві|тра|чер|лип|сер|вер|жов|лис|гру)[^\W\d_]*"
)
# Only text of these shapes is worth dateparser's time.
WORDY = (
    rf"(?:{WORD}[.,\s-]+){{0,3}}\d\d?(?:\.|er|º|th|st|nd|rd)?\s+(?:de |of )?{MONTH_ABROAD}[.,]?\s+(?:de )?\d{{4}}\b.*"
    rf"|{WEEKDAY}{MONTH_ABROAD}\.?\s+\d\d?(?:,\s+\d{{4}}\b.*|\s+\d\d:\d\d:\d\d\s+(?:\S+\s+)?\d{{4}})"
    r"|\d{4}\s?[年년]\s?\d\d?\s?[月월]\s?\d\d?\s?[日일].{0,25}"
)
RELATIVE = (
    r"(?:now|today|yesterday|tomorrow)(?:,? (?:at )?\d\d?:\d\d.{0,10})?|just now|(?:last|next) (?:week|month|year)"
    rf"|(?:about )?(?:(?:\d+|an?|one)\s?{WORD},? (?:and )?){{1,3}}(?:ago|fa|geleden|назад|temu|sedan|önce|atrás)"
    rf"|(?:in|vor|hace|há|il y a) \d+ {WORD}|\d+\s?{WORD}[前전]"
)
HOURS = (
    r"(?<=\s)(?P<start>\d\d?:\d\d|(?<=[\d./-]\d\d |\d\d, | at )\d\d?(?:\.\d\d)?)(?P<own>\s?[ap]\.?m\.?)?"
    r"(?:-|\s?[–—]\s?| - | to )(?P<end>\d\d?(?:[:.]\d\d|(?=\s?(?:[ap]\.?m|Uhr))))"
    r"(?:\s?(?P<half>[ap])\.?m\b\.?)?(?![\d:])"
)
ISO = re.compile(r"[12]\d{3}(?:-\d\d-\d\d(?! \d\d:\d\d-)|\d{4}(?:T|$))")
RFC_822 = re.compile(r"\w{3}, (\d\d) (\w{3}) (\d{4}) (\d\d:\d\d:\d\d) (?:GMT|([+-]\d{4}))")
MONTH_DIGITS = {name.title(): f"{number:02}" for name, number in MONTHS.items()}
DIGIT = re.compile(r"\d")
DAYS_AWAY = {"yesterday": -1, "today": 0, "tomorrow": 1}
LONGEST = 80
RECENT_YEARS = 10


class AmbiguousDate(PipeloomError):
    """A date such as 04/03/26, read with no word on whether the day, the month or the year comes first."""


def may_be_year_first(first: int, month: int, last: int) -> bool:
    """Whether a date such as 26/03/04 is a recent one if its year comes first. That order is rare."""
    return 0 < month <= 12 and 0 < last <= 31 and -1 <= date.today().year % 100 - first <= RECENT_YEARS


def looks_year_first(first: int, month: int, last: int) -> bool:
    """Whether it is also long past, or years ahead, if its day comes first."""
    return may_be_year_first(first, month, last) and (
        first - last >= RECENT_YEARS or last > date.today().year % 100 + 2
    )


def year_in_doubt(text: str) -> str:
    advice = "Say that the day is first, or read it in Parse Date with a format such as %y/%m/%d."
    return f'"{text}" could have the day or the year first. {advice}'


def parse_date(
    value: Any, *, day_first: bool | None = None, languages: Sequence[str] = (), zone: tzinfo = UTC
) -> datetime | None:
    """The moment that a value names, or None. One that names no zone is in `zone`."""
    if isinstance(value, str):
        try:
            moment = _from_text(value.strip(), day_first, languages, zone) if len(value) < 4 * LONGEST else None
        except (ValueError, OverflowError):  # such as 30 February
            return None
    elif isinstance(value, datetime):
        moment = value
    elif isinstance(value, date):
        moment = datetime(value.year, value.month, value.day)
    else:
        return _from_epoch(value) if isinstance(value, int | float) else None
    return moment.replace(tzinfo=zone) if moment and moment.tzinfo is None else moment


def _from_epoch(number: float) -> datetime | None:
    """Seconds or milliseconds, from 1973 to 2100: any other number is just a number."""
    seconds = number / 1000 if 1e11 <= number < 1e13 else number
    return datetime.fromtimestamp(seconds, UTC) if 1e8 <= seconds < 4.1e9 else None


def _from_text(text: str, day_first: bool | None, languages: Sequence[str], home: tzinfo) -> datetime | None:
    if len(text) > LONGEST or "://" in text:
        return None
    if text[3:5] == ", " and (exact := RFC_822.fullmatch(text)):
        # Most dates in feeds are spelled just so, and as ISO 8601 they are read in C.
        day, month, year, time, offset = exact.groups("Z")
        if month in MONTH_DIGITS and time < "24" and time[6] != "6":
            return datetime.fromisoformat(f"{year}-{MONTH_DIGITS[month]}-{day}T{time}{offset}")
    if ISO.match(text):
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    if text.replace(".", "", 1).isdecimal():
        is_compact = len(text) == 14 and text.startswith(("19", "20")) and "." not in text
        return datetime.fromisoformat(f"{text[:8]}T{text[8:]}") if is_compact else _from_epoch(float(text))
    if text.startswith(("+", "-")) and calendars.OFFSET.fullmatch(text):
        return calendars.shifted(datetime.now(home), text)
    if text.startswith("/Date(") and (stamp := re.fullmatch(r"/Date\((\d+)(?:[+-]\d{4})?\)/", text)):
        return _from_epoch(int(stamp[1]))
    if (days := DAYS_AWAY.get(text.lower())) is not None:
        return calendars.start_of(datetime.now(home), "day") + timedelta(days)
    if DIGIT.search(text):
        text = without_end(text)
        for spelling in SPELLINGS:
            match = _compiled(spelling).fullmatch(text)
            if match and (month_and_day := _month_and_day(match, day_first)):
                return _assembled(match, *month_and_day, home)
        if _compiled(WORDY).fullmatch(text):
            return _by_dateparser(text, day_first, languages, home)
    if _compiled(RELATIVE).fullmatch(text) or (languages and any(map(str.isalpha, text))):
        return _by_dateparser(text, day_first, languages, home)
    return None


def without_end(text: str) -> str:
    """The text with only the start of any hours such as "10:00-12:00" or "2:30 to 4:00 pm"."""
    if not (hours := _compiled(HOURS).search(text)):
        return text
    start, own, end, half = hours.groups("")
    if re.fullmatch(r"\d\d?:\d\d-\d\d:\d\d", hours[0]):
        # In ISO 8601 and RFC 822 that is an offset, unless it reads as hours of the day; elsewhere, nor of the night.
        is_standard = re.search(r"\d{4}-\d\d-\d\d |\w{3}, \d\d? \w{3} \d{4} ", text)
        clock = start.zfill(len(end))
        if end <= max(clock, "08:00") if is_standard else end < clock < "18:00":
            return text
    first, last = (int(re.split("[:.]", each)[0]) for each in (start, end))
    if half and not own and first <= 12:
        own = " pm" if (half in "pP") == (first % 12 <= last % 12) else " am"
    return text.replace(hours[0], start + own)


@lru_cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Most runs need one pattern or none, and compiling all of them would slow every start."""
    return re.compile(pattern, re.IGNORECASE)


def _month_and_day(match: re.Match[str], day_first: bool | None) -> tuple[int, int] | None:
    if "month" in match.re.groupindex:
        name = match["month"]
        month = int(name) if name.isdecimal() else MONTHS.get(name.lower())
        is_zone = not match["zone"] or match["hour"] or not match["zone"].isalpha() or match["zone"] in ZONES
        return (month, int(match["day"])) if month and is_zone else None
    one, other = int(match["one"]), int(match["other"])
    has_dots = "." in match["by"]
    if has_dots and len(match["year"]) == 2 and len(match["other"]) == 1 and day_first is None:
        return None  # a version, such as 3.1.12
    if day_first is None:
        # Nobody writes the month first with dots.
        day_first = one > 12 or one == other or has_dots
        if not has_dots and len(match["other"]) == 2 and looks_year_first(one, other, int(match["year"])):
            raise AmbiguousDate(year_in_doubt(match.string))
        if not day_first and one and 0 < other <= 12:
            raise AmbiguousDate(
                f'"{match.string}" could have the day or the month first. Say which, or write it as year-month-day.'
            )
    return (other, one) if day_first else (one, other)


def _assembled(match: re.Match[str], month: int, day: int, home: tzinfo) -> datetime | None:
    digits, hour, minute, second, part, half, name = match.group(
        "year", "hour", "minute", "second", "part", "half", "zone"
    )
    year = int(digits)
    if len(digits) == 2:
        year += 2000 if year < 50 else 1900  # as RFC 2822 has it
    hours = int(hour or 0)
    if half:
        hours = hours % 12 + 12 * (half in "pP" or hours > 12)
    micros = int(part[:6].ljust(6, "0")) if part else 0
    remark = match.groupdict().get("remark") if hour and not name else None
    zone = (
        _zone_written(name) if name else (remark and re.fullmatch(ZONE, remark, re.I) and _zone_written(remark)) or home
    )
    moment = datetime(year, month, day, hours % 24, int(minute or 0), min(int(second or 0), 59), micros, zone or home)
    if hours > 24 or (zone is None and moment.tzname() != name):
        return None
    return moment + timedelta(days=1) if hours == 24 else moment


@lru_cache(256)
def _zone_written(name: str) -> tzinfo | None:
    if "/" in name:
        try:
            return zone_named(name)
        except PipeloomError:
            return None
    name = name.upper()
    if name.endswith(" TIME"):
        name = "".join(word[0] for word in name.split())
    if name.isalpha():
        return zone_named(f"America/{NORTH_AMERICA[name]}") if name in NORTH_AMERICA else ZONES.get(name)
    digits = "".join(filter(str.isdecimal, name))
    hours, minutes = (digits[:-2], digits[-2:]) if len(digits) > 2 else (digits, "0")
    offset = timedelta(hours=int(hours), minutes=int(minutes))
    return timezone(-offset if "-" in name else offset)


def zone_named(name: str, setting: str = "") -> tzinfo:
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        message = f'there is no time zone "{name}". Write one such as Europe/Berlin or UTC.'
        raise PipeloomError(message, setting) from None


def _by_dateparser(text: str, day_first: bool | None, languages: Sequence[str], home: tzinfo) -> datetime | None:
    import dateparser

    if (named := re.search(NAMED_ZONE, text)) and ":" in text:  # dateparser would guess which IST or BST is meant
        zone = _zone_written(named[1])
        found = _by_dateparser(text[: named.start()], day_first, languages, zone or home)
        found = found and found.replace(tzinfo=found.tzinfo or zone or home)
        return found if found and (zone or found.tzname() == named[1]) else None
    if numeric := _compiled(SPELLINGS[-1]).search(text):
        _month_and_day(numeric, day_first)  # raises where dateparser would guess
    settings: Any = {"REQUIRE_PARTS": ["day", "month", "year"], "PARSERS": ["absolute-time"]}
    if day_first is not None:
        settings["DATE_ORDER"] = "DMY" if day_first else "MDY"
    # "Mar" is Tuesday in Spanish as well as March, and the weekday adds nothing.
    text = re.sub(rf"^{WORD}(?:-feira)?\.?,\s*(?=\d\d?\.?\s)", "", text)
    tried = list(languages or USUAL_LANGUAGES)
    found = None if _compiled(RELATIVE).fullmatch(text) else dateparser.parse(text, languages=tried, settings=settings)
    if found or _compiled(WORDY).fullmatch(text):
        return found
    settings = {"PARSERS": ["relative-time"], "TIMEZONE": getattr(home, "key", "UTC"), "RETURN_AS_TIMEZONE_AWARE": True}
    return dateparser.parse(text, languages=tried, settings=settings)
