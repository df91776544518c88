"""A table, feed, page or flow gives the same result however it was saved."""

import csv
import io
import json
import random
import re
import zipfile
from contextlib import suppress
from datetime import date
from pathlib import Path

import pytest

from pipeloom import nodes as n
from pipeloom.engine import Document, PipeloomError
from pipeloom.engine.flow.file import parse_flow
from pipeloom.nodes.machinery.feeds.reading import read_feed
from pipeloom.nodes.machinery.tables.reading import read_items
from pipeloom.nodes.machinery.text.decoding import page_source
from pipeloom.nodes.machinery.values.numbers import parse_number
from tests.corpus import corpus_files
from tests.flows import rss

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
LINE_ENDS = ("\n", "\r\n", "\r")
NO_FEEDS = ("Subs.opml", "allthis-partial.json", "rss_2.0_invalid_1.xml")
DECLARATION = re.compile(r"(?i)(encoding|charset)\s*=\s*(['\"]?)[\w-]+")


def table(data):
    return list(read_items([data], lambda _: None))


def saved(rows, separator=",", end="\n", encoding="utf-8", quoting=csv.QUOTE_MINIMAL):
    csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerows(rows)
    return text.getvalue().replace("\r\n", end).encode(encoding)


def untidy(header, body, chance):
    """The rows with some of a title, empty rows, the header again, and no separators after a row's last cell."""
    width, rows = len(header), [list(row) for row in body]
    if chance.random() < 0.5:
        for row in rows:
            while not row[-1]:
                row.pop()
    for extra in chance.sample([[], [""] * width, header], chance.randint(0, 3)):
        rows.insert(chance.randint(1, len(rows)), extra)
    padding = [""] * chance.choice([0, width - 1])
    title = chance.choice([[], [[]], [["Report"]], [["Report, final"], []], [["Report"], ["Made 2026-03-14"], []]])
    return [*(row + padding for row in title), header, *rows]


@pytest.mark.parametrize("path", corpus_files("tables/*.csv", "tables/*.tsv", "tables/*.xlsx"))
def test_a_real_table_saved_another_way_gives_the_same_items(path):
    chance, items = random.Random(path.name), table(path.read_bytes())[:120]
    for _ in range(25):
        header = list(map(chance.choice([str, str.upper, str.lower]), items[0]))
        mark = chance.choice(".,")
        body = [[re.sub(r"^(-?\d+)\.(?=\d+$)", rf"\1{mark}", str(item[name])) for name in items[0]] for item in items]
        how = [chance.choice(each) for each in (",;\t|", LINE_ENDS, UNICODE, (csv.QUOTE_MINIMAL, csv.QUOTE_ALL))]
        data = saved(untidy(header, body, chance), *how)
        assert table(data) == [dict(zip(header, row, strict=True)) for row in body], (how, data[:300])


@pytest.mark.parametrize("path", corpus_files("tables/*.csv", "tables/*.tsv"))
def test_a_real_table_in_an_old_encoding_gives_the_same_items_or_asks_for_it(path):
    items = table(path.read_bytes())[:2000]
    for encoding in ("cp1252", "cp1250", "cp1251", "shift_jis", "gb18030"):  # the last has every letter
        with suppress(UnicodeEncodeError):
            data = saved([items[0], *(item.values() for item in items)], ";", "\r\n", encoding)
            break
    try:
        assert table(data) == items
    except PipeloomError as error:
        assert "`encoding`" in str(error)


def resaved(text, chance):
    """With a declaration of the encoding that is left standing, is wrong or is missing, and so with the server's."""
    for encoding in UNICODE:
        declared = chance.choice([r"\g<0>", r"\1=\2iso-8859-1", r"\1=\2utf-16"])
        labelled = DECLARATION.sub(declared, text, count=1) if DECLARATION.search(text[:100]) else text
        body = labelled.replace("\n", chance.choice(LINE_ENDS[:2])).encode(encoding)
        yield Document("https://a.example/", body, chance.choice(["", "text/plain; charset=iso-8859-1"])), labelled


def source_of(path):
    return page_source(Document("", path.read_bytes())).replace("\r\n", "\n")


@pytest.mark.parametrize("path", [each for each in corpus_files("feeds/*/*") if not str(each.id).endswith(NO_FEEDS)])
def test_a_real_feed_saved_another_way_gives_the_same_items(path):
    text = source_of(path)
    expected = read_feed(Document("https://a.example/", text.encode()))
    for document, _ in resaved(text, random.Random(path.name)):
        assert read_feed(document) == expected, document.body[:100]


@pytest.mark.parametrize("path", corpus_files("pages/**/*.html"))
def test_a_real_page_saved_another_way_has_the_same_text(path):
    for document, text in resaved(source_of(path), random.Random(path.name)):
        assert page_source(document).replace("\r\n", "\n") == text, document.body[:100]


@pytest.mark.parametrize("encoding", UNICODE)
def test_a_flow_saved_another_way_is_the_same_flow(encoding):
    for path in (Path(__file__).parents[2] / "resources" / "examples").glob("*.flow.json"):
        text = path.read_text("utf-8")
        assert parse_flow(text.replace("\n", "\r\n").encode(encoding)) == parse_flow(text)


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%d-%b-%y"]
)
@pytest.mark.parametrize("marks", [",.", ".,", " ,", "'."])
def test_dates_and_numbers_sort_the_same_in_any_spelling(spelling, marks, write):
    days, amounts = [date(2025, 12, 1), date(2026, 3, 4), date(2026, 4, 3), date(2026, 4, 25)], [9.5, 10, 999, 1200]
    numbers = [f"{amount:,.2f}".translate(str.maketrans(",.", marks)) for amount in amounts]
    rows = [[place, days[place].strftime(spelling), numbers[place]] for place in (2, 0, 3, 1)]
    source = n.read_table(write("in.csv", saved([["place", "day", "amount"], *rows], ";")))
    for field in ("day", "amount"):
        assert [item["place"] for item in source | n.sort(by=[{"field": field}])] == list("0123")


@pytest.mark.parametrize("word", ["España", "Genève", "Niño", "Ñandú", "Straße", "São Paulo", "£5", "it’s", "20°C"])
def test_one_word_of_western_text_is_read_right(word):
    assert table(f"id,name\n1,{word}\n".encode("cp1252")) == [{"id": "1", "name": word}]


@pytest.mark.parametrize(("word", "encoding"), [("Tromsø", "cp1252"), ("Brčko", "cp1250")])
def test_too_little_text_to_tell_is_refused_unless_the_server_says(word, encoding, web):
    data = f"id,name\n1,{word}\n".encode(encoding)
    with pytest.raises(PipeloomError, match=r"could be windows-1252 \(.*\) or .* Name its encoding"):
        table(data)
    label = {"Content-Type": f"text/plain; charset={encoding}"}
    assert list(n.read_table(web.page("/", data, headers=label))) == [{"id": "1", "name": word}]
    assert list(n.read_lines(web.page("/", word.encode(encoding), headers=label))) == [{"text": word, "line": 1}]
    for reader, text in [
        (n.fetch_json, json.dumps([{"name": word}], ensure_ascii=False)),
        (n.read_xml, f"<a><name>{word}</name></a>"),
    ]:
        assert list(reader(web.page("/", text.encode(encoding), headers=label))) == [{"name": word}]


def test_half_a_letter_in_a_feed_spoils_no_other():
    body = b"<?xml version='1.0' encoding='utf-8'?>" + rss("Café", "cut#").encode().replace(b"#", b"\xc3", 1)
    assert [item["title"] for item in read_feed(Document("", body))] == ["Café", "cut\ufffd"]


@pytest.mark.parametrize("last", [",,,checked", "rice,4,late"])
def test_a_wide_last_row_does_not_make_a_title_of_the_table(last):
    items = table(f"name,price\ntea,3\n\n{last}\n".encode())
    assert (items[0], len(items)) == ({"name": "tea", "price": "3"}, 2)


def test_a_page_that_is_cut_off_in_a_meta_tag_is_read():
    body = b"<p>Caf\xe9<meta"
    assert page_source(Document("", body)) == Document("", body).text().strip() == "<p>Café<meta"


def test_a_damaged_workbook_is_refused():
    panicking = bytearray(Path(__file__).with_name("machinery").joinpath("tables", "prices.xls").read_bytes())
    panicking[1572] = 253
    unknown_zip_version = re.sub(rb"(PK\x01\x02..).", b"\\1\xc6", open_document())
    for data in (bytes(panicking), unknown_zip_version):
        with pytest.raises(PipeloomError, match="damaged"):
            table(data)


@pytest.mark.parametrize("digits", [400, 5000])
def test_a_duration_of_hundreds_of_digits_is_no_number(digits):
    assert parse_number("9" * digits + ":00") is None


def open_document(*rows):
    cells = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    with zipfile.ZipFile(out := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<office:body><table:table table:name="A">{cells}</table:table></office:body>')
    return out.getvalue()


def test_old_excel_and_open_document_workbooks_are_read():
    def cell(value):
        kind, key = {str: ("string", "string-value"), date: ("date", "date-value")}.get(type(value), ("float", "value"))
        return f'<table:table-cell office:value-type="{kind}" office:{key}="{value}"></table:table-cell>'

    item = {"town": "Zürich", "zip": "00501", "count": 3, "price": 1.5, "day": date(2026, 3, 4)}
    assert table(Path(__file__).with_name("machinery").joinpath("tables", "prices.xls").read_bytes()) == [item]
    assert table(open_document([cell("Prices")], map(cell, item), map(cell, item.values()))) == [item]
