"""Codes keep the zeros that their format shows, and merged cells fill their rows, in each kind of workbook."""

from pathlib import Path

import pytest
import xlsxwriter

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
    *((each, 7, 7) for each in ("0", "00.0", "#,##0", "00%", '0" kg"', "0.00E+00", "##0")),
]


@pytest.mark.parametrize("formats", [FORMATS, FORMATS[3:4], FORMATS[4:5], FORMATS[5:6], FORMATS[6:7]])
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
