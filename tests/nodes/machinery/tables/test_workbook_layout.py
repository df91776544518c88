"""Codes keep the zeros that their format shows, and merged cells fill their rows, in each kind of workbook."""

from datetime import time, timedelta
from pathlib import Path
from zipfile import ZipFile

import pytest
import xlsxwriter

from pipeloom import RunFailed
from pipeloom import nodes as n

FORMATS = [
    ("00000", 501, "00501"),
    ("00000", 1234567, "1234567"),
    ("00000", 0, "00000"),
    ("00000\\-0000", 5010001, "00501-0001"),
    ('"No. {"000', 7, "No. {007"),
    ('0#" "##" "##" "##" "##', 199001234, "01 99 00 12 34"),
    ("[$-409]000_);[Red]-000", 7, "007"),
    ("00000", 2.5, 2.5),
    ("00000", -3, -3),
    ("00000", "n/a", "n/a"),
    ("00000", True, True),
    ("[<=99999]00000;00000\\-0000", 501, "00501"),
    ("[<=99999]00000;00000\\-0000", 5010001, "00501-0001"),
    *((each, 7, 7) for each in ("0", "00.0", "#,##0", "00%", '0" kg"', "0.00E+00", "##0")),
]


@pytest.mark.parametrize("formats", [FORMATS, FORMATS[3:4], FORMATS[4:5], FORMATS[5:6], FORMATS[6:7], FORMATS[11:13]])
def test_only_a_whole_number_with_zeros_in_front_becomes_text(formats, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("Codes & more")
        sheet.write("AB3", "code")
        for row, (number_format, value, _) in enumerate(formats, 3):
            sheet.write(row, 27, value, book.add_format({"num_format": number_format}))
    assert list(n.read_table(str(path))) == [{"code": shown} for _, _, shown in formats]


@pytest.mark.parametrize("name", ["codes.ods", "codes.xls"])
def test_workbooks_as_libreoffice_saves_them(name):
    assert list(n.read_table(str(Path(__file__).with_name(name)))) == [
        {"region": "North", "zip": "00501", "boats": 7},
        {"region": "North", "zip": "00501", "boats": 7},
        {"region": "North", "zip": "12345", "boats": 8},
    ]


def rewritten(source, path, old, new):
    with ZipFile(source) as original, ZipFile(path, "w") as copy:
        for part in original.namelist():
            copy.writestr(part, original.read(part).replace(old.encode(), new.encode()))
    return str(path)


def with_formulas(folder, *results):
    with xlsxwriter.Workbook(path := folder / "a.xlsx") as book:
        book.add_worksheet("Plain").write_column("A1", ["n", 1])
        sheet = book.add_worksheet("Sums")
        sheet.write("A1", "sum")
        for row, result in enumerate(results, 1):
            sheet.write_formula(row, 0, "=Plain!A2", None, result)
    return path


@pytest.mark.parametrize("saved", ["<v></v>", "<v />", "", "<v>0</v>"])
def test_a_formula_with_no_saved_result_is_refused(saved, tmp_path):
    path = rewritten(with_formulas(tmp_path, 0), tmp_path / "b.xlsx", "</f><v>0</v>", f"</f>{saved}")
    with pytest.raises(RunFailed, match='formula in A2 of the sheet "Sums" has no saved result'):
        list(n.read_table(path, sheet="Sums"))
    assert list(n.read_table(path)) == [{"n": 1}]


def test_zero_and_empty_text_are_results(tmp_path):
    path = rewritten(with_formulas(tmp_path, 0, "none", 5), tmp_path / "b.xlsx", "<v>none</v>", "<v></v>")
    assert list(n.read_table(path, sheet="Sums")) == [{"sum": 0}, {"sum": 5}]
    path = rewritten(with_formulas(tmp_path, 0), tmp_path / "c.xlsx", ' fullCalcOnLoad="1"', "")
    assert list(n.read_table(path, sheet="Sums")) == [{"sum": 0}]


def test_durations_as_libreoffice_saves_them():
    items = list(n.read_table(str(Path(__file__).with_name("durations.ods"))))
    assert [item["took"] for item in items] == [timedelta(hours=hours) for hours in (36.5, 3, -3, 1000)]
    assert {(item["at"], item["text"]) for item in items} == {(time(9, 30), "PT36H00M05S")}


def test_a_table_that_starts_in_column_b_reads_as_its_csv_does(tmp_path, write):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write_column(0, 1, ["town", "Ayr"])
    for source in (tmp_path / "a.xlsx", write("a.csv", ",town\n,Ayr\n")):
        assert list(n.read_table(str(source))) == [{"town": "Ayr"}]
        assert [row["column_2"] for row in n.read_table(str(source), header_row=0)] == ["town", "Ayr"]
