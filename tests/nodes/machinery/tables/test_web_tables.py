import pytest

from pipeloom import nodes as n
from pipeloom.engine import PipeloomError
from tests.corpus import CORPUS, needs_corpus

TWO = """<html><table id="small"><caption>Opening hours</caption><tr><th>day<tr><td>Monday</table>
<div class="prices"><table><tr><td>name<td>zip<tr><td>Café <b>Rye</b><td>00501</table></div>"""


@pytest.fixture
def read(write):
    return lambda html, **settings: list(n.read_table(str(write("page", html)), **settings))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_largest_table_is_read(read, encoding):
    assert read(TWO.encode(encoding)) == read(TWO, table=".prices") == [{"name": "Café Rye", "zip": "00501"}]


@pytest.mark.parametrize("table", ["1", "opening hours", "#small", "//table[caption]"])
def test_a_table_is_chosen_by_number_caption_or_selector(read, table):
    assert read(TWO, table=table) == [{"day": "Monday"}]


@pytest.mark.parametrize("table", ["3", "0", "Closing hours", "td"])
def test_a_table_that_is_not_there_is_an_error(read, table):
    with pytest.raises(PipeloomError, match="no table"):
        read(TWO, table=table)


def test_spans_fill_their_places_and_stacked_headings_make_one_name(read):
    html = """<table><tr><th colspan=3>Our year<tr><th rowspan=2>Town<th colspan=2>Sales<tr><th>May<th>June
    <tr><td rowspan=2>Ely<td>1<td>2<tr><td colspan="2">none<tr><th>Rye<td>3</table>"""
    assert [list(row.items()) for row in read(html)] == [
        list(zip(["Town", "Sales May", "Sales June"], cells, strict=True))
        for cells in (["Ely", "1", "2"], ["Ely", "none", "none"], ["Rye", "3", ""])
    ]


def test_a_footer_comes_last_and_layout_tables_are_passed_over(read):
    table = "<table><thead><tr><td>a<td>b</thead><tfoot><tr><td>sum<td>1</tfoot><tbody><tr><td>x<td>1</table>"
    assert read(f"<table><tr><td>menu<td>{table}</table>") == [{"a": "x", "b": "1"}, {"a": "sum", "b": "1"}]


def test_a_table_of_names_and_values_loses_no_row(read):
    assert len(read("<table><tr><th>Town<td>Ely<tr><th>River<td>Ouse</table>")) == 2


def test_spans_that_swell_are_refused(read):
    with pytest.raises(PipeloomError, match="span more than"):
        read("<table><tr>" + "<td colspan=1000 rowspan=0>x" * 10 + "<tr><td>y" * 600)


@needs_corpus
def test_a_real_table_gives_a_row_for_each_country():
    rows = [list(row.values()) for row in n.read_table(str(CORPUS / "pages/tables/undp-mortality.html"))]
    assert len(rows) > 150
    assert sum("Norway" in row for row in rows) == 1
