"""Writing and copying files through flows."""

from pathlib import Path

import pytest

from pipeloom import InvalidFlow, RunFailed
from pipeloom import nodes as n


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(items, path, **settings):
    assert list(n.items(items) | n.write_file(path, **settings)) == items
    return Path(path).read_bytes() if isinstance(path, str) else None


def test_the_format_follows_the_extension_unless_it_is_chosen():
    assert save([{"a": 1, "b": 2}], "new/out.TSV") == b"a\tb\r\n1\t2\r\n"
    assert save([{"a": 1}], "out.dat", format="jsonl") == b'{"a":1}\n'
    assert save([{"a": "é", "b": "1,5"}], "out.csv", separator=";", encoding="cp1252") == b"a;b\r\n\xe9;1,5\r\n"


@pytest.mark.parametrize(
    ("path", "settings", "message"),
    [
        ("out.doc", {}, "cannot tell the format"),
        ("out.xlsx", {"append": True}, "append: does not apply to xlsx"),
        ("out.json", {"encoding": "cp1252"}, "encoding: does not apply"),
        ("out.csv", {"encoding": "utf-9"}, "no encoding"),
        ("out.txt", {"format": "text"}, "text: is empty"),
    ],
)
def test_settings_that_cannot_work_are_found_before_the_run(path, settings, message):
    with pytest.raises(InvalidFlow, match=message):
        save([{"a": 1}], path, **settings)


def test_a_letter_that_the_encoding_lacks_leaves_the_old_file(write):
    old = write("out.csv", "old")
    with pytest.raises(RunFailed, match='cp1252 has no "ř"'):
        save([{"a": "ř"}], "out.csv", encoding="cp1252")
    assert old.read_text() == "old"


def test_appended_cells_go_under_their_headings_in_the_files_own_style(write):
    write("out.csv", "\ufeffb;a\n=1;2")
    assert save([{"a": 4, "b": 3}], "out.csv", append=True).decode() == "\ufeffb;a\n=1;2\n3;4\n"
    assert save([{"c": "x\ry"}], "out.csv", append=True).decode() == '\ufeffb;a;c\n=1;2;\n3;4;\n;;"x\ry"\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_appending_writes_the_header_and_byte_order_mark_once(encoding):
    for items in ([], [{"a": 1}], [], [{"a": 2}]):
        table = save(items, "out.csv", append=True, encoding=encoding)
        text = save(items, "out.md", append=True, encoding=encoding, text={"template": "- {{ a }}"}, header="# List")
    assert (table, text) == ("a\r\n1\r\n2\r\n".encode(encoding), "# List\n- 1\n- 2\n".encode(encoding))


def test_appending_starts_on_a_line_of_its_own(write):
    write("out.jsonl", '{"a":1}')
    assert save([{"a": 2}], "out.jsonl", append=True) == b'{"a":1}\n{"a":2}\n'


def test_appending_never_mixes_encodings(write):
    write("out.csv", "a\né\n".encode("cp1252"))
    with pytest.raises(RunFailed, match="line 2 is not in utf-8"):
        save([{"a": "é"}], "out.csv", append=True)


def test_text_in_an_html_template_stays_text():
    page = save([{"a": "<b>"}], "out.html", text={"template": "<li>{{ a }}</li>"}, header="<ul>", footer="</ul>")
    assert page == b"<ul>\n<li>&lt;b&gt;</li>\n</ul>\n"


def test_a_templated_path_gives_one_file_each_inside_its_folder(tmp_path):
    save([{"k": "a", "n": 1}, {"k": "../b", "n": 2}, {"k": "a", "n": 3}], {"template": "by/{{ k }}.csv"})
    files = {path.relative_to(tmp_path).as_posix(): path.read_text() for path in tmp_path.rglob("*.csv")}
    assert files == {"by/a.csv": "k,n\na,1\na,3\n", "by/%2E%2E%2Fb.csv": "k,n\n../b,2\n"}


def test_a_copy_changes_only_what_is_substituted(write):
    write("in.txt", "\ufeffé NAME\r\nv7\n")
    rules = [{"find": "NAME", "with": "$1"}, {"find": r"v(\d)", "with": "${1}0", "regex": True}]
    [item] = n.copy_file("in.txt", "out.txt", substitutions=rules)
    assert Path(item["path"]).read_bytes().decode() == "\ufeffé $1\r\n70\n"


def test_a_plain_copy_takes_any_bytes_for_each_item(web):
    web.page("/a", bytes(range(256)))
    list(n.items([{"k": "a"}]) | n.copy_file({"template": web.url + "/{{ k }}"}, {"template": "got/{{ k }}.bin"}))
    assert Path("got/a.bin").read_bytes() == bytes(range(256))


@pytest.mark.parametrize("held", ["Report\n\na,b\n1,2\n", "1,2\n3,4\n"])
def test_appending_never_takes_a_title_or_an_item_for_the_header(write, held):
    path = write("out.csv", held)
    with pytest.raises(RunFailed, match="does not start with a header"):
        save([{"a": 5, "b": 6}], "out.csv", append=True)
    assert path.read_text() == held


def test_appending_knows_columns_by_the_names_that_they_are_read_with(write):
    write("out.csv", "a,a,,b\n1,2,3,4\n")
    assert save([{"a": 5, "a_2": 6, "column_3": 7}], "out.csv", append=True) == b"a,a,,b\n1,2,3,4\n5,6,7,\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("text", ["+44 20 7946", "-5 °C", "=1+1", "@desk", "'tis", "'-'"])
def test_text_that_csv_guards_with_an_apostrophe_reads_back_as_it_was(text, encoding):
    items = [{"name": "x", "note": text}]
    save(items, "out.csv", encoding=encoding)
    assert list(n.read_table("out.csv")) == items


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_feed_that_was_saved_as_a_table_is_a_feed_again(write, name):
    feed = """<rss xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"><channel><title>Tides</title>
    <link>https://a.example/</link><description>Daily</description>
    <item><guid>1</guid><title>-5 °C</title><description>Cold</description>
    <category>a</category><category>b c</category>
    <enclosure url="https://a.example/1.mp3" type="audio/mpeg" length="5"/><itunes:image href="https://a.example/i"/>
    </item><item><guid>2</guid><title>Two</title><description>Mild</description><category>x, y</category></item>
    </channel></rss>"""
    items = list(n.fetch_feed([str(write("in.xml", feed))]) | n.write_file(name))
    list(n.read_table(name) | n.write_file("back.rss"))
    assert list(n.fetch_feed(["back.rss"])) == items


@pytest.mark.parametrize(
    ("old", "settings", "new"),
    [
        ("Name,Net  Price\nx,1\n", {}, "Name,Net  Price\nx,1\ntea,3\n"),
        ("name,net price\nx,1\n", {"separator": ";"}, "name,net price\nx,1\ntea,3\n"),
        ("sep=;\nname;size\nx;1\n", {}, "sep=;\nname;size;net price\nx;1;\ntea;;3\n"),
        ("name,size\nx,1,more\n", {}, "name,size,,net price\nx,1,more,\ntea,,,3\n"),
        ("name,size\nx,1,\n", {}, "name,size,net price\nx,1,\ntea,,3\n"),
    ],
)
def test_appending_keeps_each_cell_under_its_own_heading(tmp_path, old, settings, new):
    (path := tmp_path / "a.csv").write_text(old)
    list(n.items([{"name": "tea", "net price": 3}]) | n.write_file(str(path), append=True, **settings))
    assert path.read_text() == new


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
@pytest.mark.parametrize("mark", ",;|\t")
def test_one_column_reads_back_whatever_its_cells_hold(tmp_path, name, mark):
    items = [{"tags": f"a{mark}b"}, {"tags": f"c{mark}d"}]
    list(n.items(items) | n.write_file(str(tmp_path / name)))
    assert list(n.read_table(str(tmp_path / name))) == items
