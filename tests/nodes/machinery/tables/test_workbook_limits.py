"""A small workbook cannot take much memory, whether or not the command's own is capped."""

import io
import sys
import zipfile

import pytest
import xlsxwriter

from pipeloom import RunFailed
from pipeloom import nodes as n
from tests.cli.test_limits import cap
from tests.flows import pipeloom_command, text_of
from tests.nodes.test_saved_files import open_document

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")

CELL = '<table:table-cell office:value-type="float" office:value="1"></table:table-cell>'


def far_apart(row=900_000, column=99):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "a")
        sheet.write(row, column, 1)
    return out.getvalue()


def far_apart_in_open_document():
    gap = '</table:table-row><table:table-row table:number-rows-repeated="900000"><table:table-cell/>'
    return open_document([CELL, gap], ['<table:table-cell table:number-columns-repeated="99"/>', CELL])


def one_text_in_many_cells():
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        book.add_worksheet().write_column(0, 0, ["a" * 32_000] * 40_000)
    return out.getvalue()


def said_to_unpack_to_gigabytes():
    with zipfile.ZipFile(out := io.BytesIO(), "w") as book:
        book.writestr("xl/sharedStrings.xml", "")
        book.filelist[0].file_size = 1_990_000_000
    return out.getvalue()


@pytest.fixture
def read(write):
    def run(content, preexec_fn=None):
        flow = write("a.flow.json", text_of(["read"], read=("read_table", {"source": str(write("in", content))})))
        return pipeloom_command("run", flow, "--trust", preexec_fn=preexec_fn)

    return run


@pytest.mark.parametrize("limits", [None, cap])
@pytest.mark.parametrize(
    "content", [far_apart, far_apart_in_open_document, one_text_in_many_cells, said_to_unpack_to_gigabytes]
)
def test_a_workbook_that_swells_is_refused(content, limits, read):
    done = read(content(), limits)
    assert done.returncode == 1 and "800 MB" in done.stderr and "PIPELOOM_WORKBOOK_SPARE_MEGABYTES" in done.stderr


def test_a_sheet_of_over_100_million_cells_is_refused(read):
    done = read(far_apart(1_000_000, 16_000), cap)
    assert done.returncode == 1 and "too large" in done.stderr and "max 100000000" in done.stderr


def test_a_cell_far_down_is_read_within_the_limit_which_can_be_changed(read, monkeypatch):
    content = far_apart(200_000, 19)
    assert read(content, cap).items == [{"a": "", "column_20": 1}]
    monkeypatch.setenv("PIPELOOM_WORKBOOK_SPARE_MEGABYTES", "100")
    assert "more than 100 MB" in read(content).stderr


@pytest.mark.parametrize(("code", "cause"), [("raise ImportError('no luck')", "no luck"), ("exit(7)", "exit code 7")])
def test_another_crash_is_not_blamed_on_memory(code, cause, write, tmp_path, monkeypatch):
    write("python_calamine.py", code)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(RunFailed, match=f"the program that reads workbooks failed .*{cause}"):
        list(n.read_table(str(write("a.xlsx", far_apart(1, 0)))))
