"""A flow's schedule: when it is due, and what is wrong with it."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo

from pipeloom.engine.addresses import holds_credential
from pipeloom.engine.errors import PipeloomError, Problem, did_you_mean
from pipeloom.engine.flow.model import Flow

SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
SECRET = re.compile(r"\{\{\s*secrets\.([\w.-]+)\s*\}\}")


def next_time(flow: Flow, after: datetime) -> datetime:
    """The first time past `after` at which the flow is due, in UTC."""
    from cronsim import CronSim, CronSimError

    line = SHORTHANDS.get(flow.schedule.strip().lower(), flow.schedule)
    try:
        for moment in CronSim(line, after.astimezone(zone_of(flow))):
            # In an hour that the clocks repeat, cronsim may give a time of its first pass, which is over.
            if moment.timestamp() > after.timestamp():
                return moment.astimezone(UTC)
    except CronSimError as error:
        advice = 'Give minute, hour, day, month and weekday, as in "30 7 * * mon-fri".'
        raise PipeloomError(f'"{line}" is not a cron line ({str(error).lower()}). {advice}', "schedule") from None
    raise PipeloomError(f'"{line}" names a day that never comes', "schedule")


def zone_of(flow: Flow) -> tzinfo:
    from zoneinfo import ZoneInfo, available_timezones

    from tzlocal import get_localzone

    try:
        return ZoneInfo(flow.timezone) if flow.timezone else get_localzone()
    except (LookupError, ValueError, OSError):
        hint = did_you_mean(flow.timezone, available_timezones()) or ' Name one such as "Europe/Lisbon" or "UTC".'
        unknown = f'there is no time zone "{flow.timezone}"' if flow.timezone else "this machine's zone is unknown"
        raise PipeloomError(f"{unknown}.{hint}", "timezone") from None


def secrets_in(notify: str) -> list[str]:
    return SECRET.findall(notify)


def schedule_problems(flow: Flow) -> Iterator[Problem]:
    try:
        if flow.timezone:
            zone_of(flow)
    except PipeloomError as error:
        yield Problem(str(error), setting="timezone")
        flow = Flow(schedule=flow.schedule, notify=flow.notify, timezone="UTC")
    try:
        if flow.schedule:
            next_time(flow, datetime.now(UTC))
    except PipeloomError as error:
        yield Problem(str(error), setting=error.setting)
    if flow.notify and ("{{" in SECRET.sub("", flow.notify) or not ("://" in flow.notify or secrets_in(flow.notify))):
        yield Problem('must be an address such as "ntfys://my-topic", or "{{ secrets.NAME }}"', setting="notify")
    if holds_credential(flow.notify):
        advice = 'Run `pipeloom secret set NAME`, and write "{{ secrets.NAME }}" in its place.'
        yield Problem(f"holds a password or token. {advice}", setting="notify", severity="warning")
