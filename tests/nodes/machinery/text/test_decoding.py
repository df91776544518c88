"""Text is read right, or the doubt is named."""

import subprocess
import sys

import pytest

from pipeloom import Run
from pipeloom import nodes as n
from pipeloom.engine import Document, PipeloomError
from pipeloom.nodes.machinery.text.decoding import decoded, page_source


def read(data, size=1 << 16):
    notes = []
    text = "".join(decoded((data[at : at + size] for at in range(0, len(data), size)), "", notes.append))
    return text, " ".join(notes)


def test_the_note_says_when_too_few_accents_leave_a_doubt():
    text, note = read(b"id,town\n1,Caf\xe9\n2,Gda\xf1sk\n")
    assert text.endswith("Gdañsk\n")
    assert note.startswith('read as windows-1252 ("Café Gdañsk"), but so few accents fit other encodings too')


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Café"),
        ("cp1252", "€"),
        ("cp1250", "Łódź"),
        ("cp1250", "České Budějovice"),
        ("gbk", "北京"),
        ("iso2022_jp", "東京都の天気、晴れ"),
        ("utf-8", "語" * 100_000),
    ],
    ids=lambda text: text[:10],
)
def test_a_single_cell_is_read_right(encoding, text):
    assert read(f"name\n{text}\n".encode(encoding))[0] == f"name\n{text}\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("size", [1, 3, 7])
def test_the_size_of_the_chunks_makes_no_difference(encoding, size):
    assert read("town\tprice\nZürich\t5 €\n".encode(encoding), size)[0] == "town\tprice\nZürich\t5 €\n"


def test_a_stray_byte_before_utf8_is_refused_by_line():
    with pytest.raises(PipeloomError, match="line 2 is not in utf-8"):
        read(b"town\nGen\xe8ve\n" + "Zürich\nŁódź\n".encode())


@pytest.mark.parametrize("text", ["£5", "Niño", "Città"])
def test_a_page_is_never_refused_for_its_encoding(text):
    assert page_source(Document("", f"<p>{text}</p>".encode("cp1252"))) == f"<p>{text}</p>"


def test_utf8_needs_no_detection():
    script = """import sys
from pipeloom.nodes.machinery.text.decoding import decoded
print(ascii("".join(decoded([b"a", b"\\xc3\\xa9"], "", print))), {"chardet", "w3lib"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "'a\\xe9' set()"


@pytest.mark.parametrize("row", ["tea,£#.50", "lamp,#.50 €", "x,# µg", "a,# m²", "b,§ #", "don’t,#", "José,São Paulo"])
def test_western_tables_with_few_kinds_of_accent_are_read_right(row):
    text = "good,price\n" + "".join(row.replace("#", str(number)) + "\n" for number in range(200))
    assert read(text.encode("cp1252"))[0] == text


@pytest.mark.parametrize(
    ("reader", "markup"),
    [
        (n.fetch_page, "<title>Plzeň</title>"),
        (n.fetch_feed, "<rss><channel><item><title>Plzeň</title></item></channel></rss>"),
    ],
)
def test_a_guess_at_the_encoding_of_a_page_or_feed_is_told(reader, markup, write):
    def notes(encoding, start=""):
        run = Run(reader(str(write("saved", (start + markup).encode(encoding)))), trust=True)
        assert len(list(run)) == 1
        return [problem.message for problem in run.problems]

    (note,) = notes("cp1250")
    assert 'read as windows-1252 ("Plzeò"), but so few accents fit other encodings too' in note
    assert notes("utf-8") == notes("cp1250", '<?xml version="1.0" encoding="windows-1250"?>') == []
