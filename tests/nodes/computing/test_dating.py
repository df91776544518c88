from datetime import UTC, datetime, timedelta

import pytest

from pipeloom import RunFailed
from pipeloom import nodes as n
from tests.flows import value_of

BERLIN = "Europe/Berlin"


@pytest.mark.parametrize(
    ("flow", "expected"),
    [
        (n.parse_date("14. März 2026"), "2026-03-14T00:00:00+00:00"),
        (n.parse_date("14. maaliskuuta 2026", languages=["fi"]), "2026-03-14T00:00:00+00:00"),
        (n.parse_date("14032026", format="%d%m%Y", zone=BERLIN), "2026-03-14T00:00:00+01:00"),
        (n.parse_date("2026-03-28 12:00", zone=BERLIN, shift="1 day"), "2026-03-29T12:00:00+02:00"),
        (n.parse_date("2026-03-28 12:00", zone=BERLIN, shift="24 hours"), "2026-03-29T13:00:00+02:00"),
        (n.parse_date("2026-03-14", shift="-1 month 2 days"), "2026-02-12T00:00:00+00:00"),
        (n.parse_date("2026-03-14 09:30", start_of="week"), "2026-03-09T00:00:00+00:00"),
        (n.parse_date("2026-July-1"), "2026-07-01T00:00:00+00:00"),
        (n.parse_date("2026-7-1", zone=BERLIN), "2026-07-01T00:00:00+02:00"),
    ],
)
def test_reading(flow, expected):
    assert value_of(flow).isoformat() == expected


@pytest.mark.parametrize("text", ["2 days ago", "-2 days", "vor 2 Tagen"])
def test_relative_dates_go_both_ways(text):
    assert abs(datetime.now(UTC) - timedelta(2) - value_of(n.parse_date(text))) < timedelta(minutes=10)
    assert value_of(n.format_date(text, style="relative")) == "2 days ago"
    assert value_of(n.format_date(text, style="relative", language="de")) == "vor 2 Tagen"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "March 4, 2026"),
        ({"language": "pt-BR"}, "4 de março de 2026"),
        ({"style": "rfc822", "zone": "Asia/Tokyo"}, "Thu, 05 Mar 2026 01:05:00 +0900"),
        ({"style": "unix"}, 1772640300),
        ({"format": "%-d %B|%e|%r|100%%"}, "4 March| 4|04:05:00 PM|100%"),
        ({"format": "%B", "language": "pl"}, "marzec"),
    ],
)
def test_writing(settings, expected):
    assert value_of(n.format_date("2026-03-04T16:05Z", **settings)) == expected


def test_a_pattern_may_hold_a_line_break_or_a_tab():
    assert value_of(n.format_date("2026-03-04T16:05Z", format="%F%n%R%t%p")) == "2026-03-04\n16:05\tPM"


def test_names_follow_each_items_date():
    dates = n.items([{"d": text} for text in ("2026-03-04T09:00Z", "2026-03-04T16:00Z", "2026-03-05", "2026-04-02")])
    written = [item["d"] for item in dates | n.format_date(field="d", format="%a %b %p")]
    assert written == ["Wed Mar AM", "Wed Mar PM", "Thu Mar AM", "Thu Apr AM"]


def test_case_03_a_column_settles_whether_the_day_is_first():
    rows = n.items([{"d": "25/02/26"}, {"d": "04/03/26"}, {"d": ""}]) | n.format_date(field="d", format="%F")
    assert [row["d"] for row in rows] == ["2026-02-25", "2026-03-04", None]


@pytest.mark.parametrize(
    ("flow", "message"),
    [
        (n.parse_date("04/03/26"), "day or the month first"),
        (n.parse_date("soon"), "not a date"),
        (n.parse_date(shift="a bit"), "no length of time"),
        (n.parse_date(zone="Mars/Base"), "no time zone"),
        (n.parse_date("2026-2-30"), "is not a date"),
        (n.format_date(format="YYYY-MM-DD"), "has no date code"),
        (n.format_date(language="elvish"), "no language"),
    ],
)
def test_mistakes_are_named(flow, message):
    with pytest.raises(RunFailed, match=message):
        list(flow)


def test_a_format_without_a_year_does_not_give_1900():
    with pytest.raises(RunFailed, match="has no year"):
        list(n.parse_date("14.03.", format="%d.%m."))
