"""Each output format keeps every value, and keeps text as text."""

import csv
import io
import json
import os
import random
import re
import select
import tracemalloc
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from typing import get_args
from zipfile import ZipFile

import pytest
from lxml import html

from pipeloom.engine import Field, PipeloomError
from pipeloom.engine.about import About
from pipeloom.nodes.machinery.tables.reading import read_items
from pipeloom.nodes.machinery.text.json_writing import encode
from pipeloom.nodes.machinery.writing import workbook
from pipeloom.nodes.machinery.writing.formats import Format, format_for, media_type, write

NOON = datetime(2026, 3, 14, 12, tzinfo=UTC)
ENTRY = {
    "id": "urn:1",
    "title": "Tea <b>news</b>",
    "link": "https://news.example/1",
    "published": NOON,
    "summary": '<p onclick="x()">Hot<script>x()</script></p>',
    "feed": {"title": "Desk"},
    "score": 7,
}


class Scalar:
    def tolist(self):
        return 3


class Terminal(io.BytesIO):
    def isatty(self):
        return True


class Pipe(io.BytesIO):
    def seekable(self):
        return False

    def seek(self, *_):
        raise io.UnsupportedOperation

    tell = seek


def written(format, items, out=io.BytesIO):
    out = out()
    write(format, iter(items), out, About(title="A <title>"))
    return out.getvalue()


def csv_rows(items):
    return list(csv.reader(io.StringIO(written("csv", items).decode(), newline="")))


def sheet(items, **settings):
    return list(read_items([written("xlsx", items)], print, **settings))


def test_the_format_follows_the_extension():
    assert [format_for(name) for name in ("a.b/OUT.CSV", "a.xml", "a.ndjson", "a.tsv")] == [
        "csv",
        "rss",
        "jsonl",
        "tsv",
    ]
    assert media_type("csv").startswith("text/csv")
    with pytest.raises(PipeloomError, match=r'"out\.doc".*\.xlsx'):
        format_for("out.doc")


@pytest.mark.parametrize("format", get_args(Format))
def test_every_format_writes_odd_values_and_no_items_to_a_pipe(format):
    odd = {"lat": 1, "lon": 2, "half": "a\ud83d", "n": Scalar(), "d": Decimal("NaN"), Field("k"): Field("v"), "b": b"x"}
    odd |= {"span": timedelta(1), "deep": {"set": {1}, 2: None}, "thing": object()}
    assert len(written(format, [odd], Pipe)) > len(written(format, [], Pipe))
    assert written(format, [ENTRY | odd], Terminal)


def test_json_holds_any_value():
    item = {"t": NOON, "d": Decimal("1.10"), "s": Field("x"), "n": Scalar(), None: float("nan"), "i": Decimal("Inf")}
    assert encode(item) == b'{"t":"2026-03-14T12:00:00Z","d":1.10,"s":"x","n":3,"":null,"i":null}'
    assert json.loads(written("json", [{"a": "é\ud83d"}, {"a": "NaN"}])) == [{"a": "é\ufffd"}, {"a": "NaN"}]
    assert json.loads(written("json", [])) == []
    item["self"] = item
    with pytest.raises(PipeloomError, match="holds itself"):
        encode(item)


def test_a_pipe_gets_an_item_while_the_next_is_awaited():
    source, sink = os.pipe()
    with open(source, "rb", buffering=0) as reader, open(sink, "wb") as out:

        def items():
            yield {"n": 1}
            assert select.select([reader], [], [], 30)[0]
            assert reader.read(99) == b'{"n":1}\n'

        write("jsonl", items(), out, About())


def test_case_24_csv_writing():
    items = [{"a": 0, "b": None, "c": 7}, {"a": "=1+1", "b": -5, "c": "-5"}]
    assert written("csv", items) == b"a,b,c\r\n0,,7\r\n'=1+1,-5,-5\r\n"
    rows = csv_rows([{"a": 1}] * 1200 + [{"new": 2}])
    assert (rows[0], rows[1], rows[-1]) == (["a", "new"], ["1", ""], ["", "2"])


def test_formulas_are_made_text_and_numbers_are_left_alone():
    formulas = [
        "=A1",
        "+SUM(A1)",
        "-2+3",
        "@x",
        "\t=1",
        " =1",
        "-1\0+1",
        "-e1",
        "+1 555",
        "+15550100",
        "-1 55",
        "+1.555.0100",
    ]
    numbers = ["-5", "+3 %", "-1.234,50 €", "-1e-9", "-", "a=b", "-1 555", "-1,23,456.5", "-$5", "+1.5"]
    for text in formulas + numbers:
        expected = "'" * (text in formulas) + text
        assert csv_rows([{text: text}]) == [[expected], [expected]]


def test_nested_values_keep_all_their_parts_in_csv():
    item = {"feed": {"title": "Desk"}, "tags": ["a", "b"], "odd": ["a,b"], "files": [{"n": 1}], "t": NOON, "ok": True}
    assert csv_rows([item, {"feed": "plain"}]) == [
        ["feed", "feed.title", "tags", "odd", "files", "t", "ok"],
        ["", "Desk", "a, b", '["a,b"]', '[{"n":1}]', "2026-03-14T12:00:00+00:00", "true"],
        ["plain", "", "", "", "", "", ""],
    ]
    assert csv_rows([{"a": {"b": 1}, "a.b": 2}]) == [["a", "a.b"], ['{"b":1}', "2"]]


def test_any_text_survives_csv():
    chance = random.Random(3)
    for _ in range(300):
        alphabet = chance.choice(["ab", "a,", 'a"', "a\n", "a\r", 'é ,"\r\n'])
        names = "abc"[: chance.randint(1, 3)]
        items = [
            {name: chance.choice(["", "x" + "".join(chance.choices(alphabet, k=2))]) for name in names} for _ in "12"
        ]
        assert csv_rows(items) == [list(names), *(list(item.values()) for item in items)]


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_writing_does_not_hold_the_items(format):
    tracemalloc.start()
    with open(os.devnull, "wb") as out:
        write(format, ({"n": n, "text": f"{n:2000}"} for n in range(20_000)), out, About())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6  # half of what the items take


def test_a_workbook_keeps_text_numbers_and_dates():
    item = {"f": "=1+1", "zip": "00501", "xml": "<r><t>x</t></r>", "n": -5, "x": 1.5, "ok": True, "day": NOON.date()}
    assert sheet([item]) == [item]
    assert b"<f>" not in ZipFile(io.BytesIO(written("xlsx", [item]))).read("xl/worksheets/sheet1.xml")
    late = NOON.astimezone(timezone(timedelta(hours=9)))
    assert sheet([{"id": 2**62, "t": late}]) == [{"id": str(2**62), "t": NOON.replace(tzinfo=None)}]


def test_a_workbook_goes_on_past_excels_limits(monkeypatch):
    [item] = sheet([{"text": "ab" * 20_000}])
    assert item["text"] + item["text (2)"] == "ab" * 20_000
    monkeypatch.setattr(workbook, "ROWS_IN_A_SHEET", 150)
    items = [{"n": n} for n in range(200)]
    assert sheet(items, sheet="1") + sheet(items, sheet="2") == items


def test_feed_items_become_cards_that_run_nothing():
    page = html.fromstring(written("html", [ENTRY, {**ENTRY, "link": "javascript:x()"}]))
    assert [heading.text_content() for heading in page.iter("h1", "h2")] == ["A <title>", *[ENTRY["title"]] * 2]
    assert page.xpath("//a/@href") == [ENTRY["link"]]
    assert page.xpath("//article[1]//div/p/text() | //article[1]//dd/text()") == ["Hot", "7"]
    assert not page.xpath("//script | //@onclick")
    assert page.xpath("//meta[@http-equiv='Content-Security-Policy']/@content")[0].startswith("default-src 'none'")


def test_other_items_become_a_table_of_text():
    page = html.fromstring(written("html", [{"<i>": "<b>x</b>"}, {"n": 2}]))
    assert [[cell.text for cell in row] for row in page.iter("tr")] == [["<i>", "n"], ["<b>x</b>", None], [None, "2"]]


@pytest.mark.parametrize(
    "place",
    [
        {"lat": 47.5, "lon": -8.25},
        {"Latitude": "47,5", "LONGITUDE": "8.25° W"},
        {"geo:lat": "47.5", "geo:long": "-8.25"},
        {"georss:point": "47.5 -8.25"},
        {"georss:where": {"gml:Point": {"gml:pos": "47.5 -8.25"}}},
        {"address": {"geo": {"lat": "47.5", "lng": "-8.25"}}},
        {"geometry": {"type": "Point", "coordinates": [-8.25, 47.5]}},
        {"type": "Feature", "geometry": {"type": "Point", "coordinates": [-8.25, 47.5]}, "properties": None},
    ],
)
def test_geojson_finds_the_place(place):
    here, nowhere = json.loads(written("geojson", [{"name": "a", **place}, {"lat": "n/a", "lon": ""}]))["features"]
    assert (here["geometry"], here["properties"]["name"]) == ({"type": "Point", "coordinates": [-8.25, 47.5]}, "a")
    assert nowhere == {"type": "Feature", "geometry": None, "properties": {"lat": "n/a", "lon": ""}}


@pytest.mark.parametrize("place", [{"lat": 91, "lon": 0}, {"lat": "47°30'", "lon": 8}, {"geo": {"latlng": "151 -33"}}])
def test_geojson_refuses_coordinates_that_it_cannot_place(place):
    with pytest.raises(PipeloomError, match="is no place on a map"):
        written("geojson", [{"lat": 1, "lon": 2}, place])


def test_geojson_without_any_place_is_an_error():
    with pytest.raises(PipeloomError, match="last item has: north, east"):
        written("geojson", [{"north": 1, "east": 2}])


@pytest.mark.parametrize("out", [io.BytesIO, Terminal])
def test_the_table_shows_headlines_and_no_escapes(out):
    text = written("table", [{**ENTRY, "title": "[red]Tea\x1b[2J\x1b]0;x\x07\x9b"}], out).decode()
    assert "\x1b[2J" not in text
    shown = re.sub(r"\x1b\[[\d;]*m|\x1b\]8;.*?\x1b\\", "", text).splitlines()
    assert shown[0].split() == ["published", "title", "feed", "score", "link"]
    assert shown[2].split()[2:] == ["[red]Tea", "Desk", "7", ENTRY["link"]]


def test_a_terminal_is_told_what_did_not_fit_and_a_file_gets_it_all():
    items = [{f"field_number_{column}": row for column in range(9)} for row in range(1000)]
    shown = " ".join(written("table", items, Terminal).decode().split())
    assert "The first 200 of 1,000 items. No room for: field_number_5" in shown
    assert written("table", items).decode().splitlines()[-1].split() == ["999"] * 9


def test_a_duration_is_written_in_hours():
    items = [{"took": timedelta(hours=36, seconds=5)}, {"took": timedelta(minutes=-90)}]
    assert written("csv", items) == b"took\r\n36:00:05\r\n'-1:30:00\r\n"


def test_a_workbook_is_whole_in_a_file_opened_for_appending_and_never_follows_another(tmp_path):
    with open(path := tmp_path / "a.xlsx", "ab") as out:
        write("xlsx", [{"n": 1}], out, About())
    with open(path, "ab") as out, pytest.raises(PipeloomError, match="cannot be added"):
        write("xlsx", [{"n": 2}], out, About())
    assert list(read_items([path.read_bytes()], print)) == [{"n": 1}]
