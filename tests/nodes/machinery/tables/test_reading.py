"""Tables as people save them give the clean file's items."""

import csv
import io
import json
import random
import zipfile
from datetime import date, datetime
from itertools import islice, repeat

import pytest
import xlsxwriter

from pipeloom.engine import PipeloomError
from pipeloom.nodes.machinery.tables.reading import read_items
from tests.corpus import corpus_files

CLEAN = [{"town": "Zürich", "price": "1,5"}, {"town": "Genève", "price": "2,25"}]


def read(data, notes=None, size=1 << 16, **settings):
    data = data.encode() if isinstance(data, str) else data
    chunks = (data[start : start + size] for start in range(0, len(data), size))
    return list(read_items(chunks, ([] if notes is None else notes).append, **settings))


def workbook(**sheets):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return out.getvalue()


def archive(name):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as packed:
        packed.writestr(name, "a,b\n1,2\n")
    return out.getvalue()


def test_case_23_csv_reading():
    assert read('\ufeffid,"a,b","c""d"\n00501,"x\ny",z\n') == [{"id": "00501", "a,b": "x\ny", 'c"d': "z"}]


@pytest.mark.parametrize(
    "text",
    [
        'town,price\nZürich,"1,5"\nGenève,"2,25"',
        "town;price\r\nZürich;1,5\r\nGenève;2,25\r\n",
        "town\tprice\rZürich\t1,5\rGenève\t2,25\r",
        "town|price\nZürich|1,5\nGenève|2,25\n",
        'town, price\nZürich, "1,5"\nGenève, "2,25"\n',
        "sep=;\ntown;price\nZürich;1,5\nGenève;2,25\n",
        "\n\ntown;price\n\nZürich;1,5\n;\n \nGenève;2,25\n;\n",
        "town;price\r\r\nZürich;1,5\r\r\nGenève;2,25\r\r\n",
        "Prices\ntown;price\nZürich;1,5\nGenève;2,25\n",
        "Prices, March;\nIn francs, net;\n;\ntown;price\nZürich;1,5\nGenève;2,25\n",
        "town;price;;\nZürich;1,5;;\nGenève;2,25\n",
        ";town ;price\n;Zürich;1,5\n;Genève;2,25\n",
        "town;price\nZürich;1,5\ntown;price\nGenève;2,25\n",
        "town;price\nZürich;1,5\nTOWN;Price \nGenève;2,25\n",
        '\ufeff"town";"price"\nZürich;1,5\n\ufeff"town";"price"\nGenève;2,25\n\x1a',
        "town\u200b;price\xa0\nZürich;1,5\nGenève;2,25\n",
        "Prices;March\n\ntown;price\nZürich;1,5\nGenève;2,25\n",
        "Exported;by;the shop\n;\ntown;price\nZürich;1,5\nGenève;2,25\n",
        "Account;123\nFrom;01.02.2026\n\ntown;price\nZürich;1,5\nGenève;2,25\n",
        ";Page 1\ntown;price\nZürich;1,5\nGenève;2,25\n",
        "Prices, page 1\ntown;price\nZürich;1,5\n\nPrices, page 2\ntown;price\nGenève;2,25\n",
        "Prices;\nMarch;\ntown;price\nZürich;1,5\nPrices;\nMarch;\ntown;price\nGenève;2,25\n",
        'town;price\n="Zürich";1,5\n"=""Genève""";2,25\n',
        "```csv\ntown;price\nZürich;1,5\nGenève;2,25\n```\n",
        "The prices:\n\n~~~\ntown;price\nZürich;1,5\nGenève;2,25\n~~~",
        "Prices\nhttps://shop.example/prices\ntown;price\nZürich;1,5\nGenève;2,25\n",
        "town   ; price\nZürich ; 1,5\nGenève ; 2,25\n",
        "# Prices\n\n```md\n| town | price |\n|:-----|--:|\n| Zürich | 1,5 |\n| Genève | 2,25 |\n```\n",
        "town|price\n--|--\nZürich|1,5\nGenève|2,25\n",
        "  town  | price\n--------+------\n Zürich |   1,5\n Genève |  2,25\n",
        "+---+---+\n| town | price |\n+---+---+\n| Zürich | 1,5 |\n| Genève | 2,25 |\n+---+---+\n",
        "town;price\n----;-----\nZürich;1,5\nGenève;2,25\n",
        "town    ;price \n--------;------\nZürich  ;   1,5\nGenève  ;  2,25\n",
        "# net; in francs\n# March\ntown;price\nZürich;1,5\nGenève;2,25\n",
    ],
)
def test_layouts_give_the_clean_result(text):
    assert read(text) == read(text, size=3) == CLEAN


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_encodings_give_the_clean_result(encoding):
    assert read("town;price\nZürich;1,5\nGenève;2,25\n".encode(encoding)) == CLEAN


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("utf-8", "Café"), ("cp1252", "Café"), ("cp1252", "5 €"), ("cp1252", "£5"), ("cp1251", "Москва и область")],
)
def test_a_late_first_accent_is_read_right(encoding, word):
    items = read(("n,word\n" + "1,plain\n" * 40_000 + f"2,{word}\n").encode(encoding))
    assert (len(items), items[-1]["word"]) == (40_001, word)


def test_excels_way_to_keep_zeros_is_text_however_late_it_comes():
    assert read("n,code\n" + "1,700\n" * 20_000 + '=1+1,="007"\n')[-1] == {"n": "=1+1", "code": "007"}
    assert read('code\n="007"\n', quotes=False) == [{"code": '="007"'}]


@pytest.mark.parametrize("settings", [{"header_row": 2}, {"columns": ["town", "price"]}])
def test_the_top_of_each_page_is_left_out_whatever_the_settings(settings):
    text = "Prices\nOrt;Preis\nZürich;1,5\nPrices\nOrt;Preis\nGenève;2,25\n"
    assert [list(item.values()) for item in read(text, **settings)] == [list(item.values()) for item in CLEAN]


def test_a_stray_zero_byte_does_not_decide_the_encoding():
    assert read("n,word\n1,a\0\n" + "1,plain\n" * 40_000 + "2,Café\n")[-1]["word"] == "Café"


@pytest.mark.parametrize("between", [0, 20_000])
def test_mixed_encodings_are_refused_by_line(between):
    data = ("a,b\n" + "é,ü\n" * 5 + "x,y\n" * between).encode() + "é,z\n".encode("cp1252")
    with pytest.raises(PipeloomError, match=f"line {between + 7} is not in utf-8"):
        read(data)


def test_a_bank_statements_preamble_is_named_and_passed_over():
    notes = []
    items = read("Account:;123\nFrom:;01.02.2026\nOwner:;Shop\n\nDate;Text;Sum\n02.02.2026;Rent;-5,00\n", notes)
    assert items == [{"Date": "02.02.2026", "Text": "Rent", "Sum": "-5,00"}]
    assert "row 5 is the header" in notes[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b\n1\n2,3,4\n", [{"a": "1", "b": ""}, {"a": "2", "b": "3", "column_3": "4"}]),
        ("a,b\nx,y,z\nu,v,w\n", [{"a": "x", "b": "y", "column_3": "z"}, {"a": "u", "b": "v", "column_3": "w"}]),
        ("a,a,a_2,\n1,2,3,4\n", [{"a": "1", "a_3": "2", "a_2": "3", "column_4": "4"}]),
        (",name\n0,x\n", [{"column_1": "0", "name": "x"}]),
        ("1.5,2\n3,4\n", [{"column_1": "1.5", "column_2": "2"}, {"column_1": "3", "column_2": "4"}]),
        ("price\n1,5\n2,5\n", [{"price": "1,5"}, {"price": "2,5"}]),
        ("shop\nTea, loose\nRice\nOil\n", [{"shop": "Tea, loose"}, {"shop": "Rice"}, {"shop": "Oil"}]),
        ("place\nParis, France\nRome, Italy\n", [{"place": "Paris, France"}, {"place": "Rome, Italy"}]),
        ("Desks\ndesk, town\nNews, Rome\n", [{"desk": "News", "town": "Rome"}]),
        ("word\nWord\nword\ntea\n", [{"word": "Word"}, {"word": "tea"}]),
        ("id,tags\n1,a;b\n2,c;d\n", [{"id": "1", "tags": "a;b"}, {"id": "2", "tags": "c;d"}]),
        ('a\tb\n"Hi" it said\t5"\n', [{"a": '"Hi" it said', "b": '5"'}]),
        ('a,b\n1,"x\n```\ny\n```\n"\n', [{"a": "1", "b": "x\n```\ny\n```\n"}]),
        ('a,b\n1,"x|y\n--|--\n"\n', [{"a": "1", "b": "x|y\n--|--\n"}]),
        ('|a|b|\n|-|-|\n|"x \\| y||\n|-|-|\n', [{"a": '"x | y', "b": ""}, {"a": "-", "b": "-"}]),
        ("title\nHome | Shop\nNews | Shop\n", [{"title": "Home | Shop"}, {"title": "News | Shop"}]),
        ("url\nhttp://a.example/a;b\nhttp://a.example/c;d", [{"url": f"http://a.example/{p}"} for p in ("a;b", "c;d")]),
        ("a|b\n-|-\n", [{"a": "-", "b": "-"}]),
        ("a,b\n", []),
        ("\r\n", []),
    ],
)
def test_no_row_or_cell_is_lost(text, expected):
    assert read(text) == expected


def test_a_header_that_may_be_an_item_is_pointed_out():
    notes = []
    assert read("tea,3\nrice,4\n", notes) == [{"tea": "rice", "3": "4"}]
    assert "set `header_row` to 0" in notes[0]


@pytest.mark.parametrize(
    ("text", "count", "doubt"),
    [
        ("Prices,March\nname,price\ntea,3\nrice,4\n", 3, "set `header_row` to 2"),
        ("name,weight\n,kg\ntea,3\nrice,4\n", 3, "or units"),
        ("Staff,March\n\ndesk,town\nnews,Rome\n", 2, "set `header_row` to 3"),
        ("Report\n\nname\ntea\nrice\n", 3, "set `header_row` to 3"),
        ("name,price\ntea,3\n\nshop,staff\neast,4\n", 3, "set `header_row` to 4"),
        ("https://a.example/1\nhttps://a.example/2\n", 2, "holds an address"),
        ('name,size\n"nail,5\nbolt,3\nnut,4"\npin,1\n', 2, "lines 2 to 4 look like rows"),
        ("Too many requests\n", 0, "no row under"),
        ("name,price\ntea,n/a\nrice,4\n", 2, ""),
        (",weight\ntea,<5\nrice,4\n", 2, ""),
        ('name,cost\n"green\ntea","1,200"\n', 1, ""),
        ("name,cost\n,-\ntea,3\n", 2, "or units"),
        ("a,b,c\nx,y,z\n\ndesk,town\nnews,Rome\n", 3, "set `header_row` to 4"),
        ("#,name\nfirst,tea\nlast,rice\n", 2, ""),
        ('name,text\ntea,"green\nor black"\n', 1, ""),
    ],
)
def test_a_doubt_about_the_rows_is_named(text, count, doubt):
    assert len(read(text, notes := [])) == count
    assert doubt in notes[0] if doubt else not notes


def test_settings_overrule_what_is_found():
    assert read("a:b\nc:d\ne:f\n", separator=":", header_row=2) == [{"c": "e", "d": "f"}]
    assert read("a,b\n", header_row=0) == [{"column_1": "a", "column_2": "b"}]
    assert read('a,b\n"x,y\n', quotes=False) == [{"a": '"x', "b": "y"}]
    assert read("a\nř\n".encode("cp1250"), encoding="cp1250") == [{"a": "ř"}]


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        ('a,b\n1,"open\n2,3\n', {}, "a quote is never closed"),
        ('a,b\n1,"x"y\n', {}, "line 2: text follows a closing quote"),
        ("<!DOCTYPE html><p>Log in", {}, "web page"),
        ('[{"a": 1, "b": 2}]', {}, "fetch_json"),
        ('```json\n[{"a": 1}]\n```', {}, "fetch_json"),
        ("<table id=prices></table><p>Loading", {}, "no rows"),
        (b"PK\x03\x04 cut off", {}, "damaged"),
        (archive("prices.csv"), {}, "Unpack it, and read prices.csv"),
        ('<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"><Table>', {}, "2003"),
        (random.Random(1).randbytes(3000), {}, "not a text file"),
        ("a\n", {"encoding": "utf-9"}, "no encoding"),
        ("a\n", {"separator": "::"}, "one character"),
        ("a\n", {"header_row": 4}, "row 4 is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_names_its_cause(data, settings, message):
    with pytest.raises(PipeloomError, match=message):
        read(data, **settings)


def test_an_endless_file_is_read_only_as_far_as_needed():
    assert list(islice(read_items(repeat(b"a,b\n1,2\n"), print), 2)) == [{"a": "1", "b": "2"}] * 2


def test_a_workbook_keeps_its_types_and_its_sheets_can_be_chosen():
    row = ["007", 3, 1.5, True, date(2026, 3, 4), datetime(2026, 3, 4, 5, 6)]
    data = workbook(Empty=[], Sales=[["Report"], [], list("abcdef"), row], Other=[["x"], [1]])
    assert read(data) == read(data, header_row=3) == [dict(zip("abcdef", row, strict=True))]
    assert type(read(data)[0]["b"]) is int
    assert read(data, sheet="other") == read(data, sheet="3") == [{"x": 1}]
    with pytest.raises(PipeloomError, match='Did you mean "Sales"'):
        read(data, sheet="Sale")


def test_any_table_reads_back_whatever_its_separator_and_chunks():
    chance = random.Random(7)
    for _ in range(200):
        names = [f"n{index}" for index in range(chance.randint(2, 5))]
        rows = [
            {name: "x" + "".join(chance.choices('ab1 ,;"\né', k=chance.randint(0, 6))) for name in names}
            for _ in range(chance.randint(1, 8))
        ]
        text = io.StringIO()
        writer = csv.DictWriter(text, names, delimiter=chance.choice(",;\t"))
        writer.writeheader()
        writer.writerows(rows)
        assert read(text.getvalue(), size=chance.randint(1, 40)) == rows, text.getvalue()


@pytest.mark.parametrize("path", corpus_files("tables/*.csv", "tables/*.tsv"))
def test_real_tables_give_every_cell_below_their_header(path):
    facts = json.loads((path.parent / "index.json").read_bytes())[path.name]
    with path.open(encoding=facts["encoding"], newline="") as file:
        rows = [row for row in csv.reader(file, delimiter=facts["delimiter"]) if any(row)]
    header, *body = rows[2:] if not any(facts["first_record"][1:]) else rows
    expected = [{name.strip(): cell for name, cell in zip(header, row, strict=True) if name} for row in body]
    assert read(path.read_bytes()) == expected


@pytest.mark.parametrize("path", corpus_files("tables/csv-spectrum/*.csv"))
def test_the_csv_spectrum_suite(path):
    data, expected = path.read_bytes(), path.with_suffix(".json").read_text("utf-8")
    if path.stem.endswith("crlf"):  # git has turned these files' line ends into LF
        data = data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
    assert read(data) == json.loads(expected)


@pytest.mark.parametrize("path", corpus_files("tables/*.xlsx"))
def test_real_workbooks_give_every_row(path):
    for name, facts in json.loads((path.parent / "index.json").read_bytes())[path.name]["sheets"].items():
        items = read(path.read_bytes(), sheet=name)
        assert len(items) == facts["rows"] - 1
        assert all(item.keys() >= set(filter(None, facts["first_row"])) for item in items)


@pytest.mark.parametrize(
    ("text", "header_row"),
    [
        ("tea,4\n", 0),
        ("good,cost\ntea,4\n", None),
        ("Prices,2026\n\ntea,4\n", 2),
        ("<table><tr><th>good<th>cost<tr><td>tea<td>4</table>", None),
    ],
)
def test_given_names_stand_in_for_the_header(text, header_row):
    assert read(text, columns=["name", "price"], header_row=header_row) == [{"name": "tea", "price": "4"}]


def test_a_cell_merged_downwards_is_in_each_of_its_rows():
    book = xlsxwriter.Workbook(data := io.BytesIO())
    sheet = book.add_worksheet()
    sheet.merge_range("B2:C3", "Boats by town")
    sheet.write_row("B5", ["region", "town"])
    sheet.merge_range("B6:B8", "North")
    sheet.write_column("C6", ["Wick", "Thurso", "", "Ayr"])
    book.close()
    rows = [tuple(item.values()) for item in read_items([data.getvalue()], print)]
    assert rows == [("North", "Wick"), ("North", "Thurso"), ("", "Ayr")]


def test_a_cell_in_a_page_is_not_run_together_with_its_footnote_or_sort_key():
    page = (
        '<table><tr><th>a<th>b<tr><td>45<sup>1</sup> 2<sup>nd</sup><td><span style="display: none">0009</span>9</table>'
    )
    assert list(read_items([page.encode()], print)) == [{"a": "45¹ 2nd", "b": "9"}]


def test_a_cell_with_only_a_picture_gives_what_that_stands_for():
    page = '<table><tr><th>town<th>open<tr><td><img alt="Flag">Ayr<td><img alt="yes"></table>'
    assert read(page) == [{"town": "Ayr", "open": "yes"}]


@pytest.mark.parametrize("icon", ['<i class="material-icons">check</i>', "<svg><desc>check</desc></svg>"])
def test_an_icon_is_the_value_of_a_cell_that_has_no_other(icon):
    assert read(f"<table><tr><th>town<th>open<tr><td>{icon}Ayr<td> {icon}</table>") == [
        {"town": "Ayr", "open": "check"}
    ]
