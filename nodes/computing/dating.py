"""Nodes that read and write dates."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any, Literal

from pipeloom.engine import VALUES, Context, PipeloomError, Setting, as_text, node, shorten
from pipeloom.nodes.machinery.values import calendars, dates
from pipeloom.nodes.machinery.values.comparing import DayFirst, FieldReader, is_blank

Zone = Annotated[
    str,
    Setting(
        "The result's time zone, and that of a date that names none (else UTC)",
        label="Time zone",
        example="Europe/Berlin",
    ),
]


@node.value(
    group=VALUES,
    summary=lambda settings: f"{settings['field'] or settings['text']} {settings['shift']}",
    icon="calendar-search",
    keywords="datebuilder date builder build parts time now today ago strptime add shift zone",
)
def parse_date(
    text: Annotated[Any, Setting("A date in any usual spelling", label="Date", example="2 days ago")] = "now",
    *,
    shift: Annotated[str, Setting("Move it by this much", example="-1 month 2 days")] = "",
    start_of: Annotated[
        Literal["minute", "hour", "day", "week", "month", "year"] | None,
        Setting("Then go back to the start of this; a week starts on Monday", words={"": "stay as it is"}),
    ] = None,
    zone: Zone = "",
    format: Annotated[str, Setting("Its exact spelling, in strptime codes", example="%d%m%Y", advanced=True)] = "",
    languages: Annotated[Sequence[str], Setting("Its languages, if unusual", example="fi", advanced=True)] = (),
    day_first: DayFirst = None,
    ctx: Context,
) -> datetime | None:
    """Read a date, such as "14. März 2026", "yesterday", "2 days ago" or "+3 hours", and move it if need be.

    To build one from a table's columns, give a template such as `{{ year }}-{{ month }}-{{ day }}`.

    >>> list(n.parse_date("31 January 2026", shift="+1 month"))
    [{'value': datetime.datetime(2026, 2, 28, 0, 0, tzinfo=datetime.timezone.utc)}]
    """
    if is_blank(text):
        return None
    if format and not isinstance(text, datetime):
        if not any(code in format for code in ("%Y", "%y", "%G", "%c", "%x")):
            raise PipeloomError("has no year: add one to the date by a template, and %Y here", "format")
        try:
            text = datetime.strptime(as_text(text).strip(), format)
        except ValueError:
            raise PipeloomError(f"{shorten(text)} is not a date spelled {format}", "format") from None
    moment = _read(text, zone, day_first, ctx, languages)
    moment = calendars.shifted(moment, shift) if shift else moment
    return calendars.start_of(moment, start_of) if start_of else moment


@node.value(
    group=VALUES,
    summary=lambda settings: settings["format"] or settings["style"],
    icon="calendar-clock",
    keywords="dateformat date formatter strftime ago relative time zone language",
)
def format_date(
    date: Annotated[Any, Setting("A date, or text that spells one")] = "now",
    *,
    style: Annotated[
        Literal["long", "full", "medium", "short", "relative", "iso", "rfc822", "unix", "parts"],
        Setting('How to write it; relative is like "2 days ago", and parts gives an object'),
    ] = "long",
    format: Annotated[
        str, Setting("A pattern of strftime codes, in place of the style", advanced=True, example="%d %B, %H:%M")
    ] = "",
    language: Annotated[str, Setting("The language to write in", example="de")] = "en",
    zone: Zone = "",
    day_first: DayFirst = None,
    ctx: Context,
) -> Any:
    """Write a date as text, in any language and time zone.

    >>> list(n.format_date("2026-03-14T23:30Z", format="%A, %-d. %B, %R", language="de", zone="Europe/Berlin"))
    [{'value': 'Sonntag, 15. März, 00:30'}]
    """
    if is_blank(date):
        return None
    moment = _read(date, zone, day_first, ctx)
    return calendars.patterned(moment, format, language) if format else calendars.written(moment, style, language)


def _read(value: Any, zone: str, day_first: bool | None, ctx: Context, languages: Sequence[str] = ()) -> datetime:
    home = dates.zone_named(zone.strip(), "zone") if zone else UTC
    text = value.strip() if isinstance(value, str) else ""
    if text.lower() == "now":
        return datetime.now(home)
    if calendars.OFFSET.fullmatch(text):
        return calendars.shifted(datetime.now(home), text)
    if languages:
        from pipeloom.nodes.machinery.values.locales import locale_named

        languages = [locale_named(language, "languages").language for language in languages]
    moment = ctx.once(day_first, partial(FieldReader, day_first)).date(value, languages, home)
    if moment is None:
        raise PipeloomError(f"{shorten(value)} is not a date. Give its format or its language in Parse Date.")
    return moment.astimezone(home) if zone else moment
