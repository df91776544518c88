"""Reading dates."""

import random
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone
from email.utils import format_datetime

import pytest

from pipeloom.engine import PipeloomError
from pipeloom.nodes.machinery.values.comparing import FieldReader
from pipeloom.nodes.machinery.values.dates import AmbiguousDate, parse_date, zone_named


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


@pytest.mark.parametrize(
    "clock",
    [
        "09:30:00 CEST", "09:30:00 MEST", "3:30 am ET", "13:00 GMT+5:30", "07:30 +0000 (UTC)", "09:30 (CEST)",
        "09:30 Europe/Berlin", "09:30[Europe/Berlin]", "03:30 Eastern Daylight Time", "07:30 +0000 UTC",
        "09.30 Uhr MESZ", "um 08:30 BST", "um 03:30 ET",
    ],
)  # fmt: skip
def test_case_01_zone_names(clock):
    assert parse_date(f"Wed, 10 Jun 2026 {clock}") == utc(2026, 6, 10, 7, 30)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2026/3/14 16:05:09", (2026, 3, 14, 16, 5, 9)),
        ("1773489600", (2026, 3, 14, 12)),
        (1773489600000, (2026, 3, 14, 12)),
        ("March 14th, 2026 at 12:05 AM", (2026, 3, 14, 0, 5)),
        ("14-Mar-26", (2026, 3, 14)),
        ("3/14/2026", (2026, 3, 14)),
        ("04.03.2026", (2026, 3, 4)),
        ("Fri, 13 Mar 2026 24:00:00 GMT", (2026, 3, 14)),
        ("Sat Mar 14 08:00:00 PST 2026", (2026, 3, 14, 16)),
        ("Sat Mar 14 08:00:00 +0200 2026", (2026, 3, 14, 6)),
        ("14/Mar/2026:08:00:00 +0200", (2026, 3, 14, 6)),
        ("March 14, 2026 9 a.m. ET", (2026, 3, 14, 13)),
        ("9:30 PM, March 14, 2026", (2026, 3, 14, 21, 30)),
        ("20260314160509", (2026, 3, 14, 16, 5, 9)),
        ("2026:03:14 16:05:09", (2026, 3, 14, 16, 5, 9)),
        ("/Date(1773489600000)/", (2026, 3, 14, 12)),
        ("4. 3. 2026", (2026, 3, 4)),
        ("2026-03-14 (Sat)", (2026, 3, 14)),
        (date(2026, 3, 14), (2026, 3, 14)),
    ],
)
def test_case_02_odd_spellings(value, expected):
    assert parse_date(value) == utc(*expected)


@pytest.mark.parametrize("text", ["14. März 2026", "samedi 14 mars 2026", "14 de marzo de 2026", "2026年3月14日"])
def test_case_03_local_dates(text):
    assert parse_date(text) == utc(2026, 3, 14)


def test_case_03_the_order_of_day_and_month_is_never_guessed():
    assert parse_date("04/03/26", day_first=True) == utc(2026, 3, 4)
    assert parse_date("04/03/26", day_first=False) == utc(2026, 4, 3)
    with pytest.raises(AmbiguousDate, match="04/03/26"):
        parse_date("04/03/26")
    with pytest.raises(AmbiguousDate, match="04/03/26"):
        parse_date("Mi 04/03/26 um 10 Uhr", languages=["de"])


@pytest.fixture
def in_2026(monkeypatch):
    class Frozen(date):
        today = staticmethod(lambda: date(2026, 6, 1))

    monkeypatch.setattr("pipeloom.nodes.machinery.values.dates.date", Frozen)


@pytest.mark.parametrize("column", ["26/03/04", "26.03.04", "26-03-30", "26/03/22 26/03/23", "25/12/19 26/01/05"])
def test_a_year_that_may_come_first_is_never_taken_for_the_day(column, in_2026):
    with pytest.raises(PipeloomError, match="day or the year first"):
        list(map(FieldReader().date, column.split()))
    assert FieldReader(day_first=True).date(column.split()[-1]).day == 26


def test_a_lone_date_that_may_start_with_its_year_is_ambiguous(in_2026):
    with pytest.raises(AmbiguousDate, match="day or the year first"):
        parse_date("26/03/04")


def test_a_month_of_one_digit_has_no_year_before_it(in_2026):
    assert FieldReader().date("25/3/14") == datetime.fromisoformat("2014-03-25T00:00Z")
    assert FieldReader().date("20.1.10") is None


@pytest.mark.parametrize(
    "column",
    ["25/03/26", "25/03/19 26/03/19", "14/03/26 26/03/04", "25/03/99 26/03/04", "25/01/25 25/07/25 25/01/26"],
)
def test_ordinary_short_dates_have_the_year_last(column, in_2026):
    read = FieldReader().date
    assert [f"{read(text):%d/%m/%y}" for text in column.split()] == column.split()


def test_a_date_with_no_zone_is_in_the_given_one():
    for text in ("2026-07-01 12:00", "1. Juli 2026 12:00"):
        assert parse_date(text, zone=zone_named("Europe/Berlin")) == utc(2026, 7, 1, 10)
    with pytest.raises(PipeloomError, match="Europe/Nowhere"):
        zone_named("Europe/Nowhere")


@pytest.mark.parametrize(("text", "options"), [("2 days ago", {}), ("vorgestern", {"languages": ["de"]})])
def test_relative_dates_count_from_now(text, options):
    before = datetime.now(UTC)
    assert before <= parse_date(text, **options) + timedelta(days=2) <= datetime.now(UTC)


@pytest.mark.parametrize("value", ["30 Feb 2026", "March 2026", "14 March", "10 Jun 2026 09:30 IST", True, None, [1]])
def test_what_is_not_a_whole_certain_date_is_none(value):
    assert parse_date(value) is None


@pytest.mark.parametrize("text", ["Wed Jun 10 09:30:00 IST 2026", "10 juin 2026 à 09:30 IST"])
def test_a_zone_name_of_several_meanings_is_never_guessed(text):
    assert parse_date(text) is None


def test_ordinary_text_and_numbers_are_refused_without_dateparser():
    values = ["", "May", "Top 10 songs 2026", "12", "2026", 45.5, "45:00", "3.1.12", "1,234.50", "A-1", "x" * 999]
    code = (
        "import sys; from pipeloom.nodes.machinery.values.dates import parse_date;"
        f"assert not any(map(parse_date, {values})); assert 'dateparser' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_any_moment_reads_back_from_its_usual_spellings():
    chance = random.Random(3)
    for _ in range(300):
        zone = timezone(timedelta(minutes=15 * chance.randint(-48, 56)))
        moment = datetime.fromtimestamp(chance.randrange(10**8, 4 * 10**9), zone)
        spellings = [moment.isoformat(), format_datetime(moment), f"{moment:%B %d, %Y %I:%M:%S %p %z}"]
        assert [parse_date(text) for text in (*spellings, moment.timestamp())] == [moment] * 4


@pytest.mark.parametrize(
    ("text", "start"),
    [("19 March 2026 10:00-12:00", "10:00Z"), ("2026-03-19 10:00-12:00", "10:00Z"),
     ("19.03.2026 22:00-02:00", "22:00Z"), ("19 March 2026 03:00-05:00", "03:00Z"),
     ("19 March 2026 2:30 – 4:00 pm", "14:30Z"), ("March 19, 2026, 11:00 - 1:00 PM ET", "11:00-04:00"),
     ("19 March 2026 at 2-4 pm", "14:00Z"), ("2026-03-19 10am-12pm", "10:00Z"), ("19.03.2026 10-12 Uhr", "10:00Z"),
     ("2026-03-19T10:00-12:00", "10:00-12:00"), ("2026-03-19 03:00-05:00", "03:00-05:00"),
     ("Thu, 19 Mar 2026 22:00-05:00", "22:00-05:00"), ("19 March 2026 10:00-05:00", "10:00-05:00"),
     ("19 March 2026 03:00 -05:00", "03:00-05:00"), ("2026-03-19 03:00:00-10:00", "03:00-10:00"),
     ("19 March 2026 9:30-05:00", "09:30-05:00")],
)  # fmt: skip
def test_hours_give_their_start_and_are_told_from_an_offset(text, start):
    assert parse_date(text) == datetime.fromisoformat(f"2026-03-19T{start}")
